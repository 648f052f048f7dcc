import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import { describe, expect, test } from 'vitest';
import { runOnce, startEngine } from '../support/engine.ts';
import { lines, rolling, simpleConfig, until, Workspace } from '../support/workspace.ts';

const sorted = (text) => text.split('\n').filter(Boolean).sort();

const openUnder = (folder) =>
  fs
    .readdirSync('/proc/self/fd')
    .filter(
      (fd) =>
        fs.existsSync(`/proc/self/fd/${fd}`) && fs.readlinkSync(`/proc/self/fd/${fd}`).startsWith(folder),
    );

describe('paths', () => {
  test.for([
    [{ paths: ['logs/**/*.log'] }, ['a.log', 'x/b.log', 'x/y/c.log', 'x/y/debug.log']],
    [{ paths: ['logs/*/*.log', './logs/{a,z}.*'] }, ['a.log', 'a.txt', 'x/b.log']],
    [{ paths: ['logs/**/*.log'], exclude: ['debug.*', 'logs/a.log'] }, ['x/b.log', 'x/y/c.log']],
    [{ paths: ['logs/**'], exclude: ['**/y/**', '*.txt'] }, ['a.log', 'x/b.log']],
    [{ paths: ['logs/**/*.log'], exclude: ['logs/x'] }, ['a.log']],
  ])('%j', async ([source, expected]) => {
    const space = new Workspace();
    for (const name of ['a.log', 'a.txt', '.hidden.log', 'x/b.log', 'x/y/c.log', 'x/y/debug.log'])
      space.write(`logs/${name}`, `${name}\n`);
    await runOnce(space, simpleConfig({ source }));
    expect(sorted(space.output())).toEqual(expected);
  });

  test('folders, pipes, broken links and loops that match are passed over', async () => {
    const space = new Workspace();
    space.write('logs/folder.log/inner.log', 'inner\n');
    execFileSync('mkfifo', [space.path('logs/pipe.log')]);
    space.link('nowhere', 'logs/broken.log');
    space.link('logs/loop.log', 'logs/loop.log');
    space.link('logs', 'logs/again');
    space.write('logs/sp ace\n[1].log', 'odd\n');
    const run = await runOnce(space, simpleConfig({ source: { paths: ['logs/**/*.log'] } }));
    expect(sorted(space.output())).toEqual(['inner', 'odd']);
    expect(run.warnings()).toEqual([]);
  });

  test('a folder given as a file is explained', async () => {
    const space = new Workspace();
    const run = await runOnce(space, simpleConfig({ source: { paths: ['logs'] } }));
    expect(run.messages('failed')).toEqual([expect.stringContaining('logs/*.log')]);
  });

  test('new files are noticed, also in folders that did not exist', async () => {
    const space = new Workspace();
    const run = await startEngine(space, simpleConfig({ source: { paths: ['later/**/*.log'] } }));
    expect(run.engine.summary().isHealthy).toBe(false);
    space.write('later/deep/a.log', 'found\n');
    await until(() => expect(space.output()).toBe('found\n'));
    expect(run.engine.summary().isHealthy).toBe(true);
  });

  test('startAt: end skips only what exists at the very first start', async () => {
    const space = new Workspace();
    const config = simpleConfig({ source: { startAt: 'end', paths: ['logs/*'] } });
    space.write('logs/old', lines('old', 1, 500));
    space.gzip('logs/old');
    const writer = space.open('logs/a.log');
    writer.write('skipped\nbeing ');
    await runOnce(space, config);
    writer.write('written\n');
    space.write('logs/b.log', 'new file\n');
    await runOnce(space, config);
    expect(sorted(space.output())).toEqual(['being written', 'new file']);
  });

  test('a file that paths no longer match is left, and resumes when they do again', async () => {
    const space = new Workspace();
    space.write('logs/a.log', 'one\n');
    await runOnce(space, simpleConfig());
    space.append('logs/a.log', 'two\n');
    await runOnce(space, simpleConfig({ source: { exclude: ['a.log'] } }));
    expect(space.output()).toBe('one\n');
    await runOnce(space, simpleConfig());
    expect(space.output()).toBe('one\ntwo\n');
  });
});

test('F15: output, archives and state are left out of a pattern that matches them, even through a link', async () => {
  const space = new Workspace();
  const config = simpleConfig({
    source: { paths: ['**/*', 'state/**', 'alias/*'] },
    appender: rolling(50, '.gz'),
    stateDir: 'state',
  });
  space.write('logs/a.log', lines('a', 1, 20));
  await runOnce(space, config);
  space.link('out', 'alias');
  const run = await runOnce(space, config);
  expect(space.output()).toBe(lines('a', 1, 20));
  expect(run.messages('left-out')).toEqual([expect.stringContaining('feedback loop')]);
});

describe.runIf(process.platform === 'linux')('F16: handles', () => {
  test('more files than the budget are all read within it', async () => {
    const space = new Workspace();
    const names = Array.from({ length: 300 }, (_, index) => `${index}.log`);
    for (const name of names) space.write(`logs/${name}`, `${name}\n`);
    await startEngine(space, simpleConfig({ source: { maxOpenFiles: 8 } }));
    await until(() => expect(sorted(space.output())).toEqual(names.toSorted()));
    await until(() => expect(openUnder(space.path('logs/'))).toHaveLength(8));
  });

  test('a deleted file is drained while its writer lasts, and then closed', async () => {
    const space = new Workspace();
    const writer = space.open('logs/a.log');
    writer.write('one\n');
    const run = await startEngine(space, simpleConfig());
    await until(() => expect(space.output()).toBe('one\n'));
    space.remove('logs/a.log');
    writer.write('two\nno end');
    await until(() => expect(space.output()).toContain('two'));
    writer.close();
    await until(() => expect(openUnder(space.path('logs/'))).toEqual([]));
    expect(space.output()).toBe('one\ntwo\nno end\n');
    expect(run.warnings()).toEqual([]);
  });

  test('unread bytes that are given up are counted', async () => {
    const space = new Workspace();
    space.write('logs/a.log', 'twelve byte\n');
    const run = await startEngine(space, simpleConfig({ forwarder: { schedule: '0 0 1 1 *' } }));
    space.remove('logs/a.log');
    await until(() => expect(run.engine.status().sources[0].bytesLost).toBe(12));
  });
});

test('F17: bytes that bring no notification are found by the scan', async () => {
  const space = new Workspace();
  space.write('elsewhere/a', 'one\n');
  // A write through a hard link in another folder notifies only that folder.
  fs.linkSync(space.path('elsewhere/a'), space.path('logs/a.log'));
  await startEngine(space, simpleConfig());
  await until(() => expect(space.output()).toBe('one\n'));
  space.append('elsewhere/a', 'two\n');
  await until(() => expect(space.output()).toBe('one\ntwo\n'));
});

test('state stays flat as files come and go', async () => {
  const space = new Workspace();
  const sizes = [];
  for (let round = 0; round < 8; round++) {
    space.remove('logs');
    for (let file = 0; file < 600; file++) space.write(`logs/${round}-${file}.log`, `${round} ${file}\n`);
    await runOnce(space, simpleConfig());
    sizes.push(
      space
        .names('.skidway')
        .reduce((sum, name) => sum + fs.statSync(space.path(`.skidway/${name}`)).size, 0),
    );
  }
  expect(sorted(space.output())).toHaveLength(4800);
  expect(sizes[7]).toBeLessThan(sizes[4] * 1.1);
});

test('a backlog of large and small files arrives whole, though it is read ahead and written in the background', async () => {
  const space = new Workspace();
  const counts = { big: 900_000, other: 500_000, small: 9000, tiny: 3 };
  for (const [tag, count] of Object.entries(counts)) space.write(`logs/${tag}.log`, lines(tag, 1, count));
  space.append('logs/big.log', `big-${'x'.repeat(5_000_000)}\n${lines('big', 1, 300_000)}`);
  await runOnce(space, simpleConfig({ appender: rolling('3MB') }));
  const output = space.output().split('\n');
  for (const tag of Object.keys(counts)) {
    const forwarded = `${output.filter((line) => line.startsWith(tag)).join('\n')}\n`;
    expect(forwarded === space.read(`logs/${tag}.log`), tag).toBe(true);
  }
});

test('a file that is excluded later stays unread, even when the search for another log comes upon it', async () => {
  const space = new Workspace();
  const config = simpleConfig({ source: { exclude: ['secret.log'] } });
  space.write('logs/secret.log', 'public\n');
  await runOnce(space, simpleConfig());
  space.write('logs/other.log', 'other\n');
  space.append('logs/secret.log', 'secret\n');
  await runOnce(space, config);
  space.remove('logs/other.log');
  await runOnce(space, config);
  expect(space.output()).toBe('public\nother\n');
});

test('generations made while stopped are read even if paths have changed meanwhile', async () => {
  const space = new Workspace();
  space.write('logs/a.log', 'one\n');
  await runOnce(space, simpleConfig());
  space.rename('logs/a.log', 'logs/a.log.2');
  space.write('logs/a.log.1', 'two\n');
  space.write('logs/a.log', 'three\n');
  await runOnce(space, simpleConfig({ source: { paths: ['logs/*.log', 'logs/*.txt'] } }));
  expect(space.output()).toBe('one\ntwo\nthree\n');
});

test('a deleted file that is still written to is followed through a reload', async () => {
  const space = new Workspace();
  const writer = space.open('logs/a.log');
  writer.write('one\n');
  const first = await startEngine(space, simpleConfig());
  await until(() => expect(space.output()).toBe('one\n'));
  space.remove('logs/a.log');
  await first.stop('reload');
  writer.write('two\n');
  await startEngine(space, simpleConfig(), { occasion: 'reopen' });
  await until(() => expect(space.output()).toBe('one\ntwo\n'));
});

test('a new file that starts like a deleted namesake in another folder is read in full', async () => {
  const space = new Workspace();
  const config = simpleConfig({ source: { paths: ['logs/*/job.log'] } });
  space.write('logs/1/job.log', 'started\n');
  await runOnce(space, config);
  space.remove('logs/1');
  space.write('logs/2/job.log', 'started\ndone\n');
  await runOnce(space, config);
  expect(space.output()).toBe('started\nstarted\ndone\n');
});
