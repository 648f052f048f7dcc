import type { Batch, Positions } from '../../pipeline/batch.ts';
import type { Lag, Reader, SourceContext } from '../../pipeline/source.ts';
import { Signal } from '../../platform/async.ts';
import { within } from '../../platform/clock.ts';
import type { Origin } from '../../platform/record.ts';
import { Fetch } from './fetch.ts';
import type { JsonLines } from './json-lines.ts';
import type { Cursor } from './logstore.ts';
import { guessGroupsBetween, type Place, placeOf, positionOf } from './places.ts';
import type { Shard, Shards } from './shards.ts';

/** So many pulls are under way or waiting to be taken, each for another shard. */
const MOST_FETCHES = 16;
/** One pull at a time must keep up with a shard's 10 MB a second, across a network. */
const [LEAST_PULL_BYTES, MOST_PULL_BYTES] = [512 * 1024, 1024 * 1024];
/** A read holds up the forwarder's other sources, so it waits only for a pull that is this young. */
const WAIT_MS = 25;
/** A scheduled run stays open for a pull that is this young. */
const FETCHING_MS = 10_000;
const NO_LINES = { bytes: Buffer.alloc(0) };

/** One appender's way through the shards. */
export class ShardReader implements Reader {
  readonly #shards: Shards;
  readonly #origin: Origin;
  readonly #context: SourceContext;
  readonly #wake: () => void;
  readonly #changed = new Signal();
  readonly #places = new Map<string, Place>();
  /** In the order in which they were begun. */
  readonly #fetches = new Map<Shard, Fetch>();
  /** Ends that a pull could not reach, as nothing lay before them. */
  readonly #emptyUpTo = new Map<Shard, Cursor>();
  /** A replay is `asked`, and then `begun` until its first pull: logs that have expired before that are no loss. */
  readonly #replays = new Map<Shard, 'asked' | 'begun'>();
  #turn = 0;
  #isStopping = false;

  constructor(shards: Shards, origin: Origin, context: SourceContext, wake: () => void) {
    this.#shards = shards;
    this.#origin = origin;
    this.#context = context;
    this.#wake = wake;
  }

  seek(positions: Positions): void {
    for (const shard of this.#fetches.keys()) this.#forget(shard);
    this.#emptyUpTo.clear();
    this.#places.clear();
    for (const [partition, position] of positions)
      if (partition.startsWith(`${this.#shards.store}/`)) this.#places.set(partition, placeOf(position));
  }

  async read(block: Buffer): Promise<Batch | undefined> {
    const { clock } = this.#context;
    for (;;) {
      const batch = this.#bookkeeping() ?? this.#take(block);
      // As JSON, logs take up to twice the room, and should still fit in a block like this one.
      this.#fetchMore(Math.min(Math.max(block.length / 2, LEAST_PULL_BYTES), MOST_PULL_BYTES));
      if (batch) return batch;
      const waitMs = WAIT_MS - this.#youngestFetchMs();
      if (waitMs <= 0) return undefined;
      await within(clock, waitMs, this.#changed.wait());
    }
  }

  isFetching(): boolean {
    return this.#youngestFetchMs() < FETCHING_MS;
  }

  hasEnded(): boolean {
    const fetches = [...this.#fetches.values()];
    return (
      this.#context.once && this.#shards.isSettled && fetches.every(({ state }) => state === 'abandoned')
    );
  }

  /** The service keeps logs for its own time, whoever has read them. */
  release(): void {}

  /** An estimate: the groups that seem to be left, times the size of the last ones read. */
  lag(): Lag[] {
    return this.#measured().map((shard) => {
      const cursor = this.#places.get(shard.partition)?.cursor ?? shard.start!;
      const groups = this.#isAtEnd(shard, cursor) ? 0 : guessGroupsBetween(cursor, shard.end!);
      return { name: shard.partition, bytes: Math.ceil(groups * shard.groupBytes) };
    });
  }

  rewind(path: string | undefined): number {
    if (path !== undefined) return 0;
    for (const shard of this.#measured()) this.#replays.set(shard, 'asked');
    this.notify();
    return this.#replays.size;
  }

  /** Whether it still expects something of a partition. */
  awaits(partition: string): boolean {
    return this.#places.get(partition)?.isFinal === false;
  }

  readonly notify = (): void => {
    this.#changed.notify();
    this.#wake();
  };

  /** What is left stays with the service, for the next start. */
  stop(): void {
    this.#isStopping = true;
    for (const fetch of this.#fetches.values()) fetch.abandon();
    this.#changed.notify();
  }

  #youngestFetchMs(): number {
    const begun = [...this.#fetches.values()].filter(({ state }) => state !== 'abandoned');
    return this.#context.clock.elapsed() - Math.max(...begun.map(({ begunAt }) => begunAt));
  }

  #measured(): Shard[] {
    return [...(this.#shards.known?.values() ?? [])].filter(({ end }) => end !== undefined);
  }

  /** An empty batch, which saves something that has been learned about a shard. */
  #bookkeeping(): Batch | undefined {
    for (const shard of this.#measured()) {
      const place = this.#places.get(shard.partition);
      const replays = this.#replays.get(shard) === 'asked';
      if (replays) this.#replays.set(shard, 'begun');
      // Only with a position to compare can a later start tell that logs have expired unread.
      if (replays || !place) {
        this.#forget(shard);
        return this.#move(shard.partition, { cursor: shard.start!, isFinal: false });
      }
      if (!place.isFinal && this.#isFinished(shard))
        return this.#move(shard.partition, { ...place, isFinal: true });
    }
    for (const [partition, place] of this.#places) {
      if (place.isFinal || this.#shards.known?.has(partition) !== false) continue;
      this.#context.report(
        'gap',
        `The shard ${partition} is gone, and had not been read to a known end. Any logs that were left in it are lost.`,
      );
      return this.#move(partition, { ...place, isFinal: true });
    }
    return undefined;
  }

  #take(block: Buffer): Batch | undefined {
    for (const [shard, fetch] of this.#fetches) {
      if (this.#shards.known!.get(shard.partition) !== shard) this.#forget(shard);
      const taken = fetch.state === 'ready' && fetch.take(block);
      if (!taken) continue;
      this.#fetches.delete(shard);
      const isReplay = this.#replays.get(shard) === 'begun' && this.#replays.delete(shard);
      if ('begin' in taken) {
        if (!isReplay)
          this.#context.report(
            'gap',
            `Logs in the shard ${shard.partition} expired before they were read. Reading goes on with the oldest that remain.`,
          );
        return this.#move(shard.partition, { cursor: taken.begin, isFinal: false });
      }
      const { to, end, ...lines } = taken;
      if (to !== fetch.from) return this.#move(shard.partition, { cursor: to, isFinal: false }, lines);
      this.#emptyUpTo.set(shard, end);
    }
    return undefined;
  }

  #fetchMore(wantedBytes: number): void {
    const shards = this.#isStopping ? [] : this.#measured();
    // Those that are resting or abandoned hold nothing, and must not keep the others from being read.
    let room =
      MOST_FETCHES -
      [...this.#fetches.values()].filter(({ state }) => state === 'calling' || state === 'ready').length;
    for (let tries = 0; tries < shards.length && room > 0; tries++) {
      const shard = shards[this.#turn++ % shards.length]!;
      const place = this.#places.get(shard.partition);
      if (!place || this.#fetches.has(shard) || this.#isCaughtUp(shard)) continue;
      if (!shard.ancestors.every((ancestor) => this.#isFinished(ancestor))) continue;
      this.#fetches.set(shard, new Fetch(shard, place.cursor, wantedBytes, this.#context, this.notify));
      room -= 1;
    }
  }

  #isCaughtUp(shard: Shard): boolean {
    const place = this.#places.get(shard.partition);
    return place !== undefined && this.#isAtEnd(shard, place.cursor);
  }

  #isAtEnd(shard: Shard, cursor: Cursor): boolean {
    return shard.end !== undefined && (cursor === shard.end || this.#emptyUpTo.get(shard) === shard.end);
  }

  #isFinished(shard: Shard): boolean {
    return shard.isSealed && this.#isCaughtUp(shard);
  }

  #forget(shard: Shard): void {
    this.#fetches.get(shard)?.dismiss();
    this.#fetches.delete(shard);
    this.#emptyUpTo.delete(shard);
  }

  /** A move with no lines is a range that holds nothing, wherever it comes from. */
  #move(partition: string, to: Place, lines?: JsonLines): Batch {
    const from = lines ? this.#places.get(partition)! : to;
    this.#places.set(partition, to);
    return {
      partition,
      from: positionOf(from),
      to: positionOf(to),
      origin: this.#origin,
      ...(lines ?? NO_LINES),
    };
  }
}
