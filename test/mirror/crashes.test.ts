// Fails or crashes at the Nth disk call of the mirror, for every N. The copies must end up as their sources are, and
// every line must be forwarded once.
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { makeFolder } from '../../src/storage/disk.ts';
import { runOnce } from '../support/engine.ts';
import { Device } from '../support/fragile-disk.ts';
import { seeded } from '../support/random.ts';
import { openTasks } from '../support/tasks.ts';
import { lines, Workspace } from '../support/workspace.ts';
import { mirrorConfig, quickClock } from './support.ts';

const FAULTS = {
  'kill -9': { fault: 'crash' },
  'a power failure': { fault: 'crash', losesPower: true },
  'an I/O error or a failed sync': { fault: 'EIO' },
};

/** Returns false if the run that meets the fault has fewer calls than `nth`. */
async function play(nth, { fault, losesPower }) {
  const space = new Workspace();
  const [device, random, clock] = [new Device(space), seeded(nth), quickClock(200)];
  const config = mirrorConfig(space, { task: { repository: 'out/repo' } });
  makeFolder(device.mount(), space.path('out/repo'));
  let calls = 0;
  const sync = async (faultAt?) => {
    const disk = device.mount(() => (calls > 0 && calls++ === faultAt ? fault : undefined));
    const tasks = await openTasks(space, config, { disk, clock });
    calls = faultAt ? 1 : 0;
    const report = await tasks.run();
    await tasks.close();
    return report;
  };
  const forward = () => runOnce(space, config, { disk: device.mount() });

  space.write('logs/app.log.1', lines('a', 1, 3));
  space.write('logs/app.log', `${lines('a', 4, 6)}ha`);
  await sync();
  space.append('logs/app.log', 'lf\n');
  space.write('logs/app.log.3.gz', gzipSync(lines('a', 1, 3)));
  space.remove('logs/app.log.1');
  space.rename('logs/app.log', 'logs/app.log.2');
  space.write('logs/app.log.1', lines('a', 7, 8));
  space.write('logs/app.log', lines('a', 9));
  await sync(nth);
  const hadFault = calls > nth;
  // What is forwarded from a record that was never synced must not be taken back either.
  if (nth % 2 === 0) await forward();
  if (fault !== 'crash' || losesPower) device.losePower(random, random.pick([0, 0.5, 0.8]));
  space.append('logs/app.log', lines('a', 10));
  expect((await sync()).failures, `after call ${nth}`).toEqual([]);
  await forward();
  device.losePower(random, 0);

  const copies = Object.entries(space.files('out/repo/web')).filter(([name]) => !/\dZ/.test(name));
  expect(Object.fromEntries(copies), `after call ${nth}`).toEqual(space.files('logs'));
  expect(space.read('out/app.log').split('\n').sort(), `after call ${nth}`).toEqual(
    `${lines('a', 1, 10)}half\n`.split('\n').sort(),
  );
  space.remove('.');
  return hadFault;
}

test.for(Object.entries(FAULTS))(
  'a rotation survives %s at every disk call',
  { timeout: 300_000 },
  async ([, fault]) => {
    let nth = 1;
    while (await play(nth, fault)) nth += 1;
    expect(nth).toBeGreaterThan(50);
  },
);
