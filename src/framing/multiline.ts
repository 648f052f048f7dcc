import { DeadlineExceeded, withDeadline } from '../platform/deadline.ts';
import type { Entries } from './entries.ts';
import { messagesOf } from './messages.ts';

const DEADLINE_MS = 250;
/** Strings are made of this many lines at a time, so that they are gone before the next garbage collection. */
const LINES_AT_ONCE = 1024;

function textsFrom({ bytes, ends }: Entries, first: number): readonly string[] {
  const from = ends[first - 1] ?? 0;
  const ownEnds = new Uint32Array(Math.min(ends.length - first, LINES_AT_ONCE));
  for (let index = 0; index < ownEnds.length; index++) ownEnds[index] = ends[first + index]! - from;
  return messagesOf({ bytes: bytes.subarray(from, from + ownEnds.at(-1)!), ends: ownEnds }).texts;
}

/** Which lines begin a record. A line on which the pattern twice runs out of time counts as one that does. */
function findStarts(lines: Entries, start: RegExp): Uint8Array {
  const starts = new Uint8Array(lines.ends.length).fill(1);
  let line = 0;
  const test = (): void => {
    while (line < starts.length) {
      for (const text of textsFrom(lines, line)) {
        starts[line] = start.test(text) ? 1 : 0;
        line += 1;
      }
    }
  };
  for (let stuckAt = -1; line < starts.length; stuckAt = line) {
    try {
      withDeadline(DEADLINE_MS + lines.bytes.length / 10_000, test);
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
    ends: new Uint32Array(starts.length),
    linesUsed: new Int32Array(starts.length),
    details: lines.details && ([] as typeof lines.details),
  };
  let [recordStart, record] = [0, -1];
  for (let line = 0; line < starts.length; line++) {
    const end = lines.ends[line]!;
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
  return {
    ...joined,
    ends: joined.ends.subarray(0, record + 1),
    linesUsed: joined.linesUsed.subarray(0, record + 1),
  };
}
