// Unpacks the archive that needs no Node, and uses each of its threads, kernels and add-ons with nothing on PATH.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { lines, simpleConfig, until, Workspace } from '../support/workspace.ts';

const TOKEN = 'a-token-that-is-long-enough-for-a-console';
const env = { PATH: '/nowhere' };
let executable;

beforeAll(() => {
  const release = mkdtempSync(join(tmpdir(), 'skidway-release-'));
  const archive = execFileSync('npm', ['run', '-s', 'package', '--', `${release}/made`], {
    encoding: 'utf8',
  }).trim();
  execFileSync('tar', ['xf', archive], { cwd: release });
  rmSync(`${release}/made`, { recursive: true });
  executable = join(release, 'link');
  symlinkSync(join(basename(archive, '.tar.gz'), 'skidway'), executable);
  return () => rmSync(release, { recursive: true });
}, 600_000);

const run = (space, ...args) =>
  execFileSync(executable, args, {
    cwd: space.root,
    env,
    encoding: 'utf8',
    stdio: 'pipe',
    maxBuffer: 2 ** 28,
  });

/** Starts a command that stays, and resolves to the first thing that it says which matches `pattern`. */
function start(space, pattern, ...args) {
  const child = spawn(executable, args, { cwd: space.root, env });
  space.cleanUps.push(() => child.kill() && once(child, 'exit'));
  let said = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (said += text));
  return until(() => {
    expect(said).toMatch(pattern);
    return pattern.exec(said)[0];
  });
}

test('it forwards a file into archives, and reads them back', () => {
  const space = new Workspace();
  const text = lines('a', 1, 100_000);
  space.write('logs/app.log', text);
  space.configure(simpleConfig({ appender: { filePattern: 'out/app-%i.log.zst', sizeTrigger: '300KB' } }));
  run(space, 'run', '--once');
  expect(space.names().length).toBeGreaterThan(3);
  expect(run(space, 'tail', '--all')).toBe(text);
  expect(() => run(space, 'verify')).not.toThrow();
});

test('it runs conditions, plug-ins and tables', () => {
  const space = new Workspace();
  space.write('logs/app.log', 'WARN first\nDEBUG second\n');
  space.write(
    'shout.ts',
    'export default (record: { message: string }) => ({ ...record, message: `${record.message}!` });',
  );
  space.write(
    'inbox.js',
    `import { appendFileSync } from 'node:fs';
     import { PermanentError } from 'skidway';
     export default () => ({ consume: ({ message }) => appendFileSync('inbox.txt', message + PermanentError.name) });`,
  );
  const flow = [
    { parse: { format: 'regex', pattern: String.raw`^(?<level>\w+) (?<message>.*)$` } },
    { drop: { where: 'level == "DEBUG"' } },
    { module: './shout.ts' },
  ];
  const appenders = {
    inbox: { type: 'module', flow: 'warnings', module: './inbox.js' },
    lake: { type: 'table', warehouse: 'lake', database: 'logs', table: 'app' },
  };
  space.configure(simpleConfig({ flows: { warnings: flow }, forwarder: { appenders } }));
  run(space, 'run', '--once');
  expect(space.read('inbox.txt')).toBe('first!PermanentError');
  expect(space.names('lake').filter((name) => name.endsWith('.parquet'))).toHaveLength(1);
});

test('it mirrors from an agent, and serves the console', async () => {
  const space = new Workspace();
  space.write('logs/app.log', 'from afar\n');
  mkdirSync(space.path('repository'));
  const flags = ['--root', space.path('logs'), '--listen', '127.0.0.1:0', '--state-dir', 'agent'];
  const url = await start(space, /https:\/\/[\w.-]+:[1-9]\d*/, 'agent', ...flags);
  const token = readFileSync(space.path('agent/token'), 'utf8').trim();
  const directories = [{ syncDirectory: space.path('logs') }];
  space.configure({
    ...simpleConfig(),
    console: { listen: '127.0.0.1:0', token: TOKEN },
    accounts: {
      web: { type: 'agent', url: `https://127.0.0.1:${new URL(url).port}`, token, ca: 'agent/cert.pem' },
    },
    syncTasks: {
      copy: {
        type: 'mirror',
        repository: 'repository',
        nodes: [{ account: 'web', repositoryDirectory: 'web', directories }],
      },
    },
    sources: { app: { type: 'sync', task: 'copy' } },
  });
  run(space, 'sync', 'run', 'copy');
  const origin = await start(space, /http:\/\/127\.0\.0\.1:\d+/, 'run');
  await until(() => expect(space.output()).toBe('from afar\n'));
  const script = /src="([^"]+)"/.exec(await (await fetch(origin)).text())[1];
  const answers = await Promise.all([
    fetch(new URL(script, origin)),
    fetch(`${origin}/api/status`, { headers: { authorization: `Bearer ${TOKEN}` } }),
  ]);
  expect(answers.map(({ status }) => status)).toEqual([200, 200]);
});

test('it writes a starter configuration, and measures itself', () => {
  const space = new Workspace();
  run(space, 'init');
  expect(readFileSync(new URL(/\$schema=(.*)/.exec(space.read('skidway.yaml'))[1]), 'utf8')).toContain(
    'forwarders',
  );
  expect(() => run(space, 'check')).not.toThrow();
  expect(JSON.parse(run(space, 'bench', '--size', '1MB', '--json'))).toBeTypeOf('object');
});
