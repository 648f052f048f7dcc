import { setMaxListeners } from 'node:events';
import { inParallel } from '../platform/async.ts';
import type { Clock } from '../platform/clock.ts';
import type { AppenderContext, Ending } from './appender.ts';
import type { SupervisedSource } from './supervised-source.ts';
import type { Lane } from './lane.ts';

/** The rest of a stop's time is kept for finishing archives. */
const DRAINING_SHARE = 0.75;
/** How long the appenders that did open get to close after a refusal. */
const REFUSAL_MS = 2000;

/** Starts and stops sources and lanes in the order that keeps positions meaningful. */
export class Pipeline {
  readonly feeds: readonly SupervisedSource[];
  readonly lanes: readonly Lane[];
  readonly #clock: Clock;
  #running: Promise<void> | undefined;

  constructor(feeds: readonly SupervisedSource[], lanes: readonly Lane[], clock: Clock) {
    this.feeds = feeds;
    this.lanes = lanes;
    this.#clock = clock;
  }

  /** Opens and recovers everything, but forwards nothing. After a refusal, all is closed again. */
  async open(occasion: AppenderContext['occasion']): Promise<void> {
    try {
      for (const feed of this.feeds) await feed.start();
      await inParallel(this.lanes, this.lanes.length, (lane) => lane.open(occasion));
    } catch (error) {
      await this.stop('reload', REFUSAL_MS);
      throw error;
    }
  }

  /** Resolves when every lane has ended and the sources are closed. */
  run(): Promise<void> {
    this.#running ??= (async () => {
      await Promise.all(this.lanes.map((lane) => lane.run()));
      await Promise.all(this.feeds.map((feed) => feed.close()));
    })();
    return this.#running;
  }

  /** A stop first forwards what the sources hold. A reload does not: its successor carries on. */
  async stop(ending: Exclude<Ending, 'finished'>, timeoutMs: number): Promise<void> {
    const [draining, deadline] = [new AbortController(), new AbortController()];
    const cancels = [
      this.#clock.after(timeoutMs * DRAINING_SHARE, () => draining.abort()),
      this.#clock.after(timeoutMs, () => deadline.abort()),
    ];
    setMaxListeners(0, draining.signal, deadline.signal);
    if (ending === 'reload') draining.abort();
    else await Promise.all(this.feeds.map((feed) => feed.catchUp(draining.signal)));
    for (const lane of this.lanes)
      lane.stop({ ending, draining: draining.signal, deadline: deadline.signal });
    await this.run();
    for (const cancel of cancels) cancel();
  }
}
