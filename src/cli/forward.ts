import { basename, dirname, join } from 'node:path';
import { Option } from 'commander';
import { UsageError } from '../platform/errors.ts';
import { spawnDataThread } from '../service/spawn.ts';
import { FORWARD_FLAGS, type ForwardFlag } from './forward-flags.ts';

type Flags = Record<string, string | string[] | boolean | undefined> & {
  fileName?: string;
  filePattern?: string;
  stateDir?: string;
  once?: boolean;
  quiet?: boolean;
};

function optionsOf(part: ForwardFlag['of'], given: Flags): Record<string, unknown> {
  const options: Record<string, unknown> = {};
  for (const { flags, of } of FORWARD_FLAGS) {
    const name = new Option(flags).attributeName();
    const value = given[name];
    if (of === part && value !== undefined) options[name] = value;
  }
  return options;
}

/** Beside the output and named after it, so that several outputs can share a folder. */
function stateDirBeside(output: string): string {
  const [fixed = ''] = output.split('%');
  const probe = `${fixed}x`;
  const name = (basename(probe).slice(0, -1) + output.slice(fixed.length)).replaceAll(/[^\w.-]+/g, '_');
  return join(dirname(probe), `.${name}.skidway`);
}

function flagNamed(path: PropertyKey[]): string {
  const name = path.findLast((key) => typeof key === 'string') ?? '';
  return name === 'paths'
    ? 'PATHS'
    : `--${name.replaceAll(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
}

/** Messages about one option name others as a configuration does. What they quote stays as it is. */
function inFlags(error: unknown): never {
  if (!(error instanceof UsageError)) throw error;
  const names = FORWARD_FLAGS.map(({ flags }) => new Option(flags).attributeName());
  throw new UsageError(
    error.message.replaceAll(/"[^"\n]*"|\b[a-z]+[A-Z]\w+/g, (word) =>
      names.includes(word) ? flagNamed([word]) : word,
    ),
  );
}

export async function forward(given: string[], flags: Flags): Promise<number> {
  const output = flags.fileName || flags.filePattern;
  if (!output) throw new UsageError('Say where records go, with --file-name, --file-pattern or both.');
  if (output === '-')
    throw new UsageError('forward writes files. For standard output, configure a stdout appender.');
  const paths = given.filter((path) => path !== '-');
  const [forFiles] = Object.keys(optionsOf('source', flags));
  if (forFiles && paths.length === 0)
    throw new UsageError(`${flagNamed([forFiles])} is for files, not for standard input.`);

  const dataThread = spawnDataThread();
  const sources = {
    ...(paths.length > 0 && { files: { type: 'file', paths, ...optionsOf('source', flags) } }),
    ...(given.includes('-') && { stdin: { type: 'stdin' } }),
  };
  const data = {
    ...optionsOf('root', flags),
    stateDir: flags.stateDir ?? stateDirBeside(output),
    sources,
    forwarders: {
      forward: {
        sources: Object.keys(sources),
        appenders: { main: { type: 'file', ...optionsOf('appender', flags) } },
      },
    },
  };
  const [{ configFrom }, { runService }] = await Promise.all([
    import('../config/validate.ts'),
    import('./run-service.ts'),
  ]);
  return runService(dataThread, () => configFrom(data, process.cwd(), flagNamed).catch(inFlags), flags);
}
