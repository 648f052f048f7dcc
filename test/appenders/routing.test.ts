import { describe, expect, test } from 'vitest';
import { systemDisk } from '../../src/storage/disk.ts';
import { runOnce } from '../support/engine.ts';
import { Workspace } from '../support/workspace.ts';
import { configWith, DAY_MS, forward } from './support.ts';

const routed = (appender = {}) =>
  configWith(
    { flow: 'json', fileName: 'out/%X{host}.log', ...appender },
    { flows: { json: [{ parse: 'json' }] } },
  );
const ROLLING = { filePattern: 'out/%X{host}-%i.log', sizeTrigger: 1 };
const record = (host, message = 'x', more = {}) => `${JSON.stringify({ host, message, ...more })}\n`;
const records = (host, messages) => messages.replaceAll(/./g, (message) => record(host, message));
const strays = (run) => run.engine.status().appenders[0].events['route-overflow']?.count;

test('each value gets a rolling set of its own, in order, across runs', async () => {
  const space = new Workspace();
  const config = routed({ ...ROLLING, sizeTrigger: 3 });
  await forward(space, config, record('web', 'a') + record('db', 'b') + record('web', 'c'));
  await forward(space, config, record('web', 'd') + record('db', 'e'));
  expect(space.files()).toEqual({ 'web-1.log': 'a\nc\n', 'web.log': 'd\n', 'db.log': 'b\ne\n' });
});

describe.for(['out/%X{host}.log', 'out/%X{host}/app.log', 'out/%X{host}'])('in %s', (fileName) => {
  const HOSTS = [
    '..',
    '.',
    '../../escape',
    'a/b',
    'a%2Fb',
    '.hidden',
    '-rf',
    'a b',
    'a\nb',
    'a\0b',
    'größe',
    '%d',
    '_other',
  ];

  test('F30: a value is escaped reversibly and never leaves the folder', async () => {
    const space = new Workspace();
    const hosts = [...HOSTS, space.path('absolute')];
    await forward(
      space,
      routed({ fileName }),
      hosts.map((host, index) => record(host, String(index))).join(''),
    );
    const found = Object.entries(space.files()).map(([name, text]) => [
      decodeURIComponent(name.replace(/(\/app)?\.log$/, '')),
      text,
    ]);
    expect(Object.fromEntries(found)).toEqual(
      Object.fromEntries(hosts.map((host, index) => [host, `${index}\n`])),
    );
    expect(space.names('.').filter((name) => !/^(out|\.skidway)\//.test(name))).toEqual(['logs/app.log']);
  });
});

test('the file of web-1 is never taken for an archive of web', async () => {
  const space = new Workspace();
  await forward(space, routed({ ...ROLLING, maxFiles: 1 }), records('web-1', 'x') + records('web', 'abc'));
  expect(space.files()).toEqual({ 'web%2D1.log': 'x\n', 'web-1.log': 'b\n', 'web.log': 'c\n' });
});

test('two values cannot be shifted to spell one name', async () => {
  const space = new Workspace();
  const text = record('a-b', '1', { app: 'c' }) + record('a', '2', { app: 'b-c' });
  await forward(space, routed({ fileName: 'out/%X{host}-%X{app}.log' }), text);
  expect(space.files()).toEqual({ 'a%2Db-c.log': '1\n', 'a-b-c.log': '2\n' });
});

test('a value that is missing, empty or too long goes to _other, and is counted', async () => {
  const space = new Workspace();
  const text = record(undefined, 'a') + record('', 'b') + record('h'.repeat(300), 'c') + record('web', 'd');
  const run = await forward(space, routed(), text);
  expect(space.read('out/_other.log').split('\n').sort()).toEqual(['', 'a', 'b', 'c']);
  expect(space.read('out/web.log')).toBe('d\n');
  expect(strays(run)).toBe(3);
});

test('two long values in one name do not stop the appender', async () => {
  const space = new Workspace();
  const names = { fileName: 'out/%X{host}-%X{app}.log', filePattern: 'out/%X{host}-%X{app}-%d-%i.log.gz' };
  const long = (message) => record('h'.repeat(128), message, { app: 'a'.repeat(128) });
  const text = long('1') + long('2') + record('web', '3', { app: 'shop' });
  const run = await forward(space, routed({ ...names, sizeTrigger: 1 }), text);
  expect(run.messages('failed')).toEqual([]);
  expect(Object.values(space.files()).sort()).toEqual(['1\n', '2\n', '3\n']);
});

test('values past maxRoutes go to _other, also after a restart', async () => {
  const space = new Workspace();
  const config = routed({ maxRoutes: 2 });
  await forward(space, config, record('a', '1') + record('b', '2') + record('c', '3'));
  const run = await forward(space, config, record('d', '4') + record('a', '5'));
  expect(space.files()).toEqual({ 'a.log': '1\n5\n', 'b.log': '2\n', '_other.log': '3\n4\n' });
  expect(strays(run)).toBe(2);
});

test('a busy route cannot push out the archives of a quiet one', async () => {
  const space = new Workspace();
  await forward(space, routed({ ...ROLLING, maxFiles: 2 }), records('db', 'ab') + records('web', 'cdefgh'));
  expect(space.files()).toEqual({
    'db-1.log': 'a\n',
    'db.log': 'b\n',
    'web-1.log': 'f\n',
    'web-2.log': 'g\n',
    'web.log': 'h\n',
  });
});

test('an idle route is rolled on time, and its archives expire', async () => {
  const space = new Workspace();
  const config = routed({ filePattern: 'out/%X{host}-%d.log', timeTrigger: 1, maxAge: '7d' });
  const today = new Date().toISOString().slice(0, 10);
  const noon = Date.parse(`${today}T12:00Z`);
  await forward(space, config, record('idle', 'a'), noon);
  await forward(space, config, '', noon + DAY_MS);
  expect(space.files()).toEqual({ [`idle-${today}.log`]: 'a\n' });
  await forward(space, config, record('web', 'b'), noon + 9 * DAY_MS);
  expect(space.files()).toEqual({ 'web.log': 'b\n' });
});

test('more routes than handles all get their records', async () => {
  const space = new Workspace();
  const hosts = Array.from({ length: 300 }, (_, index) => `h${index}`);
  const open = new Set();
  let mostOpen = 0;
  const disk = {
    ...systemDisk,
    open(path, flags, mode) {
      const fd = systemDisk.open(path, flags, mode);
      mostOpen = Math.max(mostOpen, open.add(fd).size);
      return fd;
    },
    close: (fd) => (open.delete(fd), systemDisk.close(fd)),
  };
  for (const name of ['one', 'two'])
    space.write(`logs/${name}.log`, hosts.map((host) => record(host, host, { name })).join(''));
  await runOnce(space, routed(), { disk });
  expect(space.files()).toEqual(
    Object.fromEntries(hosts.map((host) => [`${host}.log`, `${host}\n${host}\n`])),
  );
  expect(mostOpen).toBeLessThan(100);
  expect(open.size).toBe(0);
});
