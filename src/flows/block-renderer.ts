// The fast path: when only the message differs from record to record, a batch is rendered without decoding it.
import { ByteSink } from '../framing/kernel/byte-sink.ts';
import { lineEnds, MAX_ARGUMENT_BYTES, wrapRecords } from '../framing/kernel/index.ts';
import { newRecord, readerOf, textOf } from '../layout/flow-record.ts';
import type { Renderer } from '../pipeline/rendering.ts';
import type { OutputPlan } from './record-renderer.ts';

/** Gives nothing if the plan needs more than that. The records must have no details that the plan reads. */
export function blockRenderer({ layout, encoding, thread }: OutputPlan): Renderer['render'] | undefined {
  const { affixes } = layout;
  if (affixes === undefined || encoding.columns || encoding.routeBy?.includes('message')) return undefined;
  const routeReaders = encoding.routeBy?.map(readerOf);

  return (records, arrivalMs, scratch) => {
    const record = newRecord('', arrivalMs, thread, records.origin);
    const [before, after] = [affixes.before.print(record), affixes.after.print(record)];
    const oneLineEach = after.endsWith('\n') && !(before + after.slice(0, -1)).includes('\n');
    const needsEnds = !oneLineEach || routeReaders !== undefined || encoding.timestamps;
    const ends = records.ends ?? (needsEnds ? lineEnds(records.bytes) : undefined);
    const count = ends?.length ?? 0;
    const route = routeReaders?.map((read) => textOf(read(record)));
    const extras = {
      ...(route && { runs: count === 0 ? [] : [{ route, count }] }),
      ...(encoding.timestamps && { timestamps: new Float64Array(count).fill(arrivalMs) }),
    };
    if (before === '' && after === '\n') return { bytes: records.bytes, ...(ends && { ends }), ...extras };

    const [prefix, suffix] = [Buffer.from(before), Buffer.from(after)];
    const sink = new ByteSink(scratch);
    if (prefix.length + suffix.length <= MAX_ARGUMENT_BYTES) wrapRecords(records, prefix, suffix, sink);
    else wrapOneByOne(records.bytes, ends ?? lineEnds(records.bytes), prefix, suffix, sink);
    const growth = prefix.length + suffix.length - 1;
    return {
      bytes: sink.bytes(),
      ...(ends && { ends: ends.map((end, index) => end + growth * (index + 1)) }),
      ...extras,
    };
  };
}

function wrapOneByOne(
  bytes: Buffer,
  ends: Uint32Array,
  prefix: Buffer,
  suffix: Buffer,
  sink: ByteSink,
): void {
  let start = 0;
  for (const end of ends) {
    sink.append(prefix);
    sink.append(bytes, start, end - 1);
    sink.append(suffix);
    start = end;
  }
}
