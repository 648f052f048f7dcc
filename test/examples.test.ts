// The files in config/, each run by the real command on a copy.
import { appendFileSync, readdirSync, readFileSync, truncateSync, statSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { logLines, writeLog } from '../src/cli/bench/log-lines.ts';
import { folderWith, skidway } from './config/support.ts';

const MB = 1024 ** 2;
const HOUR_MS = 3_600_000;

/** A copy of an example, beside `files`. */
function example(name, files = {}) {
  const yaml = readFileSync(new URL(`../config/${name}.yaml`, import.meta.url));
  const folder = folderWith({ 'skidway.yaml': yaml, 'logs/app.log': '', ...files });
  return {
    log: join(folder, 'logs/app.log'),
    out: (file) => join(folder, 'out', file),
    outputs: () =>
      readdirSync(join(folder, 'out'))
        .filter((name) => !name.endsWith('.skidway'))
        .sort(),
    run: () => skidway(['run', '--once', '-c', join(folder, 'skidway.yaml')]),
  };
}

const numbered = (count, nameOf, contentOf) =>
  Object.fromEntries(Array.from({ length: count }, (_, index) => [nameOf(index + 1), contentOf(index + 1)]));

test('export-all rolls at 1 GB and deletes nothing', async () => {
  const archives = numbered(
    12,
    (index) => `out/export-${index}.log`,
    (index) => `archive ${index}\n`,
  );
  const { log, out, outputs, run } = example('export-all', { ...archives, 'out/export.log': '' });
  // A hole stands for the first gigabyte.
  truncateSync(out('export.log'), 1024 * MB - 10);
  appendFileSync(out('export.log'), '\n');
  appendFileSync(log, 'reaches the limit\nstarts the next file\n');
  await run();

  expect(outputs()).toHaveLength(14);
  expect(readFileSync(out('export-1.log'), 'utf8')).toBe('archive 1\n');
  expect(statSync(out('export-13.log')).size).toBe(1024 * MB - 9 + 'reaches the limit\n'.length);
  expect(readFileSync(out('export.log'), 'utf8')).toBe('starts the next file\n');
});

test('roll-by-time rolls a file that is 3 hours old and keeps the last 5', async () => {
  const archives = numbered(
    5,
    (day) => `out/recent-2020-01-0${day}-02.log`,
    (day) => `day ${day}\n`,
  );
  const { log, out, outputs, run } = example('roll-by-time', { ...archives, 'out/recent.log': 'earlier\n' });
  for (let day = 1; day <= 5; day++) {
    const written = new Date(Date.UTC(2020, 0, day, 2));
    utimesSync(out(`recent-2020-01-0${day}-02.log`), written, written);
  }
  const earlier = new Date(Date.now() - 4 * HOUR_MS);
  utimesSync(out('recent.log'), earlier, earlier);
  appendFileSync(log, 'now\n');
  await run();

  const contents = outputs().map((name) => readFileSync(out(name), 'utf8'));
  expect(contents).toEqual(['day 2\n', 'day 3\n', 'day 4\n', 'day 5\n', 'earlier\n', 'now\n']);
});

test('roll-by-size compresses each 50 MB and keeps the last 20', async () => {
  const archives = numbered(
    20,
    (index) => `out/archive-${index}.log.gz`,
    (index) => `archive ${index}`,
  );
  const { log, out, outputs, run } = example('roll-by-size', archives);
  writeLog(log, 51 * MB, logLines('text', 1));
  await run();

  const newest = gunzipSync(readFileSync(out('archive-20.log.gz')));
  expect(outputs()).toHaveLength(21);
  expect(readFileSync(out('archive-1.log.gz'), 'utf8')).toBe('archive 2');
  expect(newest.length / MB).toBeCloseTo(50, 2);
  expect(Buffer.concat([newest, readFileSync(out('archive.log'))]).equals(readFileSync(log))).toBe(true);
});

test('no-rolling adds to one file, run after run', async () => {
  const { log, out, outputs, run } = example('no-rolling');
  for (const line of ['one\n', 'two\n']) {
    appendFileSync(log, line);
    await run();
  }
  expect(outputs()).toEqual(['all.log']);
  expect(readFileSync(out('all.log'), 'utf8')).toBe('one\ntwo\n');
});

test('the demo archives every line and turns errors into JSON', async () => {
  const text = Array.from({ length: 100 }, logLines('text', 1)).join('');
  const yaml = readFileSync(new URL('../config/demo.yaml', import.meta.url));
  const folder = folderWith({ 'config/demo.yaml': yaml, 'demo-data/logs/shop.log': text });
  await skidway(['run', '--once', '-c', join(folder, 'config/demo.yaml')]);

  const errors = readFileSync(join(folder, 'demo-data/errors/errors.jsonl'), 'utf8').trimEnd().split('\n');
  expect(readFileSync(join(folder, 'demo-data/archive/shop.log'), 'utf8')).toBe(text);
  expect(errors.map((line) => JSON.parse(line).level)).toEqual(text.match(/ERROR/g));
});

test('init writes a file that works, and never overwrites one', async () => {
  const folder = folderWith({ 'logs/app.log': 'hello\n', 'mine.yaml': '# mine\n' });
  await skidway(['init', '-c', join(folder, 'skidway.yaml')]);
  await skidway(['run', '--once', '-c', join(folder, 'skidway.yaml')]);
  expect(readFileSync(join(folder, 'out/app.log'), 'utf8')).toBe('hello\n');

  await expect(skidway(['init', '-c', join(folder, 'mine.yaml')])).rejects.toMatchObject({ code: 2 });
  expect(readFileSync(join(folder, 'mine.yaml'), 'utf8')).toBe('# mine\n');
});
