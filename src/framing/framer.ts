import { userRegex } from '../regex/user-regex.ts';
import { type ContainerFormat, unwrap } from './container.ts';
import type { TextEncoding } from './encoding.ts';
import { type Entries, entriesOfLines, entriesOfNulEnded } from './entries.ts';
import { stripCarriageReturns } from './kernel/index.ts';
import { joinLines, joinLinesByStream } from './multiline.ts';

export interface FramingOptions {
  readonly maxRecordSize: number;
  readonly format?: ContainerFormat | 'lines';
  readonly multiline?: { readonly start: string; readonly wait?: number } | undefined;
}

/** What to stop waiting for: nothing; more lines of the last record; or that and the end of the last line too. */
export type Release = 'nothing' | 'record' | 'everything';

/** Whole records in UTF-8, each ending in LF. */
export interface Framed {
  readonly bytes: Buffer;
  readonly ends?: Uint32Array;
  readonly details?: Entries['details'];
  /** How many of the source's bytes they took. */
  readonly used: number;
  /** How many were ended early by the size limit. */
  readonly splits: number;
}

const CR = 13;
const LF = Buffer.of(10);

/**
 * Splits a source's bytes into records. Framing just the bytes that a call used, with everything released, gives the
 * same records again: that is what lets recovery rebuild a batch from its range.
 */
export class Framer {
  /** The most that one record can need to be looked at. Past it, whatever is held must be released. */
  readonly mostBytes: number;
  readonly #maxBytes: number;
  readonly #container: ContainerFormat | undefined;
  readonly #start: RegExp | undefined;
  readonly #waitMs: number;

  constructor({ maxRecordSize, format = 'lines', multiline }: FramingOptions) {
    this.#maxBytes = maxRecordSize;
    this.#container = format === 'lines' ? undefined : format;
    this.#start = multiline && userRegex(multiline.start);
    this.#waitMs = multiline?.wait ?? Infinity;
    this.mostBytes = (this.joinsLines ? 2 : 1) * maxRecordSize + 1024;
  }

  get joinsLines(): boolean {
    return this.#start !== undefined || this.#container !== undefined;
  }

  /** The bytes that it uses may be changed in place. A caller who knows that they hold no CR saves it a pass. */
  frame(bytes: Buffer, encoding: TextEncoding, release: Release, mayHaveCr = true): Framed {
    const parts: Framed[] = [];
    for (let rest = bytes; ;) {
      const whole = this.#endOfFittingLines(rest, encoding);
      const isOverlong =
        rest.length - whole >= this.#maxBytes + (release === 'everything' ? 1 : 2 * encoding.unit);
      if (!isOverlong) {
        const lines = rest.subarray(0, release === 'everything' ? rest.length : whole);
        parts.push(this.#frameLines(lines, encoding, release !== 'nothing', mayHaveCr));
        return concat(parts);
      }
      const part =
        whole > 0
          ? this.#frameLines(rest.subarray(0, whole), encoding, true)
          : {
              ...this.#frameLines(rest.subarray(0, encoding.cutAt(rest, this.#maxBytes)), encoding, true),
              splits: 1,
            };
      // Framed again, a piece at the end of a range would look like a line that could be joined, so it goes alone.
      if (this.joinsLines || part.ends) return part;
      parts.push(part);
      rest = rest.subarray(part.used);
    }
  }

  /** The end of the whole lines before the first that is too long. It hops by the limit, so short lines cost nothing. */
  #endOfFittingLines(bytes: Buffer, encoding: TextEncoding): number {
    const limit = this.#maxBytes - (this.#maxBytes % encoding.unit);
    for (let start = 0; ;) {
      const rest = bytes.subarray(start);
      const fitting = encoding.lineEndBefore(
        rest,
        Math.min(limit + encoding.lineBreakAt(rest, limit), rest.length),
      );
      if (fitting === 0) return start;
      start += fitting;
    }
  }

  #frameLines(source: Buffer, encoding: TextEncoding, flush: boolean, mayHaveCr = true): Framed {
    let text = encoding.toUtf8(source);
    // Stripping works in place, but the source's bytes are needed below, to count back over the lines that are held.
    if (this.joinsLines && text === source && source.includes(CR)) text = Buffer.from(source);
    if (mayHaveCr) text = stripCarriageReturns(text);
    const endsInNul = encoding.recordEnd === 'nul';
    if (!endsInNul && text.length > 0 && text.at(-1) !== 10) text = Buffer.concat([text, LF]);
    if (!endsInNul && !this.joinsLines) return { bytes: text, used: source.length, splits: 0 };

    const lines = endsInNul ? entriesOfNulEnded(text) : entriesOfLines(text);
    let entries = this.#container ? unwrap(lines.bytes, this.#container, this.#maxBytes, flush) : lines;
    if (this.#start) {
      const rules = { start: this.#start, maxBytes: this.#maxBytes, waitMs: this.#waitMs, flush };
      entries = this.#container ? joinLinesByStream(entries, rules) : joinLines(entries, rules);
    }
    let count = entries.ends.length;
    while (count > 0 && entries.linesUsed[count - 1] === -1) count -= 1;
    count = Math.max(count, 0);
    let used = source.length;
    for (let held = lines.ends.length - (entries.linesUsed[count - 1] ?? 0); held > 0; held--) {
      used = encoding.lineEndBefore(source, used - encoding.unit);
    }
    return {
      bytes: entries.bytes.subarray(0, entries.ends[count - 1] ?? 0),
      ends: new Uint32Array(entries.ends).subarray(0, count),
      details: entries.details?.slice(0, count),
      used,
      splits: count > 0 ? entries.splits : 0,
    };
  }
}

function concat(parts: readonly Framed[]): Framed {
  if (parts.length === 1) return parts[0]!;
  const total = (count: (part: Framed) => number): number =>
    parts.reduce((sum, part) => sum + count(part), 0);
  const bytes = Buffer.concat(parts.map((part) => part.bytes));
  return { bytes, used: total((part) => part.used), splits: total((part) => part.splits) };
}
