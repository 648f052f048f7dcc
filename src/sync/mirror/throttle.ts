import type { Clock } from '../../platform/clock.ts';

/** Waits, but no longer than until the signal aborts. */
export function pause(clock: Clock, ms: number, signal: AbortSignal): Promise<void> {
  if (signal.aborted || ms <= 0) return Promise.resolve();
  return new Promise((resolve) => {
    const end = (): void => {
      cancel();
      signal.removeEventListener('abort', end);
      resolve();
    };
    const cancel = clock.after(ms, end);
    signal.addEventListener('abort', end);
  });
}

/** Timers ring late. So much of the time that was not used may be made up. */
const SLACK_MS = 50;

/** Holds all of a node's readers together to a number of bytes a second. */
export class Throttle {
  readonly #clock: Clock;
  readonly #bytesPerSecond: number;
  #paidUntil = -Infinity;

  constructor(clock: Clock, bytesPerSecond = Infinity) {
    this.#clock = clock;
    this.#bytesPerSecond = bytesPerSecond;
  }

  pay(bytes: number, signal: AbortSignal): Promise<void> {
    const now = this.#clock.elapsed();
    this.#paidUntil = Math.max(this.#paidUntil, now - SLACK_MS) + (1000 * bytes) / this.#bytesPerSecond;
    return pause(this.#clock, this.#paidUntil - now, signal);
  }
}
