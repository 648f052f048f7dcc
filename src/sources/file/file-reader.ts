import { hostname } from 'node:os';
import { basename } from 'node:path';
import type { Batch, Positions } from '../../pipeline/batch.ts';
import { returnBlock } from '../../pipeline/blocks.ts';
import type { Lag, Reader, SourceContext } from '../../pipeline/source.ts';
import { Alarm } from '../../platform/clock.ts';
import type { Origin } from '../../platform/record.ts';
import { type Batcher, type Outcome, type Wait, windowStart } from './batcher.ts';
import type { Log } from './catalog.ts';
import { GzipContent } from '../../tailing/content.ts';
import { isRotated, lengthOf, type LogFiles, Moved } from './log-files.ts';
import { LOOK_AGAIN_MS } from './patience.ts';
import { isWorthReadingAhead, type Prefetched, ReadAhead, READS_AHEAD } from './read-ahead.ts';

const HOST = hostname();
const RETRY_MS = 1000;

export function originOf(log: Log, source: string): Origin {
  return { source, host: HOST, path: log.name, file: basename(log.name) };
}

/** What a reader needs of its source, once that has started. */
export interface Shelf {
  readonly files: LogFiles;
  readonly batcher: Batcher;
  /** Asks for a scan, because a file was not as expected. */
  rescan(): void;
  /** Whether the last scan left nothing that another would soon decide. */
  isSettled(): boolean;
}

interface Pause {
  readonly until: number;
  readonly holdsSuccessors: boolean;
  readonly holdsEnd: boolean;
}

/** One appender's way through a source's logs: a batch from each in turn, and each family's oldest first. */
export class FileReader implements Reader {
  readonly #context: SourceContext;
  readonly #wake: () => void;
  readonly #alarm: Alarm;
  #shelf: Shelf | undefined;
  #positions: Positions = new Map();
  #released: Positions = new Map();
  /** The logs that may have something to read, in the order of their turns. */
  readonly #ready = new Set<Log>();
  readonly #paused = new Map<Log, Pause>();
  /** Logs that are ready but wait for another: an older generation, or the gzipped file being read. */
  readonly #queued = new Set<Log>();
  readonly #patienceEnds = new WeakMap<Log, number>();
  /** They wait their turn, since a read may be under way. */
  readonly #rewinds: { log: Log; to: number }[] = [];
  /** Inflating is costly to resume, so one gzipped file is finished before the next is begun. */
  #gzip: { readonly log: Log; readonly inode: string; readonly content: GzipContent } | undefined;
  readonly #ahead: ReadAhead;
  /** Who waits for the first seek. Undefined after it. */
  #seekWaiters: (() => void)[] | undefined = [];

  constructor(context: SourceContext, wake: () => void) {
    this.#context = context;
    this.#wake = wake;
    this.#ahead = new ReadAhead(context.disk);
    this.#alarm = new Alarm(context.clock, () => this.#resumeDue());
  }

  attach(shelf: Shelf): void {
    this.#shelf = shelf;
    this.#considerAll();
  }

  seek(positions: Positions): void {
    this.#positions = new Map(positions);
    this.#released = new Map(positions);
    this.#ahead.clear();
    this.#considerAll();
    const waiters = this.#seekWaiters ?? [];
    this.#seekWaiters = undefined;
    for (const waiter of waiters) waiter();
  }

  onFirstSeek(callback: () => void): void {
    this.#seekWaiters?.push(callback);
  }

  release(positions: Positions): void {
    for (const [id, position] of positions) if (this.#positions.has(id)) this.#released.set(id, position);
  }

  notify(log: Log): void {
    this.#ready.add(log);
    this.#wake();
  }

  /** Drops the positions of logs that the source has forgotten. The scan may also have been all that `--once` waited for. */
  afterScan(): void {
    if (this.#context.once) this.#wake();
    const logs = this.#shelf?.files.catalog.logs;
    if (!logs || this.#positions.size <= logs.size * 1.5) return;
    for (const id of this.#positions.keys())
      if (!logs.has(id) && this.#positions.delete(id)) this.#released.delete(id);
  }

  /** Undefined while its appender has not said where it is. */
  readTo(log: Log): number | undefined {
    return this.#seekWaiters ? undefined : this.#positionIn(log);
  }

  releasedTo(log: Log): number {
    return Number(this.#released.get(log.id) ?? log.start);
  }

  async read(offered: Buffer): Promise<Batch | undefined> {
    const shelf = this.#shelf;
    if (!shelf) return undefined;
    const block = offered.subarray(0, shelf.batcher.batchBytes);
    const rewind = this.#rewinds.shift();
    if (rewind) return this.#goBack(rewind.log, rewind.to);
    for (const log of this.#ready) {
      this.#ready.delete(log);
      if (this.#mustQueue(log, shelf.files)) {
        this.#queued.add(log);
        continue;
      }
      this.#queued.delete(log);
      this.#paused.delete(log);
      const early = await this.#ahead.take(log, windowStart(this.#positionIn(log)));
      const outcome = await this.#readLog(log, shelf, block, early);
      const isEarly = 'records' in outcome && outcome.records.bytes.buffer === early?.window.buffer;
      if (early && !isEarly) returnBlock(early.block);
      if ('wait' in outcome && outcome.wait) this.#pause(log, outcome.wait, true);
      if ('records' in outcome && !outcome.isLast) this.#ready.add(log);
      else this.#endTurn(log);
      if ('records' in outcome) {
        const { records, from, to } = outcome;
        const { bytes, ends, details } = records;
        this.#positions.set(log.id, to);
        this.#guessNext(shelf.files, block.length);
        return {
          partition: log.id,
          from,
          to,
          origin: originOf(log, this.#context.name),
          bytes,
          ends,
          details,
          block: isEarly ? early.block : undefined,
        };
      }
    }
    this.#ahead.clear();
    return undefined;
  }

  hasEnded(): boolean {
    if (!this.#context.once || this.#ready.size > 0 || !this.#shelf?.isSettled()) return false;
    return ![...this.#paused.values()].some((pause) => pause.holdsEnd);
  }

  lag(): Lag[] {
    const logs = [...(this.#shelf?.files.catalog.logs.values() ?? [])].filter((log) => !log.gone);
    return logs.map((log) => ({ name: log.path, bytes: Math.max(lengthOf(log) - this.#positionIn(log), 0) }));
  }

  rewind(path: string | undefined): number {
    const logs = [...(this.#shelf?.files.catalog.logs.values() ?? [])].filter(
      (log) => !log.gone && (path === undefined || log.path === path),
    );
    // What `startAt` or its age left out is sent only when it is asked for by name.
    for (const log of logs) this.#rewinds.push({ log, to: path === undefined ? log.start : 0 });
    this.#wake();
    return logs.length;
  }

  close(): void {
    this.#alarm.cancel();
    this.#gzip?.content.close();
    this.#ahead.clear();
    this.#shelf = undefined;
  }

  #goBack(log: Log, to: number): Batch {
    this.#positions.set(log.id, to);
    this.#ready.add(log);
    return {
      partition: log.id,
      from: to,
      to,
      origin: originOf(log, this.#context.name),
      bytes: Buffer.alloc(0),
    };
  }

  #positionIn(log: Log): number {
    return Number(this.#positions.get(log.id) ?? log.start);
  }

  #considerAll(): void {
    for (const log of this.#shelf?.files.catalog.logs.values() ?? []) {
      if (!log.gone && (this.#positionIn(log) < lengthOf(log) || log.inflated === 0)) this.#ready.add(log);
    }
    this.#wake();
  }

  #mustQueue(log: Log, files: LogFiles): boolean {
    if (log.gone) return false;
    if (log === this.#gzip?.log) return false;
    if (log.inflated !== undefined && this.#gzip) return true;
    for (const older of files.catalog.family(log.name)) {
      if (older === log) break;
      if (this.#ready.has(older) || this.#queued.has(older) || this.#paused.get(older)?.holdsSuccessors)
        return true;
      if (files.sighting(older).whereabouts === 'missing') return true;
    }
    return false;
  }

  async #readLog(log: Log, shelf: Shelf, block: Buffer, early: Prefetched | undefined): Promise<Outcome> {
    const { files, batcher } = shelf;
    const position = this.#positionIn(log);
    // A gzipped file that was skipped unopened has no known length.
    const isDone = log.inflated !== undefined && position >= (log.inflated || log.start);
    if (log.gone || isDone || files.sighting(log).whereabouts === 'missing') return {};
    try {
      const outcome = await batcher.next(
        log,
        log.inflated === undefined ? files.plain(log) : this.#inflate(log, files),
        position,
        block,
        early,
      );
      this.#context.reportHealth(log.path);
      return outcome;
    } catch (cause) {
      if (cause instanceof Moved) {
        files.locate(log, 'missing');
        shelf.rescan();
        return {};
      }
      // A rotated file that was read to its end may well be closed to us since.
      if (isRotated(log) && position >= lengthOf(log)) return {};
      this.#context.reportHealth(log.path, new Error(`Cannot read ${log.path}`, { cause }));
      this.#pause(log, { ms: RETRY_MS, isBrief: true }, false);
      return {};
    }
  }

  /** The next turns go to the logs at the front of the line, or all to one if it is alone. */
  #guessNext(files: LogFiles, length: number): void {
    const next: Log[] = [];
    for (const log of this.#ready) if (next.push(log) === READS_AHEAD) break;
    this.#ahead.expect(next);
    for (const log of next.length === 1
      ? Array<Log>(READS_AHEAD).fill(next[0]!)
      : next.filter((each) => !this.#ahead.has(each))) {
      const start = windowStart(this.#positionIn(log));
      if (
        this.#ahead.isFull ||
        !isWorthReadingAhead(log, start) ||
        this.#mustQueue(log, files) ||
        !files.canOpen(log)
      )
        return;
      this.#ahead.guess(log, start, length, files.handles);
    }
  }

  #inflate(log: Log, files: LogFiles): GzipContent {
    if (this.#gzip?.inode !== log.inode) {
      this.#gzip?.content.close();
      this.#gzip = { log, inode: log.inode, content: new GzipContent(() => files.open(log)) };
    }
    return this.#gzip.content;
  }

  #pause(log: Log, { ms, isBrief }: Wait, mayHoldEnd: boolean): void {
    const now = this.#context.clock.elapsed();
    // A file that never stops mid-line would hold `--once` for ever, so its waits count only for so long.
    if (this.#context.once && !this.#patienceEnds.has(log))
      this.#patienceEnds.set(log, now + ms + LOOK_AGAIN_MS);
    const holdsEnd = mayHoldEnd && isBrief && now + ms < (this.#patienceEnds.get(log) ?? 0);
    this.#paused.set(log, { until: now + ms, holdsSuccessors: isBrief, holdsEnd });
    this.#alarm.ringWithin(ms);
  }

  /** Gives those that waited for this log their turn. One that must still wait goes back in the queue. */
  #endTurn(log: Log): void {
    const wasInflating = this.#gzip?.log === log;
    if (wasInflating) {
      this.#gzip?.content.close();
      this.#gzip = undefined;
    }
    for (const other of this.#queued) {
      if (other.name !== log.name && !(wasInflating && other.inflated !== undefined)) continue;
      this.#queued.delete(other);
      this.#ready.add(other);
    }
  }

  #resumeDue(): void {
    const now = this.#context.clock.elapsed();
    for (const [log, { until }] of this.#paused) {
      if (until <= now) this.notify(log);
      else this.#alarm.ringWithin(until - now);
    }
  }
}
