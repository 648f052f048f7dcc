// The source changes while the mirror is at work: in the middle of a listing, and between one and the reads after it.
import { gzipSync } from 'node:zlib';
import { beforeEach, expect, test, vi } from 'vitest';
import { seeded } from '../support/random.ts';
import { lines, until } from '../support/workspace.ts';
import { history } from './history.ts';
import { openMirror, quickClock } from './support.ts';

const SEEDS = Number(process.env.SEEDS ?? 8);

/** A listing has the names from before `inListing`, each as it was before it or, if `isLate`, after. */
const source = vi.hoisted(() => ({}));
beforeEach(() => void Object.assign(source, { inListing() {}, isLate: () => false, beforeRead() {} }));

vi.mock('../../src/remote/hosts/index.ts', async (original) => {
  const real = await original();
  async function openTransport(...args) {
    const transport = await real.openTransport(...args);
    const [list, read] = [transport.list.bind(transport), transport.read.bind(transport)];
    return Object.assign(transport, {
      async list(folder) {
        const early = await list(folder);
        source.inListing();
        const late = (await list(folder)).files;
        const files = early.files.flatMap((file) =>
          source.isLate(file.path) ? late.filter(({ path }) => path === file.path) : file,
        );
        return { ...early, files };
      },
      read: (...args) => (source.beforeRead(...args), read(...args)),
    });
  }
  return { ...real, openTransport };
});

const once = (work) => vi.fn().mockImplementationOnce(work);

test('an archive that is listed under both its old name and its new is forwarded once', async () => {
  const { space, syncAndForward, copies } = await openMirror();
  space.write('logs/app.log.2.gz', gzipSync(lines('a', 1, 3)));
  space.write('logs/app.log.1.gz', gzipSync(lines('a', 4, 6)));
  space.write('logs/app.log', lines('a', 7));
  await syncAndForward();
  source.isLate = (path) => path === 'app.log.2.gz';
  source.inListing = once(() => {
    space.rename('logs/app.log.2.gz', 'logs/app.log.3.gz');
    space.rename('logs/app.log.1.gz', 'logs/app.log.2.gz');
  });
  expect(await syncAndForward()).toBe(lines('a', 1, 7));
  expect(copies()).toEqual(space.files('logs'));
});

test('a log that is rotated and refilled between its listing and its first read keeps its order', async () => {
  const { space, syncAndForward } = await openMirror();
  space.write('logs/app.log', '');
  await syncAndForward();
  space.write('logs/app.log', lines('a', 1));
  source.beforeRead = once(() => {
    space.copy('logs/app.log', 'logs/app.log.1');
    space.write('logs/app.log', lines('a', 2, 3));
  });
  await syncAndForward();
  expect(await syncAndForward()).toBe(lines('a', 1, 3));
});

test('a copy that is listed as longer than its original is forwarded once', async () => {
  const { space, syncAndForward } = await openMirror();
  space.write('logs/app.log', lines('a', 1));
  space.write('logs/app.log.1', '');
  source.isLate = (path) => path === 'app.log.1';
  source.inListing = once(() => {
    space.append('logs/app.log', lines('a', 2));
    space.copy('logs/app.log', 'logs/app.log.1');
  });
  await syncAndForward();
  expect(await syncAndForward()).toBe(lines('a', 1, 2));
});

test('an empty log that is between two names at a listing keeps its rotations', async () => {
  const { space, sync, syncAndForward } = await openMirror({ appender: { layout: '%X{origin.file} %m%n' } });
  space.write('logs/app.log', '');
  await sync();
  space.rename('logs/app.log', 'away');
  await sync();
  space.write('logs/app.log.1', 'one\n');
  expect(await syncAndForward()).toBe('app.log one\n');
});

test('a held generation that has gone keeps its place behind an older one that keeps moving', async () => {
  const { space, syncAndForward } = await openMirror();
  space.write('logs/app.log.1', lines('a', 1));
  space.age('logs/app.log.1', 60_000);
  space.write('logs/app.log', lines('a', 2));
  const shift = once(() => space.rename('logs/app.log.1', 'logs/app.log.2'));
  source.beforeRead = (_, requests) => requests.some(({ to }) => to > 1024) && shift();
  source.inListing = () => {
    if (shift.mock.calls.length === 0 || !space.exists('logs/app.log')) return;
    space.remove('logs/app.log');
    source.isLate = () => true;
  };
  await syncAndForward();
  expect(await syncAndForward()).toBe(lines('a', 1, 2));
});

test('files that move at every listing are not taken for vanished', async () => {
  const { space, syncAndForward, messages } = await openMirror();
  space.write('logs/app.log', lines('a', 1));
  await syncAndForward();
  space.write('logs/app.log.1', lines('b', 1));
  let number = 1;
  const shift = () => number < 9 && space.rename(`logs/app.log.${number}`, `logs/app.log.${++number}`);
  source.beforeRead = (_, requests) => (number > 1 || requests.some(({ to }) => to > 1024)) && shift();
  await syncAndForward();
  expect([await syncAndForward(), messages('source-vanished')]).toEqual([lines('a', 1) + lines('b', 1), []]);
});

test('a rotated file that is compressed before its first read is not taken for vanished', async () => {
  const { space, syncAndForward, messages } = await openMirror();
  space.write('logs/app.log', '');
  await syncAndForward();
  space.write('logs/app.log.1', lines('a', 1, 3));
  space.write('logs/app.log.1.gz', gzipSync(lines('a', 1, 3)));
  const finish = once(() => space.remove('logs/app.log.1'));
  source.beforeRead = (_, requests) => requests.some(({ to }) => to > 1024) && finish();
  await syncAndForward();
  expect([await syncAndForward(), messages('source-vanished')]).toEqual([lines('a', 1, 3), []]);
});

test.for([
  ['for one listing', true],
  ['until it is given up', false],
])('an archive that is hidden %s while only its header is copied is forwarded once', async ([, isBrief]) => {
  const { space, sync, syncAndForward, messages } = await openMirror({}, { clock: quickClock(5) });
  const archive = gzipSync(lines('a', 1, 100));
  space.write('logs/app.log', '');
  space.write('logs/app.log.1', lines('a', 1, 100));
  space.write('logs/app.log.1.gz', archive.subarray(0, 5));
  await syncAndForward();
  space.append('logs/app.log.1.gz', archive.subarray(5));
  space.remove('logs/app.log.1');
  space.rename('logs/app.log.1.gz', 'away');
  const damage = () => messages('source-truncated');
  if (!isBrief) await until(() => sync().then(() => expect(damage()).toHaveLength(1)));
  source.inListing = once(() => space.rename('away', 'logs/app.log.2.gz'));
  await sync();
  expect(await syncAndForward()).toBe(lines('a', 1, 100));
  expect(damage()).toHaveLength(isBrief ? 0 : 1);
});

test.for(Array.from({ length: SEEDS }, (_, at) => at + 1))(
  'seed %i: every line once, and in order unless listings are torn',
  async (seed) => {
    const [random, written] = [seeded(seed), []];
    const clock = Object.assign(quickClock(500), { now: Date.now });
    const directory = { filesToInclude: random.pick([[], ['*.log']]) };
    const { space, sync, forward, syncAndForward } = await openMirror({ directory }, { clock });
    space.write('logs/app.log', '');
    await sync();
    const [steps, odds] = [history(space, random, written), random.pick([0.3, 0.6, 0.8])];
    const isTorn = seed % 2 === 0;
    let isOver = false;
    const stir = () => {
      while (!isOver && random.chance(odds)) isOver = steps.next().done;
    };
    Object.assign(source, { inListing: stir, beforeRead: stir, isLate: () => isTorn && random.chance(0.5) });
    for (;;) {
      await sync();
      if (isOver) break;
      if (random.chance(0.5)) await forward();
    }
    const output = await syncAndForward();
    expect(output.split('\n').sort()).toEqual(written.join('').split('\n').sort());
    if (!isTorn) expect(output).toBe(written.join(''));
    expect(space.files('repo/web')).toMatchObject(space.files('logs'));
  },
);
