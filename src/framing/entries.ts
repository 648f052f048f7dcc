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

export function entriesOfLines(bytes: Buffer): Entries {
  const ends = lineEnds(bytes);
  const linesUsed = new Int32Array(ends.length);
  for (let line = 0; line < ends.length; line++) linesUsed[line] = line + 1;
  return { bytes, ends, linesUsed, splits: 0 };
}
