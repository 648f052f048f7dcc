import { failure, type Message } from '../../remote/jetstream/bus.ts';
import { HEADERS } from '../../remote/jetstream/format.ts';
import type { Position } from '../../pipeline/batch.ts';
import type { SourceContext } from '../../pipeline/source.ts';
import { Alarm, backOffMs } from '../../platform/clock.ts';
import { Cursor } from './cursor.ts';
import { parseTrack, type StreamOffset, positionAt, type Track } from './positions.ts';
import type { Assignment, ReadableSpan } from './assignment.ts';
import type { PrefetchBuffer } from './prefetch-buffer.ts';
import type { Unpacker } from './unpacker.ts';
import type { StreamMonitor } from './stream-monitor.ts';

/** What the readers of a source have in common, once it has started. */
export interface ReaderResources {
  readonly context: SourceContext;
  readonly monitor: StreamMonitor;
  readonly assignment: Assignment;
  readonly unpacker: Unpacker;
  /** Under `--once`, the stream's last sequence number at the start. */
  readonly endSeq: number;
}

/** A consumer is lost with its server, so one failure is routine. */
const QUIET_FAILURES = 1;
const MAX_FAILURES_ONCE = 5;

/** Fetches one track for one reader, a little ahead of it. */
export class Fetcher {
  readonly track: Track;
  readonly ended: Promise<void>;
  readonly #resources: ReaderResources;
  readonly #buffer: PrefetchBuffer;
  readonly #alarm: Alarm;
  #offset: StreamOffset;
  #cursor: Cursor | undefined;
  /** The stream's last sequence number when the cursor last counted what is pending. */
  #countedAt = 0;
  /** What has been reported as missing, so that it is reported once. */
  #gapEnd = 0;
  /** The last message of each publisher since the cursor was made, and where that was. */
  #seen = { after: 0, lastSeqs: new Map<string, number>() };
  #failures = 0;
  #state: 'fetching' | 'waiting' | 'done' | 'closed' = 'fetching';

  constructor(track: Track, offset: StreamOffset, resources: ReaderResources, buffer: PrefetchBuffer) {
    this.track = track;
    this.#offset = offset;
    this.#resources = resources;
    this.#buffer = buffer;
    this.#alarm = new Alarm(resources.context.clock, () => resources.monitor.changed.notify());
    this.ended = this.#run();
  }

  get position(): Position {
    return positionAt(this.#offset.after, this.#offset.sections);
  }

  /** Whether it is about to bring something. */
  get isBusy(): boolean {
    if (this.#failures > 0 || this.#hasEnded) return false;
    const readable = this.#next();
    return readable !== undefined && (this.#state === 'fetching' || readable.to < Infinity);
  }

  get isDone(): boolean {
    return this.#hasEnded || !this.#next();
  }

  /** An estimate of what it has yet to fetch. */
  get bytesBehind(): number {
    const [{ monitor }, readable] = [this.#resources, this.#next()];
    if (!readable || (this.#state !== 'fetching' && this.#failures === 0)) return 0;
    if (this.#cursor) return monitor.bytesAfter(this.#countedAt, this.#cursor.pending);
    return monitor.bytesAfter(monitor.reach(this.track.filter, readable.from));
  }

  close(): void {
    this.#state = 'closed';
    this.#dropCursor();
    this.#resources.monitor.changed.notify();
  }

  get #hasEnded(): boolean {
    return this.#state === 'done' || this.#state === 'closed';
  }

  #next(): ReadableSpan | undefined {
    return this.#resources.assignment.next(this.track, this.#offset.after);
  }

  #enter(state: 'fetching' | 'waiting' | 'done'): void {
    if (this.#state === 'closed') throw new Error('The reader has moved on');
    this.#state = state;
    if (state === 'fetching') return;
    if (this.#resources.context.once) this.#buffer.announce();
    else this.#buffer.changed.notify();
  }

  async #run(): Promise<void> {
    const { context, monitor } = this.#resources;
    while (!this.#hasEnded) {
      try {
        await this.#step();
        this.#failures = 0;
        context.reportHealth(this.track.filter);
      } catch (error) {
        this.#dropCursor();
        if (this.#state === 'closed') break;
        if (++this.#failures > QUIET_FAILURES) {
          const where = `${this.track.filter} of the stream ${monitor.stream}`;
          context.reportHealth(this.track.filter, failure(`Cannot read ${where}`, error));
        }
        this.#enter(context.once && this.#failures >= MAX_FAILURES_ONCE ? 'done' : 'waiting');
        await this.#pause(backOffMs(this.#failures - 1) / 2);
      }
    }
    this.#dropCursor();
    this.#alarm.cancel();
  }

  async #pause(ms: number): Promise<void> {
    const { context, monitor } = this.#resources;
    const until = context.clock.elapsed() + ms;
    while (!this.#hasEnded && context.clock.elapsed() < until) {
      this.#alarm.ringWithin(until - context.clock.elapsed());
      await monitor.changed.wait();
    }
  }

  async #step(): Promise<void> {
    const { context, monitor, assignment, endSeq } = this.#resources;
    const readable = this.#next();
    if (!readable) {
      this.#dropCursor();
      this.#enter('waiting');
      return monitor.changed.wait();
    }
    this.#enter('fetching');
    // What this process delivered before it joined a group is not for the group to deliver again.
    if (!readable.isOwn) await assignment.claim(this.track, this.#offset.after);
    await this.#buffer.roomFor(this.track);
    const lastSeq = monitor.info.state.last_seq;
    const cursor = await this.#cursorAt(readable.from);
    const isCaughtUp = cursor.pending === 0;
    const release = isCaughtUp ? undefined : await this.#buffer.reserve();
    try {
      this.#enter(isCaughtUp ? 'waiting' : 'fetching');
      const messages = context.once && isCaughtUp ? [] : await cursor.pull();
      this.#countedAt = monitor.info.state.last_seq;
      if (messages.length > 0) this.#enter('fetching');
      else await this.#confirmQuiet(readable.from, lastSeq);
      // Every reader of a run must stop at the same message, or one would claim what another never delivers.
      await this.#accept(context.once ? messages.filter(({ seq }) => seq <= endSeq) : messages, readable);
      if (cursor.after === readable.from && isCaughtUp)
        monitor.noteQuiet(this.track.filter, { from: readable.from, to: lastSeq });
      if (context.once && (isCaughtUp || this.#offset.after >= endSeq || this.#isPast(endSeq, messages)))
        this.#enter('done');
    } finally {
      release?.();
    }
  }

  /** A consumer lives on any replica, and one that is stuck looks quiet. The failure gets it replaced. */
  async #confirmQuiet(after: number, lastSeq: number): Promise<void> {
    const { monitor } = this.#resources;
    const { filter } = this.track;
    const seq = monitor.reach(filter, after) + 1;
    const next = seq <= lastSeq && (await monitor.bus.message(monitor.stream, { seq, next_by_subj: filter }));
    if (next && next.seq <= lastSeq) throw new Error('The replica that was asked is behind its leader');
  }

  /** Whether these messages show that none is left between this offset and the end. */
  #isPast(endSeq: number, messages: readonly Message[]): boolean {
    return (messages.find(({ seq }) => seq > this.#offset.after)?.seq ?? 0) > endSeq;
  }

  async #cursorAt(after: number): Promise<Cursor> {
    if (this.#cursor?.after === after && !this.#cursor.isStale) return this.#cursor;
    const { bus, stream, info } = this.#resources.monitor;
    this.#dropCursor();
    this.#countedAt = info.state.last_seq;
    this.#seen = { after, lastSeqs: new Map() };
    return (this.#cursor = await Cursor.open(bus, stream, this.track.filter, after));
  }

  #dropCursor(): void {
    this.#cursor?.close();
    this.#cursor = undefined;
  }

  /** Hands on those of the messages that follow on from this offset, and are this process's own or can be made so. */
  async #accept(messages: readonly Message[], fetched: ReadableSpan): Promise<void> {
    const { monitor, assignment, unpacker } = this.#resources;
    const lastSeq = messages.at(-1)?.seq ?? 0;
    // Only a look after the fetch shows that they are from the same stream, and that none before them had expired.
    if (messages.length > 0) await monitor.refresh();
    if (parseTrack(this.track.name).epoch !== monitor.state.epoch)
      throw new Error('The stream was made again');
    this.#reportExpired(fetched, messages[0]?.seq ?? Infinity);
    if (messages.length > 0 && (!fetched.isOwn || lastSeq > fetched.to))
      await assignment.claim(this.track, lastSeq);

    const readable = this.#next();
    if (!readable?.isOwn || readable.from !== fetched.from) return;
    const own = messages.filter(({ seq }) => seq <= readable.to);
    const isPastEnd = lastSeq > readable.to || monitor.info.state.first_seq > readable.to;
    const after = isPastEnd ? readable.to : own.at(-1)?.seq;
    if (after === undefined) return;
    const batches = await unpacker.batchesOf(own, this.#offset);
    if (batches.at(-1)?.to !== after) batches.push(unpacker.empty(after));
    this.#enter('fetching');
    for (const message of own) this.#reportRemoved(message);
    this.#offset = { after, sections: 0 };
    this.#buffer.add(this.track, batches);
  }

  #reportExpired({ from, to }: ReadableSpan, nextSeq: number): void {
    const { monitor, context } = this.#resources;
    const reach = Math.max(monitor.reach(this.track.filter, from), this.#gapEnd);
    const end = Math.min(monitor.info.state.first_seq - 1, nextSeq - 1, to);
    if (end <= reach) return;
    this.#gapEnd = end;
    monitor.noteQuiet(this.track.filter, { from, to: end });
    context.report(
      'gap',
      `Messages ${reach + 1} to ${end} left the stream ${monitor.stream} before ${this.track.filter} was read that far. Any of them that were in this partition are lost to this reader.`,
    );
  }

  /** Each of Skidway's messages names the one before it, which shows those deleted from the middle of the stream. */
  #reportRemoved({ subject, seq, headers }: Message): void {
    if (!headers?.has(HEADERS.previous)) return;
    const { monitor, context } = this.#resources;
    const { after, lastSeqs } = this.#seen;
    const previous = Number(headers.get(HEADERS.previous));
    if (previous > Math.max(lastSeqs.get(subject) ?? after, monitor.info.state.first_seq - 1))
      context.report(
        'gap',
        `Message ${previous}, on ${subject}, was deleted before it was read. Its records are lost.`,
      );
    lastSeqs.set(subject, seq);
  }
}
