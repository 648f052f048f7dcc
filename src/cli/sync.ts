// `sync run`, `sync force` and `sync verify`. A running service does the work; with none, this process does.
import { systemClock } from '../platform/clock.ts';
import { systemDisk } from '../storage/disk.ts';
import { UsageError } from '../platform/errors.ts';
import { type Event, EVENT_LEVELS } from '../platform/events.ts';
import { ask, isListening } from '../service/control.ts';
import type { TaskStatus } from '../service/status.ts';
import type { TaskRequest } from '../service/tasks.ts';
import type { RunReport } from '../sync/report.ts';
import { describeFailure } from '../sync/tally.ts';
import type { Config } from '../config/schema.ts';
import { type ConfigFlags, configOf } from './configuration.ts';
import { showProgress } from './progress.ts';
import { describeRun, printable } from './wording.ts';

interface Flags extends ConfigFlags {
  readonly dryRun?: boolean;
  readonly json?: boolean;
}

interface Doer {
  act(request: TaskRequest): Promise<RunReport | null>;
  status(): TaskStatus[] | Promise<TaskStatus[]>;
  close(): Promise<void>;
}

function theService({ stateDir }: Config): Doer {
  return {
    async act(request) {
      const report = await ask(stateDir, 'act', request);
      if (report === undefined) throw new Error('The service has just stopped. Try again.');
      return report;
    },
    status: async () => (await ask(stateDir, 'taskStatus')) ?? [],
    close: () => Promise.resolve(),
  };
}

async function thisProcess(config: Config, dryRun: boolean): Promise<Doer> {
  const { Tasks } = await import('../service/tasks.ts');
  const { claimStateFolder } = await import('../service/state-folder.ts');
  const log = ({ name, message }: Event): void => {
    // The report lists the run's own failures.
    if (['warn', 'error'].includes(EVENT_LEVELS[name]) && name !== 'failed')
      console.error(printable(message));
  };
  const unclaim = dryRun ? undefined : claimStateFolder(config.stateDir);
  const tasks = new Tasks({ disk: systemDisk, clock: systemClock, log, mode: dryRun ? 'looking' : 'asked' });
  let closing: Promise<void> | undefined;
  const close = (): Promise<void> => (closing ??= tasks.close().finally(unclaim));
  await tasks.configure(config);
  for (const signal of ['SIGTERM', 'SIGINT']) process.once(signal, () => void close());
  return { act: (request) => tasks.act(request), status: () => tasks.status(), close };
}

function print(task: string, report: RunReport): void {
  const { actions, failures, failureCount } = report;
  const lines = actions.map(
    ({ kind, path, note }) => `${kind.padEnd(8)} ${printable(path + (note ? ` (${note})` : ''))}\n`,
  );
  process.stdout.write(lines.join(''));
  for (const failure of failures) console.error(printable(describeFailure(failure)));
  if (failureCount > failures.length) console.error(`and ${failureCount - failures.length} more failures`);
  console.error(`${task}: ${describeRun(report)}`);
}

async function act(request: TaskRequest, flags: Flags): Promise<number> {
  const { task, dryRun = false } = request;
  const config = await configOf(flags);
  const doer = (await isListening(config.stateDir)) ? theService(config) : await thisProcess(config, dryRun);
  const hideProgress = await showProgress(async () => {
    const run = (await doer.status()).find(({ name }) => name === task)?.current;
    return { done: run?.bytes ?? 0, total: run?.expectedBytes ?? 0 };
  });
  const report = await doer
    .act(request)
    .finally(hideProgress)
    .finally(() => doer.close());
  if (flags.json) console.log(JSON.stringify(report ?? { outcome: 'pending' }, undefined, 2));
  else if (report) print(task, report);
  else console.error(`${task} will be forced on its next run. To run it now: skidway sync run ${task}`);
  return !report || report.outcome === 'ok' ? 0 : 1;
}

export function run(task: string, flags: Flags): Promise<number> {
  return act({ task, action: 'run', dryRun: flags.dryRun }, flags);
}

export function verify(task: string, flags: Flags): Promise<number> {
  return act({ task, action: 'verify', dryRun: flags.dryRun }, flags);
}

export function force(
  task: string,
  flags: Flags & { all?: boolean; checksumMismatch?: boolean },
): Promise<number> {
  if (!flags.all && !flags.checksumMismatch)
    throw new UsageError('Say what to force: --all or --checksum-mismatch.');
  return act(
    { task, action: 'force', force: flags.all ? 'all' : 'checksum-mismatch', dryRun: flags.dryRun },
    flags,
  );
}
