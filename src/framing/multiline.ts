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

export interface JoinRules {
  readonly start: RegExp;
  readonly maxBytes: number;
  /** `multiline.wait`. */
  readonly waitMs: number;
  /** Whether no more lines are expected, so that the last records are complete. */
  readonly flush: boolean;
}

/** Joins each line that does not match `start` to the one before. The bytes stay as they are: only the ends change. */
export function joinLines(lines: Entries, { start, maxBytes, flush }: JoinRules): Entries {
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
  if (!flush && record >= 0) joined.linesUsed[record] = -1;
  return {
    ...joined,
    ends: joined.ends.subarray(0, record + 1),
    linesUsed: joined.linesUsed.subarray(0, record + 1),
  };
}

/** A record of one stream is complete once this many lines of other streams have followed it. */
const MOST_INTERRUPTING_LINES = 1000;

/**
 * Joins the lines of a container log within each stream. Records come out in the order of their first lines, and a
 * batch can end only where no record has lines on both sides. So that a quiet stream cannot hold back a busy one, its
 * record is complete when another stream has a line more than `waitMs` later, by the runtime's own timestamps.
 */
export function joinLinesByStream(lines: Entries, { start, maxBytes, waitMs, flush }: JoinRules): Entries {
  const details = lines.details!;
  const starts = findStarts(lines, start);
  const records: { lines: number[]; length: number }[] = [];
  const open = new Map<unknown, (typeof records)[number]>();
  let splits = lines.splits;
  for (let line = 0; line < starts.length; line++) {
    const { fields, timestamp = Number.NaN } = details[line]!;
    for (const [stream, record] of open) {
      if (stream === fields?.stream) continue;
      const last = record.lines.at(-1)!;
      const isRecent = timestamp - (details[last]!.timestamp ?? Number.NaN) <= waitMs;
      if (!isRecent || line - last >= MOST_INTERRUPTING_LINES) open.delete(stream);
    }
    const length = lines.ends[line]! - (lines.ends[line - 1] ?? 0);
    const record = starts[line] === 0 ? open.get(fields?.stream) : undefined;
    if (record && record.length + length - 1 <= maxBytes) {
      record.lines.push(line);
      record.length += length;
    } else {
      splits += Number(record !== undefined);
      records.push({ lines: [line], length });
      open.set(fields?.stream, records.at(-1)!);
    }
  }

  const bytes = Buffer.allocUnsafe(lines.bytes.length);
  const ends = new Uint32Array(records.length);
  const linesUsed = new Int32Array(records.length).fill(-1);
  const firstOpen = flush ? Infinity : Math.min(...[...open.values()].map((record) => record.lines[0]!));
  let [length, lastLine] = [0, -1];
  for (const [index, record] of records.entries()) {
    for (const line of record.lines)
      length += lines.bytes.copy(bytes, length, lines.ends[line - 1] ?? 0, lines.ends[line]);
    ends[index] = length;
    lastLine = Math.max(lastLine, record.lines.at(-1)!);
    if (lastLine < Math.min(records[index + 1]?.lines[0] ?? Infinity, firstOpen))
      linesUsed[index] = lines.linesUsed[lastLine]!;
  }
  return { bytes, ends, linesUsed, details: records.map((record) => details[record.lines[0]!]!), splits };
}
