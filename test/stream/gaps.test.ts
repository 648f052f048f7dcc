import { cpSync } from 'node:fs';
import { expect, test } from 'vitest';
import { reach } from '../../bench/stream/servers.js';
import { until } from '../support/workspace.ts';
import { setUp } from './support.ts';

/** Sends one line as one message. */
const sender =
  ({ space, publish }, options = {}) =>
  (line) => (space.append('logs/a.log', `${line}\n`), publish(options));

test.for([{}, { group: 'writers' }])(
  'reports messages that expired unread, once: %o',
  async (options, context) => {
    const scene = await setUp(context);
    const { space, nats, write } = scene;
    const send = sender(scene, { partitions: 1 });
    await send('read');
    await write(options);
    await send('lost');
    await nats.manager.streams.purge('logs');
    await send('kept');
    expect((await write(options)).messages('gap')).toEqual([
      expect.stringContaining('Messages 2 to 2 left the stream logs'),
    ]);
    expect((await write(options)).messages('gap')).toEqual([]);
    expect(space.read('out/app.log')).toBe('read\nkept\n');
  },
);

test('an idle partition has no gap when the others expire, for any member', async (context) => {
  const scene = await setUp(context);
  const { nats, write } = scene;
  const send = sender(scene);
  await send('one');
  await write({ group: 'writers', name: 'first' });
  await send('two');
  await write({ group: 'writers', name: 'second' });
  await nats.manager.streams.purge('logs');
  await send('three');
  expect((await write({ group: 'writers', name: 'first' })).messages('gap')).toEqual([]);
  expect(scene.written()).toEqual(['one', 'three', 'two']);
});

test('a new member reports what the group had not read', async (context) => {
  const scene = await setUp(context);
  const send = sender(scene, { partitions: 1 });
  await send('read');
  await scene.write({ group: 'writers', name: 'first' });
  await send('lost');
  await scene.nats.manager.streams.purge('logs');
  expect((await scene.write({ group: 'writers', name: 'second' })).messages('gap')).toHaveLength(1);
  expect((await scene.write({ group: 'later', name: 'third' })).messages('gap')).toEqual([]);
});

test('reports a message deleted from the middle', async (context) => {
  const scene = await setUp(context);
  for (const line of ['one', 'two', 'three']) await sender(scene)(line);
  await scene.nats.manager.streams.deleteMessage('logs', 2);
  expect((await scene.write()).messages('gap')).toEqual([
    expect.stringContaining('Message 2, on skidway.logs.'),
  ]);
});

test.for([{}, { group: 'writers', lease: '1s' }])(
  'starts afresh in a stream that was made again: %o',
  async (options, context) => {
    const scene = await setUp(context);
    const { space, nats, startWriter } = scene;
    const send = sender(scene);
    for (const line of ['one', 'two', 'three']) await send(line);
    const writer = await startWriter(options);
    await until(() => expect(space.read('out/app.log')).toBe('one\ntwo\nthree\n'));
    await nats.manager.streams.delete('logs');
    await send('four');
    await until(() => expect(space.read('out/app.log')).toBe('one\ntwo\nthree\nfour\n'));
    expect(writer.messages('gap')).toEqual([expect.stringContaining('deleted and made again')]);
  },
);

test('another stream in the configuration is read from its start, with no gap', async (context) => {
  const scene = await setUp(context);
  const { space, nats, write } = scene;
  for (const name of ['old', 'new']) await nats.manager.streams.add({ name, subjects: [name] });
  for (const name of ['new', 'old']) await nats.publish(name, name);
  for (const stream of ['old', 'new']) expect((await write({ stream })).warnings()).toEqual([]);
  expect(space.read('out/app.log')).toBe('old\nnew\n');
  for (const stream of ['one', 'two'])
    expect((await sender(scene, { stream })('line')).warnings()).toEqual([]);
});

test('a consumer that stays quiet while its partition grows is replaced', async (context) => {
  const scene = await setUp(context);
  const { space, nats, publish, startWriter } = scene;
  await publish({ partitions: 1 });
  await startWriter();
  const [{ name, config }] = await until(async () => {
    const consumers = await nats.manager.consumers.list('logs').next();
    expect(consumers).toHaveLength(1);
    return consumers;
  });
  // It now sees nothing new, like one on a replica that cannot catch up.
  const filter = 'skidway.logs.0.nobody';
  const change = JSON.stringify({ stream_name: 'logs', config: { ...config, filter_subject: filter } });
  const answer = await nats.connection.request(`$JS.API.CONSUMER.CREATE.logs.${name}.${filter}`, change);
  expect(answer.json().error).toBeUndefined();
  await sender(scene, { partitions: 1 })('line');
  await until(() => expect(space.read('out/app.log')).toBe('line\n'));
});

test('both ends notice a server that has forgotten its last messages', async (context) => {
  const scene = await setUp(context);
  const { space, nats, write } = scene;
  const [send, [server]] = [sender(scene), nats.servers];
  const restart = async (meanwhile) => {
    await server.kill('SIGINT');
    meanwhile();
    server.start();
    await (await reach([server])).connection.close();
  };
  await send('synced');
  await restart(() => cpSync(server.home, space.path('synced'), { recursive: true }));
  await send('unsynced');
  await write();
  await restart(() => (space.remove('nats/nats-1'), space.rename('synced', 'nats/nats-1')));
  expect((await send('later')).messages('gap')).toEqual([expect.stringContaining('has lost message 2')]);
  expect((await write()).messages('gap')).toEqual([expect.stringContaining('has used their numbers again')]);
});
