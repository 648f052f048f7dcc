import { countLines } from '../../framing/kernel/index.ts';
import { inParallel } from '../../platform/async.ts';
import type { AppenderContext, Delivery } from '../appender.ts';
import type { Headway, Sink } from '../at-least-once.ts';
import { type Agent, Courier } from './courier.ts';
import { ErrorFolders } from './error-folders.ts';
import { foldersOf, KINDS } from './failure-files.ts';
import type { AgentOptions } from './options.ts';
import { parcelsOf } from './parcels.ts';
import { Retries } from './retries.ts';
import { reportSuperseded, Versions } from './versions.ts';

/** An agent with no `flush` is done with a record when its call ends, so a commit costs only a sync in the background. */
const QUICK_COMMIT_MS = 10;

/** Hands batches to an agent, and goes on past the records that fail. */
export class AgentSink implements Sink {
  readonly wantsExactRepeats = true;
  commitIntervalMs: number | undefined;
  readonly #options: AgentOptions;
  readonly #context: AppenderContext;
  readonly #start: () => Promise<Agent>;
  readonly #folders: ErrorFolders;
  readonly #retries: Retries;
  readonly #onStopping = (): void => this.#retries.stop();
  #courier!: Courier;
  #retrying: Promise<void> | undefined;
  #mostAtOnce = 1;
  /** What the agent may have seen before a crash, until all of that has come again. */
  #recalled: Versions | undefined;

  constructor(options: AgentOptions, context: AppenderContext, start: () => Promise<Agent>) {
    this.#options = options;
    this.#context = context;
    this.#start = start;
    this.#folders = new ErrorFolders(foldersOf(options, context.baseDir, context.stateDir), context);
    this.#retries = new Retries(options, this.#folders, context);
  }

  async open(): Promise<void> {
    const { stopping } = this.#context;
    this.#folders.scan();
    const agent = await this.#start();
    this.#mostAtOnce = agent.mostAtOnce;
    if (!agent.flush) this.commitIntervalMs = QUICK_COMMIT_MS;
    this.#courier = new Courier(agent, this.#options.agentExecutors, this.#folders, this.#context);
    if (stopping.aborted) this.#retries.stop();
    stopping.addEventListener('abort', this.#onStopping);
    this.#retrying = this.#retries.run(this.#courier);
  }

  recall(delivery: Delivery, from: number, to: number): void {
    const versions = (this.#recalled ??= new Versions());
    let index = from;
    for (const [parcel] of parcelsOf(delivery, from, 1, this.#options.itemField)) {
      if (index++ >= to) return;
      versions.add(parcel!);
    }
  }

  async write(delivery: Delivery, { isRepeat, from, offer, reach }: Headway): Promise<'interrupted' | void> {
    if (!isRepeat) this.#recalled = undefined;
    const superseded = this.#recalled?.superseded;
    const { agentExecutors, itemField } = this.#options;
    const total = delivery.rendered.ends?.length ?? countLines(delivery.rendered.bytes);
    const size = Math.min(Math.ceil((total - from) / agentExecutors), this.#mostAtOnce);
    const calls = parcelsOf(delivery, from, size, itemField);
    /** Where each call that has ended began and ended, while an earlier one has not. */
    const ahead = new Map<number, number>();
    let [begun, done, passed] = [from, from, 0];
    const work = async (): Promise<void> => {
      while (begun < total && (await this.#hasRoom())) {
        const { value: parcels } = calls.next();
        if (!parcels) return;
        const [start, end] = [begun, (begun += parcels.length)];
        const current = superseded ? parcels.filter(({ id }) => !superseded.has(id)) : parcels;
        passed += parcels.length - current.length;
        await this.#courier.deliver(current, isRepeat, () => {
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
    return this.#courier.flush();
  }

  finish(): Promise<void> {
    return this.#retries.idle();
  }

  async close(): Promise<void> {
    this.#context.stopping.removeEventListener('abort', this.#onStopping);
    this.#retries.stop();
    await this.#retrying;
    await this.#courier.close();
    await this.#folders.sync();
  }

  async retryFailures(ids: readonly string[] | undefined): Promise<number> {
    return this.#retries.request(ids);
  }

  /** An agent that fails everything must not turn a whole source into files. False means that it takes no more in this run. */
  async #hasRoom(): Promise<boolean> {
    const { stopping, once, trouble, name } = this.#context;
    const { counts, paths } = this.#folders;
    const fullKind = (): (typeof KINDS)[number] | undefined =>
      KINDS.find((kind) => counts[kind] >= this.#options.maxFailedRecords);
    if (once && fullKind()) await this.#retries.idle();
    for (let kind; !stopping.aborted && (kind = fullKind()); await this.#retries.progressed.wait()) {
      this.#retries.throwIfBroken();
      const advice =
        kind === 'permanent' ? `mend the agent and run \`skidway replay ${name}\`` : 'mend the agent';
      trouble(
        'folders',
        new Error(`New records wait, since ${paths[kind]} is full: ${advice}, or raise maxFailedRecords`),
      );
      if (once) return false;
    }
    trouble('folders');
    return !stopping.aborted;
  }
}
