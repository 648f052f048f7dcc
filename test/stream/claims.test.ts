import { cpSync } from 'node:fs';
import { expect, test } from 'vitest';
import { skidway, statusOf } from '../support/command.ts';
import { until } from '../support/workspace.ts';
import { allClaimed, allLines, GROUP, openRun, send, spawnWriter } from './members.ts';
import { setUp } from './support.ts';

/** A member that claims everything for one appender, and is killed before its main one has run. */
async function strand(scene, name) {
  await send(scene, 1, 10);
  const config = scene.writer({ ...GROUP, name });
  config.forwarders.archive.schedule = '0 0 1 1 *';
  config.forwarders.eager = {
    sources: ['inbox'],
    appenders: { main: { type: 'file', fileName: 'eager.log' } },
  };
  const member = spawnWriter(scene, config);
  await allClaimed(scene);
  await member.kill('SIGKILL');
}

test('a member that returns finishes its claims, and a copy of its state does not', async (context) => {
  const scene = await setUp(context);
  await strand(scene, 'crashed');
  cpSync(scene.space.path('state/crashed'), scene.space.path('state/copy'), {
    recursive: true,
    filter: (path) => !path.endsWith('.sock'),
  });
  await send(scene, 11, 20);
  await scene.write({ ...GROUP, name: 'crashed' });
  await scene.write({ ...GROUP, name: 'copy' });
  expect(scene.written()).toEqual(allLines(20));
});

test('stranded claims are shown, and replay sends them once', async (context) => {
  const scene = await setUp(context);
  const { space } = scene;
  await strand(scene, 'gone');
  await send(scene, 11, 20);
  const survivor = spawnWriter(scene, scene.writer({ ...GROUP, name: 'survivor' }));
  await survivor.logged('claims-stranded');
  await until(() => expect(scene.written()).toContain('h-20 '));
  expect((await skidway(space, ['status', '-c', 'survivor.yaml'])).stdout).toMatch(
    /stranded[^]*skidway\.logs\.\d\.>/i,
  );
  expect(await skidway(space, ['replay', 'inbox', '--stranded', '-c', 'survivor.yaml'])).toMatchObject({
    code: 0,
  });
  await until(() => expect(scene.written()).toEqual(allLines(20)));
  expect(await survivor.kill()).toBe(0);
  await scene.write({ ...GROUP, name: 'gone' });
  const again = await scene.write({ ...GROUP, name: 'survivor' });
  expect([scene.written(), again.messages('claims-stranded')]).toEqual([allLines(20), []]);
});

test('with no service running, status shows stranded claims and replay sends them', async (context) => {
  const scene = await setUp(context);
  const { space, writer } = scene;
  await strand(scene, 'gone');
  space.configure(writer({ ...GROUP, name: 'rescuer' }));
  await until(async () => expect((await statusOf(space)).sources[0].details.stranded).not.toEqual([]));
  expect(await skidway(space, ['replay', 'inbox', '--stranded'])).toMatchObject({ code: 0 });
  expect(scene.written()).toEqual(allLines(10));
  expect(await statusOf(space)).toMatchObject({
    sources: [{ details: { stranded: [] } }],
    appenders: [{ lagBytes: 0 }],
  });
  await send(scene, 11, 20);
  expect((await statusOf(space)).appenders[0].lagBytes).toBeGreaterThan(0);
});

test('looking at a member that is down writes nothing, and its own replay sends its claims', async (context) => {
  const scene = await setUp(context);
  const { space, nats, writer } = scene;
  await strand(scene, 'crashed');
  space.configure(writer({ ...GROUP, name: 'crashed' }));
  const state = space.files('state/crashed/sources');
  const subjects = [];
  nats.connection.subscribe('>', { callback: (_, { subject }) => void subjects.push(subject) });
  await nats.connection.flush();
  const [status, ...others] = await Promise.all([
    statusOf(space),
    skidway(space, ['check', '--connect']),
    skidway(space, ['preview']),
  ]);
  await nats.connection.flush();
  expect(others).toMatchObject([{ code: 0 }, { code: 0 }]);
  expect(status.appenders[0].lagBytes).toBeGreaterThan(0);
  const looks = /^(_INBOX\.|\$JS\.EVENT\.|\$JS\.API\.(INFO$|STREAM\.(INFO|MSG\.GET)\.))/;
  expect(subjects).toContain('$JS.API.STREAM.MSG.GET.KV_skidway-claims-logs');
  expect(subjects.filter((subject) => !looks.test(subject))).toEqual([]);
  expect(space.files('state/crashed/sources')).toEqual(state);

  expect(await skidway(space, ['replay', 'inbox', '--stranded'])).toMatchObject({ code: 0 });
  expect(scene.written()).toEqual(allLines(10));
});

test('a start that is called off leaves no claims', async (context) => {
  const scene = await setUp(context);
  await send(scene, 1, 10);
  const { engine } = await openRun(scene, { ...GROUP, name: 'brief' });
  await expect(engine.replay({ kind: 'stranded', source: 'inbox' })).rejects.toThrow('no stranded claims');
  await engine.stop('reload');
  await scene.write({ ...GROUP, name: 'next' });
  expect(scene.written()).toEqual(allLines(10));
});
