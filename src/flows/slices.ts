import { ByteSink } from '../framing/kernel/byte-sink.ts';
import type { Rendered, Renderer } from '../pipeline/rendering.ts';

/**
 * Renders a batch of plain lines a slice at a time. The strings made of a slice stay in the processor's cache, and
 * are gone before the next garbage collection.
 */
export function inSlices(render: Renderer['render'], sliceBytes: number): Renderer['render'] {
  return (records, arrivalMs, scratch) => {
    const { origin, bytes } = records;
    if (bytes.length <= sliceBytes) return render(records, arrivalMs, scratch);
    const sink = new ByteSink(scratch);
    const parts: Rendered[] = [];
    for (let from = 0, to = 0; from < bytes.length; from = to) {
      to = bytes.indexOf(10, Math.min(from + sliceBytes, bytes.length) - 1) + 1;
      const room = sink.room();
      const part = render({ origin, bytes: bytes.subarray(from, to) }, arrivalMs, room);
      if (part.bytes.buffer === room.buffer) sink.length += part.bytes.length;
      else sink.append(part.bytes);
      parts.push(part);
    }
    return joined(parts, sink.bytes());
  };
}

function joined(parts: readonly Rendered[], bytes: Buffer): Rendered {
  const ends = new Uint32Array(parts.reduce((count, part) => count + part.ends!.length, 0));
  const timestamps = parts[0]?.timestamps && new Float64Array(ends.length);
  let [record, offset] = [0, 0];
  for (const part of parts) {
    timestamps?.set(part.timestamps!, record);
    for (const end of part.ends!) ends[record++] = offset + end;
    offset += part.bytes.length;
  }
  const setAside = parts.flatMap((part) => part.setAside ?? []);
  return {
    bytes,
    ends,
    timestamps,
    runs: parts[0]?.runs && parts.flatMap((part) => part.runs!),
    unparsed: parts.reduce((count, part) => count + (part.unparsed ?? 0), 0) || undefined,
    setAside: setAside.length > 0 ? setAside : undefined,
  };
}
