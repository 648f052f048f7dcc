import { isAscii } from 'node:buffer';
import { DeadlineExceeded, withDeadline } from '../platform/deadline.ts';
import type { Entries } from './entries.ts';

const DEADLINE_MS = 250;

/** Which lines begin a record. A line on which the pattern twice runs out of time counts as one that does. */
function findStarts({ bytes, ends }: Entries, start: RegExp): Uint8Array {
  const starts = new Uint8Array(ends.length).fill(1);
  const text = bytes.toString('latin1');
  const isPlain = isAscii(bytes);
  let line = 0;
  const test = (): void => {
    for (; line < ends.length; line++) {
      const [from, to] = [ends[line - 1] ?? 0, ends[line]! - 1];
      const slice = text.slice(from, to);
      const isDecoded = isPlain || !/[\x80-\xFF]/.test(slice);
      starts[line] = Number(start.test(isDecoded ? slice : bytes.toString('utf8', from, to)));
    }
  };
  for (let stuckAt = -1; line < ends.length; stuckAt = line) {
    try {
      withDeadline(DEADLINE_MS + bytes.length / 10_000, test);
    } catch (error) {
      if (!(error instanceof DeadlineExceeded)) throw error;
      if (line === stuckAt) line += 1;
    }
  }
  return starts;
}

/** Joins each line that does not match `start` to the one before. The bytes stay as they are: only the ends change. */
export function joinLines(lines: Entries, start: RegExp, maxBytes: number): Entries {
  const starts = findStarts(lines, start);
  const joined = {
    ...lines,
    ends: [] as number[],
    linesUsed: [] as number[],
    details: lines.details && ([] as typeof lines.details),
  };
  let [recordStart, record] = [0, -1];
  for (const [line, end] of lines.ends.entries()) {
    const isTooLong = starts[line] === 0 && line > 0 && end - 1 - recordStart > maxBytes;
    if (line === 0 || starts[line] === 1 || isTooLong) {
      record += 1;
      recordStart = lines.ends[line - 1] ?? 0;
      joined.splits += Number(isTooLong);
      joined.details?.push(lines.details![line]!);
    }
    joined.ends[record] = end;
    joined.linesUsed[record] = lines.linesUsed[line]!;
  }
  return joined;
}
