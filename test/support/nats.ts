import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { planServers, reach } from '../../bench/stream/servers.js';
import { requireProgram } from './programs.ts';

/** `NATS_SERVER` names another build to test against. */
export const natsProgram = (context) => process.env.NATS_SERVER ?? requireProgram(context, 'nats-server');

/** A real server, or a cluster, that goes away with the workspace. `client` is how the test itself logs in. */
export async function startNats(context, space, { count = 1, settings = '', client = {} } = {}) {
  const servers = await planServers(natsProgram(context), space.path('nats'), count, settings);
  for (const server of servers) server.start();
  space.cleanUps.push(() => Promise.all(servers.map((server) => server.kill())));
  const { connection, manager } = await reach(servers, client);
  space.cleanUps.push(() => connection.close());
  return {
    servers,
    connection,
    manager,
    account: { type: 'nats', servers: servers.map(({ url }) => url) },
    publish: (subject, data, options?) => manager.jetstream().publish(subject, data, options),
    state: async (stream = 'logs') => (await manager.streams.info(stream)).state,
  };
}

/**
 * A link to a server that can fail at a chosen moment. After `interrupt(text, how)`, the next thing that a client sends
 * with that text in it is `delivered` or `held`, and the client's connection is cut before any answer.
 */
export async function faultyLink(space, server) {
  let trap;
  const sockets = new Set();
  const listener = createServer((client) => {
    const upstream = connect(server.port, '127.0.0.1');
    for (const socket of [client, upstream]) sockets.add(socket.setNoDelay().on('error', () => {}));
    upstream.on('data', (bytes) => client.destroyed || client.write(bytes));
    client.on('data', (bytes) => {
      if (!trap || !bytes.includes(trap.text)) return upstream.write(bytes);
      const { how, sprung } = trap;
      trap = undefined;
      client.destroy();
      // The answer to the PING shows that the server has taken what went before it.
      const deliver = () => {
        upstream.write(Buffer.concat([bytes, Buffer.from('PING\r\n')]));
        return once(upstream, 'data');
      };
      if (how === 'delivered') void deliver().then(() => sprung({}));
      else sprung({ deliver });
    });
  }).listen(0, '127.0.0.1');
  await once(listener, 'listening');
  space.cleanUps.push(() => {
    listener.close();
    for (const socket of sockets) socket.destroy();
  });
  return {
    account: { type: 'nats', servers: [`nats://127.0.0.1:${listener.address().port}`] },
    interrupt: (text, how) => new Promise((sprung) => (trap = { text, how, sprung })),
  };
}
