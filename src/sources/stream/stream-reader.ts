import type { Batch, Positions } from '../../pipeline/batch.ts';
import type { Lag, Reader } from '../../pipeline/source.ts';
import { within } from '../../platform/clock.ts';
import { Fetcher, type ReaderResources } from './fetcher.ts';
import { offsetOf, type Track } from './positions.ts';
import { PrefetchBuffer } from './prefetch-buffer.ts';

/** A read waits this long for a backlog that is on its way, as finding nothing would end a scheduled run or a stop. */
const BACKLOG_WAIT_MS = 2000;

/** One appender's way through a stream: a fetcher for each track, and a buffer that they all fill. */
export class StreamReader implements Reader {
  readonly #wake: () => void;
  readonly #fetchers = new Map<string, Fetcher>();
  #resources: ReaderResources | undefined;
  #buffer: PrefetchBuffer;
  /** Where fetchers start. Undefined until the appender has said where it is. */
  #starts: Positions | undefined;
  #released: Positions = new Map();
  #isRewindOwed = false;
  /** Fetching claims, so it waits for a read: a start that is called off must leave no claims behind. */
  #isWanted = false;

  constructor(wake: () => void) {
    this.#wake = wake;
    this.#buffer = new PrefetchBuffer(wake);
  }

  attach(resources: ReaderResources): void {
    this.#resources = resources;
    this.follow();
  }

  /** Gives each of the assigned tracks a fetcher. Those of a stream that is gone have none any more. */
  follow(): void {
    const [resources, starts] = [this.#resources, this.#starts];
    if (!resources || !starts || !this.#isWanted) return;
    const tracks = new Map(resources.assignment.tracks().map((track) => [track.name, track]));
    for (const [name, fetcher] of this.#fetchers) {
      if (tracks.has(name)) continue;
      starts.set(name, fetcher.position);
      fetcher.close();
      this.#fetchers.delete(name);
    }
    for (const [name, track] of tracks) {
      if (!this.#fetchers.has(name))
        this.#fetchers.set(name, new Fetcher(track, offsetOf(starts.get(name)), resources, this.#buffer));
    }
    if (resources.context.once) this.#wake();
  }

  seek(positions: Positions): void {
    this.#released = new Map(positions);
    this.#restartAt(new Map(positions));
    this.follow();
    this.#resources?.assignment.noteDelivery();
  }

  release(positions: Positions): void {
    for (const [name, position] of positions) this.#released.set(name, position);
    if (positions.size > 0) this.#resources?.assignment.noteDelivery();
  }

  /** The sequence number up to which its appender has committed a track. */
  releasedTo({ name }: Track): number {
    return offsetOf(this.#released.get(name)).after;
  }

  async read(): Promise<Batch | undefined> {
    const isFirst = !this.#isWanted;
    this.#isWanted = true;
    if (!this.#resources) return undefined;
    if (this.#isRewindOwed) this.#goBack(this.#resources);
    else if (isFirst) this.follow();
    const buffer = this.#buffer;
    const isDecided = (): boolean =>
      !buffer.isEmpty || ![...this.#fetchers.values()].some(({ isBusy }) => isBusy);
    if (!isDecided())
      await within(this.#resources.context.clock, BACKLOG_WAIT_MS, buffer.changed.until(isDecided));
    const next = buffer.take();
    if (!next) return undefined;
    const { from, to, open } = next.batch;
    return { ...(await open()), partition: next.track.name, from, to };
  }

  hasEnded(): boolean {
    const { context, assignment } = this.#resources ?? {};
    if (!context?.once || !assignment?.isSettled) return false;
    return this.#buffer.isEmpty && [...this.#fetchers.values()].every(({ isDone }) => isDone);
  }

  /** In stored bytes, which are compressed. It is an estimate. */
  lag(): Lag[] {
    if (!this.#resources) return [];
    const { assignment, monitor } = this.#resources;
    return assignment.tracks().map((track) => {
      const readable = assignment.next(
        track,
        offsetOf((this.#starts ?? this.#released).get(track.name)).after,
      );
      const unfetched =
        this.#fetchers.get(track.name)?.bytesBehind ??
        (readable ? monitor.bytesAfter(monitor.reach(track.filter, readable.from)) : 0);
      return { name: track.filter, bytes: unfetched + this.#buffer.bytesOf(track) };
    });
  }

  /** It waits for the next read, since one may be under way. */
  rewind(path: string | undefined): number {
    if (path !== undefined || !this.#resources) return 0;
    this.#isRewindOwed = true;
    this.#wake();
    return this.#resources.assignment.tracks().length;
  }

  async close(): Promise<void> {
    const endings = [...this.#fetchers.values()].map(({ ended }) => ended);
    this.#restartAt(undefined);
    await Promise.all(endings);
  }

  #goBack({ assignment, monitor, unpacker }: ReaderResources): void {
    const [tracks, start] = [assignment.tracks(), Math.max(monitor.info.state.first_seq - 1, 0)];
    this.#restartAt(new Map(tracks.map(({ name }) => [name, start])));
    for (const track of tracks) this.#buffer.add(track, [unpacker.empty(start)]);
    this.follow();
  }

  #restartAt(starts: Positions | undefined): void {
    for (const fetcher of this.#fetchers.values()) fetcher.close();
    this.#fetchers.clear();
    this.#buffer.close();
    this.#buffer = new PrefetchBuffer(this.#wake);
    this.#starts = starts;
    this.#isRewindOwed = false;
  }
}
