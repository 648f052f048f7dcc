import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import type { Config } from '../config/schema.ts';
import { lineEnds } from '../framing/kernel/index.ts';
import { BLOCK_BYTES, type Records } from '../pipeline/batch.ts';
import { UsageError } from '../platform/errors.ts';
import { defineSource } from './components.ts';
import { inspectBlueprint, lookingContext } from './inspect.ts';

/** The first `count` records of a source, framed as a run would frame them. Nothing is written. */
export async function sampleSource(config: Config, name: string, count: number): Promise<Records[]> {
  const options = config.sources[name];
  if (options?.type !== 'file')
    throw new UsageError(`The source ${name} cannot be sampled. Give sample lines with --input.`);
  const noWaiting = { partialLineWait: 0, multiline: options.multiline && { ...options.multiline, wait: 0 } };
  const definition = await defineSource({ ...options, ...noWaiting, startAt: 'beginning' });
  const noState = join(config.stateDir, randomUUID());
  const source = definition.create(lookingContext(config, name, noState, await inspectBlueprint(config)));
  const reader = source.reader(() => {});
  const samples: Records[] = [];
  try {
    await source.start();
    for (let wanted = count; wanted > 0;) {
      const batch = await reader.read(Buffer.alloc(BLOCK_BYTES));
      if (!batch) break;
      const ends = (batch.ends ?? lineEnds(batch.bytes)).slice(0, wanted);
      const bytes = batch.bytes.subarray(0, ends.at(-1) ?? 0);
      samples.push({
        origin: batch.origin,
        bytes,
        ends: batch.ends && ends,
        details: batch.details?.slice(0, wanted),
      });
      wanted -= ends.length;
    }
  } finally {
    await source.close();
  }
  return samples;
}
