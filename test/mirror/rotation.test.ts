import { readFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { startSshd } from '../support/hosts.ts';
import { lines, until } from '../support/workspace.ts';
import { openMirror, quickClock, repositorySpace, timeless } from './support.ts';

const BANNER = lines('banner', 1, 200);

// SFTP has no inodes, and its times are whole seconds, so only the bytes are left to go by.
describe.for(['local', 'sftp'])('over %s', (transport) => {
  async function open(context, directory = {}) {
    if (transport === 'local') return openMirror({ directory });
    const space = repositorySpace();
    const accounts = { web: (await startSshd(context, space)).account };
    return openMirror({ directory, accounts, node: { account: 'web' } }, { space });
  }

  test('a rotation is a rename in the repository, and a late line still arrives', async (context) => {
    const { space, sync, forward, copies } = await open(context, { filesToInclude: '*.log' });
    space.write('logs/app.log', lines('a', 1, 500));
    await sync();
    space.rename('logs/app.log', 'logs/app.log.1');
    space.write('logs/app.log', lines('b', 1, 900));
    expect(await sync()).toMatchObject({
      bytes: Buffer.byteLength(lines('b', 1, 900)),
      counts: { rename: 1 },
    });
    space.append('logs/app.log.1', lines('a', 501));
    space.rename('logs/app.log.1', 'logs/app.log.2');
    space.rename('logs/app.log', 'logs/app.log.1');
    space.write('logs/app.log', lines('c', 1));
    expect((await sync()).bytes).toBe(Buffer.byteLength(lines('a', 501) + lines('c', 1)));
    expect(copies()).toEqual(space.files('logs'));
    expect(await forward()).toBe(lines('a', 1, 501) + lines('b', 1, 900) + lines('c', 1));
  });

  test('three rotations between runs arrive oldest first, and older files stay out', async (context) => {
    const { space, syncAndForward, copies } = await open(context, { filesToInclude: '*.log' });
    space.write('logs/app.log.1', lines('before', 1));
    space.age('logs/app.log.1', 60_000);
    space.write('logs/app.log', lines('a', 1, 3));
    await syncAndForward();
    space.append('logs/app.log', lines('a', 4));
    space.rename('logs/app.log.1', 'logs/app.log.4');
    space.rename('logs/app.log', 'logs/app.log.3');
    for (const [name, tag] of [
      ['.2', 'b'],
      ['.1', 'c'],
      ['', 'd'],
    ])
      space.write(`logs/app.log${name}`, lines(tag, 1));
    expect(await syncAndForward()).toBe(lines('a', 1, 4) + lines('b', 1) + lines('c', 1) + lines('d', 1));
    expect(Object.keys(copies())).toEqual(['app.log', 'app.log.1', 'app.log.2', 'app.log.3']);
  });

  test('other bytes under the same name, shorter, equal or longer, never touch the old copy', async (context) => {
    const { space, syncAndForward, copies } = await open(context);
    const texts = [lines('a', 1, 50), lines('b', 1, 5), lines('c', 1, 5), lines('d', 1, 90)];
    for (const [index, text] of texts.entries()) {
      space.write('logs/app.log', text);
      space.age('logs/app.log', 100_000 - index * 2000);
      await syncAndForward();
    }
    expect(Object.values(copies()).sort()).toEqual(texts);
    expect(copies()['app.log']).toBe(texts[3]);
    expect(space.read('out/app.log')).toBe(texts.join(''));
  });

  test('a copy followed by a truncation is a rename too', async (context) => {
    const { space, sync, forward, copies } = await open(context);
    space.write('logs/app.log', lines('a', 1, 500));
    await sync();
    space.append('logs/app.log', lines('a', 501));
    space.copy('logs/app.log', 'logs/app.log.1');
    space.write('logs/app.log', lines('b', 1));
    expect((await sync()).bytes).toBe(Buffer.byteLength(lines('a', 501) + lines('b', 1)));
    expect(copies()).toEqual(space.files('logs'));
    expect(await forward()).toBe(lines('a', 1, 501) + lines('b', 1));
  });

  test('a copy that is seen beside its original is forwarded once, whichever is the longer', async (context) => {
    const { space, syncAndForward, copies } = await open(context);
    space.write('logs/app.log', lines('a', 1, 5));
    await syncAndForward();
    space.copy('logs/app.log', 'logs/app.log.1');
    space.append('logs/app.log', lines('a', 6));
    expect(await syncAndForward()).toBe(lines('a', 1, 6));
    expect(copies()).toEqual(space.files('logs'));
    space.write('logs/app.log', lines('b', 1));
    expect(await syncAndForward()).toBe(lines('a', 1, 6) + lines('b', 1));
  });

  test('a copy made before the last lines that were fetched repeats none', async (context) => {
    const { space, syncAndForward } = await open(context);
    space.write('logs/app.log', lines('a', 1, 6));
    await syncAndForward();
    space.write('logs/app.log.1', lines('a', 1, 4));
    space.write('logs/app.log', lines('b', 1));
    expect(await syncAndForward()).toBe(lines('a', 1, 6) + lines('b', 1));
  });

  test('generations that begin with one banner are told apart', async (context) => {
    const { space, syncAndForward, copies } = await open(context);
    space.write('logs/app.log', BANNER);
    await syncAndForward();
    space.append('logs/app.log', lines('a', 1));
    space.copy('logs/app.log', 'logs/app.log.1');
    space.write('logs/app.log', BANNER + lines('b', 1, 2));
    space.write('logs/other.log', BANNER + lines('c', 1));
    const output = await syncAndForward();
    expect(copies()).toEqual(space.files('logs'));
    const all = BANNER.repeat(3) + lines('a', 1) + lines('b', 1, 2) + lines('c', 1);
    expect(output.split('\n').sort()).toEqual(all.split('\n').sort());
  });

  test('a half-copied log that is rotated and gzipped gives only its remainder, in whole lines', async (context) => {
    const { space, syncAndForward, copies } = await open(context, { filesToInclude: '*.log' });
    space.write('logs/app.log', `${lines('a', 1, 3)}half`);
    expect(await syncAndForward()).toBe(lines('a', 1, 3));
    space.append('logs/app.log', ` a line\n${lines('a', 4)}`);
    space.rename('logs/app.log', 'logs/app.log.2');
    space.gzip('logs/app.log.2');
    space.write('logs/app.log.1', lines('b', 1, 2));
    space.gzip('logs/app.log.1');
    space.write('logs/app.log', lines('c', 1));
    expect(await syncAndForward()).toBe(
      `${lines('a', 1, 3)}half a line\n${lines('a', 4)}${lines('b', 1, 2)}${lines('c', 1)}`,
    );
    expect(timeless(copies())).toEqual({ ...space.files('logs'), 'app.log.TIME': `${lines('a', 1, 3)}half` });
  });

  test('two files that change names with each other are renamed', async (context) => {
    const { space, sync, copies } = await open(context);
    space.write('logs/a.log', lines('a', 1, 200));
    space.write('logs/b.log', lines('b', 1, 300));
    await sync();
    space.rename('logs/a.log', 'logs/c');
    space.rename('logs/b.log', 'logs/a.log');
    space.rename('logs/c', 'logs/b.log');
    expect((await sync()).bytes).toBe(0);
    expect(copies()).toEqual(space.files('logs'));
  });
});

test('a gzip that is still being written is copied as it grows, and repeats nothing', async () => {
  const { space, syncAndForward } = await openMirror();
  space.write('logs/app.log', lines('a', 1, 2000));
  await syncAndForward();
  const archive = gzipSync(lines('a', 1, 2000));
  space.rename('logs/app.log', 'logs/app.log.1');
  space.write('logs/app.log.1.gz', archive.subarray(0, 1000));
  space.write('logs/app.log', lines('b', 1));
  expect(await syncAndForward()).toBe(lines('a', 1, 2000) + lines('b', 1));
  space.append('logs/app.log.1.gz', archive.subarray(1000));
  space.remove('logs/app.log.1');
  expect(await syncAndForward()).toBe(lines('a', 1, 2000) + lines('b', 1));
  expect(readFileSync(space.path('repo/web/app.log.1.gz'))).toEqual(archive);
});

test('archives of two days with the same lines are both forwarded', async () => {
  const { space, syncAndForward } = await openMirror();
  for (const name of ['app.log.2.gz', 'app.log.1.gz'])
    space.write(`logs/${name}`, gzipSync('nothing today\n'));
  space.write('logs/app.log', 'something\n');
  expect(await syncAndForward()).toBe('nothing today\nnothing today\nsomething\n');
});

test('a file beside a log that only began like it is forwarded as it goes its own way', async () => {
  const { space, syncAndForward } = await openMirror();
  space.write('logs/app.log', BANNER + lines('a', 1));
  space.write('logs/app.log.1', BANNER);
  await syncAndForward();
  space.append('logs/app.log.1', lines('b', 1, 3));
  expect(await syncAndForward()).toBe(BANNER + lines('a', 1) + lines('b', 1, 3));
});

test('a copy that stalls halfway repeats nothing when it goes on', async () => {
  const { space, syncAndForward } = await openMirror();
  const text = lines('a', 1, 9);
  space.write('logs/app.log', text);
  space.write('logs/app.log.1', text.slice(0, 30));
  await syncAndForward();
  space.write('logs/app.log.1', text);
  space.write('logs/app.log', lines('b', 1));
  expect(await syncAndForward()).toBe(text + lines('b', 1));
});

test('an excluded rotation is not fetched, and the old copy is kept', async () => {
  const { space, sync, copies } = await openMirror({ directory: { filesToExclude: '*.gz' } });
  space.write('logs/app.log', lines('a', 1));
  await sync();
  space.gzip('logs/app.log');
  space.write('logs/app.log', lines('b', 1));
  await sync();
  expect(timeless(copies())).toEqual({ 'app.log': lines('b', 1), 'app.log.TIME': lines('a', 1) });
});

test('files restored with new inodes, or back after an absence, are neither fetched nor sent again', async () => {
  const { space, sync, syncAndForward, copies } = await openMirror();
  space.write('logs/app.log', lines('a', 1, 2));
  await syncAndForward();
  space.rename('logs/app.log', 'away');
  await sync();
  expect(copies()).toEqual({ 'app.log': lines('a', 1, 2) });
  space.copy('away', 'logs/app.log');
  expect((await sync()).bytes).toBe(0);
  space.append('logs/app.log', lines('a', 3));
  expect(await syncAndForward()).toBe(lines('a', 1, 3));
});

test('zeros at the end are copied but not forwarded, and fetched again once filled in', async () => {
  const { space, syncAndForward, copies } = await openMirror();
  space.write('logs/app.log', lines('a', 1).padEnd(4000, '\0'));
  expect(await syncAndForward()).toBe(lines('a', 1));
  expect(copies()).toEqual(space.files('logs'));
  space.open('logs/app.log', 'r+').write(lines('a', 2), Buffer.byteLength(lines('a', 1)));
  space.age('logs/app.log', -1000);
  expect(await syncAndForward()).toBe(lines('a', 1, 2));
  expect(copies()).toEqual(space.files('logs'));
});

test('a truncation is reported, and the hole that its writer leaves is passed over', async () => {
  const { space, syncAndForward, messages } = await openMirror();
  space.write('logs/app.log', lines('a', 1, 100));
  await syncAndForward();
  space.truncate('logs/app.log');
  space.open('logs/app.log', 'r+').write(lines('b', 1), 1_000_000);
  expect(await syncAndForward()).toBe(lines('a', 1, 100) + lines('b', 1));
  expect([messages('source-truncated').length, messages('hole-skipped').length]).toEqual([1, 1]);
});

test.for([3, 200])('generations of %i lines that begin with holes are told apart', async (count) => {
  const { space, syncAndForward } = await openMirror();
  space.write('logs/app.log', lines('a', 1, count));
  await syncAndForward();
  const writer = space.open('logs/app.log', 'r+');
  for (const generation of [1, 2, 3]) {
    space.copy('logs/app.log', `logs/app.log.${generation}`);
    space.truncate('logs/app.log');
    const [from, to] = [generation * count + 1, (generation + 1) * count];
    writer.write(lines('a', from, to), Buffer.byteLength(lines('a', 1, from - 1)));
  }
  expect(await syncAndForward()).toBe(lines('a', 1, 4 * count));
});

test('a log that was known by its banner, and then found in its archive, is not taken for the next', async () => {
  const { space, sync, syncAndForward } = await openMirror(
    {},
    { clock: Object.assign(quickClock(500), { now: Date.now }) },
  );
  const [first, second] = [`banner\n${lines('a', 1, 3)}`, `banner\n${lines('b', 1, 9)}`];
  space.write('logs/app.log', 'banner\n');
  await sync();
  space.write('logs/app.log.1.gz', gzipSync(first));
  space.write('logs/app.log', '');
  await until(async () => expect(await syncAndForward()).toBe(first));
  space.write('logs/app.log', second);
  await until(async () => expect(await syncAndForward()).toBe(first + second));
});

test('a log that is begun and rotated between two runs loses nothing to the filter', async () => {
  const { space, syncAndForward, clock } = await openMirror({ directory: { filesToInclude: '*.log' } });
  space.write('logs/retired.log.1', lines('before', 1));
  space.age('logs/retired.log.1', 60_000);
  await syncAndForward();
  space.write('logs/app.log.1', lines('a', 1));
  space.setTime('logs/app.log.1', clock.now());
  space.write('logs/app.log', lines('a', 2));
  expect(await syncAndForward()).toBe(lines('a', 1, 2));
});

test('an archive that turns up under a name of its own, long after its log went, repeats nothing', async () => {
  const { space, syncAndForward } = await openMirror();
  space.write('logs/app.log', lines('a', 1, 200));
  await syncAndForward();
  space.remove('logs/app.log');
  await syncAndForward();
  space.write('logs/old/app-1.log.gz', gzipSync(lines('a', 1, 201)));
  expect(await syncAndForward()).toBe(lines('a', 1, 201));
});

test('a name can pass from a file to a folder and back', async () => {
  const { space, syncAndForward, copies } = await openMirror();
  for (const [index, name] of ['app', 'app/deep/out.log', 'app'].entries()) {
    space.remove('logs/app');
    space.write(`logs/${name}`, lines('a', index + 1));
    expect(await syncAndForward()).toBe(lines('a', 1, index + 1));
  }
  expect(Object.values(copies()).sort()).toEqual([1, 2, 3].map((number) => lines('a', number)));
});
