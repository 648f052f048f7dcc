import { expect, test } from 'vitest';
import { defineLogstoreSource } from '../../src/sources/logstore/index.ts';
import { Signal } from '../../src/platform/async.ts';
import { systemDisk } from '../../src/storage/disk.ts';
import { hastyClock } from '../support/clocks.ts';
import { parsed } from '../support/engine.ts';
import { setUp } from './support.ts';

async function readOnce() {
  const { space, sls, configWith, put } = await setUp({ shards: 1 });
  put(12);
  const config = await parsed(space, configWith());
  const context = {
    name: 'app',
    baseDir: space.root,
    clock: hastyClock(),
    once: true,
    disk: systemDisk,
    stateDir: space.path('state'),
    report() {},
    reportHealth() {},
  };
  const source = defineLogstoreSource(config.sources.app, config).create(context);
  space.cleanUps.push(() => source.close());
  const woken = new Signal();
  const reader = source.reader(() => woken.notify());
  await source.start();
  // The first pull is smaller.
  let batch;
  while (batch?.objectTimes?.length !== 10) {
    const news = woken.wait();
    batch = await reader.read(Buffer.alloc(4096));
    if (!batch) await news;
  }
  return { sls, put, source, batch };
}

test('a range reads again as the same records, in whatever pieces it comes and whatever follows it', async () => {
  const { sls, put, source, batch } = await readOnce();
  put(5);
  sls.mostGroups = 3;
  const { origin, bytes, objectTimes } = batch;
  expect(objectTimes).toHaveLength(10);
  expect(await source.reread(batch)).toEqual({ origin, bytes, objectTimes });
});

test.for(['jump', 'refuse'])(
  'a range that has partly expired is gone, when the service would %s',
  async (onExpired) => {
    const { sls, source, batch } = await readOnce();
    sls.onExpired = onExpired;
    sls.expire(0, 3);
    expect(await source.reread(batch)).toBeUndefined();
    sls.shards.clear();
    expect(await source.reread(batch)).toBeUndefined();
  },
);

test('a range that cannot be reached is not taken for gone', async () => {
  const { sls, source, batch } = await readOnce();
  sls.spoil(/type=log/, 'drop');
  await expect(source.reread(batch)).rejects.toThrow('No answer');
});
