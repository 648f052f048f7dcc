import { statSync } from 'node:fs';
import { expect, test } from 'vitest';
import { eventsOf, reload, skidway } from '../support/command.ts';
import { simpleConfig, until, Workspace } from '../support/workspace.ts';
import { clientOf, CONSOLE, READ_ONLY_TOKEN, send, startConsole, TOKEN } from './support.ts';

const bearer = (token) => ({ authorization: `Bearer ${token}` });
const signIn = (url, token, headers = {}) =>
  send(`${url}api/session`, { method: 'POST', headers, body: { token } });
const cookieOf = ({ headers }) => ({ cookie: headers['set-cookie'][0].split(';')[0] });

test('every route but the page and /healthz needs a token, and the read-only one can only look', async () => {
  const space = new Workspace();
  const { url, get } = await startConsole(space);
  const before = space.read('skidway.yaml');
  const open = [];
  for (const [path, methods] of Object.entries((await get('api/openapi.json')).json.paths)) {
    for (const method of Object.keys(methods).map((each) => each.toUpperCase())) {
      const target = url + path.slice(1).replaceAll(/\{\w+\}/g, 'x');
      const body = method === 'POST' ? {} : undefined;
      if ((await send(target, { method, body })).status !== 401) {
        open.push(`${method} ${path}`);
        continue;
      }
      const { status } = await send(target, { method, body, headers: bearer(READ_ONLY_TOKEN) });
      expect(status === 403, `${method} ${path}`).toBe(method !== 'GET');
    }
  }
  expect(open).toEqual(['POST /api/session', 'DELETE /api/session', 'GET /healthz']);
  expect(space.read('skidway.yaml')).toBe(before);

  const page = await send(url);
  expect(page.status).toBe(200);
  expect(page.headers['content-security-policy']).toMatch(
    /^default-src 'none'; script-src 'self';.*frame-ancestors 'none'/,
  );
  expect((await send(`${url}api/status?token=${TOKEN}`)).status).toBe(401);
});

test('a cookie works only from the console itself, and ends with its session or its token', async () => {
  const space = new Workspace();
  const { url, run } = await startConsole(space);
  const entered = await signIn(url, TOKEN);
  expect(entered.headers['set-cookie'][0]).toMatch(/; HttpOnly; SameSite=Strict$/);
  expect(entered.headers['set-cookie'][0]).not.toContain(TOKEN);
  const cookie = cookieOf(entered);
  const { origin } = new URL(url);
  const statusWith = async (headers) =>
    (await send(`${url}api/reload`, { method: 'POST', body: {}, headers: { ...cookie, ...headers } })).status;

  expect(await statusWith({ origin })).toBe(200);
  expect(await statusWith({})).toBe(403);
  expect(await statusWith({ origin: 'http://127.0.0.1:1' })).toBe(403);
  expect(await statusWith({ origin: 'null' })).toBe(403);
  expect(await statusWith({ origin, 'sec-fetch-site': 'same-site' })).toBe(403);
  expect(await statusWith({ origin, 'content-type': 'text/plain' })).toBe(415);
  expect((await signIn(url, TOKEN, { origin: 'https://other.example' })).status).toBe(403);

  const other = cookieOf(await signIn(url, TOKEN));
  await send(`${url}api/session`, { method: 'DELETE', headers: cookie });
  expect(await statusWith({ origin })).toBe(401);
  expect(await statusWith({ origin, ...other })).toBe(200);
  space.configure(simpleConfig({ console: { ...CONSOLE, token: `${TOKEN}-next` } }));
  await reload(run);
  expect(await statusWith({ origin, ...other })).toBe(401);
  expect((await clientOf(url, `${TOKEN}-next`).get('api/status')).status).toBe(200);
});

test('a host name that is not its own is refused, and wrong tokens are limited for each client of a proxy', async () => {
  const console = { ...CONSOLE, hosts: ['https://Logs.Example.com/'], behindTlsProxy: true };
  const { url, run } = await startConsole(new Workspace(), simpleConfig({ console }));
  for (const [host, status] of [
    ['rebound.example:80', 421],
    ['127.0.0.1.example', 421],
    ['logs.example.com', 200],
    ['localhost:9', 200],
    ['[::1]:9', 200],
  ])
    expect((await send(url, { headers: { host } })).status, host).toBe(status);

  const entered = await signIn(url, TOKEN);
  expect(entered.headers['set-cookie'][0]).toMatch(/; Secure$/);
  const from = (claimed) => ({ 'x-forwarded-for': `${claimed}, 192.0.2.1` });
  for (let count = 0; count < 5; count++) {
    expect((await signIn(url, 'wrong', from(`198.51.100.${count}`))).status).toBe(401);
    expect(
      (await send(`${url}metrics`, { headers: { ...bearer('wrong'), ...from('198.51.100.9') } })).status,
    ).toBe(401);
  }
  const refused = await signIn(url, TOKEN, from('198.51.100.77'));
  expect([refused.status, Number(refused.headers['retry-after']) > 0]).toEqual([429, true]);
  expect((await send(`${url}api/status`, { headers: { ...cookieOf(entered), ...from('::1') } })).status).toBe(
    200,
  );
  expect((await signIn(url, TOKEN, { 'x-forwarded-for': '192.0.2.2' })).status).toBe(200);
  await until(() => expect(eventsOf(run, 'console-lock-out')).toHaveLength(1));
});

test('with no token one is made, kept private and never logged', async () => {
  const space = new Workspace();
  const first = await startConsole(space, simpleConfig({ console: { listen: 0 } }));
  const token = space.read('.skidway/console-token').trim();
  expect(first.url).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/$/);
  expect(statSync(space.path('.skidway/console-token')).mode & 0o777).toBe(0o600);
  expect(await first.run.kill()).toBe(0);
  expect(first.run.stderr + space.read('.skidway/log/skidway.log')).not.toContain(token);

  const second = await startConsole(space, simpleConfig({ console: { listen: 0 } }));
  expect((await clientOf(second.url, token).get('api/session')).json.role).toBe('admin');
});

test('unsafe options are refused', async () => {
  const space = new Workspace();
  for (const [console, message] of [
    [{ listen: '0.0.0.0:7420' }, 'console.listen: the token would cross the network in the clear'],
    [{ token: 'hunter2' }, 'console.token: a token is at least 16'],
    [{ token: TOKEN, readOnlyToken: TOKEN }, 'it must differ from token'],
  ]) {
    space.configure({ console });
    const { code, stderr } = await skidway(space, ['check']);
    expect([code, stderr]).toEqual([2, expect.stringContaining(message)]);
    expect(stderr).not.toMatch(/hunter2|full-token/);
  }
});
