import { describe, expect, test } from 'vitest';
import { load, problemsIn, withAppender } from './support.ts';

const A = 'forwarders.f.appenders.a';

test('lists syntax, schema and cross-reference problems together, from the top down', async () => {
  const yaml = withAppender('layout: %m%n', 'maxFile: 3', 'flow: erors').replace('[app]', '[ap]');
  expect(await problemsIn(`${yaml}flows: { errors: [{ filter: { contains: E } }] }`)).toEqual([
    '5:15: forwarders.f.sources[0]: there is no source "ap": did you mean "app"?',
    '10:17: a pattern that starts with "%" needs quotes, as in layout: "%m%n"',
    `11:9: ${A}.maxFile: unknown key: did you mean "maxFiles"?`,
    `12:15: ${A}.flow: there is no flow "erors": did you mean "errors"?`,
  ]);
});

describe('in an appender', () => {
  test.each([
    ['size_trigger: 1MB', `10:9: ${A}.size_trigger: unknown key: did you mean "sizeTrigger"?`],
    ['maxFileSize: 1MB', `10:9: ${A}.maxFileSize: unknown key: did you mean "sizeTrigger"?`],
    ['apend:', `10:9: ${A}.apend: unknown key: did you mean "append"?`],
    ['schedule: 5s', `10:9: ${A}.schedule: this key belongs in a forwarder`],
    ['startAt: end', `10:9: ${A}.startAt: this key belongs in a file source`],
    ['fileIndex: mni', `10:20: ${A}.fileIndex: "mni" is not a known choice: use max, min or nomax`],
    ['append: maybe', `10:17: ${A}.append: "maybe" is not true or false`],
    ['maxFiles: 1.5', `10:19: ${A}.maxFiles: expected a whole number, but found 1.5`],
    ['compressionLevel: 23', `10:27: ${A}.compressionLevel: must be at most 22`],
    ['sizeTrigger: [1MB]', `10:9: ${A}.sizeTrigger: expected text or a number, but found a list`],
    [
      'layout: { format: jsno }',
      `10:27: ${A}.layout.format: "jsno" is not a known choice: did you mean "json"?`,
    ],
    ['fileName: other.log', '10:9: "fileName" is already set on line 9: keep one of the two'],
  ])('%s', async (line, expected) => {
    expect(await problemsIn(withAppender(line))).toContain(expected);
  });
});

test.each([
  [
    'sources: { a: { type: fiel } }',
    '1:23: sources.a.type: "fiel" is not a known type: did you mean "file"?',
  ],
  ['sources: { a: { paths: x } }', '1:12: sources.a.type: this is required: use file, stdin, sync'],
  ['sources: { a: { type: file } }', '1:12: sources.a.paths: this is required: give it a list'],
  ['sources: { a: { type: stdin, enabled:false } }', 'write a colon and a space between a key and its value'],
  ['sources: { a/b: { type: stdin } }', '1:12: sources.a/b: a name is up to 64 letters'],
  ['sources: { __proto__: { type: stdin } }', '1:12: sources.__proto__: this name is reserved'],
  ['flows: { a: { filter: { contains: x } } }', 'start each item with "- "'],
  ['flows: { a: [{ drop: { matches: } }] }', 'drop.matches: this is empty'],
  ['flows: { a: [{ filtr: { matches: x } }] }', 'did you mean "filter"?'],
  ['timeZone: Berlin', '1:11: timeZone: "Berlin" is not a time zone: write a name such as Europe/Berlin'],
  ['plugins: {}', '1:1: plugins: unknown key'],
  ['- a', '1:1: expected keys with values, but found a list'],
  ['sources:\n  a:\n    paths: *.log', '3:12: a glob or cron line that starts with "*" needs quotes'],
  ['schedule: */5 * * * *', 'starts with "*" needs quotes'],
  ['a: { layout: %d{HH} %m%n }', '1:14: a pattern that starts with "%" needs quotes'],
  ['stateDir: “state”', '1:11: YAML takes curly quotes for part of the value'],
  ['stateDir:\u00A0a\nflows: {}', '1:1: this line holds a no-break space'],
  ['layout: [%c] %m%n', 'needs quotes'],
  ['a: { b: ${env:B} }', 'inside [ ] or { }, a ${...} needs quotes'],
  ['stateDir: "C:\\logs"', "put a regex or a Windows path in 'single quotes'"],
  ['sources:\n\ta: 1', '2:1: YAML is indented with spaces'],
  ['flows: {}\n---\nflows: {}', '2:1: a second document starts here'],
])('%j', async (yaml, expected) => {
  expect(await problemsIn(yaml)).toEqual([expect.stringContaining(expected)]);
});

describe('between components', () => {
  const forwarder = (sources, appender = '') => `forwarders:
  f: { sources: ${sources}, appenders: { a: { type: stdout, ${appender} } } }\n`;
  const app = (options = '') => `sources: { app: { type: file, paths: a.log, ${options} } }\n`;

  test.each([
    [app() + forwarder('[app, app]'), 'sources[1]: "app" is listed twice'],
    [app() + forwarder('[]'), 'name at least one source'],
    [app() + forwarder('constructor'), 'there is no source "constructor"'],
    [app() + forwarder('app', 'flow: toString'), 'there is no flow "toString"'],
    [`${app()}forwarders: { f: { sources: app, appenders: {} } }`, 'add at least one appender'],
    ['sources: { a: { type: stdin }, b: { type: stdin } }', 'sources.b: "a" already reads standard input'],
    ['flows: { a: [{ use: b }] }', '1:21: flows.a[0].use: '],
    ['flows: { a: [{ use: a }] }', 'flows.a[0].use: '],
  ])('%j', async (yaml, expected) => {
    expect(await problemsIn(yaml)).toEqual([expect.stringContaining(expected)]);
  });

  test('a source with a problem of its own is still known by name', async () => {
    expect(await problemsIn(app('startAt: middle') + forwarder('app'))).toEqual([
      expect.stringContaining('startAt'),
    ]);
  });

  test('a filter needs something to provide its level or field', async () => {
    const yaml = (where, options) =>
      `${app(options)}${forwarder('app', 'flow: e')}flows: { e: [{ filter: { where: '${where}' } }] }`;
    expect(await problemsIn(yaml('level == "ERROR"'))).toEqual([
      expect.stringMatching(/^4:\d+: flows\.e\[0\].*level/),
    ]);
    expect(await problemsIn(yaml('stream == "stderr"'))).toEqual([expect.stringContaining('stream')]);
    await expect(load(yaml('stream == "stderr"', 'format: cri'))).resolves.toHaveProperty('flows.e');
  });

  test('rolling by record needs timestamps, from the flow or the source', async () => {
    const lines = ['filePattern: out/app-%d{yyyy-MM-dd}.log', 'timeTrigger: 1', 'rollBy: record'];
    const parsed = `${withAppender(...lines, 'flow: p')}flows: { p: [{ parse: { format: json } }] }`;
    const docker = withAppender(...lines).replace('[app.log]', '[app.log], format: docker');
    expect(await problemsIn(withAppender(...lines))).toEqual([
      expect.stringMatching(/^12:17: .*no timestamp/),
    ]);
    for (const yaml of [parsed, docker]) await expect(load(yaml)).resolves.toHaveProperty('forwarders.f');
  });

  test('two appenders cannot write the same files unless one is off', async () => {
    const yaml = (enabled) =>
      `${withAppender()}      b: { type: file, fileName: ./out/app.log, enabled: ${enabled} }`;
    expect(await problemsIn(yaml(true))).toEqual([expect.stringMatching(/^10:34: .*same files as f\/a/)]);
    await expect(load(yaml(false))).resolves.toHaveProperty('forwarders.f.appenders.b');
  });
});

test('a forwarder cannot publish to the stream that it reads', async () => {
  const stream = '{ type: stream, account: bus, stream: logs }';
  const yaml = `accounts: { bus: { type: nats, servers: 'nats://127.0.0.1:1' } }
sources: { inbox: ${stream} }
forwarders: { f: { sources: inbox, appenders: { a: ${stream} } } }`;
  expect(await problemsIn(yaml)).toEqual([expect.stringContaining('publish what it reads')]);
});

test.each([
  ['sources: { type: file, paths: a.log, enabled: true }', '1:12: sources.type: a name is missing'],
  [withAppender().replace('      a:\n', ''), 'forwarders.f.appenders.type: a name is missing'],
  ['sources: [{ type: stdin }]', 'put each item under a name'],
  ['console: true', 'write {} for the defaults'],
  ['console: false', 'leave the key out'],
])('the wrong shape is one problem, with advice: %j', async (yaml, expected) => {
  expect(await problemsIn(yaml)).toEqual([expect.stringContaining(expected)]);
});

test('a tab is one problem, whatever it does to the lines around it', async () => {
  const yaml =
    'sources:\n  app:\n\ttype: file\n    description: logs\n    paths: [a.log]\n    startAt: end\n';
  expect(await problemsIn(yaml)).toEqual(['3:1: YAML is indented with spaces: replace the tab']);
});

test.each([
  ['a key', 'flows: { f: [{ set: { größe: 1 } }] }'],
  ['a file that is referred to', withAppender('description: ${file:note}')],
])('bytes of another encoding are refused in %s', async (_, yaml) => {
  const problems = await problemsIn(Buffer.from(yaml, 'latin1'), { note: Buffer.from('Größe', 'latin1') });
  expect(problems).toEqual([expect.stringContaining('not valid UTF-8')]);
});
