import { lineEnds } from '../framing/kernel/index.ts';
import { BLOCK_BYTES, type Records } from './batch.ts';
import type { Source } from './source.ts';

export function firstRecords(records: Records, count: number): Records {
  const ends = (records.ends ?? lineEnds(records.bytes)).slice(0, count);
  const bytes = records.bytes.subarray(0, ends.at(-1) ?? 0);
  const [details, objectTimes] = [records.details?.slice(0, count), records.objectTimes?.slice(0, count)];
  return { origin: records.origin, bytes, ends, details, objectTimes, header: records.header };
}

/** Starts a source, takes its first `count` records, and closes it. */
export async function readSample(source: Source, count: number): Promise<Records[]> {
  let wake = (): void => {};
  const reader = source.reader(() => wake());
  const samples: Records[] = [];
  try {
    await source.start();
    for (let wanted = count; wanted > 0;) {
      const woken = new Promise<void>((resolve) => (wake = resolve));
      const batch = await reader.read(Buffer.alloc(BLOCK_BYTES));
      if (batch) {
        samples.push(firstRecords(batch, wanted));
        wanted -= samples.at(-1)!.ends!.length;
      } else if (reader.hasEnded()) break;
      else await woken;
    }
  } finally {
    await source.close();
  }
  return samples;
}
