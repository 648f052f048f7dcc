import { randomBytes } from 'node:crypto';
import { cpSync } from 'node:fs';
import { expect, test } from 'vitest';
import { subjectsFor } from '../../src/remote/jetstream/subjects.ts';
import { faultyLink } from '../support/nats.ts';
import { lines, until } from '../support/workspace.ts';
import { setUp, sorted } from './support.ts';

/** Lines that do not compress. */
const noise = (bytes) =>
  randomBytes(bytes)
    .toString('base64')
    .replaceAll(/.{100}/g, '$&\n');

const copyState = (space, from, to) =>
  cpSync(space.path(`state/${from}`), space.path(`state/${to}`), { recursive: true });

/** A run whose publish is cut off, after which only its journal is left. */
async function interruptedRun(context, how, streamConfig = {}) {
  const scene = await setUp(context);
  const { space, nats, publish } = scene;
  await nats.manager.streams.add({
    name: 'logs',
    subjects: subjectsFor('logs', 2),
    duplicate_window: 100e6,
    ...streamConfig,
  });
  space.write('logs/a.log', lines('a', 1, 10));
  await publish();
  space.append('logs/a.log', lines('a', 11, 20));
  const link = await faultyLink(space, nats.servers[0]);
  const interruption = link.interrupt('Skidway-Positions', how);
  expect((await publish({ account: link.account })).warnings()).toContain('failed');
  return { ...scene, ...(await interruption) };
}

/** The duplicate window has passed when the server takes an id a second time. */
async function outlastDuplicateWindow(nats) {
  const probe = () => nats.publish('skidway.logs.parts.probe', '', { msgID: 'probe' });
  await probe();
  await until(async () => expect((await probe()).duplicate).toBe(false));
}

test('does not send again what arrived unconfirmed, however long ago', async (context) => {
  const { space, nats, publish, write } = await interruptedRun(context, 'delivered');
  await outlastDuplicateWindow(nats);
  space.append('logs/a.log', lines('a', 21, 30));
  const run = await publish();
  expect([run.messages('recovered').length, run.warnings()]).toEqual([1, []]);
  await write();
  expect(space.read('out/app.log')).toBe(lines('a', 1, 30));
});

test('a message that arrives after its records were sent again is refused', async (context) => {
  const { space, nats, publish, write, deliver } = await interruptedRun(context, 'held');
  await publish();
  await outlastDuplicateWindow(nats);
  await deliver();
  await write();
  expect(space.read('out/app.log')).toBe(lines('a', 1, 20));
});

test('a message that arrives after recovery has looked for it is found', async (context) => {
  const { space, nats, startEdge, write, deliver } = await interruptedRun(context, 'held');
  const link = await faultyLink(space, nats.servers[0]);
  const interruption = link.interrupt('Skidway-Positions', 'held');
  space.append('logs/a.log', lines('a', 21, 30));
  const edge = await startEdge({ account: link.account });
  const second = await interruption;
  await Promise.all([deliver(), second.deliver()]);
  await until(() => expect(edge.messages('resumed')).not.toEqual([]));
  await edge.stop();
  await write();
  expect(space.read('out/app.log')).toBe(lines('a', 1, 30));
});

test('says so when retention has removed the evidence of an interrupted publish', async (context) => {
  const { nats, publish } = await interruptedRun(context, 'delivered');
  await until(async () => expect((await nats.state()).last_seq).toBe(2));
  await outlastDuplicateWindow(nats);
  await nats.manager.streams.purge('logs');
  expect((await publish()).warnings()).toEqual(['possible-repeats']);
  expect((await publish()).warnings()).toEqual([]);
});

test('carries on quietly when its last message has expired', async (context) => {
  const { space, nats, startEdge, write } = await setUp(context);
  space.write('logs/a.log', 'first\n');
  const edge = await startEdge();
  await until(async () => expect((await nats.state()).messages).toBe(1));
  await nats.manager.streams.purge('logs');
  space.append('logs/a.log', 'second\n');
  await until(async () => expect((await nats.state()).last_seq).toBe(2));
  await edge.stop();
  expect([edge.warnings(), (await write()).warnings()]).toEqual([[], []]);
  expect(space.read('out/app.log')).toBe('second\n');
});

test('makes a deleted stream again, and reports what went with it', async (context) => {
  const { space, nats, publish, write } = await setUp(context);
  space.write('logs/a.log', 'first\n');
  await publish();
  await nats.manager.streams.delete('logs');
  space.append('logs/a.log', 'second\n');
  expect((await publish()).warnings()).toEqual(['gap']);
  await write();
  expect(space.read('out/app.log')).toBe('second\n');
});

test("a copy of a state folder never takes the original's positions", async (context) => {
  const { space, publish, write, written } = await setUp(context);
  space.write('logs/a.log', lines('shared', 1, 10));
  await publish();
  copyState(space, 'edge', 'clone');
  space.append('logs/a.log', lines('original', 1, 500));
  await publish();
  space.truncate('logs/a.log', Buffer.byteLength(lines('shared', 1, 10)));
  space.append('logs/a.log', lines('clone', 1, 900));
  expect((await publish({ name: 'clone' })).messages('possible-repeats')).toEqual([
    expect.stringContaining('is a copy'),
  ]);
  await write();
  expect(written()).toEqual(
    sorted(lines('shared', 1, 10) + lines('original', 1, 500) + lines('clone', 1, 900)),
  );
});

test('a full stream holds the edge back, and drops nothing', async (context) => {
  const { space, nats, startEdge, write, written } = await setUp(context);
  const texts = Array.from({ length: 10 }, () => noise(150_000));
  texts.forEach((text, index) => space.write(`logs/${index}.log`, text));
  const edge = await startEdge({ maxSize: '1MB' });
  await until(() => expect(edge.messages('failed').join()).toContain('The stream logs is full'));
  expect((await nats.state()).first_seq).toBe(1);
  await nats.manager.streams.update('logs', { max_bytes: -1 });
  await until(() => expect(edge.messages('resumed')).not.toEqual([]));
  await edge.stop();
  await write();
  expect(written().join() === sorted(texts.join('')).join()).toBe(true);
});

test('a batch that can never fit the stream is held back whole', async (context) => {
  const { space, nats, publish } = await setUp(context);
  space.write('logs/a.log', `${randomBytes(750_000).toString('base64')}\n`);
  expect((await publish({ maxSize: '1MB' })).messages('failed')).toEqual([
    expect.stringContaining("needs more room than the stream's limit of 1 MB"),
  ]);
  expect((await nats.state()).messages).toBe(0);
});

test('refuses a stream that would lose records, and reports options that a stream does not follow', async (context) => {
  const { space, nats, publish } = await setUp(context);
  space.write('logs/a.log', 'line\n');
  for (const [stream, config, message] of [
    ['other', { subjects: ['x'] }, 'was not made for Skidway'],
    ['dropping', { max_bytes: 1e7 }, 'drops old messages'],
    ['queue', { retention: 'workqueue' }, 'removes messages as they are read'],
  ]) {
    await nats.manager.streams.add({ name: stream, subjects: subjectsFor(stream, 2), ...config });
    expect((await publish({ stream })).messages('failed')).toEqual([expect.stringContaining(message)]);
    expect((await nats.state(stream)).messages).toBe(0);
  }
  await publish();
  const run = await publish({ partitions: 5, maxAge: '1h' });
  expect(run.messages('option-unused')).toEqual([expect.stringContaining('differs in partitions, maxAge')]);
});
