// What a hub makes of an agent that does not keep to the protocol.
import { once } from 'node:events';
import { createServer } from 'node:https';
import { deflateRawSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { loadCredentials } from '../../src/sync/agent/credentials.ts';
import {
  columnsOf,
  DEFLATED,
  FAILED,
  headerOf,
  LAST,
  MEDIA_TYPE,
} from '../../src/remote/hosts/agent/protocol.ts';
import { until, Workspace } from '../support/workspace.ts';
import { all, failureOf, open, pathsOf, readAll } from './support.ts';

const folder = { path: '/logs' };
const file = { size: 1, mtimeMs: 1, inode: 1 };
const filesAt = (...paths) => columnsOf(paths.map((path) => ({ path, ...file })));

function packet(items, bytes = '', flags = LAST) {
  const json = Buffer.from(JSON.stringify(items));
  return Buffer.concat([headerOf(flags, json.length, json.length + bytes.length), json, Buffer.from(bytes)]);
}

async function agentSaying(answer, { isEndless = false, timeout = '20s' } = {}) {
  const space = new Workspace();
  const { cert, key, token, paths } = await loadCredentials({ stateDir: space.path('agent') });
  const server = createServer({ cert, key }, (_request, response) => {
    response.writeHead(200, { 'content-type': MEDIA_TYPE });
    const say = () => answer.forEach((bytes) => response.write(bytes));
    say();
    if (!isEndless) return void response.end();
    const timer = setInterval(say, 5);
    response.on('close', () => clearInterval(timer));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  space.cleanUps.push(() => server.close().closeAllConnections());
  return open(space, {
    type: 'agent',
    url: `https://127.0.0.1:${server.address().port}`,
    token,
    ca: paths.cert,
    timeout,
  });
}

test('names that lead outside are reported, and the rest are listed once', async () => {
  const item = {
    ...filesAt('../up', '/etc/up', 'a/../../up', 'a\0', 'good', 'good'),
    unreadable: [{ path: '..', reason: 'x' }],
  };
  const { files, skipped, unreadable } = await (await agentSaying([packet([item])])).list(folder);
  expect([pathsOf(files), unreadable, skipped.length]).toEqual([['good'], [], 5]);
  expect(skipped[0].reason).toContain('"../up" is not a plain path');
});

test('a call fails if the agent only gives signs of life', async () => {
  const saying = (items) => agentSaying([packet(items, '', 0)], { isEndless: true, timeout: '100ms' });
  const [pulsing, listingNothing] = [await saying([]), await saying([filesAt()])];
  const requests = [{ path: 'a', to: 4 }];
  const calls = [
    () => pulsing.list(folder),
    () => listingNothing.list(folder),
    () => readAll(pulsing, folder, requests),
    () => all(pulsing.checksums(folder, requests, 'MD5')),
  ];
  await Promise.all(
    calls.map((call) =>
      until(async () => expect(await failureOf(call())).toContain('made no progress for 3s')),
    ),
  );
});

const bomb = deflateRawSync(Buffer.alloc(20e6, ' '));
const manyNames = packet([filesAt(...Array(100_001).fill('a'))], '', 0);

test.for([
  ['stops short', [packet([filesAt('a')], '', 0)], 'the connection was cut'],
  ['announces a huge packet', [headerOf(0, 2, 2 ** 31)], 'malformed'],
  ['inflates without end', [headerOf(DEFLATED, 2, bomb.length), bomb], 'larger than'],
  ['goes on without end', Array(10).fill(manyNames), 'too long'],
  ['has a negative size', [packet([{ ...filesAt('a'), sizes: [-1] }])], 'malformed'],
  ['has no columns', [packet([null])], 'malformed'],
  ['fails with control characters', [packet(['bad\u001b[2J\nnews'], '', FAILED)], 'bad [2J news'],
])('a listing fails if it %s', async ([, answer, message]) => {
  expect(await failureOf((await agentSaying(answer)).list(folder))).toContain(message);
});

test.for([
  ['more than was asked for', packet([5, { outcome: 'read', file }], '12345')],
  ['more than it holds', packet([3, { outcome: 'read', file }], '1')],
  ['too few endings', packet([1], '1')],
  [
    'too many endings',
    packet([
      { outcome: 'read', file },
      { outcome: 'read', file },
    ]),
  ],
  ['an unknown ending', packet([{ outcome: 'fine', file }])],
])('a read or a checksum fails on %s', async ([, answer]) => {
  const transport = await agentSaying([answer]);
  const requests = [{ path: 'a', to: 4 }];
  expect(await failureOf(readAll(transport, folder, requests))).toContain('malformed');
  expect(await failureOf(all(transport.checksums(folder, requests, 'MD5')))).toContain('malformed');
});
