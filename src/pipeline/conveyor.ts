import { setImmediate as nextTurn } from 'node:timers/promises';
import { countLines } from '../framing/kernel/index.ts';
import type { Appender, Provenance } from './appender.ts';
import { type Batch, type Block, BLOCK_BYTES } from './batch.ts';
import { returnBlock, takeBlock } from './blocks.ts';
import type { ComponentContext } from './component.ts';
import type { Feed } from './feed.ts';
import type { Throughput } from './figures.ts';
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
/** However short it is, a record that is told from its neighbours takes about this much memory on its way. */
const LEAST_RECORD_BYTES = 32;

/** Carries batches from the readers, through the press, to an appender. Later ones are rendered while earlier ones are written. */
export class Conveyor {
  readonly totals: Throughput = { records: 0, bytesRead: 0, bytesWritten: 0 };
  /** Whether a source has called since the last read. */
  hasNews = true;
  readonly #taps: readonly Tap[];
  readonly #press: Press;
  readonly #context: ComponentContext;
  readonly #mostBatchBytes: number;
  readonly #jobs: Job[] = [];
  #turn = 0;
  /** Whether the last batch was large, so that the next is likely to be. */
  #hasBacklog = false;
  #batchBytes = BLOCK_BYTES;

  constructor(taps: readonly Tap[], press: Press, context: ComponentContext, batchBytes = Infinity) {
    this.#mostBatchBytes = Math.min(press.batchBytes, batchBytes);

    this.#taps = taps;
    this.#press = press;
    this.#context = context;
  }

  /** Forwards until the sources have nothing more, or `mayRead` says no. Returns how many batches that took. */
  async drain(appender: Appender, mayRead: () => boolean): Promise<number> {
    const [jobs, totals] = [this.#jobs, this.totals];
    try {
      for (let count = 0; ; count++) {
        if (jobs.length === 0 && !this.#press.hasRoom()) await this.#press.room();
        await this.#topUp(1, mayRead);
        const [job] = jobs;
        if (!job) return count;
        const rendered = await job.rendered;
        this.#resize(job.batch, rendered);
        account(rendered, job.batch.origin, this.#context);
        const appended = appender.append({ provenance: job.provenance, records: job.batch, rendered });
        appended.catch(() => {});
        // Other lanes get their turn here, and the appender gets its write under way.
        await nextTurn();
        if (job.batch.bytes.length > BLOCK_BYTES) await this.#topUp(2, mayRead);
        const lines = await appended;
        totals.records += rendered.rows ?? rendered.ends?.length ?? lines ?? countLines(rendered.bytes);
        totals.bytesRead += job.batch.bytes.length;
        totals.bytesWritten += rendered.bytes.length;
        returnBlock(jobs.shift()!.block);
      }
    } finally {
      // After a failure, a helper thread or a write may still be using these.
      for (const { block } of jobs.splice(0)) returnBlock(block, false);
    }
  }

  /** Records that are tiny, or that the layout makes much longer, get smaller batches, so as to take no more memory. */
  #resize(batch: Batch, rendered: Rendered): void {
    const records = (batch.ends ?? rendered.ends)?.length ?? 0;
    const growth = Math.max(rendered.bytes.length, records * LEAST_RECORD_BYTES) / (batch.bytes.length || 1);
    const halvings = Math.max(Math.ceil(Math.log2(growth / TOLERATED_GROWTH)), 0);
    this.#batchBytes = Math.max(this.#mostBatchBytes / 2 ** halvings, BLOCK_BYTES);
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
    const { partition, from, to, block = offered, arrivalMs = this.#context.clock.now() } = batch;
    const rendered = this.#press.render(batch, arrivalMs, block.scratch);
    // Its error surfaces when its turn comes, if an earlier one has not ended the drain.
    rendered.catch(() => {});
    return { batch, block, rendered, provenance: { source: tap.feed.id, partition, from, to, arrivalMs } };
  }
}
