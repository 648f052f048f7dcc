import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { systemDisk } from '../../src/storage/disk.ts';
import { hastyClock } from '../support/clocks.ts';
import { runOnce, startEngine } from '../support/engine.ts';
import { lines, simpleConfig, until, Workspace } from '../support/workspace.ts';

describe.for([['logs/app.log'], ['logs/app.log*']])('rotation, with paths %s', (paths) => {
  const config = simpleConfig({ source: { paths } });
  const begun = async (count = 10) => {
    const space = new Workspace();
    space.write('logs/app.log', lines('a', 1, count));
    await runOnce(space, config);
    return space;
  };

  test('F05: lines written to the renamed file arrive, and so does the new file', async () => {
    const space = await begun();
    const writer = space.open('logs/app.log');
    const run = await startEngine(space, config);
    space.rename('logs/app.log', 'logs/app.log.1');
    space.write('logs/app.log', lines('new', 1, 2));
    await until(() => expect(space.output()).toContain('new-2'));
    writer.write(lines('a', 11, 12));
    await until(() =>
      expect(space.output()).toBe(lines('a', 1, 10) + lines('new', 1, 2) + lines('a', 11, 12)),
    );
    expect(run.warnings()).toEqual([]);
  });

  test('F06: after copy and truncate, the unread part comes from the copy', async () => {
    const space = await begun();
    space.append('logs/app.log', lines('a', 11, 20));
    space.copy('logs/app.log', 'logs/app.log.1');
    space.write('logs/app.log', lines('a', 21, 60));
    const run = await runOnce(space, config);
    expect(space.output()).toBe(lines('a', 1, 60));
    expect(run.warnings()).toEqual([]);
  });

  test('F06: a copy that is seen before the truncation, and lacks the last lines, is not sent', async () => {
    const space = await begun();
    space.copy('logs/app.log', 'logs/app.log.1');
    space.append('logs/app.log', lines('a', 11, 12));
    await runOnce(space, config);
    space.write('logs/app.log', lines('a', 13, 14));
    const run = await runOnce(space, config);
    expect(space.output()).toBe(lines('a', 1, 14));
    expect(run.warnings()).toEqual([]);
  });

  test('F06: with no copy in reach, the truncation is reported', async () => {
    const space = await begun();
    space.write('logs/app.log', 'new\n');
    const run = await runOnce(space, config);
    expect(space.output()).toBe(`${lines('a', 1, 10)}new\n`);
    expect(run.warnings()).toEqual(['source-truncated']);
  });

  test.for([
    ['counting down', ['.3', '.2', '.1']],
    ['counting up', ['.1', '.2', '.3']],
    ['by date', ['-20240513', '-20240514', '-20240515']],
  ])('F07: three rotations while stopped, %s, go out oldest first', async ([, suffixes]) => {
    const space = await begun();
    space.append('logs/app.log', lines('a', 11, 15));
    for (const [index, suffix] of Array.from<string>(suffixes).entries()) {
      space.rename('logs/app.log', `logs/app.log${suffix}`);
      space.write('logs/app.log', lines('a', 16 + 5 * index, 20 + 5 * index));
    }
    // A compressor that does not keep times makes the older file look newer.
    space.write(`logs/app.log${suffixes[1]}.gz`, gzipSync(lines('a', 16, 20)));
    space.remove(`logs/app.log${suffixes[1]}`);
    await runOnce(space, config);
    await runOnce(space, config);
    expect(space.output()).toBe(lines('a', 1, 30));
  });

  test('F07: generations are found even if the log was empty at the last stop', async () => {
    const space = await begun(0);
    space.write('logs/app.log.2', lines('a', 1, 2));
    space.write('logs/app.log.1', lines('a', 3, 4));
    space.write('logs/app.log', lines('a', 5, 6));
    await runOnce(space, config);
    expect(space.output()).toBe(lines('a', 1, 6));
  });

  test('F08: a half-read log that is gzipped sends only its remainder, once the archive is whole', async () => {
    const space = await begun(5000);
    const archive = gzipSync(lines('a', 1, 60_000));
    space.write('logs/app.log.1.gz', archive.subarray(0, 3000));
    space.remove('logs/app.log');
    space.write('logs/app.log', lines('a', 60_001, 60_002));
    await runOnce(space, config);
    expect(space.output()).toBe(lines('a', 1, 5000));
    space.append('logs/app.log.1.gz', archive.subarray(3000));
    await runOnce(space, config);
    const run = await runOnce(space, config);
    expect(space.output()).toBe(lines('a', 1, 60_002));
    expect(run.warnings()).toEqual([]);
  });

  test('F08: a log and its finished archive are one log while both exist', async () => {
    const space = await begun();
    space.rename('logs/app.log', 'logs/app.log.1');
    space.write('logs/app.log.1.gz', gzipSync(lines('a', 1, 10)));
    await runOnce(space, config);
    space.remove('logs/app.log.1');
    await runOnce(space, config);
    expect(space.output()).toBe(lines('a', 1, 10));
  });

  test('F09: a hole left by a writer that kept its position is passed over and reported', async () => {
    const space = await begun();
    const run = await startEngine(space, config);
    space.truncate('logs/app.log');
    space.open('logs/app.log', 'r+').write('after\n', 300 * 1024 ** 2);
    await until(() => expect(space.output()).toBe(`${lines('a', 1, 10)}after\n`));
    expect(run.messages('hole-skipped')).toEqual([expect.stringContaining('300 MB of zeros')]);
  });

  test.for([
    { count: 3, isSeen: false },
    { count: 200, isSeen: false },
    { count: 3, isSeen: true },
    { count: 200, isSeen: true },
  ])('F09: generations that begin with holes are told apart, %o', async ({ count, isSeen }) => {
    const space = await begun(count);
    const writer = space.open('logs/app.log', 'r+');
    const logAfterRotating = async (generation) => {
      await sleep(11);
      space.copy('logs/app.log', `logs/app.log.${generation}`);
      space.truncate('logs/app.log');
      const [from, to] = [generation * count + 1, (generation + 1) * count];
      writer.write(lines('a', from, to), Buffer.byteLength(lines('a', 1, from - 1)));
    };
    await logAfterRotating(1);
    // It stops before it believes the zeros, so it knows the log and has read none of it.
    if (isSeen) await (await startEngine(space, config, { clock: hastyClock(1) })).stop();
    await logAfterRotating(2);
    await logAfterRotating(3);
    const run = await startEngine(space, config, { clock: hastyClock(50) });
    await until(() => expect(space.output()).toBe(lines('a', 1, 4 * count)));
    expect(new Set(run.warnings())).toEqual(new Set(['hole-skipped']));
  });

  test('F06: a log that is emptied as it is first opened takes no place ahead of later generations', async () => {
    const space = await begun();
    space.rename('logs/app.log', 'logs/app.log.1');
    space.write('logs/app.log', lines('a', 11, 15));
    space.copy('logs/app.log', 'logs/app.log.2');
    const open = (path, ...rest) => {
      if (path.endsWith('logs/app.log')) space.truncate('logs/app.log');
      return systemDisk.open(path, ...rest);
    };
    await runOnce(space, config, { disk: { ...systemDisk, open } });
    space.write('logs/app.log.3', lines('a', 16, 20));
    space.write('logs/app.log', lines('a', 21, 22));
    const run = await runOnce(space, config);
    expect(space.output()).toBe(lines('a', 1, 22));
    expect(run.warnings()).toEqual([]);
  });

  test('F10: a size that shrinks for a moment causes no second reading', async () => {
    const space = await begun(200);
    const run = await startEngine(space, config, { clock: hastyClock(1) });
    space.truncate('logs/app.log', 700);
    await sleep(400);
    space.open('logs/app.log', 'r+').write(lines('a', 1, 201), 0);
    await until(() => expect(space.output()).toBe(lines('a', 1, 201)));
    expect(run.warnings()).toEqual([]);
  });

  test('F10: zeros that fill in later never reach the output', async () => {
    const space = await begun();
    const run = await startEngine(space, config, { clock: hastyClock(1) });
    const writer = space.open('logs/app.log', 'r+');
    const lengthTo = (count) => Buffer.byteLength(lines('a', 1, count));
    writer.write(lines('a', 31, 32), lengthTo(30));
    await sleep(400);
    writer.write(lines('a', 11, 30), lengthTo(10));
    await until(() => expect(space.output()).toBe(lines('a', 1, 32)));
    expect(run.warnings()).toEqual([]);
  });
});

describe('which rotated files are read', () => {
  test('those from before the first start are left alone, however they are renamed later', async () => {
    const space = new Workspace();
    space.write('logs/app.log.2', 'older\n');
    space.gzip('logs/app.log.2');
    space.write('logs/app.log.1', 'old\n');
    space.write('logs/app.log', 'one\n');
    await runOnce(space, simpleConfig());
    space.rename('logs/app.log.2.gz', 'logs/app.log.3.gz');
    space.rename('logs/app.log.1', 'logs/app.log.2');
    space.gzip('logs/app.log.2');
    space.rename('logs/app.log', 'logs/app.log.1');
    space.write('logs/app.log', 'two\n');
    await runOnce(space, simpleConfig());
    expect(space.output()).toBe('one\ntwo\n');
  });

  test('neighbours that are no rotation, or are compressed some other way, are not', async () => {
    const space = new Workspace();
    space.write('logs/app.log', 'one\n');
    await runOnce(space, simpleConfig());
    space.write('logs/app.log.lock', 'secret\n');
    space.write('logs/xz.log', Buffer.from('fd377a585a0000040a', 'hex'));
    const run = await runOnce(space, simpleConfig());
    expect(space.output()).toBe('one\n');
    expect(run.messages('left-out')).toEqual([expect.stringContaining('compressed with xz')]);
  });

  test('rotatedPaths finds generations in another folder, under their log’s name', async () => {
    const space = new Workspace();
    const config = simpleConfig({
      source: { rotatedPaths: ['old/*'] },
      appender: { layout: '%X{origin.file} %m%n' },
    });
    space.write('logs/app.log', 'one\n');
    await runOnce(space, config);
    space.write('old/app-1.log.gz', gzipSync('one\ntwo\n'));
    space.write('old/app-2.log', 'three\n');
    space.remove('logs/app.log');
    space.write('logs/app.log', 'four\n');
    await runOnce(space, config);
    expect(space.output()).toBe('app.log one\napp.log two\napp.log three\napp.log four\n');
  });

  test('a log renamed to anything in its folder is finished', async () => {
    const space = new Workspace();
    space.write('logs/app.log', 'one\n');
    await runOnce(space, simpleConfig());
    space.append('logs/app.log', 'two\n');
    space.rename('logs/app.log', 'logs/yesterday.txt');
    await runOnce(space, simpleConfig());
    expect(space.output()).toBe('one\ntwo\n');
  });

  test('a file with zeros ahead of its text is read as they are filled in', async () => {
    const space = new Workspace();
    space.write('logs/app.log', 'one\n');
    space.truncate('logs/app.log', 1024 * 1024);
    await runOnce(space, simpleConfig());
    space.open('logs/app.log', 'r+').write('two\n', 4);
    const run = await runOnce(space, simpleConfig());
    expect(space.output()).toBe('one\ntwo\n');
    expect(run.warnings()).toEqual([]);
  });
});

describe('logs are told apart by evidence', () => {
  const config = simpleConfig({ source: { paths: ['logs/app.log'] } });

  test.for(['app-%i.log.gz', 'app-2027-01-04-%i.log.gz', 'app.2027-01-04.%i.log.gz', 'app-%i.log'])(
    'archives named %s that were made while we were stopped are found with no option',
    async (pattern) => {
      const space = new Workspace();
      const roll = (index) => {
        const name = `logs/${pattern.replace('%i', index)}`;
        if (!name.endsWith('.gz')) return space.rename('logs/app.log', name);
        space.write(name, gzipSync(space.read('logs/app.log')));
        space.remove('logs/app.log');
      };
      space.write('logs/app.log', 'history\n');
      roll(1);
      space.age(`logs/${pattern.replace('%i', 1)}`, 60_000);
      space.write('logs/app.log', lines('a', 1, 10));
      await runOnce(space, config);
      for (const index of [2, 3, 4]) {
        space.append('logs/app.log', lines('a', 10 * index - 9, 10 * index));
        await sleep(20);
        roll(index);
      }
      space.write('logs/app.log', lines('a', 41, 50));
      const run = await runOnce(space, config);
      expect(space.output()).toBe(lines('a', 1, 50));
      expect(run.warnings()).toEqual([]);
    },
  );

  test('a file with such a name and other bytes is not read', async () => {
    const space = new Workspace();
    space.write('logs/app.log', 'a\n');
    await runOnce(space, config);
    space.write('logs/app-2.log', 'another program\n');
    space.write('logs/app-3.log.gz', gzipSync('another program\n'));
    space.rename('logs/app.log', 'logs/app.log.1');
    space.write('logs/app.log', 'b\n');
    await runOnce(space, config);
    expect(space.output()).toBe('a\nb\n');
  });

  test.for([0, 1, 2, 3, 4, 5, 6, 7])(
    "an editor's save sends nothing again, whichever steps are seen (%i)",
    async (seen) => {
      const space = new Workspace();
      space.write('logs/app.log', lines('a', 1, 5));
      await runOnce(space, config);
      const steps = [
        () => space.rename('logs/app.log', 'logs/app.log~'),
        () => space.copy('logs/app.log~', 'logs/app.log'),
        () => space.remove('logs/app.log~'),
      ];
      for (const [index, step] of steps.entries()) {
        step();
        if (seen & (1 << index)) await runOnce(space, config);
      }
      space.append('logs/app.log', lines('a', 6));
      await runOnce(space, config);
      expect(space.output()).toBe(lines('a', 1, 6));
    },
  );

  test('a program named like a log is left out, and a log with stray bytes is not', async () => {
    const space = new Workspace();
    const stray = `\x04\x10\x11\x12\x13\n${lines('a', 1, 100)}`;
    space.write('logs/x.log', readFileSync('/bin/sh').subarray(0, 20_000));
    space.write('logs/y.log', stray);
    const run = await runOnce(space, simpleConfig());
    expect(space.output()).toBe(stray);
    expect(run.messages('left-out')).toEqual([expect.stringContaining('x.log is not text')]);
  });
});
