import { ByteSink } from '../../../framing/kernel/byte-sink.ts';
import { BlockWriter } from '../../../layout/columns.ts';
import type { StoredRecord } from '../../../pipeline/failures.ts';
import type { Rendered } from '../../../pipeline/rendering.ts';

/** Rows that failed before, as blocks again. They have one origin. */
export function renderRefusedRows(
  stored: readonly StoredRecord[],
  removeFields: readonly string[],
): Rendered {
  const sink = new ByteSink(Buffer.alloc(0));
  const writer = new BlockWriter(sink, { origin: stored[0]!.origin, isTyped: true });
  for (const { fields } of stored) {
    for (const name in fields) if (!removeFields.includes(name)) writer.set(name, fields[name]);
    writer.endRow();
  }
  writer.endBlock();
  return { bytes: sink.bytes(), ends: Uint32Array.from(writer.ends), rows: stored.length };
}
