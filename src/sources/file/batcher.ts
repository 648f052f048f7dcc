import { fstatSync, type Stats } from 'node:fs';
import type { TextEncoding } from '../../framing/encoding.ts';
import { type Framed, Framer, type Release } from '../../framing/framer.ts';
import { controlsIn } from '../../framing/kernel/index.ts';
import { misreadingOf } from '../../framing/misreading.ts';
import { compare, fingerprintAt, TAIL_BYTES, withoutFinalZeros } from '../../tailing/fingerprint.ts';
import { BLOCK_BYTES } from '../../pipeline/batch.ts';
import type { SourceContext } from '../../pipeline/source.ts';
import { formatSize } from '../../platform/units.ts';
import type { Log } from './catalog.ts';
import { type Readable, throughWindow } from '../../tailing/content.ts';
import { hasZeros, isHole, zeroRuns } from '../../tailing/holes.ts';
import { isRotated, type LogFiles, Moved } from './log-files.ts';
import type { FileSourceOptions } from './options.ts';
import { LOOK_AGAIN_MS, ROTATED_QUIET_MS, ROTATED_WRITER_MS, SCAN_INTERVAL_MS } from './patience.ts';
import type { Prefetched } from './read-ahead.ts';

/** Bytes are held back, and may go out later with no change to the file. */
export interface Wait {
  readonly ms: number;
  /** Whether the end is in sight, so that later generations and `--once` should wait too. */
  readonly isBrief: boolean;
}

export type Outcome =
  | { readonly records: Framed; readonly from: number; readonly to: number; readonly isLast: boolean }
  | { readonly wait?: Wait };

/** How much of a window is text to go by, and what follows it. */
interface Stretch {
  readonly bytes: Buffer;
  readonly after: 'more' | 'end' | 'doubt' | { readonly holeEnd: number };
}

const NOTHING: Framed = { bytes: Buffer.alloc(0), used: 0, splits: 0 };

/** Where the read for a batch that begins at `from` starts. */
export function windowStart(from: number): number {
  return Math.max(from - TAIL_BYTES, 0);
}

async function hasTextAt(content: Readable, position: number): Promise<boolean> {
  return (await content.bytesAt(position, 2)).some(Boolean);
}

/** Cuts the next batch from a log. */
export class Batcher {
  readonly #files: LogFiles;
  readonly #context: SourceContext;
  readonly #options: FileSourceOptions;
  readonly #framer: Framer;
  readonly #partialLineWaitMs: number;

  constructor(
    files: LogFiles,
    options: FileSourceOptions,
    context: SourceContext,
    partialLineWaitMs: number,
  ) {
    this.#files = files;
    this.#context = context;
    this.#options = options;
    this.#framer = new Framer(options);
    this.#partialLineWaitMs = partialLineWaitMs;
  }

  /** Joining lines makes strings of a whole batch, and unwrapping them makes objects, so those go in smaller ones. */
  get batchBytes(): number {
    if (this.#options.format !== 'lines') return BLOCK_BYTES;
    return this.#framer.joinsLines ? 4 * BLOCK_BYTES : Infinity;
  }

  async next(
    log: Log,
    content: Readable,
    position: number,
    block: Buffer,
    early?: Prefetched,
  ): Promise<Outcome> {
    const encoding = await this.#files.encodingOf(log, content);
    const from = Math.max(position, encoding.markLength);
    // What is passed over is in no range, so it is never read again.
    const skip = (to: number): Outcome => ({ records: NOTHING, from: to, to, isLast: false });
    const larger = (last: Buffer | Prefetched): Buffer =>
      'window' in last
        ? block
        : Buffer.allocUnsafeSlow(Math.min(last.length * 8, this.#framer.mostBytes + block.length));
    for (let buffer = early ?? block; ; buffer = larger(buffer)) {
      const { before, bytes, after, hasCr } = await this.#read(log, content, from, buffer, encoding);
      const misreading = from === encoding.markLength && misreadingOf(bytes, encoding);
      if (misreading) this.#context.report('misread', `${log.path} ${misreading}`);
      if (typeof after === 'object' && bytes.length === 0) {
        this.#context.report(
          'hole-skipped',
          `Passed over ${formatSize(after.holeEnd - from)} of zeros at byte ${from} of ${log.path}.`,
        );
        return skip(after.holeEnd);
      }
      // A line that went out unfinished may get its end later. That is no empty record.
      const lateEnd = encoding.lineBreakAt(bytes, 0);
      const followsText =
        from > encoding.markLength && encoding.lineEndBefore(before, before.length) < before.length;
      if (lateEnd > 0 && followsText && before.subarray(-encoding.unit).some(Boolean))
        return skip(from + lateEnd);

      const isFull = after === 'more' && bytes.length >= this.#framer.mostBytes;
      const release = typeof after === 'object' ? 'everything' : 'nothing';
      let records = this.#framer.frame(bytes, encoding, release, hasCr);
      let wait: Wait | undefined = after === 'doubt' ? { ms: 250, isBrief: true } : undefined;
      if (records.used === 0 && bytes.length > 0 && (after === 'end' || isFull)) {
        const verdict = isFull
          ? 'record'
          : this.#release(log, encoding.lineEndBefore(bytes, bytes.length), bytes.length);
        // A writer may have finished the line and left since the read, which is why none was found.
        if (verdict === 'everything' && (await hasTextAt(content, from + bytes.length)))
          wait = { ms: 0, isBrief: true };
        else if (typeof verdict === 'object') wait = verdict;
        else records = this.#framer.frame(bytes, encoding, verdict);
      }
      if (records.splits > 0) {
        const limit = formatSize(this.#options.maxRecordSize);
        this.#context.report(
          'record-split',
          `A record after byte ${from} of ${log.path} is longer than maxRecordSize, ${limit}, and was split.`,
          records.splits,
        );
      }
      if (records.used > 0)
        return {
          records,
          from,
          to: from + records.used,
          isLast: after === 'end' && records.used === bytes.length,
        };
      if (after !== 'more') return { wait };
    }
  }

  async again(log: Log, content: Readable, from: number, to: number): Promise<Framed | undefined> {
    const encoding = await this.#files.encodingOf(log, content);
    const start = windowStart(from);
    const window = await content.bytesAt(start, to - start);
    if (window.length < to - start) return undefined;
    await this.#vouch(log, content, window, start, to);
    return this.#framer.frame(window.subarray(from - start), encoding, 'everything');
  }

  /** Reads from a little before `from`, so that one read both gives the bytes and shows whose they are. */
  async #read(
    log: Log,
    content: Readable,
    from: number,
    into: Buffer | Prefetched,
    encoding: TextEncoding,
  ): Promise<Stretch & { before: Buffer; hasCr: boolean }> {
    const start = windowStart(from);
    const window = 'window' in into ? into.window : await content.read(into, start);
    const stats = log.inflated === undefined ? fstatSync(this.#files.descriptor(log)) : undefined;
    const size = stats?.size ?? (log.inflated || Infinity);
    const bytes = window.subarray(from - start);
    // A share may report a size whose bytes cannot be read yet, so a short read that was made just now is the end too.
    const isAtEnd = start + window.length >= size || (!('window' in into) && window.length < into.length);
    let stretch: Stretch = { bytes, after: isAtEnd ? 'end' : 'more' };
    const { hasZero, hasCr } = controlsIn(bytes);
    if (hasZero && hasZeros(bytes, encoding.unit))
      stretch = await this.#upToHole(log, content, stretch, from, encoding.unit);
    const seenTo =
      typeof stretch.after === 'object' ? stretch.after.holeEnd : from + withoutFinalZeros(stretch.bytes);
    await this.#vouch(log, content, window, start, window.length < from - start ? 0 : seenTo, stats);
    return { ...stretch, before: window.subarray(0, from - start), hasCr };
  }

  /** Makes sure, after a read, that the file was still the log; and that the log's fingerprint covers what was read. */
  async #vouch(
    log: Log,
    content: Readable,
    window: Buffer,
    start: number,
    seenTo: number,
    stats?: Stats,
  ): Promise<void> {
    if (log.inflated !== undefined) return;
    const view = throughWindow(content, window, start);
    const known = log.fingerprint;
    const fingerprint = seenTo > known.offset ? await fingerprintAt(view, seenTo, known) : known;
    // A file that has changed may be the next generation by now, which bytes read earlier cannot show.
    const hasChanged = stats !== undefined && (stats.size !== log.size || stats.mtimeMs !== log.mtimeMs);
    if ((await compare(known, hasChanged ? content : view)) !== 'same') throw new Moved();
    if (hasChanged) this.#files.see(log, stats);
    if (fingerprint.offset > log.fingerprint.offset) this.#files.prove(log, fingerprint);
  }

  async #upToHole(log: Log, content: Readable, whole: Stretch, from: number, unit: number): Promise<Stretch> {
    for await (const { start, end } of zeroRuns(content, whole.bytes, from, unit)) {
      const bytes = whole.bytes.subarray(0, start - from);
      if (end === undefined) return { bytes, after: 'end' };
      // Zeros read before the text that follows them may have been filled in between the two reads.
      if (!this.#areZerosReal(log, end) || (await content.bytesAt(start, 1))[0] !== 0)
        return { bytes, after: 'doubt' };
      if (isHole(start, end)) return { bytes, after: { holeEnd: end } };
    }
    return whole;
  }

  #areZerosReal(log: Log, end: number): boolean {
    if (log.inflated !== undefined) return true;
    const sighting = this.#files.sighting(log);
    const { size, mtimeMs } = fstatSync(this.#files.descriptor(log));
    const { clock } = this.#context;
    if (!sighting.zeros || sighting.zeros.size < end) sighting.zeros = { size, since: clock.elapsed() };
    // A share can report a stale mtime for as long as it caches attributes, which is a minute.
    return clock.elapsed() - sighting.zeros.since >= LOOK_AGAIN_MS || clock.now() - mtimeMs > 60_000;
  }

  /** What may go out of the bytes at the end of a log that make no finished record; or how long until something may. */
  #release(log: Log, wholeLength: number, length: number): Release | Wait {
    if (log.inflated !== undefined) return 'everything';
    const quietMs = this.#files.quietMs(log);
    const forRecord =
      wholeLength > 0 ? (this.#options.multiline?.wait ?? this.#partialLineWaitMs) - quietMs : Infinity;
    if (wholeLength === length && !isRotated(log)) return forRecord <= 0 ? 'record' : this.#waitOf(forRecord);

    const isOver = isRotated(log) || this.#files.sighting(log).whereabouts === 'detached';
    const forLine = Math.min(this.#partialLineWaitMs, isOver ? ROTATED_QUIET_MS : Infinity) - quietMs;
    if (forLine <= 0 && ((isOver && quietMs >= ROTATED_WRITER_MS) || !this.#files.hasWriter(log)))
      return 'everything';
    if (forRecord <= 0) return 'record';
    if (forLine > 0) return this.#waitOf(Math.min(forLine, forRecord));
    return forRecord < Infinity ? this.#waitOf(forRecord) : { ms: SCAN_INTERVAL_MS, isBrief: false };
  }

  #waitOf(ms: number): Wait {
    return { ms, isBrief: this.#context.once || ms <= ROTATED_QUIET_MS };
  }
}
