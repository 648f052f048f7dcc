import { execFileSync } from 'node:child_process';
import { chmodSync, chownSync, constants, statSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { logLines } from '../../src/cli/bench/log-lines.ts';
import { sleep } from '../../src/platform/clock.ts';
import { systemDisk } from '../../src/storage/disk.ts';
import { hastyClock } from '../support/clocks.ts';
import { reload, startService } from '../support/command.ts';
import { runOnce, startEngine } from '../support/engine.ts';
import { requireProgram } from '../support/programs.ts';
import { lines, rolling, until, Workspace } from '../support/workspace.ts';
import { configWith, each, expectFilesSoon, forward } from './support.ts';

describe('append: false', () => {
  test('empties the file at the first start and after a clean stop, but not on a reload or after a crash', async () => {
    const space = new Workspace();
    const expectAfter = (line, text) => {
      space.append('logs/app.log', line);
      return until(() => expect(space.output()).toBe(text));
    };
    space.configure(configWith({ append: false }));
    space.write('out/app.log', 'from before\n');
    let service = await startService(space);
    await expectAfter('a\n', 'a\n');
    await reload(service);
    await expectAfter('b\n', 'a\nb\n');
    await service.kill('SIGKILL');
    service = await startService(space);
    await expectAfter('c\n', 'a\nb\nc\n');
    await service.kill();
    await startService(space);
    await expectAfter('d\n', 'd\n');
  });

  test('leaves archives', async () => {
    const space = new Workspace();
    const config = configWith({ ...rolling(1), append: false });
    await forward(space, config, each('ab'));
    await forward(space, config, each('c'));
    expect(space.files()).toEqual({ 'app-1.log': 'a\n', 'app.log': 'c\n' });
  });

  test('waits for the first record under createOnDemand', async () => {
    const space = new Workspace();
    const config = configWith({ append: false, createOnDemand: true });
    space.write('out/app.log', 'from before\n');
    await forward(space, config, '');
    expect(space.output()).toBe('from before\n');
    await forward(space, config, 'a\n');
    expect(space.output()).toBe('a\n');
  });
});

test.for([
  [false, { 'app.log': '' }],
  [true, {}],
])('with createOnDemand: %s, a run with no records leaves %o', async ([createOnDemand, files]) => {
  const space = new Workspace();
  await forward(space, configWith({ createOnDemand }), '');
  expect(space.files()).toEqual(files);
  await forward(space, configWith({ createOnDemand }), 'a\n');
  expect(space.files()).toEqual({ 'app.log': 'a\n' });
});

test('immediateFlush: false gathers records until its time is up, or a stop comes', async () => {
  const space = new Workspace();
  const config = configWith({});
  config.forwarders.archive.appenders['slow'] = {
    type: 'file',
    fileName: 'out/slow.log',
    immediateFlush: false,
  };
  const hasty = hastyClock(10);
  let frozenAt = hasty.elapsed();
  const clock = { ...hasty, elapsed: () => frozenAt };
  const run = await startEngine(space, config, { clock });
  // The first look at the sources, which waits for nothing, is over by then.
  await sleep(hasty, 500);
  const expectAfter = (line, eager, slow) => {
    space.append('logs/app.log', line);
    return expectFilesSoon(space, { 'app.log': each(eager), 'slow.log': each(slow) });
  };
  await expectAfter('a\n', 'a', '');
  await expectAfter('b\n', 'ab', '');
  frozenAt += 1000;
  await expectAfter('', 'ab', 'ab');
  space.append('logs/app.log', 'c\n');
  await run.stop();
  expect(space.read('out/slow.log')).toBe(each('abc'));
});

test.for([true, false])('randomAccess: %s decides on O_APPEND', async (randomAccess) => {
  const space = new Workspace();
  const appends = new Set();
  const open = (path, flags, mode) => {
    if (path.endsWith('out/app.log') && flags & constants.O_WRONLY)
      appends.add((flags & constants.O_APPEND) !== 0);
    return systemDisk.open(path, flags, mode);
  };
  space.write('logs/app.log', lines('a', 1, 30));
  await runOnce(space, configWith({ ...rolling(100), randomAccess }), { disk: { ...systemDisk, open } });
  expect([...appends]).toEqual([!randomAccess]);
  expect(space.output()).toBe(lines('a', 1, 30));
});

describe('permissions', () => {
  const statsOf = (space) => space.names().map((name) => statSync(space.path(`out/${name}`)));

  test.for([
    [undefined, 0o640],
    ['0600', 0o600],
    [666, 0o666],
  ])('fileMode %s applies to the file and its archives, whatever the umask', async ([fileMode, mode]) => {
    const space = new Workspace();
    await forward(space, configWith({ ...rolling(1, '.gz'), fileMode }), each('ab'));
    expect(statsOf(space).map((stats) => stats.mode & 0o777)).toEqual([mode, mode]);
  });

  test.for([
    [0o600, undefined, 0o600],
    [0o604, undefined, 0o600],
    [0o666, undefined, 0o640],
    [0o600, '0644', 0o644],
  ])(
    'after an output of mode %i, with fileMode %s, new files have mode %i',
    async ([found, fileMode, mode]) => {
      const space = new Workspace();
      space.write('out/app.log', '');
      chmodSync(space.path('out/app.log'), found);
      await forward(space, configWith({ ...rolling(1, '.gz'), fileMode }), each('abc'));
      expect(statsOf(space).map((stats) => stats.mode & 0o777)).toEqual([mode, mode, mode]);
    },
  );

  test("an archive keeps its file's group, so that no other group can read it", async (context) => {
    if (process.getuid() !== 0) context.skip('only root can give a file to any group');
    const space = new Workspace();
    space.write('out/app.log', '');
    chmodSync(space.path('out/app.log'), 0o640);
    chownSync(space.path('out/app.log'), 0, 1);
    await forward(space, configWith(rolling(1, '.gz')), each('ab'));
    expect(statsOf(space).map(({ gid }) => gid)).toEqual([1, 1]);
  });

  test('a file that is already there keeps its mode', async () => {
    const space = new Workspace();
    space.write('out/app.log', '');
    chmodSync(space.path('out/app.log'), 0o604);
    await forward(space, configWith({}), 'a\n');
    expect(statsOf(space).map((stats) => stats.mode & 0o777)).toEqual([0o604]);
  });

  test('group applies to the file and its archives', async (context) => {
    const group = process.getuid() === 0 ? 1 : process.getgroups().find((id) => id !== process.getgid());
    if (group === undefined) context.skip('this user is in only one group');
    const space = new Workspace();
    await forward(space, configWith({ ...rolling(1, '.gz'), group }), each('ab'));
    expect(statsOf(space).map(({ gid }) => gid)).toEqual([group, group]);
  });

  test('an unknown group is named, and nothing is written', async () => {
    const space = new Workspace();
    const run = await forward(space, configWith({ group: 'no-such-group' }), 'a\n');
    expect(run.messages('failed')).toEqual([
      expect.stringContaining('Cannot find the group "no-such-group"'),
    ]);
    expect(space.files()).toEqual({});
  });
});

describe.for([
  ['.gz', 'gzip', '-dc'],
  ['.zip', 'unzip', '-p'],
])('%s archives, opened by %s', ([suffix, program, flag]) => {
  const textOf = (count) => Array.from({ length: count }, logLines('text', 1)).join('');

  /** Returns the size of the archive. */
  async function expectRoundTrip(context, text, compressionLevel) {
    const space = new Workspace();
    const archive = space.path(`out/app-1.log${suffix}`);
    const config = configWith({ ...rolling(Buffer.byteLength(text) - 1, suffix), compressionLevel });
    await forward(space, config, `${text}next\n`);
    const unpacked = execFileSync(requireProgram(context, program), [flag, archive], { maxBuffer: 2 ** 26 });
    expect(unpacked.equals(Buffer.from(text)), `level ${compressionLevel}`).toBe(true);
    return statSync(archive).size;
  }

  test('levels 0 to 9 all work, and each has its effect', async (context) => {
    const text = textOf(2000);
    const sizes = [];
    for (let level = 0; level <= 9; level++) sizes.push(await expectRoundTrip(context, text, level));
    expect(sizes[0]).toBeGreaterThan(text.length);
    expect(sizes[1]).toBeLessThan(text.length / 2);
    expect(sizes[9]).toBeLessThan(sizes[1]);
    expect(new Set(sizes).size).toBeGreaterThan(6);
    expect(await expectRoundTrip(context, text, undefined)).toBe(sizes[6]);
  });

  test.for([0, 6])(
    'many megabytes, compressed in parallel at level %i, come back whole',
    async (level, context) => {
      const text = textOf(100_000);
      expect(text.length).toBeGreaterThan(8 * 1024 ** 2);
      await expectRoundTrip(context, text, level);
    },
  );

  test('a file of exactly two blocks comes back whole', (context) =>
    expectRoundTrip(context, `${'x'.repeat(1023)}\n`.repeat(8192), 1));
});

test('a clean stop leaves nothing of ours in the output folder', async () => {
  const space = new Workspace();
  const run = await startEngine(space, configWith(rolling(1, '.gz')));
  space.write('logs/app.log', each('abc'));
  await run.stop();
  expect(space.names()).toEqual(['app-1.log.gz', 'app-2.log.gz', 'app.log']);
});
