import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { logLines } from '../../src/cli/bench/log-lines.ts';
import { folderWith, skidway } from './support.ts';

test('made-up lines are as the benchmark describes them, and the same for the same seed', () => {
  const make = () => Array.from({ length: 20_000 }, logLines('text', 1));
  const lines = make();
  const bytes = Buffer.from(lines.join(''));
  const share = (pattern) => lines.filter((line) => pattern.test(line)).length / lines.length;
  expect(bytes.length / lines.length).toBeCloseTo(130, -1);
  expect(bytes.length / gzipSync(bytes, { level: 5 }).length).toBeCloseTo(8.5, 0);
  expect(share(/ERROR/)).toBeCloseTo(0.05, 2);
  expect(share(/\P{ASCII}/u)).toBeCloseTo(0.03, 2);
  expect(make()).toEqual(lines);
});

test("bench runs a configuration on the user's lines, and leaves nothing behind", async () => {
  const scratch = folderWith({});
  const folder = folderWith({ 'app.log': '{"level":"INFO"}\n', 'step.mjs': 'export default () => true;' });
  const yaml = `
sources: { app: { type: file, paths: '${folder}/app.log' }, pipe: { type: stdin }, cms: { type: changelog, urls: 'http://127.0.0.1:1/changelog', username: u, password: p } }
flows: { own: [{ parse: json }, { module: '${folder}/step.mjs' }] }
forwarders:
  files:
    sources: app
    appenders:
      absolute: { type: file, flow: own, fileName: '${folder}/out/a.log' }
      above: { type: file, filePattern: ../../../b-%i.log.gz, sizeTrigger: 100KB }
      lake: { type: table, flow: own, warehouse: '${folder}/lake', database: logs, table: app }
      hook: { type: exec, command: [touch, '${folder}/ran'] }
  feed: { sources: cms, appenders: { out: { type: stdout } } }
  piped: { sources: pipe, schedule: 1h, appenders: { out: { type: stdout } } }
  off: { enabled: false, sources: app, appenders: { out: { type: stdout } } }`;
  const home = folderWith({ 'a/b/c/skidway.yaml': yaml });
  const args = ['bench', '--size', '1MB', '--json', '-c', join(home, 'a/b/c/skidway.yaml')];
  const { stdout } = await skidway(args, { TMPDIR: scratch });

  expect(JSON.parse(stdout).results).toMatchObject([
    { name: 'files', input: 'sampled', latency: { p99Ms: expect.any(Number) } },
    { name: 'piped', input: 'generated', bytesPerSecond: expect.any(Number) },
  ]);
  expect(readdirSync(folder).sort()).toEqual(['app.log', 'step.mjs']);
  expect(readFileSync(join(folder, 'app.log'), 'utf8')).toBe('{"level":"INFO"}\n');
  expect(readdirSync(home, { recursive: true })).toHaveLength(4);
  expect(readdirSync(scratch)).toEqual([]);
});
