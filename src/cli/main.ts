// The command line. Each command's file is loaded only when it runs.
import { Command, CommanderError, InvalidArgumentError, Option } from 'commander';
import { describeError, UsageError } from '../platform/errors.ts';
import { parseMoment, parseSize } from '../platform/units.ts';
import { FORWARD_FLAGS } from './forward-flags.ts';
import manifest from '../../package.json' with { type: 'json' };

const EXIT = { failure: 1, usage: 2 };

function count(text: string): number {
  if (!/^\d+$/.test(text)) throw new InvalidArgumentError('Write a whole number.');
  return Number(text);
}

function moment(text: string): number {
  try {
    return parseMoment(text);
  } catch (error) {
    throw new InvalidArgumentError(describeError(error));
  }
}

function byteCount(text: string): number {
  try {
    return parseSize(text);
  } catch {
    throw new InvalidArgumentError('Write a size such as 100MB.');
  }
}

const repeated = (value: string, earlier: string[] = []): string[] => [...earlier, value];

/** Commander would keep only the last of two values, and take the next flag for a value that was forgotten. */
function single(value: string, earlier: string | undefined): string {
  if (earlier !== undefined)
    throw new InvalidArgumentError(`It takes one value, and already has '${earlier}'.`);
  if (/^--[a-z][a-z-]*$/.test(value)) throw new InvalidArgumentError('Its value is missing.');
  return value;
}

function withAdvice(error: string): string {
  const file = process.argv.findLast((word) => /\.ya?ml$/i.test(word));
  return file && error.includes('too many arguments') ? `${error}(Did you mean -c ${file}?)\n` : error;
}

const program = new Command('skidway')
  .description(manifest.description)
  .version(manifest.version)
  .showHelpAfterError('(--help lists the options)')
  .configureOutput({ outputError: (error, write) => write(withAdvice(error)) })
  .exitOverride();

/** An action gets commander's arguments and then its options, and returns the exit code. */
function command(
  usage: string,
  summary: string,
  example: string,
  load: () => Promise<(...args: never[]) => Promise<number>>,
  parent = program,
): Command {
  return parent
    .command(usage)
    .description(summary)
    .addHelpText('after', `\nExample:\n  skidway ${example}`)
    .action(
      async (...args: unknown[]) => void (process.exitCode = await (await load())(...(args as never[]))),
    );
}

const config = (): Option => new Option('-c, --config <file>', 'the configuration').default('skidway.yaml');
const stateDir = (): Option => new Option('--state-dir <folder>', 'where state is kept');
const json = (): Option => new Option('--json', 'print JSON');
const once = (): Option => new Option('--once', 'forward what is there, finish the archives and exit');
const quiet = (): Option => new Option('-q, --quiet', 'say nothing unless something goes wrong');

command(
  'run',
  'run the service',
  'run --once -c /etc/skidway.yaml',
  async () => (await import('./run.ts')).run,
)
  .addOption(config())
  .addOption(stateDir())
  .addOption(once())
  .addOption(quiet())
  .addOption(new Option('--watch-config', 'reload when the file changes, as on SIGHUP').conflicts('once'));

const forward = command(
  'forward <paths...>',
  'forward files into rolling files, with no configuration; - is standard input',
  "forward 'logs/*.log' --file-name out/app.log --file-pattern 'out/app-%i.log.gz' --size-trigger 50MB",
  async () => (await import('./forward.ts')).forward,
);
for (const { flags, description, isList } of FORWARD_FLAGS) {
  if (isList) forward.option(flags, description, repeated);
  else if (flags.includes('<')) forward.option(flags, description, single);
  else forward.option(flags, description);
}
forward.addOption(stateDir()).addOption(once()).addOption(quiet());

command(
  'init',
  'write a starter configuration',
  'init',
  async () => (await import('./init.ts')).init,
).addOption(config());

command(
  'check',
  'validate the configuration and explain what it will do',
  'check',
  async () => (await import('./check.ts')).check,
)
  .addOption(config())
  .option('--connect', 'also try every account, source and destination')
  .addOption(stateDir())
  .addOption(json());

command(
  'preview [target]',
  "show what a FORWARDER[/APPENDER]'s flow and layout make of sample lines, writing nothing",
  'preview archive/main --input sample.log',
  async () => (await import('./preview.ts')).preview,
)
  .addOption(config())
  .option(
    '-i, --input <file>',
    "sample lines, or - for standard input (default: the first of the forwarder's sources)",
  )
  .option('-n, --lines <count>', 'how many records to take', count, 10)
  .addOption(
    new Option('--from <time>', 'begin with what arrived at this time, or this long ago')
      .argParser(moment)
      .conflicts('input'),
  )
  .addOption(
    new Option('--as-test', 'print a test that expects what these records give today').conflicts('json'),
  )
  .addOption(json());

command(
  'test [files...]',
  'run the tests of flows and layouts in the configuration and in *.test.yaml beside it, or those in these files',
  'test',
  async () => (await import('./test.ts')).test,
)
  .addOption(config())
  .addOption(json());

command(
  'tail [target]',
  "print a FORWARDER[/APPENDER]'s output, across archives and rolls",
  'tail archive -f',
  async () => (await import('./tail.ts')).tail,
)
  .addOption(config())
  .addOption(stateDir())
  .option('-n, --lines <count>', 'begin with this many of the last lines', count, 10)
  .addOption(new Option('--all', 'begin with the oldest archive').conflicts('lines'))
  .option('-f, --follow', 'go on printing as records arrive')
  .option('--route <value>', "only this route's files; it may be a glob, and be repeated", repeated)
  .option('--routes', 'list the routes')
  .option('--label', 'start each line with its route (default: with a glob or several routes)')
  .option('--no-label', 'never start a line with its route');

command(
  'search [words...]',
  'print the lines that hold PATTERN, from live files and archives, oldest first',
  "search -i -E 'timeout after \\d+ms' archive/main --since 2h",
  async () => (await import('./search.ts')).search,
)
  .usage('[options] PATTERN [FORWARDER[/APPENDER]...]')
  .addOption(config())
  .addOption(stateDir())
  .option('-e, --regexp <pattern>', 'a pattern, in place of the first word; repeat it for more', repeated)
  .option('-E, --extended-regexp', 'patterns are regexes, as in flows')
  .option('-i, --ignore-case', 'in any letter case')
  .option('-w, --word-regexp', 'only as whole words')
  .option('-v, --invert-match', 'the lines that do not match')
  .addOption(new Option('--count', 'print only how many there are').conflicts('follow'))
  .option('-m, --max-count <count>', 'stop after this many', count)
  .option('-A, --after-context <lines>', 'also this many lines after each', count)
  .option('-B, --before-context <lines>', 'also this many lines before each', count)
  .option('-C, --context <lines>', 'also this many lines before and after each', count)
  .option('--records', 'print a record of several lines whole')
  .option('--since <time>', 'from this time, or this long ago', moment)
  .option('--until <time>', 'before this time, or this long ago', moment)
  .option('--route <value>', 'only this route; it may be a glob, and be repeated', repeated)
  .option('--reverse', 'newest first')
  .option('-f, --follow', 'go on searching as records arrive')
  .option('--json', 'print JSON Lines, with the archive and offset');

command(
  'status',
  'show lag, errors and losses, whether the service is running or not',
  'status --json',
  async () => (await import('./status.ts')).status,
)
  .option('--check', 'exit with 1 if anything is failing')
  .addOption(
    new Option('--max-lag <size>', 'also if an appender or its upload is further behind than this')
      .argParser(byteCount)
      .implies({ check: true }),
  )
  .addOption(config())
  .addOption(stateDir())
  .addOption(json());

command(
  'verify [target]',
  "check a FORWARDER[/APPENDER]'s archives, or a folder's, against their catalogue",
  'verify archive',
  async () => (await import('./verify.ts')).verify,
)
  .option('--head <hash>', 'a head that the catalogue must have had; repeat it for more', repeated)
  .option('--local', 'pass over archives that are only uploaded')
  .addOption(new Option('--sums', 'print a list of the local archives for sha256sum -c').conflicts('json'))
  .addOption(config())
  .addOption(stateDir())
  .addOption(json());

command(
  'replay <what>',
  "send again a source, one of its files, or a FORWARDER[/APPENDER]'s failed records",
  'replay logs/app.log --to archive/main',
  async () => (await import('./replay.ts')).replay,
)
  .addOption(config())
  .addOption(stateDir())
  .option('--to <target>', 'only to this FORWARDER[/APPENDER]', single)
  .addOption(
    new Option('--failed', 'take the name for a forwarder, even if a source has it too').conflicts('to'),
  )
  .addOption(
    new Option('--stranded', "take over what lost members of a stream source's group had claimed").conflicts([
      'to',
      'failed',
    ]),
  );

const sync = program
  .command('sync')
  .description('run, force or verify a sync task, whether the service is running or not');

function syncCommand(action: 'run' | 'force' | 'verify', summary: string, example: string): Command {
  return command(
    `${action} <task>`,
    summary,
    `sync ${action} ${example}`,
    async () => (await import('./sync.ts'))[action],
    sync,
  )
    .addOption(config())
    .addOption(stateDir())
    .option('--dry-run', 'print what it would do, and change nothing')
    .addOption(json());
}

syncCommand('run', 'run a task now', 'web-logs --dry-run');
syncCommand('force', "have a task's next run copy files again", 'web-logs --all')
  .option(
    '--all',
    'those that are missing from the copy; for a collection all, and any number may be removed',
  )
  .addOption(new Option('--checksum-mismatch', 'those whose checksums differ').conflicts('all'));
syncCommand('verify', "compare a task's copies with their sources", 'web-logs');

command(
  'agent',
  "serve this host's logs to a hub",
  'agent --root /var/log --listen 0.0.0.0:7421 --state-dir /var/lib/skidway-agent',
  async () => (await import('./agent.ts')).agent,
)
  .option('--root <folder>', 'a folder that hubs may read; repeat it for more', repeated)
  .option('--listen <host:port>', 'the address to serve on', '127.0.0.1:7421')
  .option('--state-dir <folder>', 'where the token and the certificate are kept', '.skidway-agent')
  .option(
    '--relay <host:port>',
    'an agent or SSH server that hubs may reach through this one; repeat it for more',
    repeated,
  )
  .option('--cert <file>', 'a PEM certificate of your own, in place of the one in the state folder')
  .option('--key <file>', "that certificate's private key");

command(
  'import <file>',
  'print the YAML for a configuration of Log4j, Logback, logrotate, eXist or the Change Log Daemon',
  'import logback.xml > skidway.yaml',
  async () => (await import('./import.ts')).importFile,
).option('--profile <name>', 'an active Spring profile; repeat it for more', repeated);

command(
  'bench',
  'measure throughput and latency on scratch files',
  'bench --size 1GB',
  async () => (await import('./bench.ts')).bench,
)
  .option('-c, --config <file>', "measure this configuration's flows, layouts and appenders")
  .option('--size <size>', 'how much log text to use', '256MB')
  .addOption(json());

// A reader that has had enough, such as `head`, is no failure.
process.stdout.on('error', () => process.exit(0));
process.stderr.on('error', () => {});

function fail(error: unknown): void {
  if (!(error instanceof CommanderError)) console.error(describeError(error));
  const isUsage = error instanceof UsageError || error instanceof CommanderError;
  process.exitCode =
    error instanceof CommanderError && error.exitCode === 0 ? 0 : isUsage ? EXIT.usage : EXIT.failure;
}

/** A data thread may still be there, and waiting for it would only cost time. */
function exitOnceFlushed(): void {
  process.stdout.write('', () => process.stderr.write('', () => process.exit()));
}

void program.parseAsync().catch(fail).finally(exitOnceFlushed);
