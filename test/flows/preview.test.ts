import { spawnSync } from 'node:child_process';
import { mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { builtFile } from '../../src/platform/built.ts';

const folder = mkdtempSync(join(tmpdir(), 'skidway-preview-'));
afterAll(() => rmSync(folder, { recursive: true }));

writeFileSync(
  join(folder, 'skidway.yaml'),
  `
sources:
  app: { type: file, paths: [app.log], multiline: { start: '^\\S' } }
flows:
  api:
    - parse: json
    - drop: { where: 'level == "DEBUG"' }
    - rename: { msg: message }
forwarders:
  archive:
    sources: [app]
    appenders:
      main: { type: file, flow: api, layout: '%p %m%n', fileName: out/app.log }
`,
);
writeFileSync(
  join(folder, 'app.log'),
  '{"level":"WARN","msg":"hi"}\n{"level":"DEBUG"}\nboom\x1b\n at Main\nfourth\n',
);

const preview = (args, input?) =>
  spawnSync(process.execPath, [builtFile('skidway.cjs'), 'preview', ...args], {
    cwd: folder,
    input,
    encoding: 'utf8',
  });

test("shows each step's result for the source's first records, and writes nothing", () => {
  expect(preview(['archive/main', '--lines', '3']).stdout).toBe(String.raw`archive/main: source app, flow api

  input        {"level":"WARN","msg":"hi"}
  1 parse      level="WARN" msg="hi"
  2 drop       passed on unchanged
  3 rename     message="hi" -msg
  output       WARN hi

  input        {"level":"DEBUG"}
  1 parse      level="DEBUG"
  2 drop       left out

  input        boom\x1b
                at Main
  1 parse      could not read it: passed on unchanged
  2 drop       passed on unchanged
  3 rename     passed on unchanged
  output       INFO boom\x1b
                at Main
`);
  expect(readdirSync(folder).sort()).toEqual(['app.log', 'skidway.yaml']);
});

test('splits sample lines as the source would', () => {
  const input = Buffer.from('\ufeff{"msg":"é","timestamp":"noon"}\r\nboom\r\n at Main', 'utf16le');
  const [{ records }] = JSON.parse(preview(['--input', '-', '--json'], input).stdout);
  expect(records).toMatchObject([
    { output: 'INFO é\n', unreadTime: true },
    { output: 'INFO boom\n at Main\n' },
  ]);
});

test.for([
  [['nope'], 'archive/main'],
  [['--input', 'gone.log'], 'gone.log'],
] as const)('%j is a usage error', ([args, hint]) => {
  expect(preview(args)).toMatchObject({ status: 2, stderr: expect.stringContaining(hint) });
});
