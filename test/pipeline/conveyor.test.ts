import { expect, test } from 'vitest';
import { BLOCK_BYTES, LARGE_BLOCK_BYTES } from '../../src/pipeline/batch.ts';
import { Conveyor } from '../../src/pipeline/conveyor.ts';
import { Feed } from '../../src/pipeline/feed.ts';
import { systemClock } from '../../src/platform/clock.ts';

test.for([
  [128, LARGE_BLOCK_BYTES],
  [2, BLOCK_BYTES],
])('a backlog of %i-byte records goes in batches of %i bytes', async ([recordBytes, expected]) => {
  const sizes = [];
  const read = async (bytes) => {
    sizes.push(bytes.length);
    return { bytes, ends: new Uint32Array(bytes.length / recordBytes) };
  };
  const press = { batchBytes: LARGE_BLOCK_BYTES, hasRoom: () => true, render: async (records) => records };
  const context = { clock: systemClock };
  const taps = [{ feed: new Feed('source', {}, context), reader: { read } }];
  const conveyor = new Conveyor(taps, press, context);
  await conveyor.drain({ append: async () => {} }, () => sizes.length < 3);
  expect(sizes).toEqual([BLOCK_BYTES, expected, expected]);
});
