import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Appender, Provenance } from './appender.ts';
import { type Batch, type Block, BLOCK_BYTES } from './batch.ts';
import { returnBlock, takeBlock } from './blocks.ts';
import type { ComponentContext } from './component.ts';
import type { Feed } from './feed.ts';
import type { Press, Rendered } from './rendering.ts';
import { account } from './set-aside.ts';
import type { Reader } from './source.ts';

/** One appender's reader of one source. */
export interface Tap {
  readonly feed: Feed;
  readonly reader: Reader;
}

interface Job {
  readonly batch: Batch;
  readonly provenance: Provenance;
  readonly block: Block;
  readonly rendered: Promise<Rendered>;
}

const MOST_JOBS = 8;
const TOLERATED_GROWTH = 1.3;

/** Carries batches from the readers, through the press, to an appender. Later ones are rendered while earlier ones are written. */
export class Conveyor {
  /** The bytes of records read, and of output written, in this run. */
  readonly totals = { read: 0, written: 0 };
  /** Whether a source has called since the last read. */
  hasNews = true;
  readonly #taps: readonly Tap[];
  readonly #press: Press;
  readonly #context: ComponentContext;
  readonly #jobs: Job[] = [];
  #turn = 0;
  /** Whether the last batch was large, so that the next is likely to be. */
  #hasBacklog = false;
  #batchBytes = BLOCK_BYTES;

  constructor(taps: readonly Tap[], press: Press, context: ComponentContext) {
    this.#taps = taps;
    this.#press = press;
    this.#context = context;
  }

  /** Forwards until the sources have nothing more, or `mayRead` says no. Returns how many batches that took. */
  async drain(appender: Appender, mayRead: () => boolean): Promise<number> {
    const jobs = this.#jobs;
    try {
      for (let count = 0; ; count++) {
        if (jobs.length === 0 && !this.#press.hasRoom()) await this.#press.room();
        await this.#topUp(1, mayRead);
        const [job] = jobs;
        if (!job) return count;
        const rendered = await job.rendered;
        this.#resize(rendered.bytes.length / Math.max(job.batch.bytes.length, 1));
        account(rendered, job.batch.origin, this.#context);
        const appended = appender.append({ provenance: job.provenance, rendered });
        appended.catch(() => {});
        // Other lanes get their turn here, and the appender gets its write under way.
        await nextTurn();
        if (job.batch.bytes.length > BLOCK_BYTES) await this.#topUp(2, mayRead);
        await appended;
        this.totals.read += job.batch.bytes.length;
        this.totals.written += rendered.bytes.length;
        returnBlock(jobs.shift()!.block);
      }
    } finally {
      // After a failure, a helper thread or a write may still be using these.
      for (const { block } of jobs.splice(0)) returnBlock(block, false);
    }
  }

  /** A layout that makes records much longer gets smaller batches, so that its output takes no more memory. */
  #resize(growth: number): void {
    const halvings = Math.max(Math.ceil(Math.log2(growth / TOLERATED_GROWTH)), 0);
    this.#batchBytes = Math.max(this.#press.batchBytes / 2 ** halvings, BLOCK_BYTES);
  }

  /** Starts jobs until there are `least`, and more while helper threads have room for them. */
  async #topUp(least: number, mayRead: () => boolean): Promise<void> {
    const [jobs, press] = [this.#jobs, this.#press];
    while (
      mayRead() &&
      (jobs.length < least || (press.isParallel && press.hasRoom() && jobs.length < MOST_JOBS))
    ) {
      const job = await this.#start();
      if (!job) return;
      jobs.push(job);
    }
  }

  /** Reads from the next source that has something. */
  async #start(): Promise<Job | undefined> {
    const offered = takeBlock(this.#hasBacklog ? this.#batchBytes : BLOCK_BYTES);
    let batch: Batch | undefined;
    let tap = this.#taps[0]!;
    this.hasNews = false;
    try {
      for (let tries = 0; !batch && tries < this.#taps.length; tries++) {
        tap = this.#taps[this.#turn++ % this.#taps.length]!;
        batch = await tap.reader.read(offered.input.subarray(0, this.#batchBytes));
      }
    } finally {
      if (!batch || batch.block) returnBlock(offered);
    }
    this.#hasBacklog = batch !== undefined && batch.bytes.length > BLOCK_BYTES / 2;
    if (!batch) return undefined;
    const { partition, from, to, block = offered } = batch;
    const arrivalMs = this.#context.clock.now();
    const rendered = this.#press.render(batch, arrivalMs, block.scratch);
    // Its error surfaces when its turn comes, if an earlier one has not ended the drain.
    rendered.catch(() => {});
    return { batch, block, rendered, provenance: { source: tap.feed.id, partition, from, to, arrivalMs } };
  }
}
