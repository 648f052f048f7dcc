import { expect, test } from 'vitest';
import { soak } from '../../bench/changelog/kills.js';
import { runOnce, startEngine } from '../support/engine.ts';
import { Device } from '../support/fragile-disk.ts';
import { seeded } from '../support/random.ts';
import { until, Workspace } from '../support/workspace.ts';
import { numbers, setUp } from './support.ts';

test.for([
  ['kill -9', 'crash', false],
  ['a power failure', 'crash', true],
  ['an I/O error', 'EIO', false],
])(
  'each change is in the file once after %s at any disk call',
  { timeout: 300_000 },
  async ([, fault, losesPower]) => {
    const { store, news, config } = await setUp();
    let nth = 0;
    for (let hadFault = true; hadFault;) {
      const [space, random, at] = [new Workspace(), seeded(nth), ++nth];
      const device = new Device(space);
      store.add(news.path).fill(1, 25);
      const disk = device.mount((count) => (count === at ? fault : undefined));
      await runOnce(space, config(), { disk }).catch(() => {});
      hadFault = disk.calls >= nth;
      if (losesPower) device.losePower(random, random.pick([0, 0.5, 0.8]));
      store.logs.get(news.path).fill(26, 28);
      const last = await runOnce(space, config(), { disk: device.mount() });
      expect(
        last.warnings().filter((name) => name !== 'tail-cut'),
        `after call ${nth}`,
      ).toEqual([]);
      device.losePower(random, 0);
      expect(space.read('out/app.log'), `after call ${nth}`).toBe(`${numbers(1, 28).join('\n')}\n`);
      space.remove('.');
    }
    expect(nth).toBeGreaterThan(80);
  },
);

test('a full disk pauses the source, which goes on unaided', async () => {
  const { space, news, config, written } = await setUp();
  let isFull = false;
  const disk = new Device(space).mount((_, call) => (isFull && call === 'write' ? 'ENOSPC' : undefined));
  news.fill(1, 5);
  const run = await startEngine(space, config(), { disk });
  await until(() => expect(written()).toHaveLength(5));
  isFull = true;
  news.fill(6, 40);
  await until(() => expect(run.messages('failed').join()).toContain('Cannot save the change log'));
  isFull = false;
  await until(() => expect(written()).toEqual(numbers(1, 40)));
});

test(
  'real kills lose no change, while items move and the server misbehaves',
  { timeout: 300_000 },
  async () => {
    const sound = { outOfOrder: 0, stale: 0 };
    expect(await soak(new Workspace().root, 6)).toMatchObject({
      code: 0,
      violations: [],
      file: { ...sound, repeated: 0 },
      agent: sound,
    });
  },
);
