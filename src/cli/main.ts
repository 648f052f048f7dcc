#!/usr/bin/env node
// The command line. Each command's file is loaded only when it runs.
import { Command, CommanderError, InvalidArgumentError, Option } from 'commander';
import manifest from '../../package.json' with { type: 'json' };
import { describeError, UsageError } from '../platform/errors.ts';
import { FORWARD_FLAGS } from './forward-flags.ts';

const EXIT = { failure: 1, usage: 2 };

function count(text: string): number {
  if (!/^\d+$/.test(text)) throw new InvalidArgumentError('Write a whole number.');
  return Number(text);
}

const program = new Command('skidway')
  .description(manifest.description)
  .version(manifest.version)
  .showHelpAfterError('(--help lists the options)')
  .exitOverride();

/** An action gets commander's arguments and then its options, and returns the exit code. */
function command(
  usage: string,
  summary: string,
  example: string,
  load: () => Promise<(...args: never[]) => Promise<number>>,
): Command {
  return program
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
for (const { flags, description } of FORWARD_FLAGS) forward.option(flags, description);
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
  .option('--route <value>', "only this route's files");

command(
  'status',
  'show lag, errors and losses, whether the service is running or not',
  'status --json',
  async () => (await import('./status.ts')).status,
)
  .addOption(config())
  .addOption(stateDir())
  .addOption(json());

command(
  'verify [target]',
  'check archives against the checksums recorded when they were made',
  'verify archive',
  async () => (await import('./verify.ts')).verify,
)
  .addOption(config())
  .addOption(stateDir())
  .addOption(json());

command(
  'replay <source-or-file>',
  'send a source, or one of its files, again',
  'replay logs/app.log --to archive/main',
  async () => (await import('./replay.ts')).replay,
)
  .addOption(config())
  .addOption(stateDir())
  .option('--to <target>', 'only to this FORWARDER[/APPENDER]');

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
