// Lines that a user gives in place of a source's own, for previews and tests.
import type { SourceOptions } from '../config/schema.ts';
import { TextEncoding } from '../framing/encoding.ts';
import { Framer, type Release } from '../framing/framer.ts';
import { lineEnds } from '../framing/kernel/index.ts';
import type { Records } from '../pipeline/batch.ts';
import type { Origin } from '../platform/record.ts';

export const MAX_GIVEN_BYTES = 16 * 1024 ** 2;

export function framerOf(source: SourceOptions): Framer {
  return new Framer({ maxRecordSize: MAX_GIVEN_BYTES, ...source });
}

interface Arrival {
  readonly origin: Origin;
  readonly nowMs: number;
  /** Default: UTF-8 with no byte-order mark. */
  readonly encoding?: TextEncoding;
  /** Default: everything. */
  readonly release?: Release;
}

/** Splits lines into records as the source would. `bytes` may be changed. */
export function recordsOfLines(source: SourceOptions, bytes: Buffer, arrival: Arrival): Records {
  const { origin, encoding = new TextEncoding('utf-8', Buffer.alloc(0)), release = 'everything' } = arrival;
  return asGivenBy(source, { ...framerOf(source).frame(bytes, encoding, release), origin }, arrival.nowMs);
}

/** Adds what a source says of all its messages. */
export function asGivenBy(source: SourceOptions, records: Records, nowMs: number): Records {
  if (source.type !== 'logstore') return records;
  const times = Float64Array.from(
    records.ends ?? lineEnds(records.bytes),
    (_, index) => records.details?.[index]?.timestamp ?? nowMs,
  );
  return { ...records, details: undefined, objectTimes: times };
}
