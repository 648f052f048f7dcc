import { Serial } from './async.ts';
import { Alarm, type Clock } from './clock.ts';
import { Backoff, type BackoffPolicy } from './retry.ts';

/** One pass over what there is to do. It may return how soon it wants another, in milliseconds. */
type Pass = (signal: AbortSignal) => Promise<number | void>;

/** Work that runs in the background, one pass at a time, and is retried with growing delays after a failure. */
export class BackgroundJob {
  readonly #passes: Serial;
  readonly #stopping = new AbortController();
  readonly #backoff: Backoff;
  readonly #alarm: Alarm;
  readonly #clock: Clock;
  readonly #reportHealth: (error?: unknown) => void;
  #dueAt = Infinity;

  /** `reportHealth` hears of each failure in the background, and with no error of each success. */
  constructor(clock: Clock, pass: Pass, reportHealth: (error?: unknown) => void, policy?: BackoffPolicy) {
    this.#clock = clock;
    this.#reportHealth = reportHealth;
    this.#backoff = new Backoff(policy);
    this.#alarm = new Alarm(clock, () => this.#onAlarm());
    this.#passes = new Serial(async () => {
      this.signal.throwIfAborted();
      const delayMs = await pass(this.signal);
      this.#backoff.reset();
      reportHealth();
      this.#runAfter(delayMs ?? Infinity);
    });
  }

  get signal(): AbortSignal {
    return this.#stopping.signal;
  }

  get isFailing(): boolean {
    return this.#backoff.failures > 0;
  }

  /** A job that is failing keeps to its delay. */
  wake(): void {
    if (!this.isFailing) this.#runInBackground();
  }

  /** Settles with a pass that began after this call. */
  run(): Promise<void> {
    return this.#passes.run();
  }

  /** Gives up what is under way. It never fails, and may be called twice. */
  async stop(): Promise<void> {
    this.#stopping.abort(new Error('the appender is closing'));
    await this.#passes.idle();
    this.#alarm.cancel();
  }

  #runAfter(delayMs: number): void {
    this.#dueAt = this.#clock.elapsed() + delayMs;
    this.#alarm.ringWithin(delayMs);
  }

  #onAlarm(): void {
    const waitMs = this.#dueAt - this.#clock.elapsed();
    if (waitMs > 0) this.#alarm.ringWithin(waitMs);
    else this.#runInBackground();
  }

  #runInBackground(): void {
    this.run().catch((error: unknown) => {
      if (this.signal.aborted) return;
      this.#runAfter(this.#backoff.fail());
      this.#reportHealth(error);
    });
  }
}
