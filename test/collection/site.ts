// A directory, a server, and between them a relay that sees each request and can interfere with it.
import { mkdirSync } from 'node:fs';
import * as http from 'node:http';
import * as https from 'node:https';
import { buffer } from 'node:stream/consumers';
import { openTasks } from '../support/tasks.ts';
import { Workspace } from '../support/workspace.ts';

export const COLLECTION = '/db/skidway-test/site data';
export const HOUR = 3_600_000;

export const numbered = (count, folder = '') =>
  Object.fromEntries(Array.from({ length: count }, (_, at) => [`${folder}${at}.txt`, `text ${at}`]));

/** `interfere` may give a status to answer with, `drop` to hang up, `tear` to pass on half, or `mute` to lose the answer. */
async function startRelay(space, url) {
  const relay = { requests: [], interfere: undefined, url: '', settled: Promise.resolve() };
  const { origin, pathname, protocol, host } = new URL(url);
  const server = http.createServer((request, response) => {
    const pass = async () => {
      const body = await buffer(request);
      const seen = { method: request.method, path: decodeURIComponent(request.url) };
      relay.requests.push(seen);
      const verdict = await relay.interfere?.(seen);
      if (typeof verdict === 'number') return void response.writeHead(verdict).end('Not today');
      if (verdict === 'drop') return void response.destroy();
      const options = {
        method: request.method,
        path: request.url,
        headers: { ...request.headers, host },
        agent: false,
      };
      const onward = (protocol === 'https:' ? https : http).request(origin, options, (answer) => {
        if (verdict) answer.resume().on('end', () => response.destroy());
        else
          answer.pipe(response.writeHead(answer.statusCode, { ...answer.headers, connection: 'keep-alive' }));
      });
      onward.on('error', () => response.destroy());
      const dealtWith = new Promise((resolve) => onward.on('response', resolve).on('close', resolve));
      if (verdict === 'tear' && body.length > 1)
        onward.write(body.subarray(0, body.length >> 1), () => onward.socket.end());
      else onward.end(body);
      await dealtWith;
    };
    // A request can still be on its way to the server after its run has ended.
    relay.settled = Promise.all([relay.settled, pass().catch(() => response.destroy())]);
  });
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  space.cleanUps.push(() => server.close().closeAllConnections());
  relay.url = `http://127.0.0.1:${server.address().port}${pathname}`;
  return relay;
}

export async function openSite(start, context, files = {}, options = {}) {
  const space = new Workspace();
  const server = await start(space, context);
  const relay = await startRelay(space, server.account.url);
  let tasks;
  const site = {
    space,
    server,
    relay,
    collection: options.collection ?? COLLECTION,
    /** A name that ends in a slash is a folder. */
    write(more) {
      for (const [name, text] of Object.entries(more)) {
        if (name.endsWith('/')) mkdirSync(space.path(`data/${name}`), { recursive: true });
        else space.write(`data/${name}`, text);
      }
    },
    async configure({ login, ...task } = {}) {
      site.collection = task.collection ?? site.collection;
      const config = {
        accounts: { server: { ...server.account, url: relay.url, ...login } },
        syncTasks: {
          site: {
            type: 'collection',
            account: 'server',
            datadir: 'data',
            collection: site.collection,
            ...task,
          },
        },
      };
      space.configure(config);
      await tasks?.close();
      tasks = await openTasks(space, config);
    },
    async run(how) {
      relay.requests.length = 0;
      return tasks.run(how);
    },
    async force(force, how) {
      return (await tasks.force(force, how)) ?? site.run();
    },
    verify: () => tasks.verify(),
    close: () => tasks.close(),
    events: () => tasks.events,
    status: () => tasks.status(),
    /** The requests of the last run that could change something. */
    writes: () => relay.requests.filter(({ method }) => !['GET', 'PROPFIND'].includes(method)),
    contents: () => server.contents(site.collection),
    put: (name, text) => server.send('PUT', `${site.collection}/${name}`, text),
    delete: (name) => server.send('DELETE', `${site.collection}/${name}`),
  };
  site.write(files);
  await site.configure(options);
  return site;
}

export const failuresOf = ({ failures }) =>
  failures.map(({ path, message }) => (path ? `${path}: ${message}` : message));
export const actionsOf = ({ actions }) => actions.map(({ kind, path }) => `${kind} ${path}`).sort();
