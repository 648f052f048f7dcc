import { BackgroundLoop } from '../../platform/background-loop.ts';
import type { SourceContext } from '../../pipeline/source.ts';
import type { Log } from './addresses.ts';
import type { Client } from './client.ts';
import type { ChangelogSourceOptions } from './options.ts';
import { type Place, type Step, stepsFrom } from './paging.ts';

/** What the followers of one source share. */
export interface Surroundings {
  readonly options: ChangelogSourceOptions;
  readonly context: SourceContext;
  readonly client: Client;
  /** Waits until more may be fetched. False means that it never may, or that the waiter's loop is over. */
  readonly room: (loop: BackgroundLoop) => Promise<boolean>;
  readonly take: (log: Log, step: Step) => void;
}

/** Keeps up with one log. */
export class Follower {
  readonly log: Log;
  readonly #around: Surroundings;
  readonly #loop: BackgroundLoop;
  readonly #hasEvents: () => boolean;
  #place: Place;
  #hasNews = false;

  constructor(log: Log, place: Place, around: Surroundings, hasEvents: () => boolean) {
    this.log = log;
    this.#place = place;
    this.#around = around;
    this.#hasEvents = hasEvents;
    this.#loop = new BackgroundLoop(around.context.clock);
  }

  get place(): Place {
    return this.#place;
  }

  /** It never fails: trouble is reported. */
  async run(): Promise<void> {
    const { options, context } = this.#around;
    const loop = this.#loop;
    while (!loop.isOver) {
      const hasWorked = await this.#poll();
      if (context.once) return;
      if (!hasWorked) await loop.pause(options.pollInterval);
      else
        await loop.pause(
          this.#hasEvents() ? options.SSEPollInterval : options.pollInterval,
          () => this.#hasNews,
        );
      if (this.#hasNews) await loop.pause(options.SSEMSecsBeforeRead);
    }
  }

  /** The log may have changed. */
  wake(): void {
    this.#hasNews = true;
    this.#loop.wake();
  }

  /** Nothing is taken after this. */
  stop(): void {
    this.#loop.end();
  }

  async #poll(): Promise<boolean> {
    const { reportHealth } = this.#around.context;
    const { key } = this.log;
    this.#hasNews = false;
    try {
      await this.#read();
      if (!this.#loop.isOver) reportHealth(key);
      return true;
    } catch (cause) {
      if (!this.#loop.isOver) reportHealth(key, new Error(`Cannot read ${key}`, { cause }));
      return false;
    }
  }

  async #read(): Promise<void> {
    const { options, context, client, room, take } = this.#around;
    const drains = options.processAllRemainingPages || options.enableSSE || context.once;
    if (!(await room(this.#loop))) return;
    for await (const step of stepsFrom(this.#place, this.log, options.direction, client)) {
      const hasChanges = step.changes.length > 0;
      if (hasChanges) await this.#loop.pause(options.delayBeforeProcessingPage);
      if (this.#loop.isOver) return;
      this.#place = step.place;
      take(this.log, step);
      context.reportHealth(this.log.key);
      if ((hasChanges && !drains) || !(await room(this.#loop))) return;
    }
  }
}
