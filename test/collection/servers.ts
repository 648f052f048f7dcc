// The servers that the one suite runs against. What they hold is looked at without the clients under test.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { parseXml } from '../../src/platform/xml.ts';
import { requireProgram } from '../support/programs.ts';
import { until } from '../support/workspace.ts';
import { ExistStandIn } from './exist-stand-in.ts';

export function request({ url, username, password }, method, path, body?) {
  return fetch(url + path.split('/').map(encodeURIComponent).join('/'), {
    method,
    headers: { authorization: `Basic ${Buffer.from(`${username}:${password}`).toString('base64')}` },
    // As bytes, a body is sent with no Content-Type.
    body: body === undefined ? undefined : Buffer.from(body),
  });
}

function existAt(account) {
  const contents = async (collection, below = '') => {
    const answer = await request(account, 'GET', `/rest${collection}/${below}`.replace(/\/$/, ''));
    if (answer.status === 404) return {};
    const found = {};
    for (const { name, attributes } of parseXml(await answer.text()).children[0].children) {
      const path = below + decodeURIComponent(attributes.name);
      if (name === 'exist:collection')
        Object.assign(found, { [`${path}/`]: '' }, await contents(collection, `${path}/`));
      else found[path] = await (await request(account, 'GET', `/rest${collection}/${path}`)).text();
    }
    return found;
  };
  return { account, contents, send: (method, path, body) => request(account, method, `/rest${path}`, body) };
}

export async function standIn(space) {
  const exist = new ExistStandIn();
  const account = await exist.start();
  space.cleanUps.push(() => {
    exist.stop();
    if (exist.complaints.length > 0) throw new Error(exist.complaints.join('\n'));
  });
  return { ...existAt(account), exist };
}

export async function rclone(space, context, ...moreFlags) {
  space.write('dav/.keep', '');
  const login = { username: 'pub', password: 'press' };
  const flags = [
    '--addr',
    '127.0.0.1:0',
    '--baseurl',
    '/dav',
    '--user',
    'pub',
    '--pass',
    'press',
    '--config',
    '',
    ...moreFlags,
  ];
  const child = spawn(requireProgram(context, 'rclone'), ['serve', 'webdav', space.path('dav'), ...flags]);
  const exited = once(child, 'close');
  space.cleanUps.push(() => (child.kill('SIGKILL'), exited));
  let log = '';
  child.stderr.on('data', (text) => (log += text));
  const url = await until(() => /http:\/\/127\.0\.0\.1:\d+\/dav/.exec(log)[0]);
  const account = { type: 'webdav', url, ...login };
  const contents = async (collection) => {
    const top = space.path(`dav${collection}`);
    const entries = space.exists(`dav${collection}`)
      ? readdirSync(top, { recursive: true, withFileTypes: true })
      : [];
    return Object.fromEntries(
      entries.map((entry) => {
        const path = join(entry.parentPath, entry.name);
        return entry.isDirectory()
          ? [`${relative(top, path)}/`, '']
          : [relative(top, path), readFileSync(path, 'utf8')];
      }),
    );
  };
  const send = async (method, path, body) => {
    if (method === 'PUT')
      for (const { index } of [...path.matchAll(/\//g)].slice(1))
        await request(account, 'MKCOL', path.slice(0, index));
    return request(account, method, path, body);
  };
  return { account, contents, send };
}

/** SKIDWAY_TEST_EXIST=http://admin:PASSWORD@HOST:8080/exist adds a real eXist. Only /db/skidway-test is touched. */
function realExist(space) {
  const { origin, pathname, username, password } = new URL(process.env.SKIDWAY_TEST_EXIST);
  const login = { username: decodeURIComponent(username), password: decodeURIComponent(password) };
  const server = existAt({ type: 'exist', url: origin + pathname.replace(/\/$/, ''), ...login });
  space.cleanUps.push(() => server.send('DELETE', '/db/skidway-test'));
  return server;
}

export const SERVERS = [
  ['the eXist stand-in', standIn],
  ['rclone serve webdav', rclone],
  ...(process.env.SKIDWAY_TEST_EXIST ? [['a real eXist', realExist]] : []),
];
