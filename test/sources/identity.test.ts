import * as fs from 'node:fs';
import { describe, expect, test } from 'vitest';
import { inodeOf } from '../../src/sources/file/survey.ts';
import { runOnce, startEngine } from '../support/engine.ts';
import { lines, simpleConfig, until, Workspace } from '../support/workspace.ts';

const config = simpleConfig();
const banner = lines('banner', 1, 400);

describe('telling files apart', () => {
  test('F01: a new file with the inode of a deleted one is read from its start', async () => {
    const space = new Workspace();
    space.write('logs/a.log', lines('old', 1, 5));
    await runOnce(space, config);
    // Writing over the file and renaming it gives the reuse of an inode on every file system.
    space.write('logs/a.log', lines('new', 1, 50));
    space.rename('logs/a.log', 'logs/b.log');
    await runOnce(space, config);
    expect(space.output()).toBe(lines('old', 1, 5) + lines('new', 1, 50));
  });

  test('F02: two files with the same long banner are both read in full', async () => {
    const space = new Workspace();
    space.write('logs/a.log', banner);
    await runOnce(space, config);
    space.write('logs/b.log', banner);
    await runOnce(space, config);
    space.append('logs/a.log', lines('a', 1, 3));
    await runOnce(space, config);
    space.append('logs/b.log', lines('b', 1, 3));
    await runOnce(space, config);
    expect(space.output()).toBe(banner + banner + lines('a', 1, 3) + lines('b', 1, 3));
  });

  test('generations that all open with the same banner are each read in full', async () => {
    const space = new Workspace();
    space.write('logs/a.log', banner + lines('a', 1, 3));
    await runOnce(space, config);
    space.rename('logs/a.log', 'logs/a.log.2');
    space.gzip('logs/a.log.2');
    space.write('logs/a.log.1', banner + lines('a', 4, 4));
    space.write('logs/a.log', banner + lines('a', 5, 9));
    await runOnce(space, config);
    expect(space.output()).toBe(
      banner + lines('a', 1, 3) + banner + lines('a', 4, 4) + banner + lines('a', 5, 9),
    );
  });

  test('generations with the very same line are each a log', async () => {
    const space = new Workspace();
    space.write('logs/a.log', 'done\n');
    await runOnce(space, config);
    space.rename('logs/a.log', 'logs/a.log.2');
    space.write('logs/a.log.1', 'done\n');
    space.write('logs/a.log', 'done\n');
    await runOnce(space, config);
    expect(space.output()).toBe('done\n'.repeat(3));
  });

  test('a job that deletes its log and later writes the same line again has that forwarded again', async () => {
    const space = new Workspace();
    space.write('logs/a.log', 'done\n');
    await runOnce(space, config);
    space.remove('logs/a.log');
    await runOnce(space, config);
    space.write('logs/a.log', 'done\n');
    await runOnce(space, config);
    expect(space.output()).toBe('done\ndone\n');
  });

  test('F03: a file that starts empty or tiny is forwarded promptly, and not again as it grows', async () => {
    const space = new Workspace();
    space.write('logs/a.log', '');
    await startEngine(space, config);
    space.append('logs/a.log', 'tiny\n');
    await until(() => expect(space.output()).toBe('tiny\n'));
    space.append('logs/a.log', lines('a', 1, 2000));
    await until(() => expect(space.output()).toBe(`tiny\n${lines('a', 1, 2000)}`));
  });

  test('F04: files restored with new inodes resume where they were', async () => {
    const space = new Workspace();
    space.write('logs/a.log', lines('a', 1, 300));
    await runOnce(space, config);
    space.write('logs/b.log', 'short\n');
    await runOnce(space, config);
    space.rename('logs', 'backup');
    fs.cpSync(space.path('backup'), space.path('logs'), { recursive: true });
    space.append('logs/b.log', 'more\n');
    const run = await runOnce(space, config);
    expect(space.output()).toBe(`${lines('a', 1, 300)}short\nmore\n`);
    expect(run.warnings()).toEqual([]);
  });

  test('F04: an inode number too large for a double is read again exactly', () => {
    const space = new Workspace();
    const exact = fs.statSync(space.root, { bigint: true });
    expect(inodeOf({ dev: 1, ino: 2 ** 60 }, space.root)).toBe(`${exact.dev}:${exact.ino}`);
  });

  test('a folder that goes away and comes back sends nothing again', async () => {
    const space = new Workspace();
    space.write('logs/a.log', 'one\n');
    await runOnce(space, config);
    space.rename('logs', 'unmounted');
    expect((await runOnce(space, config)).engine.summary().isHealthy).toBe(false);
    space.rename('unmounted', 'logs');
    space.append('logs/a.log', 'two\n');
    await runOnce(space, config);
    expect(space.output()).toBe('one\ntwo\n');
  });

  test('the whole installation can be moved', async () => {
    const [before, after] = [new Workspace(), new Workspace()];
    before.write('logs/a.log', lines('a', 1, 3));
    await runOnce(before, config);
    fs.cpSync(before.root, after.root, { recursive: true });
    after.append('logs/a.log', lines('a', 4, 5));
    await runOnce(after, config);
    expect(after.output()).toBe(lines('a', 1, 5));
    expect(before.output()).toBe(lines('a', 1, 3));
  });

  test('a file that is replaced by a longer copy, as rsync and editors do, goes on', async () => {
    const space = new Workspace();
    space.write('logs/a.log', lines('a', 1, 3));
    await startEngine(space, config);
    await until(() => expect(space.output()).toBe(lines('a', 1, 3)));
    space.write('logs/.next', lines('a', 1, 6));
    space.rename('logs/.next', 'logs/a.log');
    await until(() => expect(space.output()).toBe(lines('a', 1, 6)));
  });

  test('hard and symbolic links to one file are one log', async () => {
    const space = new Workspace();
    space.write('logs/a.log', 'once\n');
    fs.linkSync(space.path('logs/a.log'), space.path('logs/b.log'));
    space.link('logs/a.log', 'logs/c.log');
    await runOnce(space, config);
    expect(space.output()).toBe('once\n');
  });

  test('a link that is pointed at a new file has the old one finished first', async () => {
    const space = new Workspace();
    space.write('pods/0', lines('a', 1, 2));
    space.link('pods/0', 'logs/a.log');
    await runOnce(space, config);
    space.append('pods/0', lines('a', 3, 4));
    space.rename('pods/0', 'pods/0.20240514-101500');
    space.write('pods/0', lines('a', 5, 6));
    await runOnce(space, config);
    expect(space.output()).toBe(lines('a', 1, 6));
  });
});
