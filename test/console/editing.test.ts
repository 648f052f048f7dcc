import { chmodSync, lstatSync, readFileSync, statSync } from 'node:fs';
import { expect, test } from 'vitest';
import { ConfigFile } from '../../src/config/editing/config-file.ts';
import { draftOf } from '../../src/config/editing/draft.ts';
import { until, Workspace } from '../support/workspace.ts';
import { startConsole, TOKEN } from './support.ts';

const FILE = `# Café logs.
console: { listen: 0, token: ${TOKEN} }
sources:
  app: { type: file, paths: ['\${env:LOGS:-logs}/*.log'] } # all of them
forwarders:
  archive:
    sources: [app]
    appenders:
      main:
        type: file
        fileName: out/app.log # for now
`;
const MAIN = ['forwarders', 'archive', 'appenders', 'main'];
const LAYOUT = { path: [...MAIN, 'layout'], value: '[%c] %m%n' };
const WITH_LAYOUT = `${FILE}        layout: "[%c] %m%n"\n`;

test('an edit is shown as a diff, written through a link with its mode, and applied', async () => {
  const space = new Workspace();
  space.write('etc/real.yaml', '');
  chmodSync(space.path('etc/real.yaml'), 0o640);
  space.link('etc/real.yaml', 'skidway.yaml');
  const { edit } = await startConsole(space, FILE);

  const { json } = await edit('api/draft/diff', [LAYOUT]);
  expect(json.diff.match(/^[+-] .*/gm)).toEqual(['+        layout: "[%c] %m%n"']);
  expect(space.read('skidway.yaml')).toBe(FILE);

  expect((await edit('api/config', [LAYOUT])).json.diff).toBe(json.diff);
  expect(space.files('etc')).toEqual({ 'real.yaml': WITH_LAYOUT });
  expect(lstatSync(space.path('skidway.yaml')).isSymbolicLink()).toBe(true);
  expect(statSync(space.path('etc/real.yaml')).mode & 0o777).toBe(0o640);
  space.write('logs/app.log', 'one\n');
  await until(() => expect(space.read('out/app.log')).toBe('[app] one\n'));
});

test('an edit that is wrong, out of date or refused by the service changes nothing', async () => {
  const space = new Workspace();
  const { get, post, edit } = await startConsole(space, FILE);
  const wrong = [{ path: [...MAIN, 'sizeTrigger'], value: 'big' }];
  expect((await edit('api/draft/diff', wrong)).json.problems).toMatchObject([
    { line: 12, path: [...MAIN, 'sizeTrigger'] },
  ]);
  for (const [changes, message] of [
    [wrong, '"big" is not a size'],
    [[{ path: ['sources', 'app'] }], 'forwarders.archive.sources'],
    [[{ path: ['__proto__', 'x'], value: 1 }], 'reserved'],
    [[{ path: ['stateDir'], value: 'elsewhere' }], 'stateDir cannot change'],
    [[{ path: [] }], 'changes[0].path'],
  ]) {
    const { status, json } = await edit('api/config', changes);
    expect([status, json.error]).toEqual([400, expect.stringContaining(message)]);
    expect(space.read('skidway.yaml')).toBe(FILE);
  }
  expect((await get('api/status')).json.reloadError).toBeUndefined();

  const { revision } = (await get('api/config')).json;
  const byHand = `${FILE}        append: true\n        maxRoutes: 5\n`;
  space.write('skidway.yaml', byHand);
  expect((await post('api/config', { revision, changes: [LAYOUT] })).status).toBe(409);
  expect(space.read('skidway.yaml')).toBe(byHand);
  expect((await get('api/config')).json.isRunning).toBe(false);
  await post('api/reload');
  const current = (await get('api/config')).json;
  expect(current.isRunning).toBe(true);

  const rivals = ['%m 1%n', '%m 2%n'].map((value) =>
    post('api/config', { revision: current.revision, changes: [{ ...LAYOUT, value }] }),
  );
  expect((await Promise.all(rivals)).map(({ status }) => status).sort()).toEqual([200, 409]);
});

test.for([
  ['CRLF', (text) => Buffer.from(text.replaceAll('\n', '\r\n'))],
  ['a byte-order mark', (text) => Buffer.from(`\uFEFF${text}`)],
  ['UTF-16LE and CRLF', (text) => Buffer.from(`\uFEFF${text.replaceAll('\n', '\r\n')}`, 'utf16le')],
  ['UTF-16BE', (text) => Buffer.from(`\uFEFF${text}`, 'utf16le').swap16()],
  ['no last line end', (text) => Buffer.from(text.trimEnd())],
  ['document marks', (text) => Buffer.from(`---\n${text}...\n`)],
])('a file with %s stays so', async ([, saved]) => {
  const space = new Workspace();
  space.write('skidway.yaml', saved(FILE));
  const file = new ConfigFile(space.path('skidway.yaml'));
  const { before, text } = await draftOf((await file.read()).sound, [LAYOUT]);
  await file.replace(before, text);
  expect(readFileSync(file.path)).toEqual(saved(WITH_LAYOUT));
});

test('a file whose comments are not UTF-8 is left alone, since they would be damaged', async () => {
  const space = new Workspace();
  space.write('skidway.yaml', Buffer.from(FILE, 'latin1'));
  const file = new ConfigFile(space.path('skidway.yaml'));
  const { before, text } = await draftOf((await file.read()).sound, [LAYOUT]);
  await expect(file.replace(before, text)).rejects.toThrow('save it as UTF-8');
  expect(space.read('skidway.yaml', 'latin1')).toBe(FILE);
});
