import { Shift } from '../../pipeline/shift.ts';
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
  /** Waits until more may be fetched. False means that it never may, or that the waiter's shift is over. */
  readonly room: (shift: Shift) => Promise<boolean>;
  readonly take: (log: Log, step: Step) => void;
}

/** Keeps up with one log. */
export class Follower {
  readonly log: Log;
  readonly #around: Surroundings;
  readonly #shift: Shift;
  readonly #hasEvents: () => boolean;
  #place: Place;
  #hasNews = false;

  constructor(log: Log, place: Place, around: Surroundings, hasEvents: () => boolean) {
    this.log = log;
    this.#place = place;
    this.#around = around;
    this.#hasEvents = hasEvents;
    this.#shift = new Shift(around.context.clock);
  }

  get place(): Place {
    return this.#place;
  }

  /** It never fails: trouble is reported. */
  async run(): Promise<void> {
    const { options, context } = this.#around;
    const shift = this.#shift;
    while (!shift.isOver) {
      const hasWorked = await this.#poll();
      if (context.once) return;
      if (!hasWorked) await shift.pause(options.pollInterval);
      else
        await shift.pause(
          this.#hasEvents() ? options.SSEPollInterval : options.pollInterval,
          () => this.#hasNews,
        );
      if (this.#hasNews) await shift.pause(options.SSEMSecsBeforeRead);
    }
  }

  /** The log may have changed. */
  wake(): void {
    this.#hasNews = true;
    this.#shift.wake();
  }

  /** Nothing is taken after this. */
  stop(): void {
    this.#shift.end();
  }

  async #poll(): Promise<boolean> {
    const { trouble } = this.#around.context;
    const { key } = this.log;
    this.#hasNews = false;
    try {
      await this.#read();
      if (!this.#shift.isOver) trouble(key);
      return true;
    } catch (cause) {
      if (!this.#shift.isOver) trouble(key, new Error(`Cannot read ${key}`, { cause }));
      return false;
    }
  }

  async #read(): Promise<void> {
    const { options, context, client, room, take } = this.#around;
    const drains = options.processAllRemainingPages || options.enableSSE || context.once;
    if (!(await room(this.#shift))) return;
    for await (const step of stepsFrom(this.#place, this.log, options.direction, client)) {
      const hasChanges = step.changes.length > 0;
      if (hasChanges) await this.#shift.pause(options.delayBeforeProcessingPage);
      if (this.#shift.isOver) return;
      this.#place = step.place;
      take(this.log, step);
      context.trouble(this.log.key);
      if ((hasChanges && !drains) || !(await room(this.#shift))) return;
    }
  }
}
