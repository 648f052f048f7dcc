// Installs the package as users do, away from the checkout and with no compiler, and uses each of its threads.
// It needs the npm registry, and packs the last commit.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readdirSync, symlinkSync } from 'node:fs';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { requireProgram } from '../support/programs.ts';
import { until, Workspace } from '../support/workspace.ts';

const CHECKOUT = fileURLToPath(new URL('../..', import.meta.url));
const COMPILERS = /^(?:.*-)?(?:gcc|g\+\+|c\+\+|cc|clang|c?make|python)/;
const NODE_TOOLS = /^(?:node|npm|npx)$/;
const TOKEN = 'a-token-that-is-long-enough-for-a-console';

const CONFIG = {
  console: { listen: '127.0.0.1:0', token: TOKEN },
  syncTasks: {
    copy: {
      type: 'mirror',
      repository: 'repository',
      nodes: [{ repositoryDirectory: 'here', directories: [{ syncDirectory: 'logs' }] }],
    },
  },
  sources: { app: { type: 'sync', task: 'copy' } },
  flows: { errors: [{ parse: { format: 'regex', pattern: String.raw`^(?<level>\w+) (?<message>.*)$` } }] },
  forwarders: {
    archive: {
      sources: ['app'],
      appenders: {
        main: { type: 'file', flow: 'errors', layout: '%m is %p%n', fileName: 'out/app.log' },
        lake: { type: 'table', flow: 'errors', warehouse: 'lake', database: 'logs', table: 'app' },
      },
    },
  },
};

const PROGRAM = `
import { createService, PermanentError, type AppenderPlugin, type Summary } from 'skidway';
export const plugin: AppenderPlugin = { write: () => { throw new PermanentError('unused'); } };
const summary: Summary = await (await createService({ config: 'skidway.yaml', once: true })).finished;
if (!summary.isHealthy) throw new Error('The run failed');
`;

test.for([
  ['a checkout', CHECKOUT],
  ['a git URL', `git+${pathToFileURL(CHECKOUT).href}`],
])('the tarball of %s installs and runs', async ([, source], context) => {
  const space = new Workspace();
  mkdirSync(space.path('bin'));
  const programs = new Set([
    'node',
    'npm',
    'npx',
    ...readdirSync('/usr/bin').filter((name) => !COMPILERS.test(name)),
  ]);
  for (const name of programs)
    symlinkSync(
      NODE_TOOLS.test(name) ? requireProgram(context, name) : `/usr/bin/${name}`,
      space.path(`bin/${name}`),
    );
  const inherited = Object.entries(process.env).filter(
    ([name]) => !/^npm_(?:config_local|package|lifecycle)/.test(name),
  );
  const env = {
    ...Object.fromEntries(inherited),
    PATH: `${space.path('node_modules/.bin')}:${space.path('bin')}`,
  };
  const run = (program, ...args) =>
    execFileSync(program, args, { cwd: space.root, env, encoding: 'utf8', stdio: 'pipe' });

  space.write('package.json', '{ "type": "module" }');
  run('npm', 'pack', source);
  run(
    'npm',
    'install',
    '--engine-strict',
    '--no-audit',
    '--no-fund',
    `./${readdirSync(space.root).find((name) => name.endsWith('.tgz'))}`,
  );
  space.configure(CONFIG);
  mkdirSync(space.path('repository'));
  space.write('logs/app.log', 'WARN first\n');

  space.write('program.ts', PROGRAM);
  run(`${CHECKOUT}node_modules/.bin/tsc`, '--strict', '--module', 'nodenext', 'program.ts');
  run('node', 'program.js');
  expect(space.output()).toBe('first is WARN\n');
  expect(space.names('lake').filter((name) => name.endsWith('.parquet'))).toHaveLength(1);

  space.append('logs/app.log', 'INFO second\n');
  const service = spawn('skidway', ['run'], { cwd: space.root, env, stdio: ['ignore', 'ignore', 'pipe'] });
  space.cleanUps.push(() => service.kill() && once(service, 'exit'));
  let log = '';
  service.stderr.on('data', (text) => (log += text));
  await until(() => expect(space.output()).toBe('first is WARN\nsecond is INFO\n'));
  const origin = await until(() => /http:\/\/127\.0\.0\.1:\d+/.exec(log)[0]);
  const script = /src="([^"]+)"/.exec(await (await fetch(origin)).text())[1];
  const answers = await Promise.all([
    fetch(new URL(script, origin)),
    fetch(`${origin}/api/status`, { headers: { authorization: `Bearer ${TOKEN}` } }),
  ]);
  expect(answers.map(({ status }) => status)).toEqual([200, 200]);
});
