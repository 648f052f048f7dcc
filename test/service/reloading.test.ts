import { expect, test } from 'vitest';
import { eventsOf, reload, skidway, startService, statusOf } from '../support/command.ts';
import { lines, rolling, simpleConfig, until, Workspace } from '../support/workspace.ts';

async function running(args?) {
  const space = new Workspace();
  space.configure(simpleConfig());
  const service = await startService(space, args);
  const expectAfter = (line, text) => {
    space.append('logs/app.log', line);
    return until(() => expect(space.output()).toBe(text));
  };
  await expectAfter('a\n', 'a\n');
  return { space, service, expectAfter };
}

test('F27: a broken configuration leaves the old one running, and a good one then applies', async () => {
  const { space, service, expectAfter } = await running();
  space.write('skidway.yaml', 'forwarders: [unclosed');
  expect(await reload(service)).toMatchObject({
    level: 'error',
    msg: expect.stringContaining('skidway.yaml:1'),
  });
  await expectAfter('b\n', 'a\nb\n');
  expect((await statusOf(space)).reloadError).toContain('skidway.yaml:1');

  space.configure(simpleConfig({ appender: { layout: '> %m%n' } }));
  expect((await reload(service)).event).toBe('reloaded');
  await expectAfter('c\n', 'a\nb\n> c\n');
  expect((await statusOf(space)).reloadError).toBeUndefined();
});

test.for([
  [
    'is refused only on opening',
    simpleConfig({
      forwarder: {
        appenders: {
          main: { type: 'table', warehouse: 'lake', database: 'a', table: 'b', createTable: false },
        },
      },
    }),
    'There is no table',
  ],
  ['moves the state', simpleConfig({ stateDir: 'elsewhere' }), 'stateDir cannot change'],
])('F27: a configuration that %s leaves the old one running', async ([, config, reason]) => {
  const { space, service, expectAfter } = await running();
  space.configure(config);
  expect(await reload(service)).toMatchObject({
    event: 'reload-refused',
    msg: expect.stringContaining(reason),
  });
  await expectAfter('b\n', 'a\nb\n');
});

test('F27: reloads in the middle of writes and rolls lose and repeat nothing', async () => {
  const { space, service } = await running();
  for (let round = 0; round < 8; round++) {
    space.configure(simpleConfig({ appender: rolling(20_000 + round * 1000, '.gz') }));
    space.append('logs/app.log', lines('a', round * 5000 + 1, (round + 1) * 5000));
    await reload(service);
  }
  await service.kill();
  expect(space.output() === space.read('logs/app.log')).toBe(true);
  expect(eventsOf(service, 'reloaded')).toHaveLength(8);
});

test('--watch-config reloads when an editor replaces the file', async () => {
  const { space, service, expectAfter } = await running(['run', '--watch-config']);
  space.write('draft', JSON.stringify(simpleConfig({ appender: { layout: '> %m%n' } })));
  space.rename('draft', 'skidway.yaml');
  await service.logged('Reloaded');
  await expectAfter('b\n', 'a\n> b\n');
});

test('a service with nothing to do waits for a reload to give it work', async () => {
  const space = new Workspace();
  space.configure({});
  space.write('logs/app.log', 'a\n');
  const service = await startService(space);
  space.configure(simpleConfig());
  await reload(service);
  await until(() => expect(space.output()).toBe('a\n'));
});

test.for([
  ['state', ['run'], 'is in use by process'],
  ['output', ['run', '--state-dir', 'other'], 'is already being written by process'],
])(
  'F26: a second instance on the same %s is refused, but a dead one blocks nothing',
  async ([, args, reason]) => {
    const { space, service, expectAfter } = await running();
    const second = await skidway(space, args);
    expect(second.stderr).toContain(`${reason} ${service.child.pid}`);
    expect(second.code).toBe(1);
    await expectAfter('b\n', 'a\nb\n');
    expect((await statusOf(space)).pid).toBe(service.child.pid);

    await service.kill('SIGKILL');
    await startService(space);
    await expectAfter('c\n', 'a\nb\nc\n');
  },
);

test.for(['out/app.log', './out/../out/app.log', 'linked/app.log'])(
  'F26: a second forwarder into %s is refused',
  async (fileName) => {
    const space = new Workspace();
    const config = simpleConfig();
    const second = { sources: ['app'], appenders: { main: { type: 'file', fileName } } };
    space.configure({ ...config, forwarders: { ...config.forwarders, second } });
    space.write('out/app.log', '');
    space.link('out', 'linked');
    space.write('logs/app.log', 'a\n');
    const { code, stderr } = await skidway(space, ['run', '--once']);
    expect(stderr).toMatch(/archive\/main|already being written/);
    expect(code).not.toBe(0);
    expect(space.output()).toBe('');
  },
);
