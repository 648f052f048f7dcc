import { readFileSync } from 'node:fs';
import { DeadlineExceeded, withDeadline } from '../platform/deadline.ts';

/** The processor time that a short record may take. It shrinks with each offender, so that a flood passes quickly. */
const FULL_PATIENCE_MS = 500;
const LEAST_PATIENCE_MS = 5;
const FORGIVE_AFTER_MS = 60_000;
/** A record may always take this many times as long as the others do. */
const OUTLIER_FACTOR = 20;
/** One overrun can be a garbage collection or a first compilation. */
const STRIKES = 2;
/** A module that blocks uses no processor time, and must not be waited for without end. */
const MAX_WAIT_MS = 30_000;

export interface GuardedWork {
  readonly count: number;
  /** Handles one record. It can be stopped anywhere and called again, so it must be repeatable. */
  run(index: number): void;
  lengthOf(index: number): number;
  giveUp(index: number, reason: string): void;
}

/** Runs a batch under one deadline. When that passes, the record at hand is tried alone before it gets the blame. */
export class Guard {
  #patienceMs = FULL_PATIENCE_MS;
  #usualMs = 0;
  #lastOffenceAt = 0;

  run(work: GuardedWork): void {
    if (performance.now() - this.#lastOffenceAt > FORGIVE_AFTER_MS) this.#patienceMs = FULL_PATIENCE_MS;
    let next = 0;
    const runRest = (): void => {
      for (; next < work.count; next++) work.run(next);
    };
    while (next < work.count) {
      const [first, startedAt] = [next, performance.now()];
      if (finishes(this.#patienceMs, runRest))
        this.#usualMs = (performance.now() - startedAt) / (next - first);
      else if (next < work.count) this.#tryAlone(work, next++);
    }
  }

  #tryAlone(work: GuardedWork, index: number): void {
    const allowedMs =
      Math.max(this.#patienceMs, this.#usualMs * OUTLIER_FACTOR) + allowanceFor(work.lengthOf(index));
    for (let strikes = 0, wallMs = allowedMs * 1.25; strikes < STRIKES;) {
      const before = processorMs();
      if (finishes(wallMs, () => work.run(index))) return;
      // Time in which the thread was paused or starved does not count against the record.
      if (processorMs() - before >= allowedMs || wallMs > allowedMs + MAX_WAIT_MS) strikes++;
      else wallMs *= 2;
    }
    work.giveUp(index, `a regex or module ran for more than ${Math.round(allowedMs)} ms on it`);
    this.#patienceMs = Math.max(this.#patienceMs / 4, LEAST_PATIENCE_MS);
    this.#lastOffenceAt = performance.now();
  }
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

/** The time that this thread has run, where the system tells; otherwise that of the process. */
function processorMs(): number {
  try {
    const nanoseconds = Number.parseInt(readFileSync('/proc/thread-self/schedstat', 'latin1'));
    if (nanoseconds > 0) return nanoseconds / 1e6;
  } catch {
    // Only Linux has that file.
  }
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}
