import type { LogRecord } from '../platform/record.ts';
import { lineEnds } from './kernel/index.ts';

/** Records while they are being put together from lines. The arrays run in step. */
export interface Entries {
  readonly bytes: Buffer;
  /** The offset just past each record's final LF. */
  readonly ends: ArrayLike<number>;
  /** How many source lines are used up if the batch ends after this record; -1 if it cannot end there. */
  readonly linesUsed: ArrayLike<number>;
  readonly details?: Pick<Partial<LogRecord>, 'timestamp' | 'fields'>[];
  /** How many records were ended early by the size limit. */
  readonly splits: number;
}

export function entriesOfLines(bytes: Buffer, ends: Uint32Array = lineEnds(bytes)): Entries {
  const linesUsed = new Int32Array(ends.length);
  for (let line = 0; line < ends.length; line++) linesUsed[line] = line + 1;
  return { bytes, ends, linesUsed, splits: 0 };
}

/** Records that each end in NUL. Some writers put a line feed beside the NUL, and that is no part of any record. */
export function entriesOfNulEnded(text: Buffer): Entries {
  const bytes = Buffer.allocUnsafe(text.length + 1);
  const ends: number[] = [];
  for (let next = 0, length = 0; next < text.length;) {
    const nul = text.indexOf(0, next);
    const from = text[next] === 10 ? next + 1 : next;
    const end = nul === -1 ? text.length : nul;
    if (nul === -1 && from === end) break;
    length += text.copy(bytes, length, from, end > from && text[end - 1] === 10 ? end - 1 : end);
    bytes[length++] = 10;
    ends.push(length);
    next = end + 1;
  }
  return entriesOfLines(bytes.subarray(0, ends.at(-1) ?? 0), Uint32Array.from(ends));
}
