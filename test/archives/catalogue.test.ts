import { execFileSync } from 'node:child_process';
import { hash } from 'node:crypto';
import { cpSync, readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { systemClock } from '../../src/platform/clock.ts';
import { skidway } from '../support/command.ts';
import { runOnce, startEngine } from '../support/engine.ts';
import { requireProgram } from '../support/programs.ts';
import { rolling, simpleConfig, until, Workspace } from '../support/workspace.ts';

const CATALOGUE = 'out/.app.log.skidway/catalogue-000001.jsonl';
const entriesIn = (space) =>
  space
    .read(CATALOGUE)
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line));

async function archived(suffix = '', appender = {}) {
  const space = new Workspace();
  const config = simpleConfig({ appender: { ...rolling(1, suffix), ...appender } });
  space.configure(config);
  space.write('logs/app.log', 'amount=121\namount=122\namount=123\nlive\n');
  await runOnce(space, config);
  const verify = async (...args) => {
    const { code, stdout } = await skidway(space, ['verify', '--json', ...args]);
    const { archives, problems, chains } = JSON.parse(stdout);
    return { code, results: archives.map(({ result }) => result).join(' '), problems, head: chains[0].head };
  };
  return { space, config, verify };
}

test('each archive is recorded with its facts', async () => {
  const { space } = await archived('.gz');
  const { archive } = entriesIn(space).find(({ type }) => type === 'archived');
  expect(archive).toMatchObject({
    sequence: 1,
    name: 'app-1.log.gz',
    records: 1,
    textBytes: 11,
    firstMs: expect.any(Number),
  });
  expect(archive.sha256).toBe(hash('sha256', readFileSync(space.path('out/app-1.log.gz'))));
});

test.for([
  [
    'the archives',
    {},
    (space) =>
      space
        .names()
        .filter((name) => name !== 'app.log')
        .forEach((name) => space.remove(`out/${name}`)),
  ],
  ['the whole folder', {}, (space) => space.remove('out')],
  ['direct files', { fileName: undefined }, (space) => space.remove('out')],
] as const)('no name is used again after %s have been shipped away', async ([, appender, ship]) => {
  const { space, config } = await archived('.gz', appender);
  const shipped = space.names().filter((name) => name.endsWith('.gz'));
  ship(space);
  space.append('logs/app.log', 'a\nb\nc\n');
  await runOnce(space, config);
  expect(space.names().filter((name) => name.endsWith('.gz')).length).toBeGreaterThan(1);
  expect(space.names().filter((name) => shipped.includes(name))).toEqual([]);
});

test('a limit counts only the archives that are there', async () => {
  const { space, config } = await archived('', { fileIndex: 'max', maxFiles: 3 });
  space.remove('out/app-3.log');
  space.append('logs/app.log', 'next\n');
  await runOnce(space, config);
  expect(space.output()).toBe('amount=121\namount=122\nlive\nnext\n');
});

test.for([{ filePattern: 'out/new/%i.gz' }, { fileName: 'out/renamed.log', filePattern: 'out/new/%i.gz' }])(
  'archives stay known after a change to %j',
  async (change) => {
    const { space, verify } = await archived();
    const config = simpleConfig({ appender: { ...rolling(1), ...change, fileIndex: 'max', maxFiles: 3 } });
    space.configure(config);
    space.append('logs/app.log', 'b\nc\n');
    await runOnce(space, config);
    expect(space.exists('out/app-1.log')).toBe(false);
    expect((await skidway(space, ['tail', '--all'])).stdout).toMatch(/amount=123\n(live\n)?b\nc\n$/);
    expect(await verify()).toMatchObject({ code: 0, results: 'ok ok ok' });
  },
);

describe('verify', () => {
  test.for([
    [
      'a change that Adler-32 misses',
      (space) => space.write('out/app-1.log', 'amount=202\n'),
      'damaged ok ok',
    ],
    ['a missing archive', (space) => space.remove('out/app-2.log'), 'missing ok ok'],
    ['an inserted one', (space) => space.write('out/app-9.log', 'forged\n'), 'inserted ok ok ok'],
    [
      'a swap',
      (space) => (
        space.rename('out/app-1.log', 'x'),
        space.rename('out/app-2.log', 'out/app-1.log'),
        space.rename('x', 'out/app-2.log')
      ),
      'damaged damaged ok',
    ],
  ] as const)('finds %s, also after another run and in a copy with no state', async ([, tamper, results]) => {
    const { space, config, verify } = await archived();
    tamper(space);
    expect(await verify()).toMatchObject({ code: 1, results });
    await runOnce(space, config);
    cpSync(space.path('out'), space.path('copy'), { recursive: true });
    space.remove('skidway.yaml');
    expect(await verify('copy')).toMatchObject({ code: 1, results });
  });

  test('finds a rewritten catalogue by its chain, its state, or a head that was kept', async () => {
    const { space, config, verify } = await archived('.gz', { fileIndex: 'max', maxFiles: 3 });
    const { head } = await verify();
    space.append('logs/app.log', 'more\n');
    await runOnce(space, config);
    expect(entriesIn(space).map(({ type }) => type)).toContain('deleted');
    expect(await verify('--head', head.toUpperCase())).toMatchObject({ code: 0, results: 'ok ok ok' });
    expect((await verify('--head', '0'.repeat(64))).problems).toEqual([expect.stringContaining('never had')]);
    const whole = space.read(CATALOGUE);
    space.write(CATALOGUE, whole.replace('"records":1', '"records":2'));
    expect((await verify()).problems).toEqual([expect.stringContaining('was changed or removed')]);
    space.write(CATALOGUE, whole.replace(/[^\n]*\n$/, ''));
    expect((await verify()).problems).toEqual([expect.stringContaining('the end of the catalogue')]);
  });

  test('takes in existing archives, and prints a list that sha256sum accepts', async () => {
    const space = new Workspace();
    space.write('out/app-4.log', 'theirs\n');
    space.write('logs/app.log', 'a\nb\n');
    space.configure(simpleConfig({ appender: rolling(1) }));
    await skidway(space, ['run', '--once']);
    const { code, stdout: input } = await skidway(space, ['verify', '--sums']);
    expect([code, execFileSync('sha256sum', ['-c'], { input, cwd: space.root, encoding: 'utf8' })]).toEqual([
      0,
      'out/app-4.log: OK\nout/app-5.log: OK\n',
    ]);
    space.write('out/app-4.log', 'THEIRS\n');
    expect((await skidway(space, ['verify'])).code).toBe(1);
  });
});

test('ARCHIVE_FINISHED is tried again until it is delivered, through a restart', async () => {
  const space = new Workspace();
  const tasks = [{ type: 'script', command: ['sh', '-c', 'test -e open && echo sent >> received'] }];
  const notifications = { rules: [{ types: ['ARCHIVE_FINISHED'], sendForEach: true, tasks }] };
  const config = simpleConfig({ appender: rolling(1), forwarder: { notifications } });
  space.write('logs/app.log', 'a\nb\nc\n');
  expect((await runOnce(space, config, { clock: systemClock })).warnings()).toContain('notification-failed');
  space.write('open', '');
  await runOnce(space, config, { clock: systemClock });
  await runOnce(space, config, { clock: systemClock });
  expect(space.read('received')).toBe('sent\nsent\n');
});

describe('routes', () => {
  const routed = (more = {}) =>
    simpleConfig({
      appender: {
        fileName: 'out/%X{origin.file}.txt',
        filePattern: 'out/%X{origin.file}-%i.txt.gz',
        sizeTrigger: 1,
        ...more,
      },
    });

  test('are spelled plainly, unless they have files already or the name is taken', async () => {
    const space = new Workspace();
    space.write('out/old-1%2Elog.txt', '');
    space.write('out/old%2D1%2Elog.txt', 'before\n');
    space.write('out/theirs-1.log.txt', 'theirs\n');
    for (const name of ['web-1', 'old-1', 'theirs-1']) space.write(`logs/${name}.log`, `${name}\n`);
    space.configure(routed({ sizeTrigger: 10, maxFiles: 1 }));
    await skidway(space, ['run', '--once']);
    space.append('logs/web-1.log', 'second line\nthird\n');
    await skidway(space, ['run', '--once']);
    expect(space.files()).toMatchObject({
      'web-1.log-1.txt.gz': 'web-1\nsecond line\n',
      'web-1.log.txt': 'third\n',
      'old%2D1%2Elog.txt': 'before\nold-1\n',
      'theirs-1.log.txt': 'theirs\n',
      'theirs%2D1%2Elog.txt': 'theirs-1\n',
    });
    const tail = (...args) => skidway(space, ['tail', '--all', ...args]);
    expect((await tail('--routes')).stdout).toBe('old-1.log\ntheirs-1.log\nweb-1.log\n');
    expect((await tail('--route', 'w*', '--route', 'theirs-1.log')).stdout.split('\n').sort()).toEqual([
      '',
      'theirs-1.log: theirs-1',
      'web-1.log: second line',
      'web-1.log: third',
      'web-1.log: web-1',
    ]);
    expect(await tail('--route', 'wbe')).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('There are: old-1.log, '),
    });
  });

  test('share maxAppenderSize, oldest first', async () => {
    const space = new Workspace();
    const config = routed({ filePattern: 'out/%X{origin.file}/%i', maxAppenderSize: 45 });
    for (const name of 'abc') {
      space.write(`logs/${name}.log`, `${name}23456789\n${name}23456789\n`);
      await runOnce(space, config);
    }
    expect(space.names()).toEqual(['a.log.txt', 'b.log.txt', 'c.log.txt', 'c.log/1']);
  });
});

describe('under rollBy: record', () => {
  const byRecord = (limit) =>
    simpleConfig({
      timeZone: 'UTC',
      flows: { f: [{ parse: 'json' }] },
      appender: { flow: 'f', filePattern: 'out/app-%d-%i.log', timeTrigger: 1, rollBy: 'record', ...limit },
    });
  const daysAgo = (days) => `{"timestamp":${Date.now() - days * 86_400_000},"message":"day ${days}"}\n`;

  test('stray records in separate runs evict no real day', async () => {
    const space = new Workspace();
    for (const days of [[4, 3, 2], [2], [3], [-9], [2], [-9], [3], [-5], [2]]) {
      space.append('logs/app.log', days.map(daysAgo).join(''));
      await runOnce(space, byRecord({ maxFiles: 3 }));
    }
    expect(space.output().match(/^day/gm)).toHaveLength(11);
  });

  test("maxAge goes by the records' dates", async () => {
    const space = new Workspace();
    space.append('logs/app.log', [9, 2, 0].map(daysAgo).join(''));
    await runOnce(space, byRecord({ maxAge: '5d' }));
    expect(space.output()).toBe('day 2\nday 0\n');
  });
});

test('minFreeSpace pauses writing and says so, and status --check fails', async () => {
  const space = new Workspace();
  const config = simpleConfig({ appender: { minFreeSpace: '9000TB' } });
  space.configure(config);
  space.write('logs/app.log', 'a\n');
  expect(await skidway(space, ['run', '--once'])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('minFreeSpace'),
  });
  const service = await startEngine(space, config);
  await until(() =>
    expect(service.engine.status().appenders[0].errors).toEqual([
      expect.stringContaining('Writing is paused'),
    ]),
  );
  await service.stop('reload');
  expect([space.output(), (await skidway(space, ['status', '--check'])).code]).toEqual(['', 1]);

  space.configure(simpleConfig());
  await skidway(space, ['run', '--once']);
  space.append('logs/app.log', 'b\n');
  const codes = [];
  for (const args of [['--check'], ['--max-lag', '2B'], ['--max-lag', '1B']])
    codes.push((await skidway(space, ['status', ...args])).code);
  expect([space.output(), codes]).toEqual(['a\n', [0, 0, 1]]);
});

test('the alert rules pass promtool, and name only metrics that exist', (context) => {
  expect(
    execFileSync(requireProgram(context, 'promtool'), ['check', 'rules', 'deploy/alerts.yaml'], {
      encoding: 'utf8',
    }),
  ).toContain('SUCCESS');
  const source = readFileSync('src/console/metrics.ts', 'utf8');
  for (const [, name] of readFileSync('deploy/alerts.yaml', 'utf8').matchAll(/skidway_(\w+)/g))
    expect(source).toContain(`'${name}'`);
});
