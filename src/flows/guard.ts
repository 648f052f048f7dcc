import { DeadlineExceeded, withDeadline } from '../platform/deadline.ts';

/** The processor time that a short record may take. It shrinks with each offender, so that a flood passes quickly. */
const FULL_PATIENCE_MS = 250;
const LEAST_PATIENCE_MS = 5;
const FORGIVE_AFTER_MS = 60_000;
/** A record may always take this many times as long as the others do. */
const OUTLIER_FACTOR = 20;
/** One overrun can be a garbage collection or a first compilation. */
const STRIKES = 2;
/** A module that blocks uses no processor time, and must not be waited for without end. */
const MAX_WAIT_MS = 30_000;

/** Keeps records from holding up a thread. A batch runs under one deadline, and only a miss leads to a search. */
export class Guard {
  #patienceMs = FULL_PATIENCE_MS;
  /** How long a record took when a stretch of them last finished. */
  #usualMs = 0;
  #lastOffenceAt = 0;

  /** Runs the work of `count` records in one go. Gives nothing if that takes too long, or is likely to. */
  attempt<T>(count: number, work: () => T): T | undefined {
    if (performance.now() - this.#lastOffenceAt > FORGIVE_AFTER_MS) this.#patienceMs = FULL_PATIENCE_MS;
    if (count === 0) return work();
    if (this.#usualMs * count > this.#patienceMs) return undefined;
    let result: T | undefined;
    this.#runStretch(count, () => (result = work()));
    return result;
  }

  /** Runs `work` for each text, in stretches. It can be stopped anywhere and called again, so it must be repeatable. */
  each<T>(
    texts: readonly string[],
    work: (index: number) => T,
    giveUp: (index: number, reason: string) => void,
  ): (T | undefined)[] {
    const results: (T | undefined)[] = [];
    while (results.length < texts.length) {
      this.#runStretch(texts.length - results.length, () => {
        while (results.length < texts.length) results.push(work(results.length));
      });
      const suspect = results.length;
      const text = texts[suspect];
      if (text === undefined) break;
      const allowedMs =
        Math.max(this.#patienceMs, this.#usualMs * OUTLIER_FACTOR) + allowanceFor(text.length);
      if (finishesAlone(allowedMs, () => void (results[suspect] = work(suspect)))) continue;
      results[suspect] = undefined;
      giveUp(suspect, `a regex or module ran for more than ${Math.round(allowedMs)} ms on it`);
      this.#patienceMs = Math.max(this.#patienceMs / 4, LEAST_PATIENCE_MS);
      this.#lastOffenceAt = performance.now();
    }
    return results;
  }

  #runStretch(count: number, work: () => void): void {
    const startedAt = performance.now();
    if (finishes(this.#patienceMs, work)) this.#usualMs = (performance.now() - startedAt) / count;
  }
}

/** Time in which the thread was paused or starved does not count against a record. */
function finishesAlone(allowedMs: number, work: () => void): boolean {
  for (let strikes = 0, wallMs = allowedMs * 1.25; strikes < STRIKES;) {
    const before = processorMs();
    if (finishes(wallMs, work)) return true;
    if (processorMs() - before >= allowedMs || wallMs > allowedMs + MAX_WAIT_MS) strikes++;
    else wallMs *= 2;
  }
  return false;
}

/** 10 ms a KB up to a second, which covers quadratic regexes on long lines, and then a second a MB. */
function allowanceFor(length: number): number {
  return Math.min(length / 100, 1000) + length / 1000;
}

function finishes(ms: number, work: () => void): boolean {
  try {
    withDeadline(ms, work);
    return true;
  } catch (error) {
    if (error instanceof DeadlineExceeded) return false;
    throw error;
  }
}

/** The time that this thread has run. */
function processorMs(): number {
  const { user, system } = process.threadCpuUsage();
  return (user + system) / 1000;
}
