import { ByteSink } from '../framing/kernel/byte-sink.ts';
import { countLines, lineEnds } from '../framing/kernel/index.ts';
import type { Records } from '../pipeline/batch.ts';
import type { Rendered, Renderer } from '../pipeline/rendering.ts';

/**
 * Renders a batch with no `details` a slice at a time. The strings made of a slice stay in the processor's cache, and
 * are gone before the next garbage collection.
 */
export function inSlices(render: Renderer['render'], sliceBytes: number): Renderer['render'] {
  return (records, arrivalMs, scratch) => {
    const { origin, bytes } = records;
    let { ends, objectTimes } = records;
    if (bytes.length <= sliceBytes) return render(records, arrivalMs, scratch);
    const sink = new ByteSink(scratch);
    const parts: Rendered[] = [];
    for (let from = 0, to = 0; from < bytes.length; from = to) {
      const least = Math.min(from + sliceBytes, bytes.length);
      const taken = ends?.subarray(0, ends.findIndex((end) => end >= least) + 1);
      to = taken?.at(-1) ?? bytes.indexOf(10, least - 1) + 1;
      const room = sink.room();
      const slice = bytes.subarray(from, to);
      const ownEnds = taken?.map((end) => end - from);
      const part = render({ origin, bytes: slice, ends: ownEnds, objectTimes }, arrivalMs, room);
      ends &&= ends.subarray(taken!.length);
      objectTimes &&= objectTimes.subarray((taken ?? lineEnds(slice)).length);
      if (part.bytes.buffer === room.buffer) sink.length += part.bytes.length;
      else sink.append(part.bytes);
      parts.push(part.setAside ? renumbered(part, countBefore(records, from)) : part);
    }
    return joined(parts, sink.bytes());
  };
}

function countBefore({ bytes, ends }: Records, offset: number): number {
  return ends ? ends.indexOf(offset) + 1 : countLines(bytes.subarray(0, offset));
}

function renumbered(part: Rendered, first: number): Rendered {
  return { ...part, setAside: part.setAside!.map((record) => ({ ...record, index: first + record.index })) };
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
    rows: parts[0]?.rows === undefined ? undefined : parts.reduce((count, part) => count + part.rows!, 0),
    runs: parts[0]?.runs && parts.flatMap((part) => part.runs!),
    unparsed: parts.reduce((count, part) => count + (part.unparsed ?? 0), 0) || undefined,
    setAside: setAside.length > 0 ? setAside : undefined,
  };
}
