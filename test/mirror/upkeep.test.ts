// Checksums, forcing, timeToKeep, and the notifications of files.
import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { systemClock } from '../../src/platform/clock.ts';
import { startMailServer } from '../support/mail.ts';
import { lines, until } from '../support/workspace.ts';
import { openMirror, repositorySpace, timeless } from './support.ts';

const HOUR_MS = 3_600_000;
const TEXT = lines('a', 1, 1000);
const damage = (space, name, at = 5000) => space.open(`repo/web/${name}`, 'r+').write('###', at);
const kinds = ({ actions }) => Object.fromEntries(actions.map(({ path, kind }) => [path, kind]));

describe('verify', () => {
  test('compares as far as was copied, follows a rotation, and repairs nothing', async () => {
    const { space, sync, verify, copies } = await openMirror();
    for (const name of ['grown', 'rotated', 'gone', 'middle', 'head', 'short', 'long', 'deleted'])
      space.write(`logs/${name}`, name + TEXT);
    await sync();
    space.append('logs/grown', 'more\n');
    space.rename('logs/rotated', 'logs/rotated.1');
    space.remove('logs/gone');
    expect(await verify()).toMatchObject({ outcome: 'ok', counts: { verified: 8 } });
    damage(space, 'middle');
    damage(space, 'head', 0);
    space.truncate('repo/web/short', 100);
    space.append('repo/web/long', 'junk');
    space.remove('repo/web/deleted');
    const [before, report] = [copies(), await verify()];
    expect([report.outcome, kinds(report)]).toEqual([
      'failed',
      {
        'web/middle': 'mismatch',
        'web/head': 'mismatch',
        'web/short': 'mismatch',
        'web/long': 'mismatch',
        'web/deleted': 'missing',
      },
    ]);
    expect(copies()).toEqual(before);
  });
});

describe('forcing', () => {
  async function spoiled() {
    const mirror = await openMirror();
    for (const name of ['damaged', 'deleted', 'sound']) mirror.space.write(`logs/${name}`, name + TEXT);
    const output = await mirror.syncAndForward();
    damage(mirror.space, 'damaged');
    mirror.space.remove('repo/web/deleted');
    expect((await mirror.sync()).bytes).toBe(0);
    return { ...mirror, output };
  }

  test('all fetches again only what was deleted, and no line is forwarded again', async () => {
    const { force, sync, forward, copies, output } = await spoiled();
    expect(kinds(await force('all', { dryRun: true }))).toEqual({ 'web/deleted': 'fetch' });
    await force('all');
    expect((await sync()).counts).toEqual({ fetch: 1 });
    expect(copies().deleted).toBe(`deleted${TEXT}`);
    expect(await forward()).toBe(output);
  });

  test('checksum-mismatch fetches again only what differs, and keeps the damaged copy', async () => {
    const { force, sync, forward, copies, output } = await spoiled();
    const damaged = copies().damaged;
    expect(kinds(await force('checksum-mismatch', { dryRun: true }))).toEqual({ 'web/damaged': 'fetch' });
    await force('checksum-mismatch');
    await sync();
    expect(timeless(copies())).toEqual({
      damaged: `damaged${TEXT}`,
      'damaged.TIME': damaged,
      sound: `sound${TEXT}`,
    });
    expect(await forward()).toBe(output);
  });

  test('a deleted or shortened copy whose source grows is made whole', async () => {
    const { space, syncAndForward, copies, output } = await spoiled();
    space.truncate('repo/web/sound', 10);
    for (const name of ['deleted', 'sound']) space.append(`logs/${name}`, 'more\n');
    expect(await syncAndForward()).toBe(`${output}more\nmore\n`);
    expect(copies()).toMatchObject({ deleted: `deleted${TEXT}more\n`, sound: `sound${TEXT}more\n` });
  });

  test('lines of a copy that is deleted before they are forwarded are an error until it is fetched again', async () => {
    const { space, sync, force, forward, messages } = await openMirror();
    for (const name of ['a', 'b']) space.write(`logs/${name}`, lines(name, 1));
    await sync();
    space.remove('repo/web/a');
    expect([await forward(), messages('failed')]).toEqual([
      lines('b', 1),
      [expect.stringContaining('missing or damaged')],
    ]);
    await force('all');
    await sync();
    expect(await forward()).toBe(lines('b', 1) + lines('a', 1));
  });
});

describe('checksums on an interval', () => {
  test.for(['MD5', 'SHA-1'])('%s finds damage when it is due, tries again, and mails', async (algorithm) => {
    const space = repositorySpace();
    const { mails, account } = await startMailServer(space);
    const mailRecipients = ['a@example.com', 'b@example.com'];
    const task = { checksum: { algorithm: 'MD5', interval: '30d' } };
    const node = { checksum: { algorithm, interval: '1h', retryAttempts: 2, mailRecipients } };
    const { sync, clock, messages } = await openMirror(
      { accounts: { post: account }, task, node },
      { space },
    );
    space.write('logs/app.log', TEXT);
    await sync();
    damage(space, 'app.log');
    expect((await sync()).bytes).toBe(0);
    clock.shiftMs += HOUR_MS;
    expect(await sync()).toMatchObject({ counts: { mismatch: 1 }, bytes: 3 * Buffer.byteLength(TEXT) });
    await sync();
    expect(messages('checksum-mismatch')).toEqual([expect.stringContaining(algorithm)]);
    expect(mails).toMatchObject([
      { to: mailRecipients, raw: expect.stringContaining('repo/web/app.log differs') },
    ]);
  });

  test('are compared by every run of a task that runs as often, though the runs take time', async () => {
    const { space, sync, clock } = await openMirror({
      task: { checksum: { algorithm: 'MD5', interval: '1h' } },
    });
    space.write('logs/app.log', TEXT);
    await sync();
    const compared = [];
    // Time passes only as it is looked at: a tenth of a second each time.
    let nowMs = clock.now();
    clock.now = () => (nowMs += 100);
    for (const begunAt of [HOUR_MS, 2 * HOUR_MS, 3 * HOUR_MS - 2000, 3.5 * HOUR_MS].map((ms) => nowMs + ms)) {
      nowMs = begunAt;
      compared.push((await sync()).bytes > 0);
    }
    expect(compared).toEqual([true, true, true, false]);
  });

  test('are not compared when they are switched off', async () => {
    const { space, sync, clock } = await openMirror({
      task: { checksum: { algorithm: 'MD5', interval: '1h', enabled: false } },
    });
    space.write('logs/app.log', TEXT);
    await sync();
    clock.shiftMs += 2 * HOUR_MS;
    expect((await sync()).bytes).toBe(0);
  });
});

describe('timeToKeep', () => {
  const task = { timeToKeep: '1h' };

  test('counts from arrival, waits for the forwarder, and removes only our own files', async () => {
    const { space, sync, run, forward, copies, clock } = await openMirror({ task });
    for (const name of ['sub/old.log', 'replaced.log']) space.write(`logs/${name}`, lines(name, 1));
    space.write('logs/binary.jar', 'PK\x03\x04...');
    space.age('logs/sub/old.log', 100 * HOUR_MS);
    space.write('repo/web/notes.txt', 'theirs');
    await sync();
    clock.shiftMs += 2 * HOUR_MS;
    space.write('logs/new.log', lines('new', 1));
    await sync();
    expect(Object.keys(copies())).toHaveLength(5);
    await forward();
    space.write('repo/web/replaced.log', 'theirs too');
    expect(kinds(await run({ dryRun: true }))).toEqual({
      'web/sub/old.log': 'remove',
      'web/binary.jar': 'remove',
    });
    await sync();
    expect((await sync()).bytes).toBe(0);
    expect(copies()).toEqual({
      'new.log': lines('new', 1),
      'notes.txt': 'theirs',
      'replaced.log': 'theirs too',
    });
    expect(space.exists('repo/web/sub')).toBe(false);
  });

  test('an expired file that grows is copied whole again, and only its new lines are forwarded', async () => {
    const { space, sync, syncAndForward, copies, clock } = await openMirror({ task });
    space.write('logs/app.log', lines('a', 1));
    await syncAndForward();
    clock.shiftMs += 2 * HOUR_MS;
    await sync();
    expect(copies()).toEqual({});
    space.append('logs/app.log', lines('a', 2));
    expect(await syncAndForward()).toBe(lines('a', 1, 2));
    expect(copies()).toEqual(space.files('logs'));
  });

  test('a source that is away for days after its copy has expired is not forwarded again', async () => {
    const { space, sync, syncAndForward, clock } = await openMirror({ task: { timeToKeep: '7d' } });
    space.write('logs/old.log', lines('a', 1));
    space.write('logs/other.log', '');
    await syncAndForward();
    clock.shiftMs += 8 * 24 * HOUR_MS;
    await sync();
    space.rename('logs/old.log', 'away');
    for (let days = 0; days < 3; days++) {
      await sync();
      clock.shiftMs += 24 * HOUR_MS;
    }
    space.rename('away', 'logs/old.log');
    expect(await syncAndForward()).toBe(lines('a', 1));
  });

  test('a copy outlives its source until then, and so does a damaged one that was set aside', async () => {
    const { space, sync, force, syncAndForward, copies, clock } = await openMirror({ task });
    space.write('logs/app.log', TEXT);
    await syncAndForward();
    damage(space, 'app.log');
    await force('checksum-mismatch');
    await sync();
    space.remove('logs/app.log');
    await sync();
    expect(Object.keys(copies())).toHaveLength(2);
    clock.shiftMs += 2 * HOUR_MS;
    await sync();
    expect(copies()).toEqual({});
  });

  describe('once a node is removed', () => {
    /** Runs the task with another node in its place, before its copies are old and after. */
    async function outlive(space) {
      space.write('others/empty.log', '');
      const [node, directory] = [{ repositoryDirectory: 'other' }, { syncDirectory: space.path('others') }];
      const { syncAndForward, sync, clock, close } = await openMirror({ task, node, directory }, { space });
      const [early, names] = [await syncAndForward(), space.names('repo/web')];
      clock.shiftMs += 2 * HOUR_MS;
      const late = await syncAndForward();
      await sync();
      await close();
      return { early, names, late, left: space.names('repo/web') };
    }

    test('a last line with no end is forwarded, and a gzip that is not whole repeats nothing', async () => {
      const { space, syncAndForward, sync, close } = await openMirror({ task });
      space.write('logs/app.log', TEXT);
      space.write('logs/open.log', 'no end');
      await syncAndForward();
      space.write('logs/app.log.1.gz', gzipSync(TEXT).subarray(0, -200));
      await sync();
      await close();
      expect(await outlive(space)).toEqual({
        early: TEXT,
        names: ['app.log', 'app.log.1.gz', 'open.log'],
        late: `${TEXT}no end\n`,
        left: [],
      });
    });

    async function copyHalf() {
      const [space, text] = [repositorySpace(), lines('a', 1, 100_000)];
      space.write('logs/app.log', text);
      const slow = await openMirror({ node: { readDataThroughput: '1MB' } }, { space, clock: systemClock });
      const report = slow.run();
      await until(() => expect(slow.status().details.nodes[0].bytes).toBeGreaterThan(0));
      await slow.close();
      expect((await report).outcome).toBe('stopped');
      return { space, text };
    }

    test("someone else's file in the place of half a copy is left whole", async () => {
      const [{ space }, theirs] = [await copyHalf(), lines('b', 1, 100_000)];
      space.write('repo/web/app.log', theirs);
      await outlive(space);
      expect(space.read('repo/web/app.log').length).toBe(theirs.length);
    });

    test('half a copy expires, and the rest comes if the node returns', async () => {
      const { space, text } = await copyHalf();
      const half = space.read('repo/web/app.log');
      space.append('repo/web/app.log', 'never committed');
      const { names, late, left } = await outlive(space);
      expect([names, late.trimEnd() === half.trimEnd(), left]).toEqual([['app.log'], true, []]);
      const forwarded = await (await openMirror({ task }, { space })).syncAndForward();
      expect(forwarded.slice(late.length) === text.slice(half.length).replace(/^\n/, '')).toBe(true);
    });
  });
});

test('a file is completed after markCompletedTime, once for each growth, and its deletions are told', async () => {
  const command = `sh -c 'echo "[FILE_NOTIFICATION_TYPE] $SKIDWAY_FILE" >> told'`;
  const rules = [
    {
      types: ['FILE_COMPLETED', 'FILE_DELETE'],
      sendForEach: true,
      tasks: { type: 'script', command, timeout: '1h' },
    },
  ];
  const task = { timeToKeep: '5h', notifications: { rules } };
  const { space, sync, forward, clock } = await openMirror({ task, directory: { markCompletedTime: '1h' } });
  const toldAfter = async (ms) => {
    clock.shiftMs += ms;
    space.remove('told');
    await sync();
    return space.read('told').replaceAll(`${space.root}/`, '');
  };
  for (const number of [1, 2]) {
    space.append('logs/app.log', lines('a', number));
    space.setTime('logs/app.log', clock.now());
    expect([await toldAfter(0), await toldAfter(HOUR_MS), await toldAfter(0)]).toEqual([
      '',
      'FILE_COMPLETED repo/web/app.log\n',
      '',
    ]);
  }
  space.remove('logs/app.log');
  expect(await toldAfter(0)).toBe('FILE_DELETE logs/app.log\n');
  await forward();
  expect(await toldAfter(5 * HOUR_MS)).toBe('FILE_DELETE repo/web/app.log\n');
});
