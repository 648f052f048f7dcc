import { type Clock, sleep } from './clock.ts';

export interface BackoffPolicy {
  /** The delay after the first failure. It doubles with each further one. Default: 250. */
  readonly firstDelayMs?: number;
  /** Default: 5,000. */
  readonly maxDelayMs?: number;
  /** Varies each delay by up to a quarter, so that clients that failed together do not retry together. */
  readonly jitter?: boolean;
}

/** Counts failures in a row, and says how long to wait after each. For loops that have their own timer. */
export class Backoff {
  failures = 0;
  readonly #policy: BackoffPolicy;

  constructor(policy: BackoffPolicy = {}) {
    this.#policy = policy;
  }

  /** Counts a failure, and returns the delay before the next attempt, in milliseconds. */
  fail(): number {
    const { firstDelayMs = 250, maxDelayMs = 5000, jitter } = this.#policy;
    const delayMs = Math.min(firstDelayMs * 2 ** this.failures++, maxDelayMs);
    return jitter ? delayMs * (0.75 + Math.random() / 2) : delayMs;
  }

  reset(): void {
    this.failures = 0;
  }
}

export interface RetryOptions extends BackoffPolicy {
  readonly clock: Clock;
  /** Once it aborts, no further attempt is made, and the last error is thrown. */
  readonly signal?: AbortSignal | undefined;
  /** Counts the first attempt too. Default: no limit. */
  readonly maxAttempts?: number;
  /** Default: every error is retried. */
  readonly isRetryable?: (error: unknown, attempt: number) => boolean;
  /** Called before each wait. It may return a least delay, such as a server's `Retry-After`. */
  readonly onRetry?: (error: unknown, attempt: number) => number | void;
}

/** Repeats `work`, with growing delays, until it succeeds or the options say to give up. Attempts count from 1. */
export async function retry<T>(work: (attempt: number) => Promise<T>, options: RetryOptions): Promise<T> {
  const { clock, signal, maxAttempts = Infinity, isRetryable = () => true, onRetry } = options;
  const backoff = new Backoff(options);
  for (let attempt = 1; ; attempt++) {
    try {
      return await work(attempt);
    } catch (error) {
      if (attempt >= maxAttempts || signal?.aborted || !isRetryable(error, attempt)) throw error;
      await sleep(clock, Math.max(backoff.fail(), onRetry?.(error, attempt) ?? 0), signal);
      if (signal?.aborted) throw error;
    }
  }
}
