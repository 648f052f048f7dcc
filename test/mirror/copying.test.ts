import { execFileSync } from 'node:child_process';
import { chmodSync, readdirSync, statSync, writeFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { systemClock } from '../../src/platform/clock.ts';
import { systemDisk } from '../../src/storage/disk.ts';
import { openTasks } from '../support/tasks.ts';
import { lines, until } from '../support/workspace.ts';
import { mirrorConfig, openMirror, quickClock, repositorySpace, timeless } from './support.ts';

const HOUR_MS = 3_600_000;

describe('what is copied', () => {
  const TREE = [
    'a.log',
    'b.jar',
    'c.LOG',
    'empty.log',
    'Apps1/d.log',
    'Apps1/Tmp/e.log',
    'Apps1/deep/f.log',
    'other/g.log',
  ];

  test.for([
    [{}, TREE],
    [{ subdirsScanLevel: 0, filesToInclude: ['*.log', '*.jar'] }, ['a.log', 'b.jar', 'empty.log']],
    [{ filesToInclude: '[a-d]\\.log', subdirsScanLevel: 1 }, ['a.log', 'Apps1/d.log']],
    [{ filesToExclude: '*.log' }, ['b.jar']],
    [
      { filesToInclude: '?.log', directoriesToInclude: 'Apps*', directoriesToExclude: 'tmp' },
      ['a.log', 'Apps1/d.log', 'Apps1/deep/f.log'],
    ],
  ])('with %j', async ([directory, names]) => {
    const { space, sync, copies } = await openMirror({ directory });
    const textOf = (name) => (name === 'empty.log' ? '' : `${name}\n`);
    for (const name of TREE) space.write(`logs/${name}`, textOf(name));
    await sync();
    expect(copies()).toEqual(Object.fromEntries(names.map((name) => [name, textOf(name)])));
    expect(await sync()).toMatchObject({ bytes: 0, counts: {} });
  });

  test('timeInterval leaves out old files, but none that changed during an outage, and forgets no progress', async () => {
    const { space, sync, copies, clock } = await openMirror({ directory: { timeInterval: '1h' } });
    for (const name of ['old', 'new']) space.write(`logs/${name}.log`, lines(name, 1));
    space.age('logs/old.log', 2 * HOUR_MS);
    await sync();
    space.write('logs/missed.log', lines('missed', 1));
    clock.shiftMs += 5 * HOUR_MS;
    await sync();
    await sync();
    space.append('logs/new.log', 'more\n');
    expect((await sync()).bytes).toBe(5);
    expect(Object.keys(copies())).toEqual(['missed.log', 'new.log']);
  });

  test('odd names are copied, and a pipe is reported once', async () => {
    const { space, syncAndForward, copies, messages } = await openMirror();
    space.write('logs/-a $(b) ..é\n.log', 'one\n');
    writeFileSync(Buffer.from(space.path('logs/caf\xE9.log'), 'latin1'), 'two\n');
    execFileSync('mkfifo', [space.path('logs/pipe')]);
    await syncAndForward();
    expect((await syncAndForward()).split('\n').sort()).toEqual(['', 'one', 'two']);
    expect(copies()).toEqual({ '-a $(b) ..é\n.log': 'one\n', 'caf%E9.log': 'two\n' });
    expect(messages('left-out')).toEqual([expect.stringContaining('logs/pipe')]);
  });

  test('a repository and a state folder inside the directory are not copied into themselves', async () => {
    const space = repositorySpace();
    const { sync, copies } = await openMirror({ directory: { syncDirectory: space.root } }, { space });
    space.write('logs/app.log', 'one\n');
    await sync();
    await sync();
    expect(copies()).toEqual({ 'logs/app.log': 'one\n' });
  });
});

describe('the repository', () => {
  test.for([
    [{}, 0o644, 0o640],
    [{}, 0o640, 0o600],
    [{ group: process.getgid() }, 0o640, 0o640],
    [{ group: process.getgid() }, 0o600, 0o600],
    [{ fileMode: '0664', group: process.getgid() }, 0o600, 0o664],
  ])('has only the copies, with %j and a source of mode %i', async ([task, sourceMode, mode]) => {
    const { space, sync, close } = await openMirror({ task, directory: { repositoryDirectory: 'sub' } });
    space.write('logs/app.log', 'one\n');
    chmodSync(space.path('logs/app.log'), sourceMode);
    space.setTime('logs/app.log', 1e12);
    await sync();
    await close();
    expect(space.names('repo')).toEqual(['web/sub/app.log']);
    const stats = statSync(space.path('repo/web/sub/app.log'));
    expect([stats.mode & 0o777, stats.gid, stats.mtimeMs]).toEqual([mode, process.getgid(), 1e12]);
  });

  test('keeps the files of two directories that have one name and one folder', async () => {
    const space = repositorySpace();
    const directories = ['a', 'b'].map((name) => ({ syncDirectory: `logs/${name}` }));
    const { sync, copies } = await openMirror({ node: { directories } }, { space });
    for (const round of [1, 2]) {
      for (const name of ['a', 'b']) space.append(`logs/${name}/app.log`, lines(name, round));
      await sync();
    }
    expect(Object.entries(copies())).toEqual([
      ['app.log', lines('a', 1, 2)],
      [expect.stringMatching(/^from-.*-logs-b\/app.log$/), lines('b', 1, 2)],
    ]);
  });

  test('takes over a file that begins its source, and sets any other aside', async () => {
    const { space, sync, forward, copies } = await openMirror();
    for (const name of ['a', 'b', 'c']) space.write(`logs/${name}.log`, lines(name, 1, 3));
    space.write('repo/web/a.log', lines('a', 1, 2));
    space.write('repo/web/b.log', 'theirs\n');
    space.write('precious', 'kept\n');
    space.link('precious', 'repo/web/c.log');
    expect((await sync()).bytes).toBe(Buffer.byteLength(lines('a', 3) + lines('b', 1, 3) + lines('c', 1, 3)));
    expect(timeless(copies())).toEqual({
      ...space.files('logs'),
      'b.log.TIME': 'theirs\n',
      'c.log.TIME': 'kept\n',
    });
    expect(await forward()).toContain(lines('a', 1, 3));
  });

  test('is not written while it is missing or unmounted', async () => {
    const { space, sync, run, force, copies } = await openMirror();
    space.write('logs/app.log', lines('a', 1));
    await sync();
    space.rename('repo', 'mounted');
    space.append('logs/app.log', lines('a', 2));
    expect((await run()).failures[0].message).toContain('is not a folder');
    space.write('repo/lost+found', '');
    expect((await run()).failures[0].message).toContain('has none of its copies');
    expect(space.names('repo')).toEqual(['lost+found']);
    await force('all');
    await sync();
    expect(copies()).toEqual(space.files('logs'));
  });

  test('is refused to a second Skidway while the first is at work', async () => {
    const { space, config, copies } = await openMirror(
      { task: { schedule: 'continuous' } },
      { mode: 'scheduled' },
    );
    space.write('logs/app.log', 'one\n');
    await until(() => expect(copies()).toEqual({ 'app.log': 'one\n' }));
    const second = await openTasks(space, { ...config, stateDir: 'other' });
    expect((await second.run()).failures[0].message).toContain('is being written by process');
  });

  test('a file that cannot be written fails alone, and is copied once it can be', async () => {
    const { space, sync, run, copies } = await openMirror();
    for (const name of ['a', 'b']) space.write(`logs/${name}.log`, lines(name, 1));
    space.write('repo/web/a.log/in-the-way', '');
    expect((await run()).failures).toEqual([
      { node: 'web', path: space.path('logs/a.log'), message: expect.stringContaining('Cannot write') },
    ]);
    expect(copies()['b.log']).toBe(lines('b', 1));
    space.remove('repo/web/a.log');
    await sync();
    expect(copies()).toEqual(space.files('logs'));
  });

  test('a file that can have no copy holds up neither the others nor their expiry', async () => {
    const { space, run, forward, clock } = await openMirror({ task: { timeToKeep: '1h' } });
    space.write('logs/sound.log', 'sound\n');
    // Each of these bytes takes three in the copy's name.
    writeFileSync(Buffer.concat([Buffer.from(space.path('logs/x')), Buffer.alloc(200, 0xe9)]), 'long\n');
    space.write('logs/a.log', 'blocked\n');
    space.write('repo/web/a.log/in-the-way', '');
    expect([(await run()).failures.length, await forward()]).toEqual([2, 'sound\n']);
    space.remove('logs/sound.log');
    await run();
    clock.shiftMs += 2 * HOUR_MS;
    expect((await run()).counts).toEqual({ remove: 1 });
  });

  test('a source that cannot be reached does not look like deleted files', async () => {
    const { space, sync, run, syncAndForward } = await openMirror();
    space.write('logs/app.log', 'one\nhal');
    await sync();
    space.rename('logs', 'away');
    expect((await run()).failures[0].message).toContain('Cannot list');
    space.rename('away', 'logs');
    space.append('logs/app.log', 'f\n');
    expect(await syncAndForward()).toBe('one\nhalf\n');
  });
});

test('a dry run gives the plan and changes nothing', async () => {
  const { space, sync, run, copies } = await openMirror();
  space.write('logs/app.log', 'one\n');
  expect((await run({ dryRun: true })).actions).toEqual([{ kind: 'fetch', path: 'web/app.log', bytes: 4 }]);
  expect(readdirSync(space.path('repo'))).toEqual([]);
  await sync();
  space.rename('logs/app.log', 'logs/app.log.1');
  space.write('logs/app.log', 'three\n');
  const state = space.files('.skidway/tasks');
  const { actions } = await run({ dryRun: true });
  expect(actions).toEqual([
    { kind: 'rename', path: 'web/app.log', note: 'to web/app.log.1' },
    { kind: 'fetch', path: 'web/app.log', bytes: 6 },
  ]);
  expect([copies(), space.files('.skidway/tasks')]).toEqual([{ 'app.log': 'one\n' }, state]);
});

describe('pace', () => {
  /** Mirrors 8 files of 1 MB, and tells how their bytes were written. */
  async function writesWith(node) {
    const [space, paths, unsynced] = [repositorySpace(), new Map(), new Map()];
    const seen = { largest: 0, mostUnsynced: 0, mostAtOnce: 0 };
    const begun = new Set();
    const disk = {
      ...systemDisk,
      open(path, flags, mode) {
        const fd = systemDisk.open(path, flags, mode);
        return (paths.set(fd, path), fd);
      },
      write(fd, bytes, at) {
        if (paths.get(fd).includes('/repo/')) {
          unsynced.set(fd, (unsynced.get(fd) ?? 0) + bytes.length);
          if (at >= 2 ** 18) begun.add(fd);
          if (at + bytes.length === 2 ** 20) begun.delete(fd);
          seen.largest = Math.max(seen.largest, bytes.length);
          seen.mostAtOnce = Math.max(seen.mostAtOnce, begun.size);
          seen.mostUnsynced = Math.max(
            seen.mostUnsynced,
            [...unsynced.values()].reduce((a, b) => a + b),
          );
        }
        return systemDisk.write(fd, bytes, at);
      },
      async sync(fd) {
        const bytes = unsynced.get(fd);
        await systemDisk.sync(fd);
        if (bytes) unsynced.set(fd, unsynced.get(fd) - bytes);
      },
    };
    for (let at = 0; at < 8; at++) space.write(`logs/${at}.log`, `${at}`.repeat(2 ** 20));
    const { sync, copies } = await openMirror({ node }, { space, disk, clock: quickClock(8) });
    await sync();
    expect(JSON.stringify(copies()) === JSON.stringify(space.files('logs'))).toBe(true);
    return seen;
  }

  test('one reader is the default, and numberOfReaders counts only with multiReaders', async () => {
    // A limit makes each reader wait between its blocks.
    const node = { dataBlocksSize: '128KB', numberOfReaders: 3, readDataThroughput: '2MB' };
    expect(await writesWith(node)).toMatchObject({ mostAtOnce: 1, largest: 128 * 1024 });
    expect([2, 3]).toContain((await writesWith({ ...node, multiReaders: true })).mostAtOnce);
  });

  test('maxQueueSize bounds what is not yet on disk', async () => {
    const { mostUnsynced } = await writesWith({
      maxQueueSize: '600KB',
      dataBlocksSize: '16KB',
      multiReaders: true,
      numberOfReaders: 2,
    });
    expect(mostUnsynced).toBeLessThanOrEqual(600 * 1024);
  });

  test('readDataThroughput holds all readers together', async () => {
    const { space, sync } = await openMirror({ node: { readDataThroughput: '100KB', multiReaders: true } });
    for (let at = 0; at < 4; at++) space.write(`logs/${at}.log`, `${at}\n`.repeat(128 * 1024));
    expect((await sync()).durationMs).toBeGreaterThan(9000);
  });

  test('a stop ends a slow transfer, and the next start goes on from there', async () => {
    const space = repositorySpace();
    space.write('logs/app.log', lines('a', 1, 100_000));
    const slow = await openMirror({ node: { readDataThroughput: '1MB' } }, { space, clock: systemClock });
    const report = slow.run();
    await until(() => expect(slow.status().details.nodes[0].bytes).toBeGreaterThan(0));
    await slow.close();
    expect((await report).outcome).toBe('stopped');
    const left = statSync(space.path('logs/app.log')).size - statSync(space.path('repo/web/app.log')).size;
    expect((await (await openTasks(space, mirrorConfig(space))).run()).bytes).toBe(left);
    expect(slow.copies()['app.log'] === lines('a', 1, 100_000)).toBe(true);
  });
});
