/** Wakes whoever is waiting for something to change. A waiter checks its own condition before and after. */
export class Signal {
  #waiters: (() => void)[] = [];

  wait(): Promise<void> {
    return new Promise((resolve) => this.#waiters.push(resolve));
  }

  async until(condition: () => boolean): Promise<void> {
    while (!condition()) await this.wait();
  }

  notify(): void {
    if (this.#waiters.length === 0) return;
    for (const wake of this.#waiters.splice(0)) wake();
  }
}

/** Runs jobs one after another, in the order asked. */
export class Mutex {
  #last: Promise<unknown> = Promise.resolve();

  run<T>(job: () => Promise<T>): Promise<T> {
    const run = this.#last.then(job);
    // The caller has `run`, and with it any error.
    this.#last = run.catch(() => {});
    return run;
  }
}

/** A job that never overlaps itself. Calls made while it runs share the one run that follows. */
export class Serial {
  readonly #job: () => Promise<unknown>;
  readonly #mutex = new Mutex();
  #queued: Promise<void> | undefined;

  constructor(job: () => Promise<unknown>) {
    this.#job = job;
  }

  /** Settles with a run that began after this call. */
  run(): Promise<void> {
    this.#queued ??= this.#mutex.run(async () => {
      this.#queued = undefined;
      await this.#job();
    });
    return this.#queued;
  }

  /** Resolves when the runs asked for so far are over, however they ended. */
  idle(): Promise<void> {
    return this.#mutex.run(() => Promise.resolve());
  }
}

/** Works on `width` items at a time. Even after a failure, nothing is still running when it settles. */
export async function inParallel<T>(
  items: Iterable<T>,
  width: number,
  work: (item: T) => Promise<void>,
): Promise<void> {
  const queue = [...items].values();
  const worker = async (): Promise<void> => {
    for (const item of queue) await work(item);
  };
  const results = await Promise.allSettled(Array.from({ length: width }, worker));
  for (const result of results) if (result.status === 'rejected') throw result.reason;
}

/** Settles as `work` does, or fails with `message` once the signal aborts. The work itself cannot be stopped. */
export function unlessAborted(
  signal: AbortSignal,
  message: string,
  work: Promise<void> | undefined,
): Promise<void> {
  return new Promise((resolve, reject) => {
    const giveUp = (): void => reject(new Error(message));
    signal.addEventListener('abort', giveUp);
    // Work that is only a moment from done still counts.
    if (signal.aborted) setTimeout(giveUp, 100).unref();
    void Promise.resolve(work)
      .then(resolve, reject)
      .finally(() => signal.removeEventListener('abort', giveUp));
  });
}
