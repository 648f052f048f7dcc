import { statSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { hastyClock } from '../support/clocks.ts';
import { startEngine } from '../support/engine.ts';
import { Workspace } from '../support/workspace.ts';
import { configWith, DAY_MS, each, expectFilesSoon, forward } from './support.ts';

const bySize = (more = {}) => configWith({ filePattern: 'out/app-%i.log', sizeTrigger: 1, ...more });

function withArchives(...agesInDays) {
  const space = new Workspace();
  for (const [at, days] of agesInDays.entries()) {
    space.write(`out/app-${at + 1}.log`, `${days} days\n`);
    space.age(`out/app-${at + 1}.log`, days * DAY_MS);
  }
  return space;
}

test('F23: after a restart, numbering goes on, the active file counts for size and old archives for retention', async () => {
  const space = withArchives(3, 2);
  space.write('out/app.log', '12345678\n');
  const config = bySize({ sizeTrigger: 10, maxFiles: 3 });
  await forward(space, config, each('ab'));
  expect(space.files()).toEqual({
    'app-1.log': '3 days\n',
    'app-2.log': '2 days\n',
    'app-3.log': '12345678\na\n',
    'app.log': 'b\n',
  });
  await forward(space, config, each('cdefgh'));
  expect(space.files()).toEqual({
    'app-1.log': '2 days\n',
    'app-2.log': '12345678\na\n',
    'app-3.log': each('bcdefg'),
    'app.log': 'h\n',
  });
});

test('nothing is deleted unless a limit is written', async () => {
  const space = new Workspace();
  await forward(space, bySize(), each('abcdefghijklm'));
  await forward(space, bySize(), each('n'));
  expect(space.output()).toBe(each('abcdefghijklmn'));
});

test('maxFiles counts across dates, takes emptied folders along, and logs each deletion', async () => {
  const space = new Workspace();
  const config = configWith({
    filePattern: 'out/%d{yyyy-MM-dd}/app-%d{HH}.log.gz',
    timeTrigger: 3,
    maxFiles: 2,
  });
  const deletions = [];
  for (const day of [11, 12, 13, 14, 15]) {
    const run = await forward(space, config, `${day}\n`, `2024-05-${day}T00:30:00Z`);
    deletions.push(...run.messages('deleted'));
  }
  expect(space.files()).toEqual({
    '2024-05-13/app-02.log.gz': '13\n',
    '2024-05-14/app-02.log.gz': '14\n',
    'app.log': '15\n',
  });
  expect(space.exists('out/2024-05-11')).toBe(false);
  expect(deletions).toEqual(
    [11, 12].map(
      (day) => `Deleted ${space.path(`out/2024-05-${day}/app-02.log.gz`)}: only the newest 2 files are kept.`,
    ),
  );
});

describe('maxAge', () => {
  test('deletes by the last write, with no roll needed', async () => {
    const space = withArchives(9, 8, 6);
    const run = await forward(space, bySize({ maxAge: '7d' }), '');
    expect(space.files()).toEqual({ 'app-3.log': '6 days\n', 'app.log': '' });
    expect(run.messages('deleted')).toEqual(
      ['app-1.log', 'app-2.log'].map((name) => expect.stringMatching(`${name}: it is older than maxAge`)),
    );
  });

  test('does not count from the compression', async () => {
    const space = new Workspace();
    space.write('out/app.log', 'old\n');
    space.age('out/app.log', 8 * DAY_MS);
    await forward(space, bySize({ filePattern: 'out/app-%i.log.gz', maxAge: '7d' }), 'new\n');
    expect(space.files()).toEqual({ 'app.log': 'new\n' });
  });

  test('of 60 days, longer than any timer, acts on time in a silent service', async () => {
    const space = withArchives(61, 10, 1);
    const clock = hastyClock(100);
    await startEngine(space, bySize({ maxAge: '60d' }), { clock });
    await expectFilesSoon(space, { 'app-2.log': '10 days\n', 'app-3.log': '1 days\n', 'app.log': '' });
    clock.shiftMs = 51 * DAY_MS;
    await expectFilesSoon(space, { 'app-3.log': '1 days\n', 'app.log': '' });
  });
});

describe('maxTotalSize', () => {
  test('deletes the oldest until the rest fit', async () => {
    const space = new Workspace();
    const run = await forward(space, bySize({ maxTotalSize: 6 }), each('abcdef'));
    expect(space.output()).toBe(each('cdef'));
    expect(run.messages('deleted')).toEqual(Array(2).fill(expect.stringContaining('exceed maxTotalSize')));
  });

  test('goes by the compressed size', async () => {
    const space = new Workspace();
    const text = `${'x'.repeat(10_000)}\n`.repeat(4);
    await forward(space, bySize({ filePattern: 'out/app-%i.log.gz', maxTotalSize: '1KB' }), text);
    expect(statSync(space.path('out/app-1.log.gz')).size).toBeLessThan(300);
    expect(space.output()).toBe(text);
  });

  test('never takes the newest archive', async () => {
    const space = new Workspace();
    await forward(space, bySize({ maxTotalSize: 1 }), each('abc'));
    expect(space.output()).toBe(each('bc'));
  });
});

describe('archives that were there before the first start', () => {
  test('are kept, however many there are', async () => {
    const space = withArchives(...Array(12).fill(1));
    await forward(space, bySize(), each('ab'));
    expect(space.output()).toBe(`${'1 days\n'.repeat(12)}a\nb\n`);
  });

  test.for([{ maxFiles: 10 }, { fileIndex: 'nomax' }, { maxAge: '30d' }])(
    'are accepted under %o',
    async (limit) => {
      const space = withArchives(2, 1);
      await forward(space, bySize(limit), each('ab'));
      expect(space.output()).toBe('2 days\n1 days\na\nb\n');
    },
  );
});

test('a time trigger that is added names the current file for its last write', async () => {
  const space = new Workspace();
  const pattern = { filePattern: 'out/app-%d{yyyy-MM-dd}-%i.log', sizeTrigger: '1MB' };
  const dayOf = (days) =>
    Temporal.Instant.fromEpochMilliseconds(Date.now() + days * DAY_MS)
      .toZonedDateTimeISO(Temporal.Now.timeZoneId())
      .toPlainDate();
  for (const [days, more] of [
    [0, {}],
    [3, {}],
    [5, { timeTrigger: 1 }],
  ]) {
    await forward(space, configWith({ ...pattern, ...more }), `day ${days}\n`, Date.now() + days * DAY_MS);
  }
  expect(space.files()).toEqual({
    [`app-${dayOf(3).toString()}-1.log`]: 'day 0\nday 3\n',
    'app.log': 'day 5\n',
  });
});
