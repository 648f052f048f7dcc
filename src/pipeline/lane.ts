import { setImmediate as nextTurn } from 'node:timers/promises';
import { Signal } from '../platform/async.ts';
import { Alarm, backOffMs, within } from '../platform/clock.ts';
import { Refusal } from '../platform/errors.ts';
import type {
  Appender,
  AppenderContext,
  AppenderDefinition,
  Delivery,
  Ending,
  Provenance,
} from './appender.ts';
import { BatchPump, type SourceSubscription } from './batch-pump.ts';
import type { ComponentContext } from './component.ts';
import type { Progress } from './progress.ts';
import type { AsyncRenderer } from './rendering.ts';
import { type Lag, recogniseIn } from './source.ts';
import type { SupervisedSource } from './supervised-source.ts';

/** When a forwarder that does not forward on arrival runs. */
export interface RunSchedule {
  readonly runsAtStart: boolean;
  nextAfter(timeMs: number): number;
}

export interface LaneSetting {
  readonly definition: AppenderDefinition;
  readonly feeds: readonly SupervisedSource[];
  readonly renderer: AsyncRenderer;
  readonly schedule: RunSchedule | undefined;
  readonly context: ComponentContext & Pick<AppenderContext, 'timeZone' | 'refused' | 'announcements'>;
  readonly once: boolean;
}

/** How a lane is told to end. */
export interface Stop {
  readonly ending: Ending;
  /** Until this aborts, what the sources hold is still forwarded. */
  readonly draining: AbortSignal;
  readonly deadline: AbortSignal;
}

/** An appender that takes longer than this to open does so while the others work. */
const OPENING_MS = 5000;

function passOn(signal: AbortSignal, to: AbortController): void {
  if (signal.aborted) to.abort();
  signal.addEventListener('abort', () => to.abort());
}

/** Moves batches from a forwarder's sources to one of its appenders, in order. Its trouble holds back nobody else. */
export class Lane {
  readonly name: string;
  readonly #setting: LaneSetting;
  readonly #subscriptions: SourceSubscription[];
  readonly #pump: BatchPump;
  readonly #woken = new Signal();
  readonly #alarm: Alarm;
  readonly #stopping = new AbortController();
  readonly #overdue = new AbortController();
  #opening: Promise<void> = Promise.resolve();
  /** Whether a scheduled run has come and is not yet complete. */
  #isRunOwed: boolean;
  #appender: Appender | undefined;
  #fault: { readonly error: unknown } | undefined;
  #failures = 0;
  #stop: Stop | undefined;

  constructor(setting: LaneSetting) {
    this.name = setting.context.name;
    this.#setting = setting;
    this.#isRunOwed = setting.schedule?.runsAtStart ?? true;
    this.#alarm = new Alarm(setting.context.clock, () => this.#woken.notify());
    const wake = (): void => {
      this.#pump.hasNewData = true;
      this.#woken.notify();
    };
    this.#subscriptions = setting.feeds.map((feed) => ({
      feed,
      reader: feed.source.reader(wake, this.name),
    }));
    this.#pump = new BatchPump(
      this.#subscriptions,
      setting.renderer,
      setting.context,
      setting.definition.batchBytes,
    );
  }

  get totals(): BatchPump['totals'] {
    return this.#pump.totals;
  }

  /** The first attempt. Only a refusal fails it: `run` retries anything else. */
  async open(occasion: AppenderContext['occasion']): Promise<void> {
    let [isOver, refusal] = [false, undefined as Refusal | undefined];
    this.#opening = (async () => {
      try {
        await this.#open(occasion);
      } catch (error) {
        await this.#abandon();
        if (error instanceof Refusal && !isOver) refusal = error;
        else this.#noteFailure(error);
      }
    })();
    await within(this.#setting.context.clock, OPENING_MS, this.#opening);
    isOver = true;
    if (refusal) throw refusal;
  }

  /** Forwards until the sources end or `stop` is called. It never fails: trouble is reported. */
  async run(): Promise<void> {
    await this.#opening;
    for (;;) {
      if (!this.#appender) {
        const isHopeless =
          this.#setting.once || this.#stop !== undefined || (this.#failures > 3 && this.#haveSourcesEnded());
        if (isHopeless) break;
        await this.#pause(backOffMs(this.#failures));
      }
      try {
        const appender = this.#appender ?? (await this.#open('reopen'));
        await this.#forward(appender);
        await appender.close(this.#stop?.ending ?? 'finished');
        this.#setting.context.reportHealth('appender');
        break;
      } catch (error) {
        this.#noteFailure(this.#fault?.error ?? error);
      } finally {
        await this.#abandon();
      }
    }
    this.#alarm.cancel();
  }

  stop(stop: Stop): void {
    this.#stop ??= stop;
    passOn(stop.draining, this.#stopping);
    passOn(stop.deadline, this.#overdue);
    this.#woken.notify();
  }

  /** For looking at lag without opening the appender. */
  seek(progress: Progress): void {
    for (const { feed, reader } of this.#subscriptions) reader.seek(progress.of(feed.id));
  }

  lag(): (Lag & { source: string })[] {
    return this.#subscriptions.flatMap(({ feed, reader }) =>
      reader.lag().map((lag) => ({ source: feed.context.name, ...lag })),
    );
  }

  /** Sends a source, or one of its files, again. Returns how many files that is. */
  replay(source: string | undefined, path: string | undefined): number {
    this.#working();
    const subscriptions = this.#subscriptions.filter(
      ({ feed }) => source === undefined || feed.context.name === source,
    );
    return subscriptions.reduce((count, { reader }) => count + (reader.rewind?.(path) ?? 0), 0);
  }

  /** Offers failed records again. Returns how many that is. */
  async retryFailures(ids: readonly string[] | undefined): Promise<number> {
    return (await this.#working().retryFailures?.(ids)) ?? 0;
  }

  #working(): Appender {
    if (this.#appender) return this.#appender;
    throw new Error(`${this.name} is failing, so nothing can be replayed to it. See \`skidway status\``);
  }

  async #open(occasion: AppenderContext['occasion']): Promise<Appender> {
    const { definition, context } = this.#setting;
    const feedOf = (id: string): SupervisedSource | undefined =>
      this.#setting.feeds.find((feed) => feed.id === id);
    this.#fault = undefined;
    const appender: Appender = definition.create({
      ...context,
      occasion,
      once: this.#setting.once,
      stopping: this.#stopping.signal,
      overdue: this.#overdue.signal,
      rebuild: (provenance) => this.#rebuild(feedOf(provenance.source), provenance),
      checkpointSources: async () => {
        for (const { source, isStarted } of this.#setting.feeds) if (isStarted) await source.checkpoint();
      },
      committed: (progress) => this.#onCommit(progress),
      isKnown: (source, partition) => !feedOf(source)?.isStarted || feedOf(source)!.source.knows(partition),
      identityOf: (source, partition) => feedOf(source)?.source.identityOf?.(partition),
      recognise: (identity) => recogniseIn(this.#setting.feeds, identity),
      fail: (error) => {
        if (this.#appender === appender) this.#fault ??= { error };
        this.#woken.notify();
      },
    });
    this.#appender = appender;
    this.seek(await appender.open());
    return appender;
  }

  async #abandon(): Promise<void> {
    const appender = this.#appender;
    this.#appender = undefined;
    await appender?.abandon().catch((error: unknown) => this.#noteFailure(error));
  }

  #noteFailure(error: unknown): void {
    this.#failures += 1;
    this.#setting.context.reportHealth('appender', error);
  }

  #onCommit(progress: Progress): void {
    for (const { feed, reader } of this.#subscriptions) reader.release(progress.of(feed.id));
    // A checkpoint that was under way can still finish after a failure, and says nothing about what failed.
    if (progress.marks().length > 0 && this.#appender) this.#noteSuccess();
  }

  #noteSuccess(): void {
    this.#failures = 0;
    this.#setting.context.reportHealth('appender');
  }

  async #rebuild(feed: SupervisedSource | undefined, provenance: Provenance): Promise<Delivery | undefined> {
    if (feed && !feed.isStarted) throw new Error(`Recovery is waiting for the source ${feed.context.name}`);
    const records = await feed?.source.reread(provenance);
    if (!records) return undefined;
    const rendered = await this.#setting.renderer.render(records, provenance.arrivalMs, Buffer.alloc(0));
    return { provenance, records, rendered };
  }

  async #forward(appender: Appender): Promise<void> {
    const { schedule, definition, once } = this.#setting;
    if (schedule && !this.#isRunOwed) await this.#waitForRun(schedule);
    for (;;) {
      const isLastRound = this.#stop !== undefined;
      const moved = await this.#pump.drain(appender, () => !this.#fault && !this.#stop?.draining.aborted);
      if (this.#fault) throw this.#fault.error;
      const isFetching = this.#subscriptions.some(({ reader }) => reader.isFetching?.());
      this.#isRunOwed = isFetching;
      if (moved === 0 && this.#failures > 0) this.#noteSuccess();
      if (isLastRound || (!this.#pump.hasNewData && this.#haveSourcesEnded())) return;
      if (schedule && !isFetching) await this.#waitForRun(schedule);
      else await this.#woken.until(() => this.#pump.hasNewData || this.#isInterrupted());
      if (definition.gatherMs && !once && !isFetching) await this.#pause(definition.gatherMs);
      // Lanes that are woken together go one after another, and so share one block.
      await nextTurn();
    }
  }

  #haveSourcesEnded(): boolean {
    return this.#subscriptions.every(({ feed, reader }) =>
      feed.isStarted ? reader.hasEnded() : this.#setting.once,
    );
  }

  #isInterrupted(): boolean {
    return this.#stop !== undefined || (this.#fault !== undefined && this.#appender !== undefined);
  }

  async #waitForRun(schedule: RunSchedule): Promise<void> {
    const { clock } = this.#setting.context;
    // Asking again each time keeps a clock that is set back from putting the run off.
    for (let dueMs = Infinity; clock.now() < dueMs && !this.#isInterrupted(); await this.#woken.wait()) {
      dueMs = Math.min(dueMs, schedule.nextAfter(clock.now()));
      this.#alarm.ringWithin(dueMs - clock.now());
    }
    this.#isRunOwed = !this.#isInterrupted();
  }

  async #pause(ms: number): Promise<void> {
    const { clock } = this.#setting.context;
    const until = clock.elapsed() + ms;
    while (clock.elapsed() < until && !this.#isInterrupted()) {
      this.#alarm.ringWithin(until - clock.elapsed());
      await this.#woken.wait();
    }
  }
}
