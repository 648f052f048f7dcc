// One suite for every kind of server.
import { randomBytes } from 'node:crypto';
import { statSync, symlinkSync, utimesSync, writeFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { launch, skidway } from '../support/command.ts';
import { until } from '../support/workspace.ts';
import { rclone, SERVERS } from './servers.ts';
import { actionsOf, failuresOf, HOUR, numbered, openSite } from './site.ts';

const ODD_NAMES = [
  'a b',
  'a+b',
  'a%20b',
  '100%',
  'why?',
  'no#1',
  'café',
  'cafe\u0301',
  '日本語 😀',
  "a&b='c';d,$@",
  '[x] {y} <z> "q"',
  ' edge ',
  '.hidden',
  'back\\slash',
];

async function expectSynced(site, contents) {
  expect(await site.run()).toMatchObject({ outcome: 'ok', failures: [] });
  expect(await site.contents()).toEqual(contents);
}

async function expectAtRest(site) {
  expect(await site.run()).toMatchObject({ outcome: 'ok', failures: [] });
  expect(site.writes()).toEqual([]);
}

test('a server that ignores letter case keeps what was renamed only in case', async (context) => {
  const start = (space) => rclone(space, context, '--vfs-case-insensitive');
  const files = { 'Logo.txt': 'logo', 'Img/': '', 'Img/a.txt': 'a' };
  const site = await openSite(start, context, { ...files, 'gone.txt': '' });
  await site.run();
  site.space.remove('data');
  site.write({ 'logo.txt': 'logo', 'img/a.txt': 'a' });
  const failures = failuresOf(await site.run());
  expect(await site.contents()).toEqual(files);
  expect(failures).toEqual(
    ['img', 'logo.txt'].map((path) => expect.stringContaining(`${path}: The server took it`)),
  );
});

describe.each(SERVERS)('%s', (_name, server) => {
  test('publishes a tree, then only what changes, and removes last', async (context) => {
    const files = {
      'a.xml': '<a>1</a>',
      'empty.txt': '',
      'x/': '',
      'x/y/': '',
      'x/y/b.txt': 'b',
      'hollow/': '',
    };
    const site = await openSite(server, context, files);
    await expectSynced(site, files);
    await expectAtRest(site);

    site.write({ 'a.xml': '<a>2</a>', 'new/c.txt': 'c' });
    site.space.remove('data/x');
    site.space.age('data/empty.txt', -HOUR);
    await expectSynced(site, {
      'a.xml': '<a>2</a>',
      'empty.txt': '',
      'hollow/': '',
      'new/': '',
      'new/c.txt': 'c',
    });
    const order = site.writes().filter(({ method }) => ['PUT', 'DELETE'].includes(method));
    expect(order.map(({ method }) => method)).toEqual(['PUT', 'PUT', 'DELETE', 'DELETE', 'DELETE']);
    await expectAtRest(site);
  });

  test('names arrive as themselves, and leave alone', async (context) => {
    const files = Object.fromEntries(
      ODD_NAMES.flatMap((name) => [
        [`${name}.txt`, name],
        [`${name}/`, ''],
        [`${name}/${name}`, `in ${name}`],
      ]),
    );
    const site = await openSite(server, context, { ...files, why: 'stays', no: 'stays' });
    await expectSynced(site, { ...files, why: 'stays', no: 'stays' });
    await expectAtRest(site);
    for (const name of ['why?', 'no#1', 'a+b', 'a%20b']) {
      for (const path of [`${name}.txt`, `${name}/${name}`, `${name}/`]) {
        site.space.remove(`data/${path}`);
        delete files[path];
      }
    }
    await expectSynced(site, { ...files, why: 'stays', no: 'stays' });
  });

  test('a name that changes only in case replaces the old one', async (context) => {
    const site = await openSite(server, context, { 'Logo.txt': 'logo', 'Img/a.txt': 'a' });
    await site.run();
    site.space.remove('data');
    const files = { 'logo.txt': 'logo', 'img/': '', 'img/a.txt': 'a' };
    site.write(files);
    expect(actionsOf(await site.run({ dryRun: true }))).toContain('remove Logo.txt');
    await expectSynced(site, files);
  });

  test('streams a large file', async (context) => {
    const text = randomBytes(1_700_000).toString('hex');
    const site = await openSite(server, context, { 'big.txt': text });
    expect((await site.run()).bytes).toBe(text.length);
    expect((await site.contents())['big.txt'] === text).toBe(true);
    await expectAtRest(site);
  });

  test('sends a restored older file, and an edit that keeps size and time', async (context) => {
    const site = await openSite(server, context, { 'old.txt': 'new', 'same.txt': 'one' });
    await site.run();
    const { atime, mtime } = statSync(site.space.path('data/same.txt'));
    site.write({ 'old.txt': 'old', 'same.txt': 'two' });
    site.space.age('data/old.txt', 1000 * HOUR);
    utimesSync(site.space.path('data/same.txt'), atime, mtime);
    await expectSynced(site, { 'old.txt': 'old', 'same.txt': 'two' });
  });

  test('with no record, leaves a newer document alone until its file changes', async (context) => {
    const site = await openSite(server, context, { 'older.txt': 'file', 'newer.txt': 'file' });
    site.space.age('data/older.txt', HOUR);
    site.space.age('data/newer.txt', -HOUR);
    for (const name of ['older.txt', 'newer.txt']) await site.put(name, 'server');
    await expectSynced(site, { 'older.txt': 'server', 'newer.txt': 'file' });
    await expectAtRest(site);
    site.write({ 'older.txt': 'edited' });
    site.space.age('data/older.txt', 2 * HOUR);
    await expectSynced(site, { 'older.txt': 'edited', 'newer.txt': 'file' });
  });

  test('a file takes the place of a folder, and the reverse', async (context) => {
    const site = await openSite(server, context, { 'a/deep/b.txt': 'b', c: 'c' });
    await site.run();
    for (const name of ['a', 'c']) site.space.remove(`data/${name}`);
    const files = { a: 'now a file', 'c/': '', 'c/d/': '', 'c/d/e.txt': 'e' };
    site.write(files);
    await site.configure({ removeNotInSource: false });
    expect(failuresOf(await site.run()).sort()).toEqual([
      expect.stringContaining('a: The server has a folder of that name'),
      expect.stringContaining('c: The server has a document of that name'),
    ]);
    await site.configure();
    await expectSynced(site, files);
    expect(site.status().details.published).toBe(2);
  });

  test('removes nothing with removeNotInSource off, nor what the filters hide', async (context) => {
    const site = await openSite(server, context, { 'a.txt': 'a', 'b.bak': 'b', '.git/config': 'secret' });
    const theirs = { 'extra.txt': 'x', 'old/c.bak': 'c', 'uploads/d.txt': 'd' };
    for (const [name, text] of Object.entries(theirs)) await site.put(name, text);
    const kept = { 'a.txt': 'a', 'old/': '', 'old/c.bak': 'c', 'uploads/': '', 'uploads/d.txt': 'd' };
    await site.configure({ removeNotInSource: false, filesToExclude: '*.bak' });
    await expectSynced(site, { ...kept, 'extra.txt': 'x' });
    await site.configure({ filesToExclude: '*.bak', directoriesToExclude: 'uploads' });
    await expectSynced(site, kept);
  });

  test('publishes version control only when it is told to', async (context) => {
    const site = await openSite(server, context, { 'a.txt': 'a', '.git/config': 'c' });
    await expectSynced(site, { 'a.txt': 'a' });
    await site.configure({ publishVersionControl: true });
    await expectSynced(site, { 'a.txt': 'a', '.git/': '', '.git/config': 'c' });
  });

  test('a refused document is reported, the rest carry on, and the next run finishes', async (context) => {
    const site = await openSite(server, context, { ...numbered(12), 'gone.txt': '' });
    await site.run();
    site.space.remove('data/gone.txt');
    const files = Object.fromEntries(Object.keys(numbered(12)).map((name) => [name, 'second']));
    site.write(files);
    site.space.age('data/3.txt', HOUR);
    site.relay.interfere = ({ method, path }) =>
      method === 'PUT' && path.endsWith('/3.txt') ? 403 : undefined;
    const report = await site.run();
    expect(report.outcome).toBe('failed');
    expect(failuresOf(report)).toEqual(['3.txt: The server answered 403 Forbidden: Not today']);
    expect(await site.contents()).toEqual({ ...files, '3.txt': 'text 3' });
    site.relay.interfere = undefined;
    await expectSynced(site, files);
    expect(site.writes().filter(({ method }) => method === 'PUT')).toHaveLength(1);
  });

  test('an empty, missing or partly unreadable directory removes nothing', async (context) => {
    const site = await openSite(server, context, { 'a.txt': 'a', 'b.txt': 'b' });
    await site.run();
    site.space.remove('data');
    expect(failuresOf(await site.run())).toEqual([expect.stringContaining('it does not exist')]);
    site.write({ 'lost+found/': '' });
    expect(failuresOf(await site.force('all'))).toEqual([expect.stringContaining('has no files to publish')]);
    // Permissions do not stop root, but a tree that is too deep stops everybody.
    site.write({ 'a.txt': 'a2', [`${'d/'.repeat(101)}x`]: '' });
    await site.configure({ directoriesToExclude: 'lost+found' });
    site.relay.interfere = ({ path }) => (path.includes('/d/d') ? 403 : undefined);
    expect(failuresOf(await site.run())[0]).toContain('Cannot read it');
    site.relay.interfere = undefined;
    expect(await site.contents()).toMatchObject({ 'a.txt': 'a2', 'b.txt': 'b' });
  });

  test('more than half of 20 documents go only when forced', async (context) => {
    const site = await openSite(server, context, { ...numbered(9), ...numbered(11, 'sub/') });
    await site.run();
    site.space.remove('data/sub');
    site.write(numbered(5, 'new-'));
    for (const report of [await site.run(), await site.force('checksum-mismatch')])
      expect(failuresOf(report)).toEqual([
        expect.stringMatching(/Nothing is removed: 11 documents .* half of the 20 .*sync force site --all/),
      ]);
    expect(Object.keys(await site.contents())).toHaveLength(26);
    expect((await site.force('all')).counts).toMatchObject({ upload: 14, remove: 12 });
    expect(await site.contents()).toEqual({ ...numbered(9), ...numbered(5, 'new-') });
  });

  test('allowedRemovals lets that many go, and sends nothing again', async (context) => {
    const site = await openSite(server, context, { ...numbered(9), ...numbered(11, 'sub/') });
    await site.run();
    site.space.remove('data/sub');
    await site.configure({ allowedRemovals: 10 });
    expect(failuresOf(await site.run())).toEqual([expect.stringContaining('allowedRemovals: 11')]);
    await site.configure({ allowedRemovals: 11 });
    expect((await site.run()).counts).toEqual({ remove: 12 });
    expect(await site.contents()).toEqual(numbered(9));
  });

  test('a dry run gives the plan and changes nothing', async (context) => {
    const site = await openSite(server, context, { 'a.txt': 'a', 'x/b.txt': 'b' });
    expect(actionsOf(await site.run({ dryRun: true }))).toEqual([
      'create ./',
      'create x/',
      'upload a.txt',
      'upload x/b.txt',
    ]);
    expect(site.writes()).toEqual([]);
    await site.run();
    site.write({ 'a.txt': 'a2' });
    site.space.remove('data/x');
    await until(() => expect(site.space.read('.skidway/log/metricevent.log')).toContain('data-sync.end'));
    const state = site.space.files('.skidway');
    expect(actionsOf(await site.run({ dryRun: true }))).toEqual([
      'remove x/',
      'remove x/b.txt',
      'upload a.txt',
    ]);
    expect(site.writes()).toEqual([]);
    expect(site.space.files('.skidway')).toEqual(state);
  });

  test('verify finds what differs, and forcing sends just that', async (context) => {
    const files = { 'ok.xml': '<a/>', 'theirs.txt': 'one', 'ours.txt': 'one', 'gone.txt': 'one' };
    const site = await openSite(server, context, files);
    await site.run();
    expect(await site.verify()).toMatchObject({ outcome: 'ok', counts: { verified: 4 } });
    await site.put('theirs.txt', 'two');
    await expectAtRest(site);
    await site.delete('gone.txt');
    site.write({ 'ours.txt': 'two' });
    const report = await site.verify();
    expect(actionsOf(report)).toEqual(['mismatch ours.txt', 'mismatch theirs.txt', 'missing gone.txt']);
    expect(report.outcome).toBe('failed');
    expect((await site.force('checksum-mismatch')).counts.upload).toBe(3);
    expect(await site.contents()).toEqual({ ...files, 'ours.txt': 'two' });
    expect((await site.verify()).outcome).toBe('ok');
  });

  test('links out of the directory, broken links and names that are not UTF-8 are left out', async (context) => {
    const site = await openSite(server, context, { 'a.txt': 'a', 'broken.txt': 'was here' });
    await site.run();
    site.space.write('private.txt', 'private');
    site.space.remove('data/broken.txt');
    symlinkSync('a.txt', site.space.path('data/inside.txt'));
    symlinkSync('../private.txt', site.space.path('data/outside.txt'));
    symlinkSync('nowhere', site.space.path('data/broken.txt'));
    const published = { 'a.txt': 'a', 'inside.txt': 'a', 'broken.txt': 'was here' };
    await expectSynced(site, published);
    expect(site.events().map(({ message }) => message)).toContainEqual(
      expect.stringMatching(/outside\.txt.*followOutsideLinks/),
    );
    await site.configure({ followOutsideLinks: true });
    writeFileSync(Buffer.concat([Buffer.from(site.space.path('data/caf')), Buffer.of(0xe9)]), 'latin');
    expect(failuresOf(await site.run())).toEqual([expect.stringContaining('Its name is not UTF-8')]);
    expect(await site.contents()).toEqual({ ...published, 'outside.txt': 'private' });
  });

  test('a broken link keeps the folder that it led to, whatever files are included', async (context) => {
    const files = { 'a.txt': 'a', 'texts/': '', 'texts/b.txt': 'b' };
    const site = await openSite(server, context, files, { filesToInclude: '*.txt' });
    await site.run();
    site.space.remove('data/texts');
    symlinkSync('unmounted', site.space.path('data/texts'));
    await expectSynced(site, files);
  });

  test('a wrong password, or a document as the collection, stops the run at once', async (context) => {
    const site = await openSite(server, context, numbered(5), { login: { password: 'not-this-one' } });
    const [failure] = failuresOf(await site.run());
    expect(failure).toContain('does not accept the login');
    expect(failure).not.toContain('not-this-one');
    expect(site.relay.requests).toHaveLength(1);
    await site.put('doc', 'text');
    await site.configure({ collection: `${site.collection}/doc` });
    expect(failuresOf(await site.run())).toEqual([expect.stringContaining('is a document')]);
  });

  describe('converges after', () => {
    const before = { 'edit.txt': 'first', 'swap/old.txt': 'old', 'gone.txt': 'gone' };
    const after = {
      'edit.txt': 'second version',
      swap: 'a file',
      'new/': '',
      'new/a.txt': 'a new file',
      'z.txt': 'the last',
    };

    /** Cuts a first or a later run short at one request after another, until a run ends before its request comes. */
    async function sweep(site, step, cutShort) {
      const base = site.collection;
      for (let at = 1, isCut = true; isCut; at += step) {
        site.space.remove('data');
        await site.configure({ collection: `${base}/${at}`, concurrency: 2 });
        site.write(before);
        await site.run();
        site.space.remove('data');
        site.write(after);
        for (const name of ['edit.txt', 'new/a.txt', 'z.txt']) site.space.age(`data/${name}`, HOUR);
        let count = 0;
        const { cut, ended } = cutShort();
        site.relay.interfere = async () => {
          if (++count !== at) return count > at ? 'drop' : undefined;
          await cut();
          return ['tear', 'mute', 'tear', 'drop'][(at + step) % 4];
        };
        await ended;
        isCut = count >= at;
        await site.relay.settled;
        site.relay.interfere = undefined;
        await site.configure();
        await expectSynced(site, after);
        await expectAtRest(site);
      }
    }

    test('a stop at any request', async (context) => {
      const site = await openSite(server, context);
      await sweep(site, 1, () => ({ cut: () => site.close(), ended: site.run() }));
      expect(site.collection).toMatch(/\/\d\d$/);
    });

    test('kill -9', async (context) => {
      const site = await openSite(server, context);
      await sweep(site, 3, () => {
        const run = launch(site.space, ['sync', 'run', 'site']);
        return { cut: () => run.kill('SIGKILL'), ended: run.exited };
      });
      await site.close();
      expect((await skidway(site.space, ['sync', 'verify', 'site'])).code).toBe(0);
    });
  });
});
