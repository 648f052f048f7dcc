import { setMaxListeners } from 'node:events';
import { join } from 'node:path';
import type { Notifier } from '../notifications/notifier.ts';
import type { Details } from '../pipeline/component.ts';
import { Mutex } from '../platform/async.ts';
import { Alarm } from '../platform/clock.ts';
import { describeError } from '../platform/errors.ts';
import { Journal } from '../storage/journal.ts';
import { formatSize } from '../platform/units.ts';
import { History, type HistoryEntry } from './history.ts';
import { failedAsAWhole, type RunRecord, type RunReport } from './report.ts';
import { type Audience, type RunPlan, Tally } from './tally.ts';
import type { Force, Task, TaskContext, TaskDefinition } from './task.ts';

export interface RunnerSetting {
  readonly definition: TaskDefinition;
  readonly context: TaskContext;
  readonly notifier: Notifier;
  readonly metric: Audience['metric'];
}

const WHOLE_TASK = 'task';
/** A continuous task retries, or begins anew, every few seconds. For alerts, so long a time counts as one run. */
const FOLLOW_PERIOD_MS = 60_000;

/** Runs one task, one run at a time, and keeps its history. When to run is up to its callers. */
export class Runner {
  readonly history = new History();
  readonly #setting: RunnerSetting;
  readonly #journal: Journal<HistoryEntry>;
  readonly #turns = new Mutex();
  /** When each failing subject last counted towards an alert. */
  readonly #toldAt = new Map<string, number>();
  /** Asked for since the current run began, which therefore does not use them up. */
  readonly #forcedAnew = new Set<Force>();
  #task: Task | undefined;
  #current: { tally: Tally; kind: RunPlan['kind']; abort: AbortController } | undefined;
  #waiting = 0;
  #isStopped = false;

  constructor(setting: RunnerSetting) {
    const { context } = setting;
    this.#setting = setting;
    this.#journal = new Journal({ ...context, stateDir: join(context.stateDir, 'history') }, this.history);
  }

  get current(): RunRecord | undefined {
    return this.#current?.tally.record(false);
  }

  details(): Details | undefined {
    try {
      return this.#opened().details?.();
    } catch {
      // What keeps it from opening fails its runs, and shows there.
      return undefined;
    }
  }

  async force(force: Force): Promise<void> {
    this.#journal.record({ forced: [...new Set([...this.history.forced, force])] });
    this.#forcedAnew.add(force);
    await this.#journal.sync();
    this.#interruptFollowing();
  }

  /** Waits for its turn. Following gives way to anything else. `force` is for a dry run of what forcing would do. */
  perform(request: Omit<RunPlan, 'forced'>, force?: Force): Promise<RunReport> {
    this.#interruptFollowing();
    this.#waiting += 1;
    return this.#turns.run(() => {
      this.#waiting -= 1;
      this.#forcedAnew.clear();
      const forced =
        request.kind === 'run' ? [...new Set([...this.history.forced, ...(force ? [force] : [])])] : [];
      return this.#perform({ ...request, forced });
    });
  }

  async stop(): Promise<void> {
    this.#isStopped = true;
    this.#current?.abort.abort();
    await this.#turns.run(async () => {
      await this.#task?.close().catch((error: unknown) => this.#setting.context.reportHealth('stop', error));
      await this.#setting.notifier.close();
      this.#journal.close();
    });
  }

  #interruptFollowing(): void {
    if (this.#current?.kind === 'follow') this.#current.abort.abort();
  }

  #opened(): Task {
    return (this.#task ??= this.#setting.definition.create(this.#setting.context));
  }

  async #perform(plan: RunPlan): Promise<RunReport> {
    const { context, metric } = this.#setting;
    const isHeard = !plan.dryRun && plan.kind !== 'verify';
    const abort = new AbortController();
    setMaxListeners(0, abort.signal);
    const audience = isHeard ? this.#audienceOf(plan, () => tally.problem()) : undefined;
    const tally: Tally = new Tally(plan, abort.signal, context.clock, audience);
    const givesWay = plan.kind === 'follow' && (this.#waiting > 0 || this.history.forced.length > 0);
    if (this.#isStopped || givesWay) {
      abort.abort();
      return { ...tally.record(true), actions: [] };
    }

    this.#current = { tally, kind: plan.kind, abort };
    if (isHeard && plan.kind === 'run') this.#toldAt.clear();
    if (isHeard) metric('start', { 'job.id': tally.id });
    await this.#work(plan, tally).catch((error: unknown) => tally.failed(undefined, {}, error));
    if (audience) await this.#alert(tally, audience.isNews);
    const record = tally.record(true);
    this.#current = undefined;
    if (isHeard) this.#announce(record);
    if (!plan.dryRun) await this.#remember(record);
    return { ...record, actions: tally.actions };
  }

  #audienceOf({ kind }: RunPlan, problem: () => string | undefined): Audience {
    const { context, notifier, metric } = this.#setting;
    const periodMs = kind === 'follow' ? FOLLOW_PERIOD_MS : Infinity;
    return {
      notifier,
      metric,
      failuresChanged: () => context.reportHealth('run', problem()),
      isNews: (key) => {
        const [now, toldAt] = [context.clock.elapsed(), this.#toldAt.get(key)];
        if (toldAt !== undefined && now - toldAt < periodMs) return false;
        this.#toldAt.set(key, now);
        return true;
      },
      recovered: (key) => {
        this.#toldAt.delete(key);
        notifier.recovered(key);
      },
    };
  }

  async #work({ kind, forced }: RunPlan, tally: Tally): Promise<void> {
    const task = this.#opened();
    if (kind === 'verify') return task.verify(tally);
    if (kind === 'follow') return this.#follow(task, tally);
    for (tally.force of forced.length > 0 ? forced : [undefined])
      if (!tally.signal.aborted) await task.run(tally);
  }

  async #follow(task: Task, tally: Tally): Promise<void> {
    const { clock, reportHealth } = this.#setting.context;
    let dueAt = clock.elapsed() + FOLLOW_PERIOD_MS;
    const alarm = new Alarm(clock, () => {
      if (clock.elapsed() >= dueAt) {
        dueAt = clock.elapsed() + FOLLOW_PERIOD_MS;
        void this.#alert(tally, () => true);
      }
      alarm.ringWithin(dueAt - clock.elapsed());
    });
    alarm.ringWithin(FOLLOW_PERIOD_MS);
    // What an earlier stretch failed on is reported again if it still holds; a task that keeps throwing stays failed.
    if (!failedAsAWhole(this.history.runs[0])) reportHealth('run');
    await task.follow!(tally).finally(() => alarm.cancel());
  }

  /** The end of a run, as notifications see it. */
  async #alert(tally: Tally, isNews: Audience['isNews']): Promise<void> {
    const { context, notifier } = this.#setting;
    const message = tally.problem();
    if (!tally.signal.aborted) {
      context.reportHealth('run', message);
      notifier.allRecoveredBut((key) => (key === WHOLE_TASK ? message !== undefined : tally.isFailing(key)));
      if (message !== undefined && isNews(WHOLE_TASK))
        await notifier.failed(WHOLE_TASK, { type: 'TASK_FAILED', message });
    }
    const longAgo = context.clock.elapsed() - FOLLOW_PERIOD_MS;
    for (const [key, toldAt] of this.#toldAt) if (toldAt <= longAgo) this.#toldAt.delete(key);
    await notifier.flush();
  }

  #announce({ id, outcome, durationMs, bytes, wireBytes, failureCount }: RunRecord): void {
    this.#setting.metric('end', {
      'job.id': id,
      'job.status': outcome,
      'process.time': durationMs,
      'data.bytes': bytes,
      'network.bytes': wireBytes,
      failures: failureCount,
    });
    if (outcome === 'ok') this.#setting.context.report('synced', `Synced ${formatSize(bytes)}.`);
  }

  async #remember(run: RunRecord): Promise<void> {
    const { reportHealth } = this.#setting.context;
    try {
      this.#journal.record({ run });
      if (run.forced.length > 0 && run.outcome !== 'stopped') {
        // Force can allow what is otherwise refused, so it must not come back after a power failure.
        const isOwed = (force: Force): boolean => !run.forced.includes(force) || this.#forcedAnew.has(force);
        this.#journal.record({ forced: this.history.forced.filter(isOwed) });
        await this.#journal.sync();
      }
      reportHealth('history');
    } catch (error) {
      reportHealth('history', `Cannot save the run's history: ${describeError(error)}`);
    }
  }
}
