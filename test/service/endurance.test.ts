import { chmodSync, mkdirSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { eventsOf, launch, skidway, startService, statusOf } from '../support/command.ts';
import { requireProgram } from '../support/programs.ts';
import { simpleConfig, until, Workspace } from '../support/workspace.ts';

/** Root may read and write anywhere, unless it gives those rights up. */
const withoutPrivilege = (context) =>
  process.getuid() === 0
    ? [requireProgram(context, 'setpriv'), '--bounding-set=-dac_override,-dac_read_search']
    : [];

test.for(['shut', 'shut/app.log'])(
  'an unreadable %s is shown and waited for, while other files flow on',
  async (name, context) => {
    const space = new Workspace();
    space.configure(simpleConfig({ source: { paths: ['logs/*.log', 'shut/*.log'] } }));
    space.write('logs/app.log', 'a\n');
    space.write('shut/app.log', 'b\n');
    chmodSync(space.path(name), 0);
    space.cleanUps.push(() => chmodSync(space.path(name), 0o700));
    expect(await launch(space, ['run', '--once'], withoutPrivilege(context)).exited).toBe(1);
    expect(space.output()).toBe('a\n');

    await startService(space, ['run'], withoutPrivilege(context));
    expect((await statusOf(space)).sources[0].errors).toEqual([expect.stringContaining(space.path(name))]);
    chmodSync(space.path(name), 0o700);
    space.write('logs/empty.log', '');
    await until(() => expect(space.output()).toBe('a\nb\n'));
    await until(async () => expect((await statusOf(space)).sources[0].errors).toEqual([]));
  },
);

test('an unwritable folder makes its appender back off and resume, while the other carries on', async (context) => {
  const space = new Workspace();
  const config = simpleConfig();
  Object.assign(config.forwarders.archive.appenders, { second: { type: 'file', fileName: 'shut/app.log' } });
  space.configure(config);
  mkdirSync(space.path('shut'), 0o500);
  space.write('logs/app.log', 'a\n');
  const service = await startService(space, ['run'], withoutPrivilege(context));
  space.append('logs/app.log', 'b\n');
  await until(() => expect(space.output()).toBe('a\nb\n'));
  expect((await statusOf(space)).appenders).toMatchObject([
    { errors: [], lagBytes: 0 },
    { errors: [expect.stringMatching(/EACCES.*shut/)], lagBytes: 4 },
  ]);
  expect((await skidway(space, ['status'])).stdout).toContain('appender archive/second: FAILING, 4 B behind');

  chmodSync(space.path('shut'), 0o700);
  await service.logged('Working again');
  expect(space.read('shut/app.log')).toBe('a\nb\n');
  expect(eventsOf(service, 'failed')).toHaveLength(1);

  // The lock cannot be removed now.
  chmodSync(space.path('shut'), 0o500);
  space.cleanUps.push(() => chmodSync(space.path('shut'), 0o700));
  service.child.kill('SIGHUP');
  await service.logged('Reloaded');
  space.append('logs/app.log', 'c\n');
  await until(() => expect(space.output()).toBe('a\nb\nc\n'));
  expect(await service.kill()).toBe(0);
});

test('a line that would hang a regex is set aside and reported, and the rest flow on', async () => {
  const space = new Workspace();
  const hostile = `${'a'.repeat(60)}!`;
  space.configure(
    simpleConfig({ appender: { flow: 'words' }, flows: { words: [{ filter: { matches: '^(a+)+$' } }] } }),
  );
  space.write('logs/app.log', `a\n${hostile}\naa\n`);
  const service = await startService(space);
  await service.logged('set aside');
  space.append('logs/app.log', 'aaa\n');
  await until(() => expect(space.output()).toBe('a\naa\naaa\n'));

  const saved = space.names('.skidway').find((name) => name.includes('/set-aside/'));
  expect(JSON.parse(space.read(`.skidway/${saved}`)).record).toMatchObject({
    message: hostile,
    origin: { file: 'app.log' },
  });
  expect((await statusOf(space)).appenders[0].events['set-aside']).toMatchObject({
    count: 1,
    lastMessage: expect.stringContaining(saved),
  });
});

test('F16: 20,000 live files are followed under ulimit -n 1024', async () => {
  const space = new Workspace();
  const numbers = Array.from({ length: 20_000 }, (_, index) => index);
  const some = numbers.filter((number) => number % 10 === 0);
  const expectSoon = async (expected) => {
    await until(() => expect(space.output().length).toBeGreaterThanOrEqual(expected.join('').length));
    expect(space.output().split(/^/m).sort().join('') === expected.toSorted().join('')).toBe(true);
  };
  space.configure(simpleConfig());
  for (const number of numbers) writeFileSync(space.path(`logs/${number}.log`), `first ${number}\n`);
  const service = await startService(space, ['run'], ['sh', '-c', 'ulimit -n 1024 && exec "$@"', 'sh']);
  const first = numbers.map((number) => `first ${number}\n`);
  await expectSoon(first);
  for (const number of some) space.append(`logs/${number}.log`, `second ${number}\n`);
  await expectSoon([...first, ...some.map((number) => `second ${number}\n`)]);
  expect(await service.kill()).toBe(0);
  expect(eventsOf(service, 'failed')).toEqual([]);
});
