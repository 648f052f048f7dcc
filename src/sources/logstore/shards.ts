import type { SourceContext } from '../../pipeline/source.ts';
import { inParallel } from '../../platform/async.ts';
import { Alarm } from '../../platform/clock.ts';
import { codeOf } from '../../platform/errors.ts';
import { type Cursor, type ListedShard, type Logstore, MOST_GROUPS_PER_PULL, type Pull } from './logstore.ts';
import { Patience } from './patience.ts';
import { type Expiry, Retention } from './retention.ts';
import type { Starts } from './starts.ts';

const CALLS_AT_ONCE = 16;
const POLLS_PER_LISTING = 5;
const WEIGHED_BYTES = 256 * 1024;

/** A pull, and where the shard ended when it was asked for. */
export type Pulled = (Pull & { readonly end: Cursor }) | Expiry;

/** A shard, and what is known of it. */
export class Shard {
  readonly id: number;
  readonly partition: string;
  listed: ListedShard;
  /** The shards that had its keys before it. The listing names no parents, but ids only rise. */
  ancestors: Shard[] = [];
  /** Where an appender with no position begins. */
  start: Cursor | undefined;
  /** As last seen. Nothing is read past it, so a run with `once` has an end. */
  end: Cursor | undefined;
  /** Whether it was read-only before `end` was asked for, which is then final. */
  isSealed = false;
  /** The mean size of a group in the last pull, or a guess. */
  groupBytes = 4096;
  /** One group can be megabytes, so pulls start small and grow as the size of groups becomes known. */
  #mostGroups = 2;
  readonly #retention: Retention;
  readonly #pulls = new Map<Cursor, Promise<Pulled>>();

  constructor(listed: ListedShard, store: string, logstore: Logstore) {
    this.id = listed.id;
    this.partition = `${store}/${listed.id}`;
    this.listed = listed;
    this.#retention = new Retention(logstore, listed.id);
  }

  /** It gets at least one group. Appenders that are abreast share one call. */
  pull(from: Cursor, wantedBytes: number): Promise<Pulled> {
    if (!this.#pulls.has(from))
      this.#pulls.set(
        from,
        this.#pull(from, wantedBytes).finally(() => this.#pulls.delete(from)),
      );
    return this.#pulls.get(from)!;
  }

  async #pull(from: Cursor, wantedBytes: number): Promise<Pulled> {
    const count = Math.min(Math.max(Math.floor(wantedBytes / this.groupBytes), 1), this.#mostGroups);
    const end = this.end!;
    const pull = await this.#retention.pull(from, end, count);
    if ('begin' in pull) return pull;
    if (pull.groups === 0) return { ...pull, end };
    this.groupBytes = Math.max(pull.bytes.length / pull.groups, 1);
    this.#mostGroups = Math.min(Math.max(this.#mostGroups, pull.groups * 8), MOST_GROUPS_PER_PULL);
    return { ...pull, end };
  }
}

/** Keeps up with which shards there are and where each ends, once for all appenders. */
export class Shards {
  /** `PROJECT/LOGSTORE`. */
  readonly store: string;
  /** By partition, oldest first. Undefined until the first listing. */
  known: ReadonlyMap<string, Shard> | undefined;
  /** Whether the first look has succeeded, or has been given up. */
  isSettled = false;
  readonly #logstore: Logstore;
  readonly #starts: Starts;
  readonly #pollMs: number;
  readonly #context: SourceContext;
  readonly #onChange: () => void;
  readonly #patience: Patience;
  readonly #alarm: Alarm;
  #dueAt = 0;
  #pollsToListing = 0;
  #polling: Promise<void> = Promise.resolve();
  #isClosed = false;

  constructor(
    parts: { store: string; logstore: Logstore; starts: Starts; pollMs: number; onChange: () => void },
    context: SourceContext,
  ) {
    this.store = parts.store;
    this.#logstore = parts.logstore;
    this.#starts = parts.starts;
    this.#pollMs = parts.pollMs;
    this.#onChange = parts.onChange;
    this.#context = context;
    this.#patience = new Patience('shards', context);
    this.#alarm = new Alarm(context.clock, () => this.watch());
  }

  watch(): void {
    const waitMs = this.#dueAt - this.#context.clock.elapsed();
    if (waitMs > 0) this.#alarm.ringWithin(waitMs);
    else this.#polling = this.#poll();
  }

  /** Reads a little of each shard, for a lag that is to be shown with nothing else read. */
  async weigh(): Promise<void> {
    const shards = [...(this.known?.values() ?? [])].filter(
      ({ start, end }) => end !== undefined && start !== end,
    );
    // Without it the lag is only a worse guess.
    await inParallel(shards, CALLS_AT_ONCE, async (shard) => {
      await shard.pull(shard.start!, WEIGHED_BYTES).catch(() => {});
    });
  }

  /** Resolves once the poll under way is over. */
  stop(): Promise<void> {
    this.#isClosed = true;
    this.#alarm.cancel();
    return this.#polling;
  }

  async #poll(): Promise<void> {
    const { clock, once } = this.#context;
    let waitMs = this.#pollMs;
    try {
      if (this.#starts.isDue()) await this.#look();
      this.#patience.succeed();
      this.isSettled = true;
    } catch (error) {
      if (this.#isClosed) return;
      if (codeOf(error) === 'ShardNotExist') this.#pollsToListing = 0;
      waitMs = this.#patience.fail(`Cannot look at the shards of ${this.store}`, error);
      this.isSettled ||= this.#patience.hasGivenUp;
    }
    this.#onChange();
    if (this.#isClosed || (once && this.isSettled)) return;
    this.#dueAt = clock.elapsed() + waitMs;
    this.#alarm.ringWithin(waitMs);
  }

  async #look(): Promise<void> {
    const lists = this.#pollsToListing-- <= 0;
    if (lists) await this.#list();
    // A sealed shard should not grow. It is asked now and then all the same, so that a late write is not lost.
    const shards = [...this.known!.values()].filter(({ isSealed }) => lists || !isSealed);
    const errors: unknown[] = [];
    await inParallel(shards, CALLS_AT_ONCE, async (shard) => {
      await this.#measure(shard).catch((error: unknown) => errors.push(error));
    });
    if (errors.length > 0) throw errors[0];
  }

  async #list(): Promise<void> {
    const listing = (await this.#starts.listShards()).sort((a, b) => a.id - b.id);
    const shards = listing.map((listed) => {
      const shard =
        this.known?.get(`${this.store}/${listed.id}`) ?? new Shard(listed, this.store, this.#logstore);
      shard.listed = listed;
      return shard;
    });
    const readOnly = shards.filter(({ listed }) => !listed.isWritable);
    for (const shard of shards)
      shard.ancestors = readOnly.filter((other) => precedes(other.listed, shard.listed));
    const added = shards.filter(({ partition }) => this.known?.has(partition) === false).map(({ id }) => id);
    if (added.length > 0)
      this.#context.report('partitions-changed', `${this.store} has new shards: ${added.join(', ')}.`);
    this.known = new Map(shards.map((shard) => [shard.partition, shard]));
    this.#pollsToListing = POLLS_PER_LISTING - 1;
  }

  async #measure(shard: Shard): Promise<void> {
    const wasReadOnly = !shard.listed.isWritable;
    shard.start ??= await this.#starts.cursorIn(shard.id);
    shard.end = await this.#logstore.cursor(shard.id, 'end');
    shard.isSealed = wasReadOnly;
  }
}

function precedes(older: ListedShard, newer: ListedShard): boolean {
  return older.id < newer.id && older.beginKey < newer.endKey && newer.beginKey < older.endKey;
}
