import { Journal, type Model } from '../../storage/journal.ts';
import type { SourceContext } from '../../pipeline/source.ts';
import type { Cursor, ListedShard, Logstore } from './logstore.ts';
import type { LogstoreSourceOptions } from './options.ts';
import { Retention } from './retention.ts';

/** The very first start in a Logstore: when it was and, once known, how far `startAt: end` skipped in each shard. */
interface FirstStart {
  readonly store: string;
  readonly timeMs: number;
  readonly ends?: Readonly<Record<number, Cursor>>;
}

class FirstStarts implements Model<FirstStart> {
  readonly byStore = new Map<string, FirstStart>();

  apply(entry: FirstStart): void {
    this.byStore.set(entry.store, entry);
  }

  snapshot(): FirstStart[] {
    return [...this.byStore.values()];
  }
}

/** Where an appender begins in a shard in which it has no position. */
export class Starts {
  readonly #startAt: LogstoreSourceOptions['startAt'];
  readonly #store: string;
  readonly #logstore: Logstore;
  readonly #context: SourceContext;
  #first: FirstStart | undefined;

  constructor(
    startAt: LogstoreSourceOptions['startAt'],
    store: string,
    logstore: Logstore,
    context: SourceContext,
  ) {
    this.#startAt = startAt;
    this.#store = store;
    this.#logstore = logstore;
    this.#context = context;
  }

  /** Lists the shards, having made sure that `cursorIn` will always say the same of each. */
  async listShards(): Promise<ListedShard[]> {
    if (this.#first?.ends) return this.#logstore.shards();
    const firsts = new FirstStarts();
    const journal = new Journal(this.#context, firsts);
    const save = (entry: FirstStart): FirstStart => (journal.record(entry), journal.compact(), entry);
    const saved = firsts.byStore.get(this.#store);
    const first = { store: this.#store, timeMs: this.#context.clock.now() };
    this.#first = saved ?? save(this.#startAt === 'end' ? first : { ...first, ends: {} });
    const shards = await this.#logstore.shards();
    if (this.#first.ends) return shards;
    // If the service could not be reached at that start, what has arrived since is not to be skipped.
    const at = saved ? this.#first.timeMs : 'end';
    const ends = await Promise.all(shards.map(async ({ id }) => [id, await this.#logstore.cursor(id, at)]));
    this.#first = save({ ...this.#first, ends: Object.fromEntries(ends) as Record<number, Cursor> });
    return shards;
  }

  async cursorIn(shard: number): Promise<Cursor> {
    if (typeof this.#startAt === 'number') return this.#logstore.cursor(shard, this.#startAt);
    const skippedTo = this.#startAt === 'end' ? this.#first!.ends![shard] : undefined;
    return new Retention(this.#logstore, shard).orOldest(skippedTo);
  }

  /** The service would take a time to come for the present. */
  isDue(): boolean {
    return typeof this.#startAt !== 'number' || this.#startAt <= this.#context.clock.now();
  }
}
