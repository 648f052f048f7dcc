import type { Block } from '../../pipeline/batch.ts';
import { returnBlock, takeBlock } from '../../pipeline/blocks.ts';
import type { Disk } from '../../storage/disk.ts';
import type { OpenFiles } from '../../storage/open-files.ts';
import type { Log } from './catalog.ts';

/** The next batch starts at the last line end of this one, so a read that is made beforehand starts this much early. */
const OVERLAP_BYTES = 16 * 1024;
/** For less than this, asking another thread costs more than the read. */
const LEAST_BYTES = 1024 * 1024;
export const READS_AHEAD = 3;
/** For all readers together. */
const MOST_BLOCKS = 6;
let blocksInUse = 0;

interface Guess {
  readonly log: Log;
  readonly inode: string;
  readonly start: number;
  readonly end: number;
  readonly block: Block;
  /** How many bytes were read. A failure gives 0, and is met again by the ordinary read. */
  readonly count: Promise<number>;
}

/** Bytes that were read beforehand. Whoever takes them returns their block. */
export interface Prefetched {
  readonly window: Buffer;
  readonly block: Block;
}

export function isWorthReadingAhead(log: Log, start: number): boolean {
  return !log.gone && log.inflated === undefined && log.size - start >= LEAST_BYTES;
}

/** Under a backlog, has other cores read the next batches while this one is written. A wrong guess only costs time. */
export class ReadAhead {
  readonly #disk: Disk;
  readonly #guesses: Guess[] = [];

  constructor(disk: Disk) {
    this.#disk = disk;
  }

  get isFull(): boolean {
    return this.#guesses.length >= READS_AHEAD || blocksInUse >= MOST_BLOCKS;
  }

  /** Reads from `position`, or from the end of the last guess in this log. Its file must be open in `handles`. */
  guess(log: Log, position: number, length: number, handles: OpenFiles<Log>): void {
    const last = this.#guesses.findLast((guess) => guess.log === log);
    const start = last ? last.end - OVERLAP_BYTES : position;
    if (!isWorthReadingAhead(log, start)) return;
    const block = takeBlock(Math.min(length, log.size - start + 1));
    const into = block.input.subarray(0, length);
    blocksInUse += 1;
    const count = handles.holding(log, (fd) => this.#disk.readInBackground(fd, into, start));
    this.#guesses.push({
      log,
      inode: log.inode,
      start,
      end: start + into.length,
      block,
      count: count.catch(() => 0),
    });
  }

  has(log: Log): boolean {
    return this.#guesses.some((guess) => guess.log === log);
  }

  /** The oldest guess, if it holds the log's bytes from `start`. If it misses, so do those after it. */
  async take(log: Log, start: number): Promise<Prefetched | undefined> {
    const [guess] = this.#guesses;
    if (guess?.log !== log) return undefined;
    const skip = start - guess.start;
    if (guess.inode !== log.inode || skip < 0 || skip > OVERLAP_BYTES) {
      this.clear();
      return undefined;
    }
    this.#guesses.shift();
    const window = guess.block.input.subarray(skip, await guess.count);
    blocksInUse -= 1;
    return { window, block: guess.block };
  }

  /** Drops the guesses unless the oldest is for one of these logs. */
  expect(logs: readonly Log[]): void {
    if (this.#guesses[0] && !logs.includes(this.#guesses[0].log)) this.clear();
  }

  clear(): void {
    for (const { block, count } of this.#guesses.splice(0)) {
      blocksInUse -= 1;
      void count.then(() => returnBlock(block));
    }
  }
}
