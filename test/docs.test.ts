// The examples in the manual. A fragment is put where it belongs in a small configuration. All are loaded and checked;
// those that need no other host, program or file are also run.
import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { split } from 'shlex';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { parse, parseAllDocuments } from 'yaml';
import { loadConfig } from '../src/config/load.ts';
import { configSchema } from '../src/config/schema.ts';
import { checkConfig } from '../src/service/check.ts';
import { skidway } from './support/command.ts';
import { simpleConfig, Workspace } from './support/workspace.ts';

const ROOT = fileURLToPath(new URL('..', import.meta.url));
const read = (path) => readFileSync(join(ROOT, path), 'utf8');
const PAGES = [
  'README.md',
  ...readdirSync(join(ROOT, 'docs'))
    .filter((name) => name.endsWith('.md'))
    .map((name) => `docs/${name}`),
];

const blocksOf = (language, pages = PAGES) =>
  pages.flatMap((page) =>
    [...read(page).matchAll(new RegExp(`^\`\`\`${language}\n(.*?)^\`\`\``, 'gms'))].map(
      ([, text], index) => ({ place: `${page} ${index + 1}`, text }),
    ),
  );

const STAND_INS = {
  'tasks/web.xml': `<SyncLogsConfiguration><SyncLogsRepository repositoryDirectory="repository"/>
    <SyncLogsNode repositoryDirectory="here"><SyncLogsDirectory syncDirectory="/var/log" markCompletedTime="1"/></SyncLogsNode>
  </SyncLogsConfiguration>`,
  'tag.mjs': blocksOf('js', ['docs/flows.md'])[0].text,
  'logs/app.log': '{"ts":"2025-03-04T05:06:07Z","level":"ERROR","message":"declined","status":502}\n',
};

function completed(example) {
  if (Array.isArray(example))
    return simpleConfig({ flows: { shown: [{ parse: 'json' }, ...example] }, appender: { flow: 'shown' } });
  const keys = Object.keys(example);
  if (keys.every((key) => key in configSchema.shape)) return example;
  if (keys.some((key) => ['type', 'fileName', 'layout'].includes(key)))
    return simpleConfig({ appender: example });
  const appenders = example.appenders ?? example;
  const flows = Object.fromEntries(
    Object.values(appenders).flatMap(({ flow }) => (flow ? [[flow, [{ parse: 'json' }]]] : [])),
  );
  return simpleConfig({ flows, forwarder: { appenders } });
}

function needsOnlyFiles({ accounts, syncTasks, console, sources, forwarders }) {
  const parts = [sources, ...Object.values(forwarders).map(({ appenders }) => appenders)].flatMap(
    Object.values,
  );
  const isLocal = ({ type, fileName, filePattern, warehouse }) =>
    ['file', 'table'].includes(type) &&
    [fileName, filePattern, warehouse].every((path) => !path?.startsWith('/'));
  return !console && Object.keys({ ...accounts, ...syncTasks }).length === 0 && parts.every(isLocal);
}

const sidecar = parseAllDocuments(read('deploy/sidecar.yaml'))[0].toJS().data['skidway.yaml'];

test.each(
  [...blocksOf('yaml'), { place: 'deploy/sidecar.yaml', text: sidecar }].filter(({ text }) => parse(text)),
)('the YAML of $place', async ({ text }) => {
  const space = new Workspace();
  for (const [name, content] of Object.entries(STAND_INS)) space.write(name, content);
  mkdirSync(space.path('repository'));
  for (const [, name] of text.matchAll(/\$\{env:(\w+)/g))
    vi.stubEnv(name, `${name}-is-a-value-that-is-long-enough`);
  for (const [, path] of text.matchAll(/\$\{file:([^/}][^}]*)/g))
    space.write(path, 'a-value-that-is-long-enough-too');
  onTestFinished(() => void vi.unstubAllEnvs());

  const example = completed(parse(text));
  for (const source of Object.values(example.sources ?? {}))
    if (source.type === 'file') source.paths = 'logs/*.log';
  space.configure(example);
  const config = await loadConfig(space.path('skidway.yaml'));
  if (!needsOnlyFiles(config)) return;
  expect((await checkConfig(config)).flatMap(({ refusal }) => refusal ?? [])).toEqual([]);
  expect(await skidway(space, ['run', '--once'])).toMatchObject({ code: 0 });
});

test('the library example runs', () => {
  const space = new Workspace();
  mkdirSync(space.path('node_modules'));
  symlinkSync(ROOT, space.path('node_modules/skidway'));
  space.write('logs/app.log', 'hello\n');
  space.write('program.mjs', blocksOf('js', ['docs/installing.md'])[0].text);
  expect(spawnSync(process.execPath, ['program.mjs'], { cwd: space.root }).status).toBe(0);
  expect(space.output()).toBe('hello\n');
});

describe('the commands that the manual shows exist', () => {
  const lines = blocksOf('sh').flatMap(({ text }) => text.replaceAll('\\\n', '').split('\n'));

  test('with their flags', async () => {
    const [space, flagsByCommand] = [new Workspace(), new Map()];
    for (const [, rest] of lines.flatMap((line) => [
      ...line.matchAll(/(?:^|\| |\w=\S+ )skidway ([^#>|]*)/g),
    ])) {
      const words = split(rest);
      const command = words[0].startsWith('-') ? '' : words.slice(0, words[0] === 'sync' ? 2 : 1).join(' ');
      flagsByCommand.set(command, [
        ...(flagsByCommand.get(command) ?? []),
        ...words.filter((word) => /^--?\w/.test(word)),
      ]);
    }
    for (const [command, flags] of flagsByCommand) {
      const { stdout } = await skidway(space, [...split(command), '--help']);
      expect(stdout).toContain(`Usage: skidway ${command}`);
      expect(
        flags.filter((flag) => !new RegExp(`${flag}[ ,]`).test(stdout)),
        command,
      ).toEqual([]);
    }
  });

  test('as do the scripts', () => {
    const scripts = PAGES.flatMap((page) =>
      [...read(page).matchAll(/npm run ([\w:]+)/g)].map((match) => match[1]),
    );
    expect(Object.keys(JSON.parse(read('package.json')).scripts)).toEqual(expect.arrayContaining(scripts));
  });
});

test('every link leads to a file, and to a heading in it', () => {
  const anchorsOf = (path) =>
    [...read(path).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replaceAll(/[^\w -]/g, '')
        .replaceAll(' ', '-'),
    );
  const broken = PAGES.flatMap((page) =>
    [...read(page).matchAll(/\]\((?!https?:)([^)#\s]*)(?:#([\w-]+))?\)/g)].flatMap(([link, file, anchor]) => {
      const path = file ? join(dirname(page), file) : page;
      return existsSync(join(ROOT, path)) && (!anchor || anchorsOf(path).includes(anchor))
        ? []
        : `${page}: ${link}`;
    }),
  );
  expect(broken).toEqual([]);
});
