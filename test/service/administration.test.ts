import { cpSync } from 'node:fs';
import { expect, test } from 'vitest';
import { parseJson } from '../../src/platform/json-value.ts';
import { launch, reload, skidway, startService } from '../support/command.ts';
import { seeded } from '../support/random.ts';
import { lines, rolling, simpleConfig, until, Workspace } from '../support/workspace.ts';

const once = (space, ...more) => skidway(space, ['run', '--once', ...more]);
const source = (paths = ['logs/*.log'], more = {}) => ({ type: 'file', paths, ...more });
const forwarder = (sources, name, more = {}) => ({
  sources,
  appenders: { main: { type: 'file', fileName: `out/${name}` } },
  ...more,
});

async function runWith(space, config) {
  space.configure(config);
  const { code, stderr } = await once(space);
  expect(code, stderr).toBe(0);
}

async function killAfter(space, text, args = ['run']) {
  const service = await startService(space, args);
  await until(() => expect(space.output()).toBe(text));
  await until(() => expect(space.read('out/.app.log.skidway/positions.json')).toContain('fingerprint'));
  await service.kill('SIGKILL');
}

test('another state folder, or none, carries on from the positions in the output', async () => {
  const space = new Workspace();
  space.configure(simpleConfig({ appender: rolling(200, '.gz') }));
  const acts = [[], ['--state-dir', 'other'], [], ['--state-dir', 'other'], ['--state-dir', 'third']];
  for (const [index, more] of acts.entries()) {
    space.append('logs/app.log', lines('a', 100 * index + 1, 100 * index + 100));
    expect((await once(space, ...more)).code).toBe(0);
    expect(space.output()).toBe(lines('a', 1, 100 * index + 100));
  }
});

test('other state after a kill is refused, and either command in the message resolves it', async () => {
  const space = new Workspace();
  space.configure(simpleConfig());
  space.write('logs/app.log', 'a\n');
  await killAfter(space, 'a\n');
  space.append('logs/app.log', 'b\n');
  const refused = await once(space, '--state-dir', 'other');
  expect(refused.code).not.toBe(0);
  expect(refused.stderr).toContain(`--state-dir ${space.path('.skidway')}`);
  expect(space.output()).toBe('a\n');

  await killAfter(space, 'a\nb\n');
  space.remove('.skidway');
  space.remove('out/.app.log.skidway/positions.json');
  await once(space);
  expect(space.output()).toBe('a\nb\na\nb\n');
});

test('empty state and new logs append to the output of a run that was killed', async () => {
  const space = new Workspace();
  space.configure(simpleConfig());
  space.write('logs/app.log', 'old pod\n');
  await killAfter(space, 'old pod\n');
  for (const name of ['.skidway', 'logs']) space.remove(name);
  space.write('logs/app.log', 'new pod\n');
  expect((await once(space)).code).toBe(0);
  expect(space.output()).toBe('old pod\nnew pod\n');
});

test('deleting the state and the visible output starts afresh', async () => {
  const space = new Workspace();
  space.write('logs/app.log', 'a\n');
  await runWith(space, simpleConfig());
  for (const name of ['.skidway', 'out/app.log']) space.remove(name);
  await once(space);
  expect(space.output()).toBe('a\n');
});

test('a source that is switched off keeps its state from a copy of it', async () => {
  const space = new Workspace();
  space.write('logs/app.log', 'a\n');
  const one = forwarder(['app'], 'x');
  await runWith(space, { sources: { app: source() }, forwarders: { one } });
  for (const enabled of [false, true]) {
    const sources = { app: source(undefined, { enabled }), copy: source() };
    await runWith(space, { sources, forwarders: { one, two: forwarder(['copy'], 'y') } });
  }
  expect(space.files()).toEqual({ x: 'a\n', y: 'a\n' });
});

test('a name that was deleted holds no position', async () => {
  const space = new Workspace();
  space.write('logs/app.log', 'a\n');
  const [sources, kept] = [{ app: source() }, forwarder(['app'], 'kept')];
  for (const more of [{ one: forwarder(['app'], 'x') }, {}, { one: forwarder(['app'], 'y') }])
    await runWith(space, { sources, forwarders: { kept, ...more } });
  expect(space.files()).toEqual({ kept: 'a\n', x: 'a\n', y: 'a\n' });
});

test('a new table starts from the beginning, and one that has moved carries on', async () => {
  const space = new Workspace();
  space.write('logs/app.log', 'a\nb\n');
  const rowsIn = async (warehouse, table) => {
    const main = { type: 'table', warehouse, database: 'logs', table };
    await runWith(space, simpleConfig({ forwarder: { appenders: { main } } }));
    const folder = `${warehouse}/logs.db/${table}/snapshot`;
    return JSON.parse(space.read(`${folder}/snapshot-${space.read(`${folder}/LATEST`)}`)).totalRecordCount;
  };
  expect([await rowsIn('lake', 'first'), await rowsIn('lake', 'second')]).toEqual([2, 2]);
  space.rename('lake', 'moved');
  space.append('logs/app.log', 'c\n');
  expect([await rowsIn('moved', 'second'), await rowsIn('elsewhere', 'second')]).toEqual([3, 3]);
});

test('two sources on the same paths in one forwarder are refused', async () => {
  const space = new Workspace();
  const sources = { app: source(), again: source(['other/*', './logs/*.log']) };
  space.configure({ sources, forwarders: { one: forwarder(['app', 'again'], 'x') } });
  expect((await once(space)).stderr).toContain('"again" reads files that "app" reads too');
});

test('adding to paths does not turn a log that came and rotated meanwhile into history', async () => {
  const space = new Workspace();
  space.write('logs/a.log', 'a\n');
  space.write('more/c.log.1', 'history\n');
  space.write('more/c.log', 'c\n');
  await runWith(space, simpleConfig());
  space.write('logs/b.log.1', 'b1\n');
  space.write('logs/b.log', 'b2\n');
  await runWith(space, simpleConfig({ source: { paths: ['logs/*.log', 'more/*.log'] } }));
  expect(space.output().split('\n').sort()).toEqual(['', 'a', 'b1', 'b2', 'c']);
});

test('the service stays when its only source is switched off', async () => {
  const space = new Workspace();
  space.configure(simpleConfig());
  const service = await startService(space);
  space.configure(simpleConfig({ source: { enabled: false } }));
  await reload(service);
  space.write('logs/app.log', 'a\n');
  expect((await skidway(space, ['status'])).stdout).toMatch(/running/i);
  space.configure(simpleConfig());
  await reload(service);
  await until(() => expect(space.output()).toBe('a\n'));
});

test.for([1, 2, 3])(
  'any mix of administration, rotations and kills writes each record once (seed %i)',
  { timeout: 180_000 },
  async (seed) => {
    const random = seeded(seed);
    let space = new Workspace();
    const names = { source: 'app', forwarder: 'one', appender: 'main' };
    const state = {
      written: 0,
      rotations: 0,
      paths: ['logs/app.log*'],
      isEnabled: true,
      isPresent: true,
      hasCopy: false,
    };
    const configure = () => {
      const main = { type: 'file', fileName: 'out/app.log', ...rolling(300, '.gz') };
      const ours = {
        sources: [names.source],
        enabled: state.isEnabled,
        appenders: { [names.appender]: main },
      };
      const sources = {
        [names.source]: source(state.paths),
        ...(state.hasCopy && { copy: source(state.paths) }),
      };
      const other = forwarder([state.hasCopy ? 'copy' : names.source], 'other.txt');
      space.configure({
        sources,
        forwarders: { other, ...(state.isPresent && { [names.forwarder]: ours }) },
      });
    };
    const acts = {
      rename: (step) => (names[random.pick(Object.keys(names))] = `name${step}`),
      disable: () => (state.isEnabled = !state.isEnabled),
      delete: () => (state.isPresent = !state.isPresent),
      duplicate: () => (state.hasCopy = true),
      editPaths: (step) => state.paths.push(`logs/none${step}`),
      rotate: () => space.rename('logs/app.log', `logs/app.log.2027-01-${10 + state.rotations++}`),
      loseState: () => space.remove('.skidway'),
      copy: () => {
        const copy = new Workspace();
        cpSync(space.root, copy.root, { recursive: true, preserveTimestamps: true });
        space = copy;
      },
      kill: async () => {
        space.append('logs/app.log', lines('a', state.written + 1, (state.written += 200)));
        await (await startService(space)).kill('SIGKILL');
      },
    };
    const done = [];
    for (let step = 0; step < 16; step++) {
      space.append('logs/app.log', lines('a', state.written + 1, (state.written += 10)));
      configure();
      const { code, stderr } = await once(space);
      expect(code, `${done.join(' ')}: ${stderr}`).toBe(0);
      done.push(random.pick(Object.keys(acts)));
      await acts[done.at(-1)](step);
    }
    Object.assign(state, { isEnabled: true, isPresent: true });
    configure();
    await once(space);
    expect(space.output(), done.join(' ')).toBe(lines('a', 1, state.written));
  },
);

test('check and a reload say who continues, who starts from the beginning, and what is deleted or refused', async () => {
  const space = new Workspace();
  space.write('logs/app.log', 'x'.repeat(99).concat('\n').repeat(10));
  const config = simpleConfig({ appender: { ...rolling(250), fileIndex: 'max' } });
  await runWith(space, config);
  const service = await startService(space);
  config.forwarders.added = forwarder(['app'], 'new.txt');
  config.forwarders.archive.appenders.main.maxFiles = 2;
  space.configure(config);
  const { stdout } = await skidway(space, ['check']);
  expect(stdout).toContain('It continues in app where it stopped.');
  expect(stdout).toContain('It starts from the beginning of app (1000 B).');
  expect(stdout).toContain(`Its limits delete these archives at once: ${space.path('out/app-1.log')}.`);
  await reload(service);
  await service.logged('It starts from the beginning of app (1000 B).');
  await service.kill('SIGKILL');
  const refused = await skidway(space, ['check', '--state-dir', 'other']);
  expect(refused.code).not.toBe(0);
  expect(refused.stdout + refused.stderr).toContain('already holds records of these logs');
});

test('more appenders than the limit of open files allows are refused before anything is written', async () => {
  const space = new Workspace();
  space.write('logs/app.log', 'a\n');
  const forwarders = Object.fromEntries(
    Array.from({ length: 100 }, (_, at) => [`f${at}`, forwarder(['app'], at)]),
  );
  space.configure({ sources: { app: source() }, forwarders });
  const under = (limit) =>
    launch(space, ['run', '--once'], ['sh', '-c', `ulimit -n ${limit} && exec "$@"`, 'sh']);
  const refused = under(256);
  expect(await refused.exited).not.toBe(0);
  expect(refused.stderr).toContain('ulimit -n 800');
  expect(space.names()).toEqual([]);
  expect(await under(800).exited).toBe(0);
  expect(space.names()).toHaveLength(100);
});

test('YAML and JSON records with more values than fit in memory are refused', async () => {
  const space = new Workspace();
  space.write('skidway.yaml', `a: [${'[[[1]]],'.repeat(200_000)}]`);
  expect((await skidway(space, ['check'])).stderr).toContain('more than 200000 keys, values and marks');
  expect(parseJson(`[${'{},'.repeat(500_000)}1]`)).toBeUndefined();
  expect(parseJson(`["${'{},\\"'.repeat(500_000)}"]`)).toHaveLength(1);
});
