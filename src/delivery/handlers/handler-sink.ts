import { countLines } from '../../framing/kernel/index.ts';
import { inParallel } from '../../platform/async.ts';
import type { AppenderContext, Delivery } from '../../pipeline/appender.ts';
import type { BatchProgress, Sink } from '../at-least-once.ts';
import { limitReached } from '../failures/store.ts';
import { type RecordHandler, Dispatcher } from './dispatcher.ts';
import { ErrorFolders, KINDS } from './error-folders.ts';
import type { HandlerOptions } from './options.ts';
import { pendingRecordsOf } from './pending-records.ts';
import { RetryScheduler } from './retry-scheduler.ts';
import { reportSuperseded, Versions } from './versions.ts';

/** A handler with no `flush` is done with a record when its call ends, so a commit costs only a sync in the background. */
const QUICK_COMMIT_MS = 10;

/** Hands batches to a handler, and goes on past the records that fail. */
export class HandlerSink implements Sink {
  readonly wantsExactRepeats = true;
  commitIntervalMs: number | undefined;
  readonly #options: HandlerOptions;
  readonly #context: AppenderContext;
  readonly #start: () => Promise<RecordHandler>;
  readonly #folders: ErrorFolders;
  readonly #retries: RetryScheduler;
  readonly #onStopping = (): void => this.#retries.stop();
  #dispatcher!: Dispatcher;
  #retrying: Promise<void> | undefined;
  #maxRecordsPerCall = 1;
  /** What the handler may have seen before a crash, until all of that has come again. */
  #recalled: Versions | undefined;

  constructor(options: HandlerOptions, context: AppenderContext, start: () => Promise<RecordHandler>) {
    this.#options = options;
    this.#context = context;
    this.#start = start;
    this.#folders = new ErrorFolders(options, context);
    this.#retries = new RetryScheduler(options, this.#folders, context);
  }

  async open(): Promise<void> {
    const { stopping } = this.#context;
    this.#folders.scan();
    const handler = await this.#start();
    this.#maxRecordsPerCall = handler.maxRecordsPerCall;
    if (!handler.flush) this.commitIntervalMs = QUICK_COMMIT_MS;
    this.#dispatcher = new Dispatcher(handler, this.#options.agentExecutors, this.#folders, this.#context);
    if (stopping.aborted) this.#retries.stop();
    stopping.addEventListener('abort', this.#onStopping);
    this.#retrying = this.#retries.run(this.#dispatcher);
  }

  recall(delivery: Delivery, from: number, to: number): void {
    const versions = (this.#recalled ??= new Versions());
    let index = from;
    for (const [pending] of pendingRecordsOf(delivery, from, 1, this.#options.itemField)) {
      if (index++ >= to) return;
      versions.add(pending!);
    }
  }

  async write(
    delivery: Delivery,
    { isRepeat, from, offer, reach }: BatchProgress,
  ): Promise<'interrupted' | void> {
    if (!isRepeat) this.#recalled = undefined;
    const superseded = this.#recalled?.superseded;
    const { agentExecutors, itemField } = this.#options;
    const total = delivery.rendered.ends?.length ?? countLines(delivery.rendered.bytes);
    const size = Math.min(Math.ceil((total - from) / agentExecutors), this.#maxRecordsPerCall);
    const calls = pendingRecordsOf(delivery, from, size, itemField);
    /** Where each call that has ended began and ended, while an earlier one has not. */
    const ahead = new Map<number, number>();
    let [begun, done, passed] = [from, from, 0];
    const work = async (): Promise<void> => {
      while (begun < total && (await this.#hasRoom())) {
        const { value: group } = calls.next();
        if (!group) return;
        const [start, end] = [begun, (begun += group.length)];
        const current = superseded ? group.filter(({ id }) => !superseded.has(id)) : group;
        passed += group.length - current.length;
        await this.#dispatcher.deliver(current, isRepeat, () => {
          if (current.some(({ item }) => item !== undefined)) offer(end);
        });
        ahead.set(start, end);
        for (let next; (next = ahead.get(done)) !== undefined; done = next) ahead.delete(done);
        reach(done);
      }
    };
    await inParallel(Array.from({ length: agentExecutors }), agentExecutors, work);
    if (passed > 0) reportSuperseded(this.#context, 'Records were not sent again', passed);
    if (done < total) return 'interrupted';
  }

  flush(): Promise<void> {
    return this.#dispatcher.flush();
  }

  finish(): Promise<void> {
    return this.#retries.idle();
  }

  async close(): Promise<void> {
    this.#context.stopping.removeEventListener('abort', this.#onStopping);
    this.#retries.stop();
    await this.#retrying;
    await this.#dispatcher.close();
    await this.#folders.sync();
  }

  async retryFailures(ids: readonly string[] | undefined): Promise<number> {
    return this.#retries.request(ids);
  }

  /** A handler that fails everything must not turn a whole source into files. False means that it takes no more in this run. */
  async #hasRoom(): Promise<boolean> {
    const { stopping, once, reportHealth, name } = this.#context;
    const fullKind = (): (typeof KINDS)[number] | undefined =>
      KINDS.find((kind) => limitReached([this.#folders[kind]], this.#options));
    if (once && fullKind()) await this.#retries.idle();
    for (let kind; !stopping.aborted && (kind = fullKind()); await this.#retries.progressed.wait()) {
      this.#retries.throwIfBroken();
      const advice =
        kind === 'permanent'
          ? `fix the program or plug-in and run \`skidway replay ${name}\``
          : 'fix the program or plug-in';
      reportHealth(
        'folders',
        new Error(
          `New records wait, since ${this.#folders[kind].path} is full: ${advice}, or raise ${limitReached([this.#folders[kind]], this.#options)}`,
        ),
      );
      if (once) return false;
    }
    reportHealth('folders');
    return !stopping.aborted;
  }
}
