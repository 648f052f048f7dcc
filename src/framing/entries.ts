import type { LogRecord } from '../platform/record.ts';

/** Records while they are being put together from lines. The arrays run in step. */
export interface Entries {
  readonly bytes: Buffer;
  /** The offset just past each record's final LF. */
  readonly ends: number[];
  /** How many source lines are used up if the batch ends after this record; -1 if it cannot end there. */
  readonly linesUsed: number[];
  readonly details?: Pick<Partial<LogRecord>, 'timestamp' | 'fields'>[];
  /** How many records were ended early by the size limit. */
  readonly splits: number;
}

export function entriesOfLines(bytes: Buffer): Entries {
  const ends: number[] = [];
  for (let end = bytes.indexOf(10) + 1; end > 0; end = bytes.indexOf(10, end) + 1) ends.push(end);
  return { bytes, ends, linesUsed: ends.map((_, index) => index + 1), splits: 0 };
}
