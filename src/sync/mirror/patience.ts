// How long the mirror waits before it believes what it sees.
import type { Clock } from '../../platform/clock.ts';

/** A listing can run between the steps of a rotation, so a file is never given up on the word of one. */
export const SECOND_LOOK_MS = 200;

/** A copy beside a log may be followed by the truncation of its original, and is then no new file but a rename. */
export const FRESH_COPY_MS = 1000;

/** A file that seems to have shrunk, or to hold zeros, may be a network share catching up. */
export const SHRUNK_MS = 3000;

/** A writer may finish its line in a file that has been rotated. */
export const ROTATED_QUIET_MS = 5000;

/** A gzipped file that stays unfinished this long never will be finished. */
export const UNFINISHED_GZIP_MS = 60_000;

/** A time this long ago is long ago by any clock, whichever zone it is wrongly set to. */
export const BEYOND_SKEW_MS = 86_400_000;

/** SFTP's times are whole seconds, so a file can change again unseen while its time is this recent. */
export const COARSE_TIME_MS = 3000;

/** The waits of one directory. Each scan begins by forgetting those that the last no longer asked about. */
export class Patience {
  readonly #clock: Clock;
  #began = new Map<string, number>();
  #earlier = new Map<string, number>();
  /** When the next scan has something to decide; and the same for what a run should not end without. */
  dueAt = Infinity;
  neededAt = Infinity;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  beginScan(): void {
    [this.#earlier, this.#began] = [this.#began, new Map<string, number>()];
    this.dueAt = this.neededAt = Infinity;
  }

  /** Whether scans have been seeing the same thing for so long. If not, another is asked for. */
  hasLasted(what: string, ms: number): boolean {
    const began = this.#began.get(what) ?? this.#earlier.get(what) ?? this.#clock.elapsed();
    const leftMs = began + ms - this.#clock.elapsed();
    this.#began.set(what, began);
    if (leftMs > 0) this.lookAgain(leftMs);
    return leftMs <= 0;
  }

  lookAgain(ms: number, isNeeded = true): void {
    const at = this.#clock.elapsed() + ms;
    this.dueAt = Math.min(this.dueAt, at);
    if (isNeeded) this.neededAt = Math.min(this.neededAt, at);
  }
}
