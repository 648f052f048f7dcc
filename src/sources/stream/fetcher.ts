import { failure, type Message } from '../../remote/jetstream/bus.ts';
import { HEADERS } from '../../remote/jetstream/format.ts';
import type { Position } from '../../pipeline/batch.ts';
import type { SourceContext } from '../../pipeline/source.ts';
import { Alarm, backOffMs } from '../../platform/clock.ts';
import { Cursor } from './cursor.ts';
import { parseTrack, type Place, positionAt, type Track } from './place.ts';
import type { Share, Stretch } from './share.ts';
import type { Tray } from './tray.ts';
import type { Unpacker } from './unpacker.ts';
import type { Watch } from './watch.ts';

/** What the readers of a source have in common, once it has started. */
export interface Supply {
  readonly context: SourceContext;
  readonly watch: Watch;
  readonly share: Share;
  readonly unpacker: Unpacker;
  /** Under `--once`, the stream's last sequence number at the start. */
  readonly endSeq: number;
}

/** A consumer is lost with its server, so one failure is routine. */
const QUIET_FAILURES = 1;
const MOST_FAILURES_ONCE = 5;

/** Fetches one track for one reader, a little ahead of it. */
export class Fetcher {
  readonly track: Track;
  readonly ended: Promise<void>;
  readonly #supply: Supply;
  readonly #tray: Tray;
  readonly #alarm: Alarm;
  #place: Place;
  #cursor: Cursor | undefined;
  /** The stream's last sequence number when the cursor last counted what is pending. */
  #countedAt = 0;
  /** What has been reported as missing, so that it is reported once. */
  #gapEnd = 0;
  /** The last message of each publisher since the cursor was made, and where that was. */
  #seen = { after: 0, lastSeqs: new Map<string, number>() };
  #failures = 0;
  #state: 'fetching' | 'waiting' | 'done' | 'closed' = 'fetching';

  constructor(track: Track, place: Place, supply: Supply, tray: Tray) {
    this.track = track;
    this.#place = place;
    this.#supply = supply;
    this.#tray = tray;
    this.#alarm = new Alarm(supply.context.clock, () => supply.watch.changed.notify());
    this.ended = this.#run();
  }

  get position(): Position {
    return positionAt(this.#place.after, this.#place.sections);
  }

  /** Whether it is about to bring something. */
  get isBusy(): boolean {
    if (this.#failures > 0 || this.#hasEnded) return false;
    const stretch = this.#next();
    return stretch !== undefined && (this.#state === 'fetching' || stretch.to < Infinity);
  }

  get isDone(): boolean {
    return this.#hasEnded || !this.#next();
  }

  /** An estimate of what it has yet to fetch. */
  get bytesBehind(): number {
    const [{ watch }, stretch] = [this.#supply, this.#next()];
    if (!stretch || (this.#state !== 'fetching' && this.#failures === 0)) return 0;
    if (this.#cursor) return watch.bytesAfter(this.#countedAt, this.#cursor.pending);
    return watch.bytesAfter(watch.reach(this.track.filter, stretch.from));
  }

  close(): void {
    this.#state = 'closed';
    this.#dropCursor();
    this.#supply.watch.changed.notify();
  }

  get #hasEnded(): boolean {
    return this.#state === 'done' || this.#state === 'closed';
  }

  #next(): Stretch | undefined {
    return this.#supply.share.next(this.track, this.#place.after);
  }

  #enter(state: 'fetching' | 'waiting' | 'done'): void {
    if (this.#state === 'closed') throw new Error('The reader has moved on');
    this.#state = state;
    if (state === 'fetching') return;
    if (this.#supply.context.once) this.#tray.announce();
    else this.#tray.changed.notify();
  }

  async #run(): Promise<void> {
    const { context, watch } = this.#supply;
    while (!this.#hasEnded) {
      try {
        await this.#step();
        this.#failures = 0;
        context.reportHealth(this.track.filter);
      } catch (error) {
        this.#dropCursor();
        if (this.#state === 'closed') break;
        if (++this.#failures > QUIET_FAILURES) {
          const where = `${this.track.filter} of the stream ${watch.stream}`;
          context.reportHealth(this.track.filter, failure(`Cannot read ${where}`, error));
        }
        this.#enter(context.once && this.#failures >= MOST_FAILURES_ONCE ? 'done' : 'waiting');
        await this.#pause(backOffMs(this.#failures - 1) / 2);
      }
    }
    this.#dropCursor();
    this.#alarm.cancel();
  }

  async #pause(ms: number): Promise<void> {
    const { context, watch } = this.#supply;
    const until = context.clock.elapsed() + ms;
    while (!this.#hasEnded && context.clock.elapsed() < until) {
      this.#alarm.ringWithin(until - context.clock.elapsed());
      await watch.changed.wait();
    }
  }

  async #step(): Promise<void> {
    const { context, watch, share, endSeq } = this.#supply;
    const stretch = this.#next();
    if (!stretch) {
      this.#dropCursor();
      this.#enter('waiting');
      return watch.changed.wait();
    }
    this.#enter('fetching');
    // What this process delivered before it joined a group is not for the group to deliver again.
    if (!stretch.isOwn) await share.claim(this.track, this.#place.after);
    await this.#tray.roomFor(this.track);
    const lastSeq = watch.info.state.last_seq;
    const cursor = await this.#cursorAt(stretch.from);
    const isCaughtUp = cursor.pending === 0;
    const letGo = isCaughtUp ? undefined : await this.#tray.reserve();
    try {
      this.#enter(isCaughtUp ? 'waiting' : 'fetching');
      const messages = context.once && isCaughtUp ? [] : await cursor.pull();
      this.#countedAt = watch.info.state.last_seq;
      if (messages.length > 0) this.#enter('fetching');
      else await this.#confirmQuiet(stretch.from, lastSeq);
      // Every reader of a run must stop at the same message, or one would claim what another never delivers.
      await this.#accept(context.once ? messages.filter(({ seq }) => seq <= endSeq) : messages, stretch);
      if (cursor.after === stretch.from && isCaughtUp)
        watch.noteQuiet(this.track.filter, { from: stretch.from, to: lastSeq });
      if (context.once && (isCaughtUp || this.#place.after >= endSeq || this.#isPast(endSeq, messages)))
        this.#enter('done');
    } finally {
      letGo?.();
    }
  }

  /** A consumer lives on any replica, and one that is stuck looks quiet. The failure gets it replaced. */
  async #confirmQuiet(after: number, lastSeq: number): Promise<void> {
    const { watch } = this.#supply;
    const { filter } = this.track;
    const seq = watch.reach(filter, after) + 1;
    const next = seq <= lastSeq && (await watch.bus.message(watch.stream, { seq, next_by_subj: filter }));
    if (next && next.seq <= lastSeq) throw new Error('The replica that was asked is behind its leader');
  }

  /** Whether these messages show that none is left between this place and the end. */
  #isPast(endSeq: number, messages: readonly Message[]): boolean {
    return (messages.find(({ seq }) => seq > this.#place.after)?.seq ?? 0) > endSeq;
  }

  async #cursorAt(after: number): Promise<Cursor> {
    if (this.#cursor?.after === after && !this.#cursor.isStale) return this.#cursor;
    const { bus, stream, info } = this.#supply.watch;
    this.#dropCursor();
    this.#countedAt = info.state.last_seq;
    this.#seen = { after, lastSeqs: new Map() };
    return (this.#cursor = await Cursor.open(bus, stream, this.track.filter, after));
  }

  #dropCursor(): void {
    this.#cursor?.close();
    this.#cursor = undefined;
  }

  /** Hands on those of the messages that follow on from this place, and are this process's own or can be made so. */
  async #accept(messages: readonly Message[], fetched: Stretch): Promise<void> {
    const { watch, share, unpacker } = this.#supply;
    const lastSeq = messages.at(-1)?.seq ?? 0;
    // Only a look after the fetch shows that they are from the same stream, and that none before them had expired.
    if (messages.length > 0) await watch.refresh();
    if (parseTrack(this.track.name).epoch !== watch.memory.epoch)
      throw new Error('The stream was made again');
    this.#reportExpired(fetched, messages[0]?.seq ?? Infinity);
    if (messages.length > 0 && (!fetched.isOwn || lastSeq > fetched.to))
      await share.claim(this.track, lastSeq);

    const stretch = this.#next();
    if (!stretch?.isOwn || stretch.from !== fetched.from) return;
    const own = messages.filter(({ seq }) => seq <= stretch.to);
    const isPastEnd = lastSeq > stretch.to || watch.info.state.first_seq > stretch.to;
    const after = isPastEnd ? stretch.to : own.at(-1)?.seq;
    if (after === undefined) return;
    const pieces = await unpacker.piecesOf(own, this.#place);
    if (pieces.at(-1)?.to !== after) pieces.push(unpacker.empty(after));
    this.#enter('fetching');
    for (const message of own) this.#reportRemoved(message);
    this.#place = { after, sections: 0 };
    this.#tray.add(this.track, pieces);
  }

  #reportExpired({ from, to }: Stretch, nextSeq: number): void {
    const { watch, context } = this.#supply;
    const reach = Math.max(watch.reach(this.track.filter, from), this.#gapEnd);
    const end = Math.min(watch.info.state.first_seq - 1, nextSeq - 1, to);
    if (end <= reach) return;
    this.#gapEnd = end;
    watch.noteQuiet(this.track.filter, { from, to: end });
    context.report(
      'gap',
      `Messages ${reach + 1} to ${end} left the stream ${watch.stream} before ${this.track.filter} was read that far. Any of them that were in this partition are lost to this reader.`,
    );
  }

  /** Each of Skidway's messages names the one before it, which shows those deleted from the middle of the stream. */
  #reportRemoved({ subject, seq, headers }: Message): void {
    if (!headers?.has(HEADERS.previous)) return;
    const { watch, context } = this.#supply;
    const { after, lastSeqs } = this.#seen;
    const previous = Number(headers.get(HEADERS.previous));
    if (previous > Math.max(lastSeqs.get(subject) ?? after, watch.info.state.first_seq - 1))
      context.report(
        'gap',
        `Message ${previous}, on ${subject}, was deleted before it was read. Its records are lost.`,
      );
    lastSeqs.set(subject, seq);
  }
}
