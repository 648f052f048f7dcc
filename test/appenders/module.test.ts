import { readFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { describe, expect, test } from 'vitest';
import { eventsOf, reload, skidway, startService } from '../support/command.ts';
import { simpleConfig, until, Workspace } from '../support/workspace.ts';

/** It notes each call in `calls`. While there is a file named after a call, that call does what the file says. */
const PLUGIN = `
import { appendFileSync, existsSync, readFileSync } from 'node:fs';
export default function (options, context) {
  const call = (name) => (value) => {
    const order = existsSync(name) && readFileSync(name, 'utf8');
    appendFileSync('calls', JSON.stringify({ name, value }) + '\\n');
    if (order === 'throw') throw new Error('out of order');
    if (order === 'hang') return new Promise(() => {});
  };
  call('create')({ options, context });
  return { write: call('write'), flush: call('flush'), close: call('close') };
}`;

function withPlugin(root = {}) {
  const space = new Workspace();
  const hook = { type: 'module', module: './plugin.mjs', options: { colour: 'red' } };
  const config = simpleConfig(root);
  Object.assign(config.forwarders.archive.appenders, { hook });
  space.configure(config);
  space.write('plugin.mjs', PLUGIN);
  space.write('logs/app.log', 'same\nsame\n');
  const calls = () =>
    space
      .read('calls')
      .split('\n')
      .slice(0, -1)
      .map((line) => JSON.parse(line));
  const records = () => calls().flatMap(({ name, value }) => (name === 'write' ? value : []));
  return { space, calls, records };
}

test('a plug-in is made, given whole records, flushed and closed', async () => {
  const { space, calls } = withPlugin();
  expect((await skidway(space, ['run', '--once'])).code).toBe(0);
  const record = {
    id: expect.any(String),
    message: 'same',
    timestamp: expect.closeTo(Date.now(), -5),
    level: 'INFO',
    logger: 'app',
    thread: 'archive',
    fields: {},
    origin: { source: 'app', host: hostname(), path: space.path('logs/app.log'), file: 'app.log' },
  };
  expect(calls()).toEqual([
    {
      name: 'create',
      value: { options: { colour: 'red' }, context: { name: 'archive/hook', baseDir: space.root } },
    },
    { name: 'write', value: [record, record] },
    { name: 'flush' },
    { name: 'close' },
  ]);
});

test('after a crash, records come again with the same ids, though the file has grown', async () => {
  const { space, records } = withPlugin();
  space.write('flush', 'hang');
  const service = await startService(space);
  await until(() => expect(records()).toHaveLength(2));
  await service.kill('SIGKILL');
  space.remove('flush');
  space.append('logs/app.log', 'new\n');
  await skidway(space, ['run', '--once']);
  await skidway(space, ['run', '--once']);

  expect(records().map(({ message }) => message)).toEqual(['same', 'same', 'same', 'same', 'new']);
  expect(records().slice(2, 4)).toEqual(records().slice(0, 2));
  expect(new Set(records().map(({ id }) => id)).size).toBe(3);
});

test.for(['write', 'flush'])(
  'a plug-in whose %s throws is made anew and sent the same records',
  async (call) => {
    const { space, calls, records } = withPlugin();
    space.write(call, 'throw');
    const service = await startService(space);
    await service.logged(`failed to ${call}: out of order`);
    space.remove(call);
    await service.logged('Working again');
    expect(calls().filter(({ name }) => name === 'create').length).toBeGreaterThan(1);
    expect(records().slice(-2)).toEqual(records().slice(0, 2));
    expect(space.output()).toBe('same\nsame\n');
  },
);

describe.for(['write', 'flush', 'close'])('a plug-in whose %s never settles', (call) => {
  async function stuck() {
    const { space, calls } = withPlugin({ shutdownTimeout: '200ms' });
    space.write(call, 'hang');
    const service = await startService(space);
    const reached = call === 'close' ? 'write' : call;
    await until(() => expect(calls().map(({ name }) => name)).toContain(reached));
    return { space, service };
  }

  test('does not block a reload', async () => {
    const { space, service } = await stuck();
    if (call !== 'close') space.remove(call);
    expect((await reload(service)).event).toBe('reloaded');
    space.append('logs/app.log', 'later\n');
    await until(() => expect(space.output()).toBe('same\nsame\nlater\n'));
  });

  test('does not keep the rest from stopping cleanly', async () => {
    const { space, service } = await stuck();
    expect(await service.kill()).toBe(0);
    expect(eventsOf(service, 'stopped')).toHaveLength(1);
    expect(space.files()).toEqual({ 'app.log': 'same\nsame\n' });
  });
});

test.for([
  ['export const write = () => {};', 'must have a function as its default export'],
  ['export default () => ({});', 'must return an object with a write function'],
  ['not JavaScript', 'Cannot load the module ./plugin.mjs'],
])('the module `%s` fails with a reason', async ([text, reason]) => {
  const { space } = withPlugin();
  space.write('plugin.mjs', text);
  expect(await skidway(space, ['run', '--once'])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining(reason),
  });
  expect(space.output()).toBe('same\nsame\n');
});

test('the example in config/ files each error once', async () => {
  const space = new Workspace();
  const example = (name) => readFileSync(new URL(`../../config/${name}`, import.meta.url));
  space.write('skidway.yaml', example('plugin.yaml'));
  space.write('plugins/inbox.js', example('plugins/inbox.js'));
  for (const text of ['INFO fine\nERROR one\n', 'ERROR two\n']) {
    space.append('logs/app.log', text);
    expect(await skidway(space, ['run', '--once', '--quiet'])).toEqual({ code: 0, stdout: '', stderr: '' });
  }
  const entries = Object.values(space.files('out/inbox')).map((text) => JSON.parse(text));
  expect(entries.map(({ message }) => message).sort()).toEqual(['ERROR one', 'ERROR two']);
  expect(entries[0].file).toBe(space.path('logs/app.log'));
});
