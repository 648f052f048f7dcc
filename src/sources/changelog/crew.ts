import { BackgroundLoop } from '../../platform/background-loop.ts';
import { isListing, keyOf, type Log } from './addresses.ts';
import { addressesOf, logsAt } from './discovery.ts';
import { EventStream } from './events.ts';
import { Follower, type Surroundings } from './follower.ts';
import type { Store } from './store.ts';

const BOOTSTRAP_DELAY_MS = 5000;

/** Finds the logs, and keeps a follower on each as they come and go. */
export class Crew {
  readonly #around: Surroundings;
  readonly #store: Store;
  readonly #loop: BackgroundLoop;
  readonly #addresses: URL[];
  readonly #found = new Map<URL, Log[]>();
  readonly #followers = new Map<string, Follower>();
  readonly #streams = new Map<string, EventStream>();
  readonly #running = new Set<Promise<void>>();
  readonly #searches: BackgroundLoop[] = [];

  constructor(around: Surroundings, store: Store) {
    this.#around = around;
    this.#store = store;
    this.#loop = new BackgroundLoop(around.context.clock);
    this.#addresses = addressesOf(around.options);
  }

  get followers(): Follower[] {
    return [...this.#followers.values()];
  }

  hasEvents({ url }: Log): boolean {
    return this.#streams.get(url.origin)?.isConnected ?? false;
  }

  /** Resolves when all have stopped or, in a run that is only once, have caught up. */
  async run(): Promise<void> {
    const { options, context } = this.#around;
    await this.#loop.pause(options.bootstrapDelay ?? (context.once ? 0 : BOOTSTRAP_DELAY_MS));
    if (!this.#loop.isOver) await Promise.all(this.#addresses.map((address) => this.#search(address)));
    await Promise.all(this.#running);
  }

  stop(): void {
    for (const loop of [this.#loop, ...this.#searches]) loop.end();
    for (const each of [...this.#followers.values(), ...this.#streams.values()]) each.stop();
  }

  async #search(address: URL): Promise<void> {
    const { options, context, client } = this.#around;
    const loop = new BackgroundLoop(context.clock);
    const key = keyOf(address);
    this.#searches.push(loop);
    while (!loop.isOver) {
      const logs = await logsAt(address, options, client).catch((cause: unknown) => {
        if (!loop.isOver)
          context.reportHealth(key, new Error(`Cannot list the change logs at ${key}`, { cause }));
      });
      if (logs && !loop.isOver) this.#note(address, logs);
      if (context.once || !isListing(key)) return;
      // This pause may be endless: with nothing listed, the source has still not ended.
      await loop.pause(logs ? options.refreshConfigurationInterval || Infinity : options.pollInterval);
    }
  }

  #note(address: URL, logs: Log[]): void {
    const { options, context } = this.#around;
    const [store, key] = [this.#store, keyOf(address)];
    const isList = isListing(key);
    if (isList)
      context.reportHealth(
        key,
        logs.length > 0 ? undefined : new Error(`${key} lists no change log to follow`),
      );
    // The listing's own place says that it has been seen: logs that join it later are read whole.
    if (!store.places.has(key) && options.startAt === 'end')
      for (const log of logs) if (!store.places.has(log.key)) store.move(log.key, { stage: 'end' });
    if (isList && !store.places.has(key)) store.move(key, { stage: 'beginning' });
    const isRefresh = this.#found.has(address);
    this.#found.set(address, logs);
    this.#assign(isRefresh);
  }

  #assign(isRefresh: boolean): void {
    const { options, context } = this.#around;
    const wanted = new Map([...this.#found.values()].flat().map((log) => [log.key, log]));
    for (const [key, follower] of this.#followers) {
      if (wanted.has(key)) continue;
      follower.stop();
      this.#followers.delete(key);
      context.reportHealth(key);
      context.report('partitions-changed', `${follower.log.name} is no longer listed. Its place is kept.`);
    }
    for (const [key, log] of wanted) {
      if (this.#followers.has(key)) continue;
      const place = this.#store.places.get(key) ?? { stage: 'beginning' };
      const follower = new Follower(log, place, this.#around, () => this.hasEvents(log));
      this.#followers.set(key, follower);
      this.#track(follower.run());
      if (options.enableSSE && !context.once) this.#listenTo(log.url.origin);
      if (isRefresh) context.report('partitions-changed', `${log.name} is listed now, and is followed.`);
    }
  }

  #listenTo(origin: string): void {
    if (this.#streams.has(origin)) return;
    const stream = new EventStream(origin, this.#around, () =>
      this.followers.filter(({ log }) => log.url.origin === origin),
    );
    this.#streams.set(origin, stream);
    this.#track(stream.run());
  }

  #track(work: Promise<void>): void {
    const tracked = work.finally(() => this.#running.delete(tracked));
    this.#running.add(tracked);
  }
}
