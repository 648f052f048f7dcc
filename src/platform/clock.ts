export type Cancel = () => void;

/** Time is passed in so that tests can move it. */
export interface Clock {
  /** The wall clock, in milliseconds since the epoch. It can jump. */
  now(): number;
  /** Milliseconds since some fixed moment. It never jumps, so waits are measured with it. */
  elapsed(): number;
  after(delayMs: number, callback: () => void): Cancel;
}

export const systemClock: Clock = {
  now: Date.now,
  elapsed: () => performance.now(),
  after(delayMs, callback) {
    const timer = setTimeout(callback, delayMs);
    return () => clearTimeout(timer);
  },
};

/** Resolves after `ms`, or as soon as the signal aborts. */
export function sleep(clock: Clock, ms: number, signal?: AbortSignal): Promise<void> {
  if (signal?.aborted) return Promise.resolve();
  return new Promise((resolve) => {
    const end = (): void => {
      cancel();
      signal?.removeEventListener('abort', end);
      resolve();
    };
    const cancel = clock.after(ms, end);
    signal?.addEventListener('abort', end);
  });
}

/** Waits for `work`, but no longer than `ms`. */
export async function within(clock: Clock, ms: number, work: Promise<void>): Promise<void> {
  let cancel: Cancel | undefined;
  await Promise.race([work, new Promise<void>((resolve) => (cancel = clock.after(ms, resolve)))]).finally(
    cancel,
  );
}

/** Timers overflow after 24 days and do not notice the wall clock jump, so a long wait is made of short ones. */
const LONGEST_TIMER_MS = 10_000;

/** A timer that keeps the earliest time that it is asked for. It may ring early: whoever wakes checks the time. */
export class Alarm {
  readonly #clock: Clock;
  readonly #ring: () => void;
  #dueAt = Infinity;
  #cancel: Cancel | undefined;

  constructor(clock: Clock, ring: () => void) {
    this.#clock = clock;
    this.#ring = ring;
  }

  ringWithin(delayMs: number): void {
    if (delayMs === Infinity) return;
    const waitMs = Math.min(Math.max(delayMs, 0), LONGEST_TIMER_MS);
    const dueAt = this.#clock.elapsed() + waitMs;
    if (dueAt >= this.#dueAt) return;
    this.cancel();
    this.#dueAt = dueAt;
    this.#cancel = this.#clock.after(waitMs, () => {
      this.#dueAt = Infinity;
      this.#ring();
    });
  }

  cancel(): void {
    this.#cancel?.();
    this.#dueAt = Infinity;
  }
}

/** How long to wait after so many failures in a row. */
export function backOffMs(failures: number): number {
  return Math.min(125 * 2 ** failures, 5000);
}
