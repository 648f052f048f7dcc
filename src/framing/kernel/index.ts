// Whole-block work on lines, in WebAssembly SIMD. The kernel takes one window at a time.
import { isAscii } from 'node:buffer';
import type { ByteSink } from './byte-sink.ts';
import { copyBytes } from './copy.ts';
import { kernelFor, WINDOW_BYTES } from './instance.ts';

const LF = 10;
const CR = 13;

/** The longest text that `wrapRecords` puts around a record, and the most that a `LineSearch` seeks. */
export const MAX_ARGUMENT_BYTES = 8 * 1024;

/** Whether the bytes hold any zero, and any CR. Few do, and one pass shows it. */
export function controlsIn(bytes: Buffer): { hasZero: boolean; hasCr: boolean } {
  const kernel = kernelFor(bytes);
  let found = 0;
  for (let from = 0; from < bytes.length; from += WINDOW_BYTES) {
    const to = Math.min(from + WINDOW_BYTES, bytes.length);
    found |= kernel.run.controlsIn(kernel.addressOf(bytes, from, to), to - from);
  }
  return { hasZero: (found & 1) > 0, hasCr: (found & 2) > 0 };
}

/** Removes each CR that stands directly before an LF, in place. Returns the shortened view. */
export function stripCarriageReturns(bytes: Buffer): Buffer {
  let from = bytes.indexOf(CR);
  if (from < 0) return bytes;
  const kernel = kernelFor(bytes);
  const { run, output } = kernel;
  let to = from;
  while (from < bytes.length) {
    let end = Math.min(from + WINDOW_BYTES, bytes.length);
    if (bytes[end - 1] === CR && bytes[end] === LF) end--;
    const length = run.stripCarriageReturns(
      kernel.addressOf(bytes, from, end),
      end - from,
      output.byteOffset,
    );
    to += copyBytes(bytes, to, output, 0, length);
    from = end;
  }
  return bytes.subarray(0, to);
}

/** Appends each record between `before` and `after`, without its final LF. With no `ends`, each is a line. */
export function wrapRecords(
  { bytes, ends }: { bytes: Buffer; ends?: Uint32Array },
  before: Buffer,
  after: Buffer,
  sink: ByteSink,
): void {
  if (bytes.length === 0) return;
  const kernel = kernelFor(bytes);
  const { run, marks, argument } = kernel;
  const jointLength = after.copy(argument) + before.copy(argument, after.length);
  sink.append(before);
  for (let from = 0, record = 0, end = bytes.length - 1; from < end; from += run.consumed.value) {
    const count = Math.min(WINDOW_BYTES, end - from);
    const input = kernel.addressOf(bytes, from, from + count);
    if (ends) {
      marks.fill(0, 0, count);
      while (ends[record]! <= from) record++;
      for (let next = record; ends[next]! <= from + count; next++) marks[ends[next]! - 1 - from] = 1;
    }
    kernel.appendTo(sink, (output) =>
      run.replaceLineFeeds(input, count, output, jointLength, ends !== undefined),
    );
  }
  sink.append(after);
}

/** The end of the whole lines from `from` that fit the kernel, or of the one line that does not. */
export function endOfWindow(lines: Buffer, from: number): number {
  const limit = from + WINDOW_BYTES;
  if (limit >= lines.length) return lines.length;
  const end = lines.lastIndexOf(LF, limit - 1) + 1;
  return end > from ? end : lines.indexOf(LF, limit) + 1 || lines.length;
}

/**
 * For each line of a window, the offset past its LF, negated unless the line is all ASCII. The result is valid until
 * the kernel's next use.
 */
export function indexLines(window: Buffer): Int32Array {
  if (window.length > WINDOW_BYTES) return Int32Array.of(isAscii(window) ? window.length : -window.length);
  const kernel = kernelFor(window);
  const { buffer, byteOffset } = kernel.output;
  const input = kernel.addressOf(window, 0, window.length);
  return new Int32Array(buffer, byteOffset, kernel.run.indexLines(input, window.length, byteOffset));
}

/** The offset just past each LF. */
export function lineEnds(lines: Buffer): Uint32Array {
  let ends = new Uint32Array(0);
  let count = 0;
  for (let from = 0, to = 0; from < lines.length; from = to) {
    to = endOfWindow(lines, from);
    const signedEnds = indexLines(lines.subarray(from, to));
    if (count + signedEnds.length > ends.length) {
      const earlier = ends;
      ends = new Uint32Array(2 * count + signedEnds.length);
      ends.set(earlier);
    }
    for (let line = 0; line < signedEnds.length; line++) ends[count++] = from + Math.abs(signedEnds[line]!);
  }
  return ends.subarray(0, count);
}

export function countLines(lines: Buffer): number {
  const kernel = kernelFor(lines);
  let count = 0;
  for (let from = 0; from < lines.length; from += WINDOW_BYTES) {
    const to = Math.min(from + WINDOW_BYTES, lines.length);
    count += kernel.run.countLines(kernel.addressOf(lines, from, to), to - from);
  }
  return count;
}

/** Picks lines by whether they hold any of some texts, none of which is empty or has an LF. */
export class LineSearch {
  readonly #needles: readonly Buffer[];
  readonly #packed: Buffer;

  private constructor(needles: readonly Buffer[], packed: Buffer) {
    this.#needles = needles;
    this.#packed = packed;
  }

  /** Gives nothing for texts that cannot be sought this way. */
  static for(texts: readonly string[]): LineSearch | undefined {
    if (texts.some((text) => text === '' || text.includes('\n') || !text.isWellFormed())) return undefined;
    const needles = texts.map((text) => Buffer.from(text));
    const head = (needle: Buffer): Uint8Array => new Uint8Array(Uint32Array.of(needle.length, 0).buffer);
    const packed = Buffer.concat(needles.flatMap((needle) => [head(needle), needle]));
    return packed.length > MAX_ARGUMENT_BYTES ? undefined : new LineSearch(needles, packed);
  }

  /** Appends the lines that hold one of the texts or, if not `holding`, the others. */
  select(lines: Buffer, holding: boolean, sink: ByteSink): void {
    const kernel = kernelFor(lines);
    const packedLength = this.#packed.copy(kernel.argument);
    for (let from = 0, to = 0; from < lines.length; from = to) {
      to = endOfWindow(lines, from);
      if (to - from <= WINDOW_BYTES) {
        const input = kernel.addressOf(lines, from, to);
        kernel.appendTo(sink, (output) =>
          kernel.run.selectLines(input, to - from, output, packedLength, holding),
        );
      } else if (this.#needles.some((needle) => lines.subarray(from, to).includes(needle)) === holding) {
        sink.append(lines, from, to);
      }
    }
  }
}
