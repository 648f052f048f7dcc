import { join } from 'node:path';
import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { loadConfig } from '../../src/config/load.ts';
import { configFrom } from '../../src/config/validate.ts';
import { appenderIn, folderWith, load, problemsIn, withAppender } from './support.ts';

const ROLLING = ['filePattern: out/app-%i.log', 'sizeTrigger: 1MB'];

test('an empty file is the defaults, with paths from its own folder', async () => {
  const folder = folderWith({ 'skidway.yaml': '# nothing yet\n' });
  expect(await loadConfig(join(folder, 'skidway.yaml'))).toEqual({
    baseDir: folder,
    accounts: {},
    syncTasks: {},
    tests: [],
    stateDir: join(folder, '.skidway'),
    shutdownTimeout: 20_000,
    sources: {},
    flows: {},
    forwarders: {},
  });
});

test('a configuration can be sent to a thread', async () => {
  const config = await load(`${withAppender('flow: e')}flows: { e: [{ filter: { matches: a+ } }] }`);
  expect(structuredClone(config)).toEqual(config);
});

test('a missing file points to init', async () => {
  await expect(loadConfig(join(folderWith({}), 'skidway.yaml'))).rejects.toThrow('skidway init');
});

describe('files as people save them', () => {
  const yaml = withAppender('description: |', '  Größe', '  東京');
  test.each([
    ['a BOM', `\uFEFF${yaml}`],
    ['CRLF', yaml.replaceAll('\n', '\r\n')],
    ['CR', yaml.replaceAll('\n', '\r')],
    ['UTF-16LE', Buffer.from(`\uFEFF${yaml}`, 'utf16le')],
    ['UTF-16BE', Buffer.from(`\uFEFF${yaml}`, 'utf16le').swap16()],
  ])('reads %s', async (_name, content) => {
    expect((await appenderIn(content)).description).toBe('Größe\n東京\n');
  });

  test('refuses a value in a legacy encoding, but not a comment', async () => {
    const content = Buffer.from(withAppender('# Größe', 'description: Größe'), 'latin1');
    expect(await problemsIn(content)).toEqual(['11:22: this is not valid UTF-8: save the file as UTF-8']);
  });
});

describe('values as people type them', () => {
  test.each([
    ['maxFiles:', { maxFiles: undefined }],
    ['layout: ""', { layout: '%m%n' }],
    ['maxFiles: "7"', { maxFiles: 7 }],
    ['maxFiles: 010', { maxFiles: 10 }],
    ['append: no', { append: false }],
    ['createOnDemand: On', { createOnDemand: true }],
    ['description: 1.10', { description: '1.10' }],
    ['description: 404', { description: '404' }],
    ['fileMode: 0600', { fileMode: 0o600 }],
    ['fileIndex: No Max', { fileIndex: 'nomax' }],
  ])('%s', async (line, expected) => {
    expect(await appenderIn(withAppender(...ROLLING, line))).toMatchObject(expected);
  });

  test('a name that looks like a number is a name', async () => {
    const yaml = withAppender().replace('app:', '007:').replace('[app]', '007');
    expect((await load(yaml)).forwarders.f.sources).toEqual(['007']);
  });

  test('a type is read in any letter case', async () => {
    expect((await appenderIn(withAppender().replaceAll('type: file', 'type: File'))).type).toBe('file');
  });

  test('empty text stays in a flow', async () => {
    const { flows } = await load('flows: { e: [{ set: { note: "" } }] }');
    expect(flows.e).toEqual([{ set: { note: '' } }]);
  });

  test('merges anchors, and reports a merged value where it was written', async () => {
    const yaml = (value) => `sources:
  a: &base { type: file, paths: a.log, maxOpenFiles: ${value} }
  b: { <<: *base, paths: b.log }`;
    expect((await load(yaml(3))).sources.b).toMatchObject({ paths: ['b.log'], maxOpenFiles: 3 });
    expect(await problemsIn(yaml(0))).toContain('2:54: sources.b.maxOpenFiles: must be at least 1');
  });
});

describe('limits', () => {
  test('size', async () => {
    await expect(load('#'.repeat(3 * 1024 ** 2))).rejects.toMatchObject({
      cause: { message: 'it is larger than 2 MB' },
    });
  });

  test.each([40, 50_000])('%i levels of nesting', async (depth) => {
    expect((await problemsIn(`flows: ${'['.repeat(depth)}${']'.repeat(depth)}`))[0]).toContain('nested');
  });

  test.each([
    ['lists', (alias) => `[${Array(9).fill(alias).join(', ')}]`],
    ['merges', (alias) => `{ <<: [${Array(9).fill(alias).join(', ')}] }`],
  ])('aliases that multiply through %s', async (_name, repeat) => {
    const levels = Array.from({ length: 12 }, (_, n) => `k${n + 1}: &a${n + 1} ${repeat(`*a${n}`)}`);
    expect(await problemsIn(['k0: &a0 { x: 1 }', ...levels].join('\n'))).toEqual([
      expect.stringContaining('aliases'),
    ]);
  });

  test('an alias inside its own anchor', async () => {
    expect(await problemsIn('flows: &a { x: *a }')).toEqual([
      '1:16: *a stands inside the value that it names',
    ]);
  });

  test('a long list of problems is cut short', async () => {
    const yaml = Array.from({ length: 80 }, (_, n) => `key${n}: 1`).join('\n');
    await expect(load(yaml)).rejects.toThrow(/^80 problems:[^]*and 30 more$/);
  });
});

describe('configFrom', () => {
  const from = (appender) => {
    const appenders = { a: { type: 'file', fileName: 'a.log', filePattern: 'a-%i.log', ...appender } };
    const data = { sources: { in: { type: 'stdin' } }, forwarders: { f: { sources: ['in'], appenders } } };
    return configFrom(data, '/base', (path) => `--${String(path.at(-1))}`);
  };

  test('takes numbers and booleans as text, and expands nothing', async () => {
    const config = await from({
      sizeTrigger: '1KB',
      maxFiles: '3',
      append: 'false',
      description: '${env:HOME}',
    });
    expect(config.forwarders.f.appenders.a).toMatchObject({
      maxFiles: 3,
      append: false,
      description: '${env:HOME}',
    });
  });

  test('names every problem by its label', async () => {
    await expect(from({ sizeTrigger: '1,5MB', maxFiles: 'many' })).rejects.toThrow(
      /--sizeTrigger: "1,5MB" is ambiguous.*\n {2}--maxFiles: "many" is not a number/,
    );
  });
});

test('a mangled file either loads or gets a list of problems', async () => {
  const yaml = `${withAppender(...ROLLING, 'flow: e')}flows:\n  e: &e\n    - parse: json\n    - use: d\n  d: []\n`;
  const scrap = fc.constantFrom(
    '',
    '\n',
    ' ',
    ...'{}[]:,-*&!?|>%#"\''.split(''),
    '*e',
    '<<: ',
    '${',
    '!!set ',
    '~',
  );
  const edits = fc.array(fc.tuple(fc.nat(yaml.length), fc.nat(12), scrap), { minLength: 1, maxLength: 3 });
  const property = fc.property(edits, async (changes) => {
    const text = changes.reduce(
      (all, [at, cut, added]) => all.slice(0, at) + added + all.slice(at + cut),
      yaml,
    );
    await load(text).catch((error) => expect(error.message).toMatch(/skidway\.yaml:[1-9]\d*:\d+: \S/));
  });
  await fc.assert(property, { seed: 1, numRuns: 200 });
});
