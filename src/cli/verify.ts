import { type Verdict, verifyArchives } from '../appenders/file/reading/verify.ts';
import { outputsNamed } from '../service/outputs.ts';
import { type ConfigFlags, configOf } from './configuration.ts';

export async function verify(
  target: string | undefined,
  flags: ConfigFlags & { json?: boolean },
): Promise<number> {
  const archives: (Verdict & { appender: string })[] = [];
  for (const { name, settings, stateDir } of await outputsNamed(await configOf(flags), target)) {
    for (const verdict of await verifyArchives(settings, stateDir))
      archives.push({ appender: name, ...verdict });
  }
  const count = (wanted: Verdict['result']): number =>
    archives.filter(({ result }) => result === wanted).length;
  const ok = count('damaged') + count('missing') === 0;
  if (flags.json) {
    console.log(JSON.stringify({ ok, archives }, undefined, 2));
  } else {
    for (const { result, path, reason } of archives)
      console.log(`${result.padEnd(10)} ${path}${reason ? `: ${reason}` : ''}`);
    console.error(
      `${count('ok')} ok, ${count('damaged')} damaged, ${count('missing')} missing, ${count('unrecorded')} with no recorded checksum.`,
    );
  }
  return ok ? 0 : 1;
}
