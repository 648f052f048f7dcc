// Layouts and accounts of real NATS servers. Set NATS_SERVER to run these against another version.
import { randomBytes } from 'node:crypto';
import { expect, test } from 'vitest';
import { freePorts, planServers } from '../../bench/stream/servers.js';
import { Bus } from '../../src/remote/jetstream/bus.ts';
import { natsProgram } from '../support/nats.ts';
import { until } from '../support/workspace.ts';
import { setUp } from './support.ts';

test('a compare-and-set that a cluster refused for lack of room succeeds once there is room', async (context) => {
  const { space, nats } = await setUp(context, { count: 3 });
  const config = { name: 'small', subjects: ['a'], num_replicas: 3, discard: 'new', max_bytes: 10_000 };
  await until(() => nats.manager.streams.add(config));
  await until(() => nats.publish('a', randomBytes(8000), { msgID: 'first' }));
  const bus = await Bus.open(nats.account, space.root);
  space.cleanUps.push(() => bus.close());
  const swap = { subject: 'a', data: randomBytes(8000), expected: 1, after: 'first' };
  await expect(bus.compareAndSet(swap)).rejects.toThrow('maximum bytes');
  await nats.manager.streams.update('small', { max_bytes: -1 });
  // A server takes a moment to apply the new limit. Until then it throws.
  expect(await until(() => bus.compareAndSet(swap))).toBe(2);
  expect(await bus.compareAndSet(swap)).toBeUndefined();
});

test.for([
  { hubs: 3, leaves: 1 },
  { hubs: 1, leaves: 2 },
])('through $leaves leaf nodes, a new stream has the $hubs replicas of the hub', async (layout, context) => {
  const ports = await freePorts(layout.hubs);
  const accounts = `accounts { logs { jetstream: enabled, users: [{ user: a, password: b }] } }\nno_auth_user: a\ndefault_js_domain { logs: "" }`;
  const settings = (index) => `${accounts}\nleafnodes { listen: "127.0.0.1:${ports[index]}" }`;
  const { space, nats, startEdge } = await setUp(context, { count: layout.hubs, settings });
  const remote = `leafnodes { remotes: [{ url: "nats://a:b@127.0.0.1:${ports[0]}" }] }\ndefault_js_domain { "$G": "" }`;
  const leaves = await planServers(natsProgram(context), space.path('leaf'), layout.leaves, remote, 'leaf');
  for (const leaf of leaves) space.cleanUps.push((leaf.start(), () => leaf.kill()));

  space.write('logs/a.log', 'line\n');
  await startEdge({ account: { type: 'nats', servers: [leaves[0].url] } });
  await until(async () => expect((await nats.state()).messages).toBe(1));
  expect((await nats.manager.streams.info('logs')).config.num_replicas).toBe(layout.hubs);
});

test('a lone server that is asked for replicas names the option', async (context) => {
  const { space, publish } = await setUp(context);
  space.write('logs/a.log', 'line\n');
  expect((await publish({ replicas: 3 })).messages('failed')).toEqual([
    expect.stringContaining('lower replicas'),
  ]);
});

test('an account with max_bytes_required takes a stream with maxSize, and a group', async (context) => {
  const settings = `accounts { logs { jetstream { max_file: 100MB, max_bytes_required: true }, users: [{ user: a, password: b }] } }\nno_auth_user: a`;
  const { space, publish, write } = await setUp(context, { settings });
  space.write('logs/a.log', 'line\n');
  expect((await publish()).messages('failed')).toEqual([expect.stringContaining('set maxSize')]);
  await publish({ maxSize: '10MB' });
  expect((await write({ group: 'writers' })).messages('failed')).toEqual([]);
  expect(space.read('out/app.log')).toBe('line\n');
});
