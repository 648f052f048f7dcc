import { expect, test } from 'vitest';
import { BLOCK_BYTES, LARGE_BLOCK_BYTES } from '../../src/pipeline/batch.ts';
import { BatchPump } from '../../src/pipeline/batch-pump.ts';
import { SupervisedSource } from '../../src/pipeline/supervised-source.ts';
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
  const renderer = { batchBytes: LARGE_BLOCK_BYTES, hasRoom: () => true, render: async (records) => records };
  const context = { clock: systemClock };
  const subscriptions = [{ feed: new SupervisedSource('source', {}, context), reader: { read } }];
  const pump = new BatchPump(subscriptions, renderer, context);
  await pump.drain({ append: async () => {} }, () => sizes.length < 3);
  expect(sizes).toEqual([BLOCK_BYTES, expected, expected]);
});

test('short batches that keep coming share a block, each with its own bytes', async () => {
  let count = 0;
  const read = async (room) =>
    count < 300 ? { bytes: room.subarray(0, room.write(`${count++}\n`)) } : undefined;
  const render = async ({ bytes }, _, scratch) => ({
    bytes: scratch.subarray(0, scratch.write(`> ${bytes}`)),
  });
  const renderer = { batchBytes: LARGE_BLOCK_BYTES, hasRoom: () => true, render };
  const context = { clock: systemClock };
  const pump = new BatchPump(
    [{ feed: new SupervisedSource('source', {}, context), reader: { read } }],
    renderer,
    context,
  );
  const calls = [];
  const append = async (...all) =>
    void calls.push(all.map(({ records, rendered }) => `${records.bytes}${rendered.bytes}`));
  await pump.drain({ takesSeveral: true, append }, () => true);
  expect(calls.map((call) => call.length)).toEqual([1, 1, 128, 128, 42]);
  expect(calls.flat()).toEqual(Array.from({ length: 300 }, (_, at) => `${at}\n> ${at}\n`));
  expect(pump.totals.records).toBe(300);
});
