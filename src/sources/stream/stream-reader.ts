import type { Batch, Positions } from '../../pipeline/batch.ts';
import type { Lag, Reader } from '../../pipeline/source.ts';
import { within } from '../../platform/clock.ts';
import { Fetcher, type Supply } from './fetcher.ts';
import { placeOf, type Track } from './place.ts';
import { Tray } from './tray.ts';

/** A read waits this long for a backlog that is on its way, as finding nothing would end a scheduled run or a stop. */
const BACKLOG_WAIT_MS = 2000;

/** One appender's way through a stream: a fetcher for each track, and a tray that they all fill. */
export class StreamReader implements Reader {
  readonly #wake: () => void;
  readonly #fetchers = new Map<string, Fetcher>();
  #supply: Supply | undefined;
  #tray: Tray;
  /** Where fetchers start. Undefined until the appender has said where it is. */
  #starts: Positions | undefined;
  #released: Positions = new Map();
  #isRewindOwed = false;
  /** Fetching claims, so it waits for a read: a start that is called off must leave no claims behind. */
  #isWanted = false;

  constructor(wake: () => void) {
    this.#wake = wake;
    this.#tray = new Tray(wake);
  }

  attach(supply: Supply): void {
    this.#supply = supply;
    this.follow();
  }

  /** Gives each of the share's tracks a fetcher. Those of a stream that is gone have none any more. */
  follow(): void {
    const [supply, starts] = [this.#supply, this.#starts];
    if (!supply || !starts || !this.#isWanted) return;
    const tracks = new Map(supply.share.tracks().map((track) => [track.name, track]));
    for (const [name, fetcher] of this.#fetchers) {
      if (tracks.has(name)) continue;
      starts.set(name, fetcher.position);
      fetcher.close();
      this.#fetchers.delete(name);
    }
    for (const [name, track] of tracks) {
      if (!this.#fetchers.has(name))
        this.#fetchers.set(name, new Fetcher(track, placeOf(starts.get(name)), supply, this.#tray));
    }
    if (supply.context.once) this.#wake();
  }

  seek(positions: Positions): void {
    this.#released = new Map(positions);
    this.#restartAt(new Map(positions));
    this.follow();
    this.#supply?.share.noteDelivery();
  }

  release(positions: Positions): void {
    for (const [name, position] of positions) this.#released.set(name, position);
    if (positions.size > 0) this.#supply?.share.noteDelivery();
  }

  /** The sequence number up to which its appender has committed a track. */
  releasedTo({ name }: Track): number {
    return placeOf(this.#released.get(name)).after;
  }

  async read(): Promise<Batch | undefined> {
    const isFirst = !this.#isWanted;
    this.#isWanted = true;
    if (!this.#supply) return undefined;
    if (this.#isRewindOwed) this.#goBack(this.#supply);
    else if (isFirst) this.follow();
    const tray = this.#tray;
    const isDecided = (): boolean =>
      !tray.isEmpty || ![...this.#fetchers.values()].some(({ isBusy }) => isBusy);
    if (!isDecided())
      await within(this.#supply.context.clock, BACKLOG_WAIT_MS, tray.changed.until(isDecided));
    const next = tray.take();
    if (!next) return undefined;
    const { from, to, open } = next.piece;
    return { ...(await open()), partition: next.track.name, from, to };
  }

  hasEnded(): boolean {
    const { context, share } = this.#supply ?? {};
    if (!context?.once || !share?.isSettled) return false;
    return this.#tray.isEmpty && [...this.#fetchers.values()].every(({ isDone }) => isDone);
  }

  /** In stored bytes, which are compressed. It is an estimate. */
  lag(): Lag[] {
    if (!this.#supply) return [];
    const { share, watch } = this.#supply;
    return share.tracks().map((track) => {
      const stretch = share.next(track, placeOf((this.#starts ?? this.#released).get(track.name)).after);
      const unfetched =
        this.#fetchers.get(track.name)?.bytesBehind ??
        (stretch ? watch.bytesAfter(watch.reach(track.filter, stretch.from)) : 0);
      return { name: track.filter, bytes: unfetched + this.#tray.bytesOf(track) };
    });
  }

  /** It waits for the next read, since one may be under way. */
  rewind(path: string | undefined): number {
    if (path !== undefined || !this.#supply) return 0;
    this.#isRewindOwed = true;
    this.#wake();
    return this.#supply.share.tracks().length;
  }

  async close(): Promise<void> {
    const endings = [...this.#fetchers.values()].map(({ ended }) => ended);
    this.#restartAt(undefined);
    await Promise.all(endings);
  }

  #goBack({ share, watch, unpacker }: Supply): void {
    const [tracks, start] = [share.tracks(), Math.max(watch.info.state.first_seq - 1, 0)];
    this.#restartAt(new Map(tracks.map(({ name }) => [name, start])));
    for (const track of tracks) this.#tray.add(track, [unpacker.empty(start)]);
    this.follow();
  }

  #restartAt(starts: Positions | undefined): void {
    for (const fetcher of this.#fetchers.values()) fetcher.close();
    this.#fetchers.clear();
    this.#tray.close();
    this.#tray = new Tray(this.#wake);
    this.#starts = starts;
    this.#isRewindOwed = false;
  }
}
