import { Signal } from '../platform/async.ts';
import { Alarm, backOffMs, type Clock } from '../platform/clock.ts';
import { nextRunMs, type TaskSchedule } from '../platform/schedule.ts';
import { failedAsAWhole } from './report.ts';
import type { Runner } from './runner.ts';

interface Timing {
  readonly schedule: TaskSchedule;
  readonly runAtStartup: boolean;
}

/** A server or a mount that starts together with Skidway is often not ready yet. These add up to about eight minutes. */
const STARTUP_RETRIES_MS = [15, 30, 60, 120, 240].map((seconds) => seconds * 1000);

/** Runs a task when its schedule says. Times that pass during a run, or while the service is stopped, are not made up. */
export class Scheduler {
  /** While it waits for a time. */
  nextRunMs: number | undefined;
  readonly #runner: Runner;
  readonly #clock: Clock;
  readonly #woken = new Signal();
  readonly #alarm: Alarm;
  #isStopped = false;

  constructor(
    runner: Runner,
    { schedule, runAtStartup }: Timing,
    timeZone: string | undefined,
    clock: Clock,
  ) {
    this.#runner = runner;
    this.#clock = clock;
    this.#alarm = new Alarm(clock, () => this.#woken.notify());
    if (schedule.kind === 'continuous') void this.#keepFollowing();
    else
      void this.#keepRunning(
        schedule,
        timeZone,
        runAtStartup || schedule.kind === 'interval' || schedule.kind === 'startup',
      );
  }

  /** It starts nothing more. The runner's own stop ends what has been started. */
  stop(): void {
    this.#isStopped = true;
    this.#alarm.cancel();
    this.#woken.notify();
  }

  async #keepRunning(
    schedule: TaskSchedule,
    timeZone: string | undefined,
    startsAtOnce: boolean,
  ): Promise<void> {
    const next = (): number => nextRunMs(schedule, this.#clock.now(), timeZone) ?? Infinity;
    const retriesMs = startsAtOnce ? [...STARTUP_RETRIES_MS] : [];
    for (let dueMs = startsAtOnce ? 0 : next(); dueMs !== Infinity;) {
      await this.#waitUntil(dueMs, next);
      if (this.#isStopped) return;
      const afterStart = next();
      const record = await this.#runner.perform({ kind: 'run', cause: 'schedule', dryRun: false });
      if (!failedAsAWhole(record)) retriesMs.length = 0;
      const retryMs = this.#clock.now() + (retriesMs.shift() ?? Infinity);
      dueMs = Math.min(schedule.kind === 'interval' ? afterStart : next(), retryMs);
    }
  }

  async #keepFollowing(): Promise<void> {
    for (let failures = 0; !this.#isStopped;) {
      const kind = this.#runner.history.forced.length > 0 ? 'run' : 'follow';
      const { outcome } = await this.#runner.perform({ kind, cause: 'schedule', dryRun: false });
      failures = outcome === 'failed' ? failures + 1 : 0;
      const next = (): number => this.#clock.now() + backOffMs(failures);
      await this.#waitUntil(next(), next);
    }
  }

  /** Asking for the `next` time again after each nap keeps a clock that is set back from putting the run off. */
  async #waitUntil(dueMs: number, next: () => number): Promise<void> {
    for (this.nextRunMs = dueMs; !this.#isStopped && this.#clock.now() < this.nextRunMs;) {
      this.#alarm.ringWithin(this.nextRunMs - this.#clock.now());
      await this.#woken.wait();
      this.nextRunMs = Math.min(this.nextRunMs, next());
    }
    this.nextRunMs = undefined;
  }
}
