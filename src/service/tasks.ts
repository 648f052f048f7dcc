import { isDeepStrictEqual } from 'node:util';
import type { Config } from '../config/schema.ts';
import { Notifier } from '../notifications/notifier.ts';
import { within } from '../platform/clock.ts';
import { UsageError } from '../platform/errors.ts';
import { describeSchedule } from '../platform/schedule.ts';
import { unknownName } from '../platform/suggest.ts';
import type { RunReport } from '../sync/report.ts';
import { Runner } from '../sync/runner.ts';
import { Scheduler } from '../sync/scheduler.ts';
import type { Force, TaskContext } from '../sync/task.ts';
import { topologyOf, type PlannedTask } from './topology.ts';
import type { Environment } from './pipeline-builder.ts';
import { Health } from './health.ts';
import { forwardedOf } from './inspect.ts';
import { logFile } from './log-file.ts';
import { componentStatus } from './status-of.ts';
import type { TaskStatus } from './status.ts';

export type TaskRequest = { readonly task: string; readonly dryRun?: boolean | undefined } & (
  { readonly action: 'run' | 'verify' } | { readonly action: 'force'; readonly force: Force }
);

export interface TaskEnvironment extends Omit<Environment, 'once'> {
  /** `scheduled`: tasks run by themselves. `asked`: only when asked. `looking`: the same, and nothing is saved. */
  readonly mode: 'scheduled' | 'asked' | 'looking';
}

interface Member {
  readonly planned: PlannedTask;
  /** All of the configuration that it depends on. */
  readonly inputs: unknown;
  readonly health: Health;
  readonly notifier: Notifier;
  readonly runner: Runner;
  readonly scheduler: Scheduler | undefined;
}

/** The sync tasks of a configuration. A reload leaves alone those that it does not change. */
export class Tasks {
  readonly #environment: TaskEnvironment;
  readonly #members = new Map<string, Member>();
  #config!: Config;
  #metrics: ReturnType<typeof logFile> | undefined;

  constructor(environment: TaskEnvironment) {
    this.#environment = environment;
  }

  async configure(config: Config): Promise<void> {
    const { disk, log, mode } = this.#environment;
    const { tasks } = await topologyOf(
      { ...config, forwarders: {} },
      {
        disk,
        readOnly: mode === 'looking',
        report: (name, message, count = 1) => log({ component: 'service', name, message, count }),
      },
    );
    const inputsOf = ({ id, options }: PlannedTask): unknown => [
      id,
      options,
      config.accounts,
      config.baseDir,
      config.timeZone,
    ];
    const wanted = new Map(tasks.map((task) => [task.name, inputsOf(task)]));
    this.#config = config;
    await this.#dismiss(({ planned, inputs }) => !isDeepStrictEqual(inputs, wanted.get(planned.name)));
    for (const task of tasks)
      if (!this.#members.has(task.name)) this.#members.set(task.name, this.#memberOf(task, inputsOf(task)));
  }

  /** Runs each task that is not `manual`, side by side. Returns whether all succeeded. */
  async runAll(): Promise<boolean> {
    const reports = await Promise.all(
      [...this.#members.values()]
        .filter(({ planned: { options } }) => options.enabled && options.schedule.kind !== 'manual')
        .map(({ runner }) => runner.perform({ kind: 'run', cause: 'schedule', dryRun: false })),
    );
    return reports.every(({ outcome }) => outcome === 'ok');
  }

  /** Resolves when it is done. Forcing only leaves word for the next run, so it has no report unless it is a dry run. */
  async act(request: TaskRequest): Promise<RunReport | null> {
    const { task, action, dryRun = false } = request;
    const member = this.#members.get(task);
    if (!member) throw new UsageError(unknownName('syncTask', task, this.#config.syncTasks));
    if (!member.planned.options.enabled && !dryRun && action !== 'verify')
      throw new UsageError(`The task ${task} is switched off. Set its \`enabled\` to true.`);
    const force = request.action === 'force' ? request.force : undefined;
    // The library's callers need not be typed.
    if (action === 'force' && force !== 'all' && force !== 'checksum-mismatch')
      throw new UsageError("Say what to force: 'all' or 'checksum-mismatch'.");
    if (force && !dryRun) return member.runner.force(force).then(() => null);
    return member.runner.perform(
      { kind: action === 'verify' ? action : 'run', cause: 'request', dryRun },
      force,
    );
  }

  status(): TaskStatus[] {
    return Object.keys(this.#config.syncTasks).flatMap((name) => {
      const member = this.#members.get(name);
      if (!member) return [];
      const { planned, health, runner, scheduler } = member;
      const { runs, forced, totals } = runner.history;
      return {
        ...componentStatus(planned, health, runner.details()),
        enabled: planned.options.enabled,
        schedule: describeSchedule(planned.options.schedule),
        nextRunAt: scheduler?.nextRunMs ? new Date(scheduler.nextRunMs).toISOString() : null,
        forced,
        current: runner.current ?? null,
        history: runs,
        totals,
      };
    });
  }

  async close(): Promise<void> {
    await this.#dismiss(() => true);
    const metrics = this.#metrics;
    this.#metrics = undefined;
    if (metrics) await new Promise((resolve) => metrics.end(resolve));
  }

  async #dismiss(isLeaving: (member: Member) => boolean): Promise<void> {
    const { clock } = this.#environment;
    const leaving = [...this.#members.values()].filter(isLeaving);
    await Promise.all(
      leaving.map(async ({ planned, health, notifier, runner, scheduler }) => {
        scheduler?.stop();
        const stopped = runner.stop();
        await within(clock, this.#config.shutdownTimeout, stopped);
        notifier.giveUp();
        // Its successor must not share the repository with it, so even a slow one is waited for.
        await stopped;
        health.save();
        this.#members.delete(planned.name);
      }),
    );
  }

  #memberOf(planned: PlannedTask, inputs: unknown): Member {
    const { disk, clock, log, mode } = this.#environment;
    const { accounts, baseDir, timeZone } = this.#config;
    const { id, name, stateDir, options, definition } = planned;
    const readOnly = mode === 'looking';
    const health = new Health({ stateDir, disk, readOnly }, clock, log);
    if (mode === 'scheduled') health.forgetFailures(id, ...(options.enabled ? ['run'] : []));
    const context: TaskContext = {
      ...health.reporterFor(id, `syncTasks.${name}`),
      name,
      stateDir,
      disk,
      clock,
      baseDir,
      timeZone,
      readOnly,
      forwarded: () => forwardedOf(this.#config, name),
      mail: (to, subject, text) => notifier.mail(to, subject, text),
    };
    const notifier = new Notifier(options.notifications, accounts, context);
    const metric = (event: string, fields: object): void => {
      this.#metrics ??= logFile(this.#config.stateDir, 'metricevent.log');
      const line = {
        time: new Date(clock.now()).toISOString(),
        event: `event.data-sync.${event}`,
        scope: 'xplg.flux.data-sync',
        'task.id': id.slice(id.indexOf('/') + 1),
        'task.name': name,
        ...fields,
      };
      this.#metrics.write(`${JSON.stringify(line)}\n`);
    };
    const runner = new Runner({ definition, context, notifier, metric });
    const isScheduled = mode === 'scheduled' && options.enabled;
    const scheduler = isScheduled ? new Scheduler(runner, options, timeZone, clock) : undefined;
    return { planned, inputs, health, notifier, runner, scheduler };
  }
}
