// One suite for every way of reaching a host.
import { execFileSync } from 'node:child_process';
import { createHash, randomBytes } from 'node:crypto';
import fs from 'node:fs';
import { setImmediate } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { fsPath } from '../../src/tailing/files/paths.ts';
import { startAgent, startLink, startProxy, startSshd } from '../support/hosts.ts';
import { lines, until, Workspace } from '../support/workspace.ts';
import { all, atPort, failureOf, open, pathsOf, proofOf, readAll } from './support.ts';

const KINDS = ['local', 'agent', 'agent through a proxy', 'sftp'];
const MB = 1024 ** 2;
/** More than all the buffers between a file and its consumer hold. */
const LARGE = 48 * MB;
const LOG = Buffer.alloc(LARGE, lines('old', 1, 100_000));

async function reach(context, kind, { isLinked = false, ...options } = {}) {
  const space = new Workspace();
  const folder = { path: space.path('logs') };
  if (kind === 'local') return { space, folder, transport: await open(space, { type: 'local' }) };
  const host = kind === 'sftp' ? await startSshd(context, space) : await startAgent(space);
  const link = isLinked ? await startLink(space, host.port) : undefined;
  const { port } = link ?? host;
  const proxies = kind.includes('proxy') ? [(await startProxy(space, [port])).account] : [];
  const account = {
    ...atPort(host.account, port),
    ...(kind === 'sftp' && { pollInterval: '20ms' }),
    ...options,
  };
  return { space, folder, link, transport: await open(space, account, { proxies }) };
}

describe.for(KINDS)('%s', (kind) => {
  test('lists files with their facts, and tells empty from missing', async (context) => {
    const { space, folder, transport } = await reach(context, kind);
    expect(await transport.greet()).toMatch(/\.$/);
    expect(await transport.list(folder)).toEqual({ files: [], unreadable: [], skipped: [] });

    space.write('logs/a/b/app.log', 'twelve bytes');
    space.setTime('logs/a/b/app.log', 1_700_000_000_000);
    fs.chmodSync(space.path('logs/a/b/app.log'), 0o604);
    const inode = kind === 'sftp' ? 0 : fs.statSync(space.path('logs/a/b/app.log')).ino;
    expect((await transport.list(folder)).files).toEqual([
      { path: 'a/b/app.log', size: 12, mtimeMs: 1_700_000_000_000, inode, mode: 0o604 },
    ]);
    expect(await failureOf(transport.list({ path: space.path('logs/none') }))).toMatch(
      /Cannot list .*logs\/none: it does not exist/,
    );
    expect(await failureOf(transport.list({ path: space.path('logs/a/b/app.log') }))).toMatch(/Cannot list/);

    const names = Array.from({ length: 1200 }, (_, at) => `many/${'long-'.repeat(30)}${at}`);
    for (const name of names) space.write(`logs/${name}`, name);
    expect(pathsOf((await transport.list(folder)).files)).toEqual(['a/b/app.log', ...names].sort());
    const results = await readAll(
      transport,
      folder,
      names.map((path) => ({ path })),
    );
    expect(results.map(({ index, bytes }) => [index, bytes.toString()])).toEqual([...names.entries()]);
  });

  test('applies filters', async (context) => {
    const { space, folder, transport } = await reach(context, kind);
    for (const name of [
      'a.log',
      'a.log.1',
      'b.GZ',
      'Apps1/c.log',
      'Apps1/Tmp/d.log',
      'x/Apps2/e.log',
      'x/f.log',
    ])
      space.write(`logs/${name}`, 'x');
    const listed = async (filter) => pathsOf((await transport.list({ ...folder, filter })).files).join(' ');

    space.age('logs/x/f.log', 3_600_000);
    expect(await listed({ filesToInclude: ['[ef].log'], maxAgeMs: 1_800_000 })).toBe('x/Apps2/e.log');
    expect(await listed({ depth: 0 })).toBe('a.log a.log.1 b.GZ');
    expect(await listed({ depth: 1, filesToInclude: ['*.log'] })).toBe('Apps1/c.log a.log x/f.log');
    expect(await listed({ depth: 0, filesToInclude: ['*.log'], withRotations: true })).toBe('a.log a.log.1');
    expect(await listed({ depth: 0, filesToExclude: ['*.gz', '.*\\.\\d+'] })).toBe('a.log');
    expect(
      await listed({
        filesToInclude: ['*.log'],
        directoriesToInclude: ['Apps*'],
        directoriesToExclude: ['tmp'],
      }),
    ).toBe('Apps1/c.log a.log x/Apps2/e.log');
  });

  test('lists a linked file once, and leaves out loops, broken links and pipes', async (context) => {
    const { space, folder, transport } = await reach(context, kind);
    space.write('logs/app/2024.log', 'own');
    space.write('logs/store/far.log', 'far');
    space.write('logs/store/sub/deep.log', 'deep');
    space.link('logs/app/2024.log', 'logs/app/0-current.log');
    space.link('logs/store/far.log', 'logs/app/b.log');
    space.link('logs/store/far.log', 'logs/app/c.log');
    space.link('logs/store/sub', 'logs/app/sub');
    space.link('logs/app', 'logs/store/sub/back');
    space.link('logs/none', 'logs/app/broken.log');
    space.link('logs/app/self', 'logs/app/self');
    execFileSync('mkfifo', [space.path('logs/app/pipe.log')]);
    const app = { path: `${folder.path}/app` };

    const listing = await transport.list(app);
    expect(pathsOf(listing.files)).toEqual(['2024.log', 'b.log', 'sub/deep.log']);
    expect(pathsOf(listing.skipped)).toEqual(['broken.log', 'pipe.log', 'self', 'sub/back']);
    expect(listing.unreadable).toEqual([]);
    const every = await transport.list({ ...app, filter: { everyName: true } });
    expect(pathsOf(every.files)).toEqual(['0-current.log', '2024.log', 'b.log', 'c.log', 'sub/deep.log']);
    const narrow = await transport.list({ ...app, filter: { everyName: true, filesToInclude: ['*.txt'] } });
    expect(pathsOf(narrow.skipped)).toContain('broken.log');

    const results = await readAll(
      transport,
      app,
      ['b.log', 'pipe.log', 'sub', 'broken.log', '../store/far.log', '/b.log'].map((path) => ({ path })),
    );
    expect(results.map(({ outcome, bytes }) => `${outcome} ${bytes}`.trim())).toEqual([
      'read far',
      'unreadable',
      'unreadable',
      'missing',
      'unreadable',
      'unreadable',
    ]);
  });

  test('keeps odd names as they are', async (context) => {
    const { space, folder, transport } = await reach(context, kind);
    const names = [
      'a b%20?#+.log',
      'two\nlines',
      'é',
      'e\u0301',
      '日志/😀',
      '-rf',
      'back\\slash',
      '...',
      '\ufffd',
    ];
    const latin1 = 'caf\udce9.log';
    for (const name of names) space.write(`logs/${name}`, name);
    fs.writeFileSync(fsPath(space.path(`logs/${latin1}`)), 'latin');

    const { files, unreadable } = await transport.list(folder);
    const results = await readAll(transport, folder, files);
    const expected = Object.fromEntries(names.map((name) => [name, name]));
    expect(Object.fromEntries(files.map(({ path }, at) => [path, results[at].bytes.toString()]))).toEqual(
      kind === 'sftp' ? expected : { ...expected, [latin1]: 'latin' },
    );
    expect(unreadable.map(({ reason }) => reason)).toEqual(
      kind === 'sftp' ? [expect.stringContaining('not UTF-8')] : [],
    );
  });

  test('reads ranges and checksums, and only where the fingerprint holds', async (context) => {
    const { space, folder, transport } = await reach(context, kind);
    const copied = lines('a', 1, 500);
    const fingerprint = await proofOf(copied);
    space.write('logs/grown', `${copied}new\n`);
    space.write('logs/other', lines('b', 1, 600));
    space.write('logs/short', lines('a', 1, 300));
    space.write('logs/empty', '');
    const results = await readAll(transport, folder, [
      { path: 'grown', fingerprint },
      { path: 'other', fingerprint },
      { path: 'short', fingerprint },
      { path: 'gone', fingerprint },
      { path: 'grown', fingerprint, to: 0 },
      { path: 'grown', from: 1, to: 3 },
      { path: 'grown', from: 1e6 },
      { path: 'empty', fingerprint: await proofOf('') },
    ]);
    expect(results.map(({ outcome, bytes }) => `${outcome}:${bytes}`)).toEqual([
      'read:new\n',
      'different:',
      'shorter:',
      'missing:',
      'read:',
      'read:-1',
      'read:',
      'read:',
    ]);
    expect(results[0].file.size).toBe(fingerprint.offset + 4);

    const noise = randomBytes(MB + 12_345);
    space.write('logs/noise', noise);
    for (const blockBytes of [20_000, 100_000, 8 * MB]) {
      const pieces = (await all(transport.read(folder, [{ path: 'noise', from: 5 }], { blockBytes }))).slice(
        0,
        -1,
      );
      expect(Buffer.concat(pieces.map(({ bytes }) => bytes)).equals(noise.subarray(5))).toBe(true);
      expect(
        pieces.filter(
          ({ bytes, position }) =>
            bytes.length > blockBytes || !bytes.equals(noise.subarray(position, position + bytes.length)),
        ).length,
      ).toBe(0);
    }

    space.write('logs/large', LOG.subarray(0, 8 * MB));
    const reusing = createHash('MD5');
    for await (const piece of transport.read(folder, [{ path: 'grown' }, { path: 'large' }], {
      reusesBytes: true,
    })) {
      await setImmediate();
      if (piece.kind === 'bytes') reusing.update(piece.bytes);
    }
    expect(reusing.digest('hex')).toBe(
      createHash('MD5')
        .update(`${copied}new\n`)
        .update(LOG.subarray(0, 8 * MB))
        .digest('hex'),
    );

    for (const algorithm of ['MD5', 'SHA-1']) {
      const requests = [
        { path: 'noise', to: MB },
        { path: 'short', to: fingerprint.offset },
        { path: 'grown', fingerprint, from: 0, to: fingerprint.offset },
        { path: 'gone' },
      ];
      const digestOf = (bytes) => createHash(algorithm).update(bytes).digest('hex');
      const sums = await all(transport.checksums(folder, requests, algorithm));
      expect(sums.map(({ digest, outcome }) => digest ?? outcome)).toEqual([
        digestOf(noise.subarray(0, MB)),
        'shorter',
        digestOf(copied),
        'missing',
      ]);
    }
  });

  test('never mixes two logs when a file is renamed or rewritten in mid-read', async (context) => {
    const { space, folder, transport } = await reach(context, kind, { compression: 'never' });
    const next = Buffer.alloc(LARGE, lines('new', 1, 1000));
    async function readDuring(disturb) {
      space.write('logs/app.log', LOG);
      let length = 0;
      for await (const piece of transport.read(folder, [{ path: 'app.log' }])) {
        if (piece.kind === 'end') return [piece.outcome, length === LARGE];
        if (length === 0) disturb();
        expect(piece.bytes.equals(LOG.subarray(length, (length += piece.bytes.length)))).toBe(true);
      }
    }
    expect(
      await readDuring(
        () => (space.rename('logs/app.log', 'logs/app.log.1'), space.write('logs/app.log', 'new')),
      ),
    ).toEqual(['read', true]);
    expect(await readDuring(() => space.write('logs/app.log', next))).toEqual(['changed', false]);
    expect(await readDuring(() => space.truncate('logs/app.log'))).toEqual(['changed', false]);
  });

  test('stops when asked, and goes on working', async (context) => {
    const { space, folder, transport } = await reach(context, kind);
    space.write('logs/app.log', LOG);
    const stopper = new AbortController();
    const pieces = transport.read(folder, [{ path: 'app.log' }], { signal: stopper.signal });
    await pieces.next();
    stopper.abort(new Error('enough'));
    expect(await failureOf(pieces.next())).toBe('enough');
    expect(await failureOf(transport.list(folder, stopper.signal))).toBe('enough');
    for await (const piece of transport.read(folder, [{ path: 'app.log' }]))
      if (piece.kind === 'bytes') break;
    const listings = await Promise.all([1, 2, 3].map(() => transport.list(folder)));
    expect(listings.map(({ files }) => files[0].size)).toEqual([LARGE, LARGE, LARGE]);
  });

  test('tells of changes, also in new folders and behind links', async (context) => {
    const { space, folder, transport } = await reach(context, kind);
    space.write('logs/app/a.log', '1');
    space.write('logs/store/target', '1');
    space.link('logs/store/target', 'logs/app/linked.log');
    const stopper = new AbortController();
    const seen = [];
    const watched = { path: `${folder.path}/app`, filter: { filesToInclude: ['*.log'] } };
    const watching = (async () => {
      for await (const { files, relist } of transport.watch(watched, stopper.signal))
        seen.push(...files.map(({ path, size }) => `${path} ${size}`), ...(relist ? ['relist'] : []));
    })();
    async function expectNews(news, change) {
      seen.length = 0;
      change();
      await until(() => expect(seen).toContain(news));
      expect(seen.join()).not.toContain('txt');
    }
    await expectNews('relist', () => {});
    await expectNews(
      'a.log 2',
      () => (space.write('logs/app/no.txt', 'x'), space.append('logs/app/a.log', '2')),
    );
    await expectNews('linked.log 2', () => space.append('logs/store/target', '2'));
    await expectNews('relist', () => space.write('logs/app/new/b.log', '1'));
    await expectNews('new/b.log 2', () => space.append('logs/app/new/b.log', '2'));
    await expectNews('relist', () => space.remove('logs/app/a.log'));
    stopper.abort();
    await watching;
  });
});

describe.for(KINDS.slice(1))('%s on a bad link', (kind) => {
  test('fails when cut, never with a short answer, and connects again', async (context) => {
    const { space, folder, link, transport } = await reach(context, kind, { isLinked: true });
    space.write('logs/app.log', randomBytes(2 * MB));
    link.cutAt = MB;
    expect(await failureOf(readAll(transport, folder, [{ path: 'app.log' }]))).toContain(transport.address);
    expect((await readAll(transport, folder, [{ path: 'app.log' }]))[0].bytes.length).toBe(2 * MB);
    expect(transport.wireBytes).toBeGreaterThan(2 * MB);

    const changes = transport.watch(folder, new AbortController().signal);
    await changes.next();
    link.cutAt = 0;
    link.cut();
    expect(await failureOf(changes.next())).toContain(transport.address);
  });

  test('gives up on a silent host, in mid-answer or from the start', async (context) => {
    const { space, folder, link, transport } = await reach(context, kind, {
      isLinked: true,
      timeout: '500ms',
      compression: 'never',
    });
    space.write('logs/app.log', LOG);
    const pieces = await until(async () => {
      const reading = transport.read(folder, [{ path: 'app.log' }]);
      await reading.next();
      return reading;
    });
    link.isStalled = true;
    expect(await failureOf(all(pieces))).toContain('silent for 500ms');
    expect(await failureOf(transport.list(folder))).toContain('silent for 500ms');
  });
});
