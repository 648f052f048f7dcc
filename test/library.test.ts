// The built package's entry, used from a program of its own.
import { spawnSync } from 'node:child_process';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { builtFile } from '../src/platform/built.ts';
import { lines, simpleConfig, until, Workspace } from './support/workspace.ts';

const entry = pathToFileURL(builtFile('index.js')).href;
const { createService } = await import(entry);

async function started(space, options) {
  const service = await createService({ baseDir: space.root, logLevel: 'silent', ...options });
  space.cleanUps.push(() => service.stop());
  return service;
}

test('a service follows, reloads and stops, and another can take its place', async () => {
  const space = new Workspace();
  const service = await started(space, { config: simpleConfig() });
  space.append('logs/app.log', lines('a', 1, 3));
  await until(() => expect(space.output()).toBe(lines('a', 1, 3)));
  expect((await service.status()).appenders).toMatchObject([{ name: 'archive/main', lagBytes: 0 }]);

  await expect(service.reload({ sources: 3 })).rejects.toThrow(/^sources: expected/);
  await service.reload(simpleConfig({ appender: { layout: '> %m%n' } }));
  space.append('logs/app.log', 'b\n');
  expect(await service.stop()).toMatchObject({ bytesWritten: 4, isHealthy: true });

  space.append('logs/app.log', 'c\n');
  await (
    await started(space, { config: simpleConfig(), once: true })
  ).finished;
  expect(space.output()).toBe(`${lines('a', 1, 3)}> b\nc\n`);
});

test('a call that cannot be met says why', async () => {
  const space = new Workspace();
  const nodes = [{ repositoryDirectory: 'here', directories: [{ syncDirectory: 'logs' }] }];
  const web = { type: 'mirror', schedule: 'manual', repository: 'repository', nodes };
  const service = await started(space, { config: { syncTasks: { web } } });
  await expect(service.forceTask('web')).rejects.toThrow('Say what to force');
  await service.stop();
  for (const call of ['status', 'reload', 'runTask'])
    await expect(service[call]()).rejects.toThrow('The service has ended');
});

test('a configuration can be named by its URL', async () => {
  const space = new Workspace();
  space.configure(simpleConfig());
  space.write('logs/app.log', 'a\n');
  await (
    await started(space, { config: pathToFileURL(space.path('skidway.yaml')), once: true })
  ).finished;
  expect(space.output()).toBe('a\n');
});

test.each([
  [undefined, 'Name a configuration'],
  ['skidway.yaml', 'Name a configuration'],
  [simpleConfig(), 'Name a configuration'],
  [{ config: {}, stateDir: 'state' }, 'no option "stateDir"'],
  [{ config: {}, logLevel: 'verbose' }, 'logLevel must be one of'],
  [{ config: Promise.resolve(simpleConfig()) }, 'config: a Promise cannot stand here'],
  [{ config: { flows: { f: [{ filter: { matches: /a/ } }] } } }, 'matches: a RegExp cannot stand here'],
])('options that are wrong are refused: %j', async (options, message) => {
  await expect(createService(options)).rejects.toThrow(message);
});

test('a second service on the same state is refused', async () => {
  const space = new Workspace();
  await started(space, { config: simpleConfig() });
  await expect(started(space, { config: simpleConfig() })).rejects.toThrow('is in use');
});

test.each([
  ['has finished', "await (await createService({ config: 'skidway.yaml', once: true })).finished", 'a\n'],
  ['is stopped', "await (await createService({ config: 'skidway.yaml' })).stop()", 'a\n'],
  ['could not start', "await createService({ config: 'none.yaml' }).catch(() => {})", ''],
])('a program ends by itself once its service %s', (_, statement, output) => {
  const space = new Workspace();
  space.configure(simpleConfig());
  space.write('logs/app.log', 'a\n');
  const program = `import { createService } from '${entry}'; ${statement};`;
  const { status, stderr } = spawnSync(process.execPath, ['--input-type=module', '--eval', program], {
    cwd: space.root,
    encoding: 'utf8',
    timeout: 30_000,
  });
  expect([status, stderr, space.output()]).toEqual([0, '', output]);
});
