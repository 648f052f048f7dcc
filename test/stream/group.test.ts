import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { Bus } from '../../src/remote/jetstream/bus.ts';
import { assign } from '../../src/sources/stream/group/partition-lease.ts';
import { hastyClock } from '../support/clocks.ts';
import { faultyLink } from '../support/nats.ts';
import { until } from '../support/workspace.ts';
import { localTable } from '../table/support.ts';
import { allLines, allClaimed, detailsOf, GROUP, openRun, send, sharesOf, spawnWriter } from './members.ts';
import { setUp, sorted } from './support.ts';

test('shares are even, the same for all who plan them, and move as little as may be', async () => {
  const names = fc.constantFrom('a', 'b', 'c', 'd', 'e');
  const owners = fc.array(fc.option(names, { nil: undefined }), { minLength: 1, maxLength: 20 });
  const property = fc.property(owners, fc.uniqueArray(names, { minLength: 1 }), (before, members) => {
    const after = assign(before, members);
    const count = (list, member) => list.filter((owner) => owner === member).length;
    const counts = members.map((member) => count(after, member));
    expect(after.every((owner) => members.includes(owner))).toBe(true);
    expect(Math.max(...counts) - Math.min(...counts)).toBeLessThanOrEqual(1);
    expect(assign(before, members.toReversed())).toEqual(after);
    expect(assign(after, members)).toEqual(after);
    for (const member of members) {
      const kept = before.filter((owner, at) => owner === member && after[at] === member).length;
      expect(kept).toBe(Math.min(count(before, member), count(after, member)));
    }
  });
  await fc.assert(property, { seed: 1 });
});

test('of many compare-and-sets at once, a cluster takes one', async (context) => {
  const { space, nats } = await setUp(context, { count: 3 });
  await until(() => nats.manager.streams.add({ name: 'keys', subjects: ['key'], num_replicas: 3 }));
  await Bus.during(nats.account, space.root, async (bus) => {
    for (let expected = 0, round = 0; round < 20; round++) {
      const swap = () => bus.compareAndSet({ subject: 'key', data: '', expected, after: String(expected) });
      const winners = (await Promise.all(Array.from({ length: 8 }, swap))).filter(Boolean);
      expect(winners).toHaveLength(1);
      [expected] = winners;
    }
  });
});

test('members share the partitions as they join and leave', async (context) => {
  const scene = await setUp(context);
  await send(scene, 1, 10);
  const first = await scene.startWriter({ ...GROUP, name: 'first' });
  const second = await scene.startWriter({ ...GROUP, name: 'second' });
  await until(() => expect(sharesOf(first)).toEqual([2, 2]));
  await send(scene, 11, 20);
  await until(() => expect(scene.written()).toEqual(allLines(20)));
  await first.stop();
  await send(scene, 21, 30);
  await until(() => expect(scene.written()).toEqual(allLines(30)));
  await until(() => expect(detailsOf(second)).toMatchObject({ members: [{ partitions: 4 }], stranded: [] }));
});

test('a member that was paused writes nothing that its successor wrote', async (context) => {
  const scene = await setUp(context);
  await send(scene, 1, 10);
  const paused = spawnWriter(scene, scene.writer({ ...GROUP, name: 'paused' }));
  await until(() => expect(scene.written()).toEqual(allLines(10)));
  paused.child.kill('SIGSTOP');
  // Its waiting pulls bring these to its socket.
  await send(scene, 11, 20);
  const successor = await scene.startWriter({ ...GROUP, name: 'successor' });
  await until(() => expect(scene.written()).toEqual(allLines(20)));
  paused.child.kill('SIGCONT');
  await until(() => expect(sharesOf(successor)).toEqual([2, 2]));
  await send(scene, 21, 30);
  await until(() => expect(scene.written()).toEqual(allLines(30)));
});

test.for(['delivered', 'held'])('a claim whose answer is lost is written once: %s', async (how, context) => {
  const scene = await setUp(context);
  await send(scene, 1, 10);
  const link = await faultyLink(scene.space, scene.nats.servers[0]);
  const member = await scene.startWriter({ ...GROUP, account: link.account });
  await allClaimed(scene, { claims: [] });
  const interruption = link.interrupt('"claims":[{', how);
  await send(scene, 11, 20);
  const { deliver } = await interruption;
  await until(() => expect(scene.written()).toEqual(allLines(20)));
  await deliver?.();
  await member.stop();
  await scene.write({ ...GROUP, name: 'next' });
  expect(scene.written()).toEqual(allLines(20));
});

test("a new appender, and a replay, get this member's share and no other's", async (context) => {
  const scene = await setUp(context);
  for (const [name, from] of [
    ['ours', 1],
    ['theirs', 11],
    ['ours', 21],
  ]) {
    await send(scene, from, from + 9);
    await scene.write({ ...GROUP, name });
  }
  const share = scene.space.read('out/ours.log');
  const more = { added: { type: 'file', fileName: 'out/added.log' } };
  const member = await scene.startWriter({ ...GROUP, name: 'ours', more });
  await until(() => expect(sorted(scene.space.read('out/added.log'))).toEqual(sorted(share)));
  await member.engine.replay({ kind: 'records', source: 'inbox', to: ['archive/main'] });
  await until(() => expect(sorted(scene.space.read('out/ours.log'))).toEqual(sorted(share + share)));
});

test('a writer that was alone starts a group with no repeats', async (context) => {
  const scene = await setUp(context);
  await send(scene, 1, 10);
  await scene.write();
  await scene.write(GROUP);
  await send(scene, 11, 20);
  await scene.write({ ...GROUP, name: 'second' });
  expect(scene.written()).toEqual(allLines(20));
});

test('a member whose appender is failing hands its partitions on, unless all are failing', async (context) => {
  const scene = await setUp(context);
  const { space } = scene;
  await send(scene, 1, 10);
  space.write('blocked', 'a file where a folder belongs');
  const more = { second: { type: 'file', fileName: 'blocked/second.log' } };
  const failing = await scene.startWriter({ ...GROUP, name: 'failing', more }, hastyClock(4));
  await until(() => expect(detailsOf(failing).members).toMatchObject([{ state: 'failing', partitions: 4 }]));
  await send(scene, 11, 20);
  await until(() => expect(scene.written()).toEqual(allLines(20)));

  const healthy = await scene.startWriter({ ...GROUP, name: 'healthy' });
  await until(() => expect(sharesOf(healthy)).toEqual([4]));
  await send(scene, 21, 30);
  await until(() => expect(scene.written()).toEqual(allLines(30)));
  space.remove('blocked');
  await until(() => expect(sorted(space.read('blocked/second.log'))).toEqual(allLines(20)));
  await until(() => expect(sharesOf(healthy)).toEqual([2, 2]));
});

test('a member whose appender hangs hands its partitions on, and later writes what it had claimed', async (context) => {
  const scene = await setUp(context);
  const { space } = scene;
  await send(scene, 1, 10);
  space.write(
    'stuck.mjs',
    `import { appendFileSync, existsSync } from 'node:fs';
    import { setTimeout as sleep } from 'node:timers/promises';
    export default (_, { baseDir }) => ({
      async consume({ message }) {
        while (!existsSync(baseDir + '/open')) await sleep(10);
        appendFileSync(baseDir + '/out/stuck.log', message + '\\n');
      },
    });`,
  );
  const appender = { type: 'module', module: './stuck.mjs' };
  await scene.startWriter({ ...GROUP, name: 'stuck', appender }, hastyClock(15));
  await allClaimed(scene);

  const healthy = await scene.startWriter({ ...GROUP, name: 'healthy' });
  await until(() => expect(sharesOf(healthy)).toEqual([4]));
  await send(scene, 11, 20);
  await until(() => expect(scene.written()).toHaveLength(allLines(10).length));
  space.write('open', '');
  await until(() => expect(scene.written()).toEqual(allLines(20)));
  await until(() => expect(sharesOf(healthy)).toEqual([2, 2]));
});

test('members that share a table write each row once, through a kill before a commit', async (context) => {
  const scene = await setUp(context);
  const lake = { type: 'table', warehouse: 'lake', database: 'logs', table: 'app' };
  const member = (name, flushInterval) => ({ ...GROUP, name, appender: { ...lake, flushInterval } });
  const rows = async () => (await localTable(scene.space).rows()).map(({ message }) => message).sort();
  await send(scene, 1, 10);
  await scene.write(member('crashed'));
  await send(scene, 11, 20);
  const crashed = spawnWriter(scene, scene.writer(member('crashed', '180s')));
  await allClaimed(scene);
  await crashed.kill('SIGKILL');

  await send(scene, 21, 30);
  const survivor = await scene.startWriter(member('survivor', '10ms'));
  await until(async () => expect(await rows()).toHaveLength(allLines(20).length));
  await scene.write(member('crashed'));
  expect(await rows()).toEqual(allLines(30));
  await until(() => expect(detailsOf(survivor).stranded).toEqual([]));
});

test('a run that ends by itself keeps its partitions when another member comes and goes', async (context) => {
  const scene = await setUp(context);
  await send(scene, 1, 10);
  const { engine, events } = await openRun(scene, { ...GROUP, name: 'first', lease: '4s' });
  const visitor = await scene.startWriter({ ...GROUP, name: 'visitor', lease: '4s' });
  await until(() => expect(events.map(({ message }) => message).join()).toContain('one of 2 members'));
  await visitor.stop();
  await engine.run();
  expect(sorted(scene.space.read('out/first.log'))).toEqual(allLines(10));
});

test.for([{}, GROUP])('a run that has caught up says that nothing is left: %o', async (options, context) => {
  const scene = await setUp(context);
  await send(scene, 1, 10);
  expect((await scene.write(options)).engine.summary().bytesWaiting).toBe(0);
});
