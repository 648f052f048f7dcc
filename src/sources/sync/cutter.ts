// Cuts the next batch from a log.
import { TextEncoding } from '../../framing/encoding.ts';
import { type Framed, Framer, type Release } from '../../framing/framer.ts';
import { isBinary, misreadingOf } from '../../framing/misreading.ts';
import { BLOCK_BYTES } from '../../pipeline/batch.ts';
import type { SourceContext } from '../../pipeline/source.ts';
import { formatSize } from '../../platform/units.ts';
import { compressionOf, type Readable } from '../../tailing/content.ts';
import { HEAD_BYTES } from '../../tailing/fingerprint.ts';
import { hasZeros, isHole, zeroRuns } from '../../tailing/holes.ts';
import type { SyncSourceOptions } from './options.ts';
import type { Log } from './shelf.ts';

export type Cut =
  | { readonly records: Framed; readonly from: number; readonly to: number }
  /** What is left is no whole record. Some of it may go out after so long, with no change to the log. */
  | { readonly waitMs: number };

/** How a log's bytes are to be read, if as text at all. */
export type Form = TextEncoding | 'archive' | 'binary' | 'unsure';

const NOTHING: Framed = { bytes: Buffer.alloc(0), used: 0, splits: 0 };
const LONGEST_MARK_BYTES = 3;

export class Cutter {
  readonly #options: SyncSourceOptions;
  readonly #context: SourceContext;
  readonly #framer: Framer;

  constructor(options: SyncSourceOptions, context: SourceContext) {
    this.#options = options;
    this.#context = context;
    this.#framer = new Framer(options);
  }

  async formOf(log: Log, text: Readable): Promise<Form> {
    const head = await text.bytesAt(0, Math.min(log.length, HEAD_BYTES));
    const compression = compressionOf(head);
    if (compression && compression !== 'unsure') return 'archive';
    if ((compression || (head.length < LONGEST_MARK_BYTES && !head.includes(10))) && !log.isFinished)
      return 'unsure';
    const encoding = new TextEncoding(this.#options.encoding, head, this.#options.recordEnd);
    return isBinary(head, encoding) ? 'binary' : encoding;
  }

  /** `path` is for messages. */
  async next(
    log: Log,
    path: string,
    text: Readable,
    encoding: TextEncoding,
    position: number,
    block: Buffer,
  ): Promise<Cut> {
    const from = Math.max(position, encoding.markLength);
    const skip = (to: number): Cut => ({ records: NOTHING, from: to, to });
    if (from >= log.length) return skip(log.length);
    const start = Math.max(from - encoding.unit, encoding.markLength);
    const { mostBytes, joinsLines } = this.#framer;
    // Joining lines makes strings of a whole batch, which is quicker in small ones.
    let buffer = joinsLines ? block.subarray(0, BLOCK_BYTES) : block;
    for (; ; buffer = Buffer.allocUnsafeSlow(Math.min(buffer.length * 8, mostBytes + block.length))) {
      const wanted = Math.min(buffer.length, log.length - start);
      const window = await text.read(buffer.subarray(0, wanted), start);
      if (window.length < wanted) throw new Error('it is shorter than it was');
      const [before, all] = [window.subarray(0, from - start), window.subarray(from - start)];
      const misreading = from === encoding.markLength && misreadingOf(all, encoding);
      if (misreading) this.#context.report('misread', `${path} ${misreading}`);
      // A line that went out unfinished may get its end later. That is no empty record.
      const lateEnd = encoding.lineBreakAt(all, 0);
      if (lateEnd > 0 && before.some(Boolean) && encoding.lineEndBefore(before, before.length) === 0)
        return skip(from + lateEnd);

      const hole = hasZeros(all, encoding.unit) ? await firstHole(text, all, from, encoding.unit) : undefined;
      if (hole?.start === from) {
        const message = `Passed over ${formatSize(hole.end - from)} of zeros at byte ${from} of ${path}.`;
        this.#context.report('hole-skipped', message);
        return skip(hole.end);
      }
      const bytes = hole ? all.subarray(0, hole.start - from) : all;
      const isAtEnd = start + wanted === log.length;
      const release = hole ? 'everything' : isAtEnd ? this.#release(log, bytes, encoding) : 'nothing';
      let records = this.#framer.frame(bytes, encoding, typeof release === 'number' ? 'nothing' : release);
      if (records.used === 0 && bytes.length >= mostBytes)
        records = this.#framer.frame(bytes, encoding, 'record');
      if (records.splits > 0) {
        const message = `A record after byte ${from} of ${path} is longer than maxRecordSize, ${formatSize(this.#options.maxRecordSize)}, and was split.`;
        this.#context.report('record-split', message, records.splits);
      }
      if (records.used > 0) return { records, from, to: from + records.used };
      if (isAtEnd) return { waitMs: typeof release === 'number' ? release : Infinity };
    }
  }

  again(bytes: Buffer, encoding: TextEncoding): Framed {
    return this.#framer.frame(bytes, encoding, 'everything');
  }

  /** Only the mirror can say that a line is over: to us, a transfer that has stalled looks like a quiet log. */
  #release(log: Log, bytes: Buffer, encoding: TextEncoding): Release | number {
    if (log.isFinished) return 'everything';
    const { multiline } = this.#options;
    if (!multiline || !log.isCaughtUp || encoding.lineEndBefore(bytes, bytes.length) < bytes.length)
      return 'nothing';
    const waitMs = Math.min(log.copy.changedAt + multiline.wait - this.#context.clock.now(), multiline.wait);
    return waitMs <= 0 || this.#context.once ? 'record' : waitMs;
  }
}

async function firstHole(
  text: Readable,
  bytes: Buffer,
  from: number,
  unit: number,
): Promise<{ start: number; end: number } | undefined> {
  for await (const { start, end } of zeroRuns(text, bytes, from, unit))
    if (end !== undefined && isHole(start, end)) return { start, end };
  return undefined;
}
