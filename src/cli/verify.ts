import { existsSync } from 'node:fs';
import { relative, resolve } from 'node:path';
import { OutputReader } from '../appenders/file/reading/log-files.ts';
import { type Verdict, type Verification, verifyOutput } from '../appenders/file/reading/verify.ts';
import { type Output, outputsIn, outputsNamed } from '../service/outputs.ts';
import { statOf } from '../storage/disk.ts';
import { type ConfigFlags, configOf } from './configuration.ts';
import { printable } from './wording.ts';

interface VerifyFlags extends ConfigFlags {
  readonly json?: boolean;
  readonly head?: readonly string[];
  readonly sums?: boolean;
  readonly local?: boolean;
}

/** In the form of `sha256sum`, which marks a name that it had to escape with a backslash. */
function sumLine(sha256: string, path: string): string {
  const escaped = path.replaceAll('\\', '\\\\').replaceAll('\n', '\\n');
  return `${escaped === path ? '' : '\\'}${sha256}  ${escaped}`;
}

/** A folder needs neither a configuration nor state. A forwarder of the same name comes first. */
async function outputsOf(target: string | undefined, flags: VerifyFlags): Promise<Output[]> {
  if (target === undefined || !statOf(target)?.isDirectory())
    return outputsNamed(await configOf(flags), target);
  const config = existsSync(flags.config) ? await configOf(flags) : undefined;
  return config && Object.hasOwn(config.forwarders, target.split('/')[0]!)
    ? outputsNamed(config, target)
    : outputsIn(resolve(target), config);
}

export async function verify(target: string | undefined, flags: VerifyFlags): Promise<number> {
  const heads = (flags.head ?? []).map((head) => head.trim().toLowerCase());
  const outputs: (Verification & { appender: string })[] = [];
  for (const { name, settings, stateDir } of await outputsOf(target, flags)) {
    await using reader = new OutputReader(settings, stateDir);
    outputs.push({
      appender: name,
      ...(await verifyOutput(reader, { heads, skipsUploaded: flags.local ?? flags.sums ?? false })),
    });
  }
  const archives = outputs.flatMap(({ appender, archives: own }) =>
    own.map((verdict) => ({ appender, ...verdict })),
  );
  const problems = [
    ...outputs.flatMap(({ appender, chainProblems }) =>
      chainProblems.map((problem) => `${appender}: ${problem}`),
    ),
    ...heads
      .filter((head) => !outputs.some(({ foundHeads }) => foundHeads.includes(head)))
      .map((head) => `the catalogue never had the head ${head}`),
  ];
  const count = (wanted: Verdict['result']): number =>
    archives.filter(({ result }) => result === wanted).length;
  const ok = count('damaged') + count('missing') + count('inserted') + problems.length === 0;
  const chains = outputs.map(({ appender, head, isPartial }) => ({ appender, head, isPartial }));
  if (flags.json) {
    console.log(JSON.stringify({ ok, archives, chains, problems }, undefined, 2));
    return ok ? 0 : 1;
  }
  const say = flags.sums ? console.error : console.log;
  for (const { result, path, reason, sha256 } of archives) {
    if (flags.sums && sha256) console.log(sumLine(sha256, relative('.', path)));
    if (!flags.sums || result !== 'ok')
      say(printable(`${result.padEnd(10)} ${path}${reason ? `: ${reason}` : ''}`));
  }
  for (const problem of problems) say(`${'broken'.padEnd(10)} ${problem}`);
  for (const { appender, head, isPartial } of chains)
    if (head)
      console.error(
        `The head of ${appender} is ${head}${isPartial ? ', and its earliest entries are elsewhere' : ''}.`,
      );
  const inserted = count('inserted') > 0 ? ` ${count('inserted')} inserted,` : '';
  console.error(
    `${count('ok')} ok, ${count('damaged')} damaged, ${count('missing')} missing,${inserted} ${count('unrecorded')} with no recorded checksum.`,
  );
  return ok ? 0 : 1;
}
