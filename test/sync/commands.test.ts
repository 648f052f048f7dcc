import { mkdirSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { launch, reload, skidway, startService, statusOf } from '../support/command.ts';
import { lines, simpleConfig, until, Workspace } from '../support/workspace.ts';

const COPY = 'repository/here/app.log';

function configOf(task = {}, node = {}) {
  const nodes = [{ repositoryDirectory: 'here', directories: [{ syncDirectory: 'logs' }], ...node }];
  return simpleConfig({
    syncTasks: { web: { type: 'mirror', schedule: 'manual', repository: 'repository', nodes, ...task } },
    sources: { app: { type: 'sync', task: 'web' } },
  });
}

function mirroring(...options) {
  const space = new Workspace();
  mkdirSync(space.path('repository'));
  space.write('logs/app.log', lines('a', 1, 100));
  space.configure(configOf(...options));
  return space;
}

describe.each(['stopped', 'running'])('with the service %s', (state) => {
  test('a task is planned, run, verified and forced', async () => {
    const space = mirroring();
    if (state === 'running') await startService(space);
    const sync = (...args) => skidway(space, ['sync', args[0], 'web', ...args.slice(1)]);

    expect(await sync('run', '--dry-run')).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/^fetch .*app\.log/),
    });
    expect([space.names('repository'), space.exists('.skidway')]).toEqual([[], state === 'running']);
    expect(JSON.parse((await sync('run', '--json')).stdout)).toMatchObject({
      outcome: 'ok',
      counts: { fetch: 1 },
    });
    expect((await sync('verify')).code).toBe(0);

    space.remove(COPY);
    expect(await sync('verify')).toMatchObject({
      code: 1,
      stdout: expect.stringMatching(/^missing .*app\.log/),
    });
    expect((await sync('force', '--all', '--dry-run')).stdout).toMatch(/^fetch/);
    await sync('force', '--all');
    expect([space.exists(COPY), (await statusOf(space)).tasks[0].forced]).toEqual([false, ['all']]);
    await sync('run');
    expect(space.read(COPY)).toBe(lines('a', 1, 100));

    const [task] = (await statusOf(space)).tasks;
    expect([task.forced, task.history.map(({ kind }) => kind)]).toEqual([
      [],
      ['run', 'verify', 'verify', 'run'],
    ]);
    expect((await skidway(space, ['status'])).stdout).toContain('task web: ok, runs only when asked');
    expect(await skidway(space, ['sync', 'run', 'wbe'])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('there is no syncTask "wbe": use web'),
    });
  });
});

describe('run --once', () => {
  test('runs the tasks, forwards what they fetched, and writes the metric events', async () => {
    const space = mirroring({ schedule: '0 0 2 ? * *' });
    expect((await skidway(space, ['run', '--once'])).code).toBe(0);
    expect(space.output()).toBe(lines('a', 1, 100));
    const events = space
      .read('.skidway/log/metricevent.log')
      .trimEnd()
      .split('\n')
      .map((line) => JSON.parse(line));
    expect(events[0]).toMatchObject({ event: 'event.data-sync.start', 'task.name': 'web' });
    expect(events.at(-1)).toMatchObject({
      event: 'event.data-sync.end',
      'job.id': events[0]['job.id'],
      'job.status': 'ok',
    });
  });

  test('leaves a manual task alone', async () => {
    const space = mirroring();
    expect([(await skidway(space, ['run', '--once'])).code, space.names('repository')]).toEqual([0, []]);
  });

  test('exits with 1 after a failed task, which status then shows', async () => {
    const space = mirroring({ schedule: '1m' });
    space.remove('logs');
    expect((await skidway(space, ['run', '--once'])).code).toBe(1);
    expect((await statusOf(space)).tasks[0].errors).toEqual([expect.stringContaining('logs')]);
  });
});

test.each([
  [['sync', 'run', 'web'], 1],
  [['run', '--once'], 1],
  [['run'], 0],
])('SIGTERM ends %j in the middle of a transfer', async (args, code) => {
  const space = mirroring({ schedule: 'startup' }, { readDataThroughput: '200KB' });
  space.write('logs/app.log', lines('a', 1, 400_000));
  const run = launch(space, args);
  await until(() => expect(space.exists(COPY)).toBe(true));
  expect(await run.kill()).toBe(code);
  expect((await statusOf(space)).tasks[0].history).toMatchObject([{ outcome: 'stopped' }]);
});

test('a reload adds a task, leaves it alone while it is unchanged, and removes it', async () => {
  const space = mirroring();
  const withTask = configOf({ schedule: 'startup' });
  space.configure({});
  const service = await startService(space);
  const tasksAfter = async (config) => {
    space.configure(config);
    await reload(service);
    return (await statusOf(space)).tasks;
  };
  await tasksAfter(withTask);
  await until(() => expect(space.output()).toBe(lines('a', 1, 100)));
  await skidway(space, ['sync', 'verify', 'web']);
  const [task] = await tasksAfter({ ...withTask, shutdownTimeout: '5s' });
  expect([task.current, task.history.map(({ kind }) => kind)]).toEqual([null, ['verify', 'run']]);
  expect(await tasksAfter({})).toEqual([]);
});

test('replay refuses --to for failed records, which it would not follow', async () => {
  const { code, stderr } = await skidway(mirroring(), ['replay', 'archive', '--to', 'archive/main']);
  expect([code, stderr]).toEqual([2, expect.stringContaining('without --to')]);
});
