import { setImmediate as nextTurn } from 'node:timers/promises';
import { countLines } from '../framing/kernel/index.ts';
import type { Appender, Delivery } from './appender.ts';
import { type Batch, type Block, BLOCK_BYTES } from './batch.ts';
import { returnBlock, roomAfter, takeBlock } from './blocks.ts';
import type { ComponentContext } from './component.ts';
import type { Throughput } from './figures.ts';
import type { AsyncRenderer } from './rendering.ts';
import type { Reader } from './source.ts';
import type { SupervisedSource } from './supervised-source.ts';

/** One appender's reader of one source. */
export interface SourceSubscription {
  readonly feed: SupervisedSource;
  readonly reader: Reader;
}

/** What goes to the appender in one call: a batch, or several short ones that share a block. */
interface Job {
  readonly deliveries: Promise<Delivery>[];
  readonly blocks: Block[];
  readonly sizes: Throughput;
}

const MOST_JOBS = 8;
/** Other lanes wait while a job is gathered. */
const MOST_BATCHES_IN_JOB = 128;
const TOLERATED_GROWTH = 1.3;
/** However short it is, a record that is told from its neighbours takes about this much memory on its way. */
const LEAST_RECORD_BYTES = 32;

/** Carries batches from the readers, through the renderer, to an appender. Later ones are rendered while earlier ones are written. */
export class BatchPump {
  readonly totals: Throughput = { records: 0, bytesRead: 0, bytesWritten: 0 };
  /** Whether a source has called since the last read. */
  hasNewData = true;
  readonly #subscriptions: readonly SourceSubscription[];
  readonly #renderer: AsyncRenderer;
  readonly #context: ComponentContext;
  readonly #mostBatchBytes: number;
  readonly #jobs: Job[] = [];
  #turn = 0;
  /** Whether the next job is likely to fill a large block. */
  #hasBacklog = false;
  #batchBytes = BLOCK_BYTES;

  constructor(
    subscriptions: readonly SourceSubscription[],
    renderer: AsyncRenderer,
    context: ComponentContext,
    batchBytes = Infinity,
  ) {
    this.#mostBatchBytes = Math.min(renderer.batchBytes, batchBytes);
    this.#subscriptions = subscriptions;
    this.#renderer = renderer;
    this.#context = context;
  }

  /** Forwards until the sources have nothing more, or `mayRead` says no. Returns how many jobs that took. */
  async drain(appender: Appender, mayRead: () => boolean): Promise<number> {
    const jobs = this.#jobs;
    const mostBatches = appender.takesSeveral && !this.#renderer.isParallel ? MOST_BATCHES_IN_JOB : 1;
    try {
      for (let count = 0; ; count++) {
        if (jobs.length === 0 && !this.#renderer.hasRoom()) await this.#renderer.room();
        await this.#topUp(1, mostBatches, mayRead);
        const [job] = jobs;
        if (!job) return count;
        const deliveries = await Promise.all(job.deliveries);
        for (const delivery of deliveries) this.#resize(delivery);
        const appended = appender.append(...deliveries);
        appended.catch(() => {});
        // Other lanes get their turn here, and the appender gets its write under way.
        await nextTurn();
        // Short batches that keep coming are a backlog too, if they can share a block.
        if (count > 0 && mostBatches > 1) this.#hasBacklog = true;
        if (job.sizes.bytesRead > BLOCK_BYTES) await this.#topUp(2, mostBatches, mayRead);
        await appended;
        this.#count(job.sizes);
        for (const block of jobs.shift()!.blocks) returnBlock(block);
      }
    } finally {
      // After a failure, a helper thread or a write may still be using these.
      for (const block of jobs.splice(0).flatMap(({ blocks }) => blocks)) returnBlock(block, false);
    }
  }

  #count({ records, bytesRead, bytesWritten }: Throughput): void {
    this.totals.records += records;
    this.totals.bytesRead += bytesRead;
    this.totals.bytesWritten += bytesWritten;
  }

  /** Records that are tiny, or that the layout makes much longer, get smaller batches, so as to take no more memory. */
  #resize({ records, rendered }: Delivery): void {
    const count = (records.ends ?? rendered.ends)?.length ?? 0;
    const growth = Math.max(rendered.bytes.length, count * LEAST_RECORD_BYTES) / (records.bytes.length || 1);
    const halvings = Math.max(Math.ceil(Math.log2(growth / TOLERATED_GROWTH)), 0);
    this.#batchBytes = Math.max(this.#mostBatchBytes / 2 ** halvings, BLOCK_BYTES);
  }

  /** Starts jobs until there are `least`, and more while helper threads have room for them. */
  async #topUp(least: number, mostBatches: number, mayRead: () => boolean): Promise<void> {
    const [jobs, renderer] = [this.#jobs, this.#renderer];
    while (
      mayRead() &&
      (jobs.length < least || (renderer.isParallel && renderer.hasRoom() && jobs.length < MOST_JOBS))
    ) {
      const job = await this.#start(mostBatches);
      if (!job) return;
      jobs.push(job);
    }
  }

  async #start(mostBatches: number): Promise<Job | undefined> {
    const offered = takeBlock(this.#hasBacklog ? this.#batchBytes : BLOCK_BYTES);
    const job: Job = { deliveries: [], blocks: [], sizes: { records: 0, bytesRead: 0, bytesWritten: 0 } };
    try {
      await this.#fill(job, offered, mostBatches);
    } catch (error) {
      for (const block of new Set([offered, ...job.blocks])) returnBlock(block);
      throw error;
    }
    if (!job.blocks.includes(offered)) returnBlock(offered);
    this.#hasBacklog = job.sizes.bytesRead > BLOCK_BYTES / 2;
    return job.deliveries.length > 0 ? job : undefined;
  }

  /** Adds batches to a job for as long as they are to be had, and the block has room. */
  async #fill(job: Job, offered: Block, mostBatches: number): Promise<void> {
    let room: Block = { input: offered.input.subarray(0, this.#batchBytes), scratch: offered.scratch };
    while (room.input.length >= BLOCK_BYTES && job.sizes.bytesRead < this.#batchBytes) {
      const [batch, feed] = (await this.#read(room.input)) ?? [];
      if (!batch || !feed) return;
      const block = batch.block ?? offered;
      if (!job.blocks.includes(block)) job.blocks.push(block);
      const delivery = this.#render(batch, feed, (batch.block ?? room).scratch, job.sizes);
      // Its error surfaces when its turn comes, if an earlier one has not ended the drain.
      delivery.catch(() => {});
      if (job.deliveries.push(delivery) === mostBatches || batch.block) return;
      room = roomAfter(room, batch.bytes, (await delivery).rendered.bytes);
    }
  }

  /** Reads from the next source that has something. */
  async #read(into: Buffer): Promise<[Batch, SupervisedSource] | undefined> {
    this.hasNewData = false;
    for (let tries = 0; tries < this.#subscriptions.length; tries++) {
      const { reader, feed } = this.#subscriptions[this.#turn++ % this.#subscriptions.length]!;
      const batch = await reader.read(into);
      if (batch) return [batch, feed];
    }
    return undefined;
  }

  async #render(batch: Batch, feed: SupervisedSource, scratch: Buffer, sizes: Throughput): Promise<Delivery> {
    const { partition, from, to, arrivalMs = this.#context.clock.now() } = batch;
    const provenance = { source: feed.id, partition, from, to, arrivalMs };
    sizes.bytesRead += batch.bytes.length;
    const rendered = await this.#renderer.render(batch, arrivalMs, scratch);
    const count = rendered.rows ?? rendered.ends?.length ?? countLines(rendered.bytes);
    sizes.records += count;
    sizes.bytesWritten += rendered.bytes.length;
    return { provenance, records: batch, rendered, count };
  }
}
