// What only eXist has, and what only a stand-in can be made to do.
import { truncateSync } from 'node:fs';
import { expect, onTestFinished, test, vi } from 'vitest';
import { testCollectionAccount } from '../../src/sync/collection/test-account.ts';
import { standIn } from './servers.ts';
import { failuresOf, HOUR, numbered, openSite } from './site.ts';

const TOP = '/db/apps/site/data';
const EDITOR = { username: 'editor', password: 'quill' };

async function openExist(files, options = {}) {
  const site = await openSite(standIn, undefined, files, { collection: TOP, ...options });
  const { exist } = site.server;
  exist.collection('/db/apps/site', { owner: 'pub', group: 'web', permissions: 'rwxrwxr-x' });
  const ownersOf = (...names) =>
    names.map((name) => exist.at(`${TOP}/${name}`)).map(({ owner, group }) => `${owner}:${group}`);
  return { site, exist, ownersOf };
}

test("owner and group are the parent's, unless they are given", async () => {
  const { site, ownersOf } = await openExist({ 'a b+?.xml': '<a/>', 'é#/b.txt': 'b', 'hollow/': '' });
  const names = ['', 'a%20b+%3F.xml', '%C3%A9%23', '%C3%A9%23/b.txt', 'hollow'];
  expect((await site.run()).outcome).toBe('ok');
  expect(new Set(ownersOf(...names))).toEqual(new Set(['pub:web']));
  await site.configure({ owner: 'editor' });
  expect((await site.run()).counts).toEqual({ chown: 5 });
  expect(new Set(ownersOf(...names))).toEqual(new Set(['editor:web']));
  await site.configure({ group: 'dba' });
  await site.run();
  expect(new Set(ownersOf(...names))).toEqual(new Set(['pub:dba']));
});

test('a change of owner that failed is made by the next run, but never to a set-uid query or a stranger', async () => {
  const { site, exist, ownersOf } = await openExist(
    { 'a.txt': 'a', 'run.xq': '1' },
    { removeNotInSource: false },
  );
  exist.document(`${TOP}/run.xq`, '0', { owner: 'editor', permissions: 'rwsr-xr-x', modifiedMs: 1 });
  exist.document(`${TOP}/theirs.txt`, '', { owner: 'editor' });
  site.relay.interfere = ({ path }) => (path.endsWith('xmlrpc') ? 500 : undefined);
  expect(failuresOf(await site.run())).toEqual([expect.stringContaining('and 1 more to pub:web')]);
  site.relay.interfere = undefined;
  expect((await site.run()).counts).toEqual({ chown: 2 });
  expect(ownersOf('a.txt', 'run.xq', 'theirs.txt')).toEqual(['pub:web', 'editor:dba', 'editor:dba']);
  expect((await site.verify()).counts).toEqual({ verified: 2 });
});

test('a user or group that eXist does not have is reported, though eXist itself says nothing', async () => {
  const { site } = await openExist(numbered(3), { owner: 'pubb' });
  expect(failuresOf(await site.run())).toEqual([expect.stringContaining('has no user "pubb"')]);
  await site.configure({ group: 'wbe' });
  const report = await site.run();
  expect(failuresOf(report)).toEqual([expect.stringContaining('has no group "wbe"')]);
  expect(report.counts).toEqual({});
});

test('an account that is no DBA is told what to set', async () => {
  const { site } = await openExist(numbered(3), { login: EDITOR });
  expect(failuresOf(await site.run())).toEqual([
    expect.stringMatching(/and 3 more to pub:web .*set owner and group.*Only a DBA/),
    expect.stringMatching(/set clearCache: false.*Only DBA/),
  ]);
  expect(await site.contents()).toEqual(numbered(3));
  await site.configure({ login: EDITOR, owner: 'editor', clearCache: false });
  expect((await site.run()).outcome).toBe('ok');
});

test('the cache is cleared after each change, even by a later run', async () => {
  const { site, exist } = await openExist({ 'a.txt': 'a', 'b.txt': 'b' });
  await site.run();
  await site.run();
  expect(exist.cacheClears).toBe(1);
  site.space.remove('data/b.txt');
  exist.allowsQueries = false;
  expect((await site.run()).outcome).toBe('failed');
  exist.allowsQueries = true;
  await site.run();
  expect(exist.cacheClears).toBe(2);
  await site.configure({ clearCache: false });
  site.write({ 'a.txt': 'a2' });
  await site.run();
  expect(exist.cacheClears).toBe(2);
});

test('XML that does not parse and names that eXist cannot keep are reported', async () => {
  const { site } = await openExist({
    'page.html': '<p><br>',
    '12:30/a.txt': '',
    'a%2Fb': '',
    'ok.txt': 'ok',
  });
  expect(failuresOf(await site.run())).toEqual([
    expect.stringContaining('12:30: eXist cannot keep a name with a colon'),
    expect.stringContaining('a%2Fb: eXist would take the %2F'),
    expect.stringContaining('page.html: The server answered 400 Bad Request: Parsing exception'),
  ]);
  expect(await site.contents()).toEqual({ 'ok.txt': 'ok' });
  expect(site.status().details).toMatchObject({ published: 1, waiting: 1 });
});

test('a name that another client spelled in its own way is never taken for ours', async () => {
  const { site, exist } = await openExist({ 'a+b.txt': 'ours', 'ok.txt': '' });
  exist.document(`${TOP}/a%2Bb.txt`, 'theirs');
  exist.document(`${TOP}/old/c%2Cd.txt`, 'theirs');
  expect(failuresOf(await site.run())).toEqual([
    expect.stringContaining('stored as "a%2Bb.txt"'),
    expect.stringContaining('stored as "c%2Cd.txt"'),
  ]);
  expect([...exist.at(TOP).children.keys()]).toEqual(['a%2Bb.txt', 'old', 'ok.txt']);
});

test('a collection that cannot be listed is left as it is', async () => {
  const { site, exist } = await openExist({ 'a.txt': 'a', 'sub/b.txt': 'b' });
  exist.document(`${TOP}/sub/b.txt`, 'newer');
  exist.document(`${TOP}/old/deep/c.txt`, 'c');
  site.relay.interfere = ({ path }) => (/\/(sub|deep)$/.test(path) ? 403 : undefined);
  expect((await site.run()).failureCount).toBe(2);
  expect(await site.contents()).toMatchObject({ 'a.txt': 'a', 'sub/b.txt': 'newer', 'old/deep/c.txt': 'c' });
});

test.each([HOUR, -HOUR])(
  'a clock that is off by %d ms hides no edit and causes no upload',
  async (skewMs) => {
    const { site, exist } = await openExist({ 'a.txt': 'one' });
    exist.skewMs = skewMs;
    await site.run();
    expect((await site.run()).counts).toEqual({});
    site.write({ 'a.txt': 'two' });
    await site.run();
    expect(await site.contents()).toEqual({ 'a.txt': 'two' });
  },
);

test('a document that a backup brought back is sent again', async () => {
  const { site, exist } = await openExist({ 'a.txt': 'today' });
  await site.run();
  exist.document(`${TOP}/a.txt`, 'yesterday', { modifiedMs: Date.now() - 24 * HOUR });
  await site.run();
  expect(await site.contents()).toEqual({ 'a.txt': 'today' });
});

test('a settled file is trusted by its stamp, which an edit that keeps size and time still changes', async () => {
  const { site } = await openExist({ 'a.txt': 'one' });
  site.space.setTime('data/a.txt', HOUR);
  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + HOUR });
  onTestFinished(() => vi.useRealTimers());
  await site.run();
  expect((await site.run()).counts).toEqual({});
  site.write({ 'a.txt': 'two' });
  site.space.setTime('data/a.txt', HOUR);
  expect((await site.run()).counts).toEqual({ upload: 1 });
});

test('a file that is edited or emptied during its upload is sent again', async () => {
  const { site } = await openExist({ 'a.txt': 'one', 'b.txt': 'one' }, { concurrency: 1 });
  site.relay.interfere = ({ path }) => {
    if (path.endsWith('a.txt')) site.write({ 'a.txt': 'two', 'b.txt': 'x'.repeat(3_000_000) });
    if (!path.endsWith('b.txt')) return undefined;
    truncateSync(site.space.path('data/b.txt'), 1);
    return 503;
  };
  expect(failuresOf(await site.run())).toEqual(['b.txt: It became shorter while it was read']);
  site.relay.interfere = undefined;
  await site.run();
  expect(await site.contents()).toEqual({ 'a.txt': 'two', 'b.txt': 'x' });
});

test('a busy server is asked again, and one that is gone ends the run with nothing removed', async () => {
  const { site, exist } = await openExist(numbered(2));
  const answers = [503, 'drop'];
  site.relay.interfere = ({ method }) => (method === 'PUT' ? answers.pop() : undefined);
  expect((await site.run()).outcome).toBe('ok');
  site.write(numbered(200, 'more-'));
  site.space.remove('data/0.txt');
  site.relay.interfere = ({ method }) => (method === 'PUT' ? 'drop' : undefined);
  expect(failuresOf(await site.run()).at(-1)).toContain('The run stops here');
  expect(site.writes().length).toBeLessThan(100);
  expect(exist.at(`${TOP}/0.txt`)).toBeDefined();
});

test('the record of one collection is not used for another', async () => {
  const { site, exist } = await openExist({ 'a.txt': 'a' });
  await site.run();
  exist.document('/db/apps/site/other/a.txt', 'older', { modifiedMs: 1 });
  await site.configure({ collection: '/db/apps/site/other' });
  await site.run();
  expect(await site.contents()).toEqual({ 'a.txt': 'a' });
});

test('the state folder is never published', async () => {
  const { site } = await openExist({ 'a.txt': 'a' }, { datadir: '.' });
  expect(failuresOf(await site.run())).toEqual([expect.stringContaining("holds Skidway's state folder")]);
});

test('testing an account finds a wrong address or login', async () => {
  const { account } = (await openExist({})).site.server;
  const tested = (more) => testCollectionAccount({ ...account, timeout: 30_000, ...more }, '/');
  await expect(tested()).resolves.toBe(`eXist answers at ${account.url}, to admin.`);
  await expect(tested({ url: `${account.url}2` })).rejects.toThrow("correct the account's url");
  await expect(tested({ password: 'wrong' })).rejects.toThrow('does not accept the login of admin');
});
