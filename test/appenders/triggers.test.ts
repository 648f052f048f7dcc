import { expect, test } from 'vitest';
import { CronPeriods } from '../../src/appenders/file/writing/cron-periods.ts';
import { load } from '../config/support.ts';
import { Workspace } from '../support/workspace.ts';
import { configWith, forward, visibleFiles } from './support.ts';

const NAMES = { fileName: 'out/app.log', filePattern: 'out/app-%i.log' };

test('a cron trigger names each archive for the start of its period', async () => {
  const space = new Workspace();
  const config = configWith({ ...NAMES, filePattern: 'out/app-%d.log', cronTrigger: '0 0 2 * * ?' });
  await forward(space, config, 'a\n', '2030-03-04T12:00:00Z');
  await forward(space, config, 'b\n', '2030-03-05T01:50:00Z');
  await forward(space, config, 'c\n', '2030-03-05T02:00:00Z');
  expect(visibleFiles(space)).toEqual({ 'app-2030-03-04.log': 'a\nb\n', 'app.log': 'c\n' });
});

test('a cron trigger needs no date in the pattern', async () => {
  const space = new Workspace();
  const config = configWith({ ...NAMES, cronTrigger: '@daily', fileIndex: 'min', maxFiles: 2 });
  for (const day of [1, 2, 3, 4]) await forward(space, config, `${day}\n`, `2030-03-0${day}T12:00:00Z`);
  expect(visibleFiles(space)).toEqual({ 'app-2.log': '2\n', 'app-1.log': '3\n', 'app.log': '4\n' });
});

test.each([
  '0 0 2 * * ?',
  '30 2 * * *',
  '*/20 * * * *',
  '0 * * * *',
  '0 0 0 L * ?',
  '0 0 0 1 1 ? 2020',
  '0 0 0 1 1 ? 2090',
])('the periods of "%s" hold their times when clocks change', (line) => {
  for (const start of ['2026-03-28T23:00:00Z', '2026-10-24T23:00:00Z']) {
    for (let step = 0; step < 30; step++) {
      const timeMs = Date.parse(start) + step * 600_000 + (step % 2) * 500;
      const { startMs, endMs } = new CronPeriods(line, 'Europe/Madrid').from(timeMs);
      expect([startMs <= timeMs, timeMs < endMs], new Date(timeMs).toISOString()).toEqual([true, true]);
    }
  }
});

test("a startup trigger rolls at each start, another program's file included", async () => {
  const space = new Workspace();
  const config = configWith({ ...NAMES, startupTrigger: '4B' });
  space.write('out/app.log', 'from log4j\n');
  for (const text of ['a\n', 'b\n', 'c\n']) await forward(space, config, text);
  expect(visibleFiles(space)).toEqual({
    'app-1.log': 'from log4j\n',
    'app-2.log': 'a\nb\n',
    'app.log': 'c\n',
  });
});

test('a startup trigger begins a new file where there is no fileName', async () => {
  const space = new Workspace();
  const config = configWith({ ...NAMES, fileName: undefined, startupTrigger: '1B' });
  for (const text of ['a\n', 'b\n']) await forward(space, config, text);
  expect(visibleFiles(space)).toEqual({ 'app-1.log': 'a\n', 'app-2.log': 'b\n' });
});

test.each([
  [{ cronTrigger: 'daily' }, 'is not a cron line'],
  [{ cronTrigger: '@daily', timeTrigger: 1, filePattern: 'out/%d.log' }, 'remove one of the two'],
  [{ startupTrigger: '1B', append: false }, 'would empty the file'],
])('%o is refused', async (options, message) => {
  await expect(load(JSON.stringify(configWith({ ...NAMES, ...options })))).rejects.toThrow(message);
});
