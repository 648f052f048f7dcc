import { cpSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { stringify } from 'yaml';
import { systemDisk } from '../../src/storage/disk.ts';
import { launch, skidway } from '../support/command.ts';
import { runOnce, startEngine } from '../support/engine.ts';
import { seeded } from '../support/random.ts';
import { until, Workspace } from '../support/workspace.ts';
import { errorRows, FOLDER, jsonLines, LAKES, localTable, NO_SLOTS, range, tableConfig } from './support.ts';

const OPTIONS = { ...NO_SLOTS, fields: { n: 'INT', ok: 'BOOLEAN' } };
const isSound = (n) => n % 10 !== 3;
/** One in ten cannot be converted, and new fields keep appearing. */
const lines = (from, to, writer = 'a') =>
  jsonLines(
    range(from, to).map((n) => ({ n, writer, ok: isSound(n) || 'bad', [`late${Math.floor(n / 200)}`]: n })),
  );

async function expectOnce(space, table, count, writer = 'a', stateDir = '.skidway') {
  const rows = (await table.rows()).filter((row) => row.writer === writer);
  expect(rows.map(({ n }) => n)).toEqual(range(0, count).filter(isSound));
  const failed = errorRows(space, `${stateDir}/appenders/sync.lake`);
  expect(failed.map(({ record }) => record.fields.n)).toEqual(range(0, count).filter((n) => !isSound(n)));
}

describe.for(Object.keys(LAKES))('in a %s', (kind) => {
  test('two writers that are killed again and again write each row once', async () => {
    const space = new Workspace();
    const { options, accounts, table } = await LAKES[kind](space);
    const write = async (writer, seed) => {
      const random = seeded(seed);
      const root = { accounts, paths: [`logs/${writer}.log`], stateDir: `state-${writer}` };
      space.write(
        `${writer}.yaml`,
        stringify(tableConfig({ ...OPTIONS, ...options, flushInterval: '5ms' }, root)),
      );
      let sent = 0;
      const feed = () => space.append(`logs/${writer}.log`, lines(sent, (sent += 5), writer));
      for (let kills = 0; kills < 3; kills++) {
        const run = launch(space, ['run', '-c', `${writer}.yaml`]);
        await run.logged('Started');
        const before = table.ids('snapshot').length;
        await until(
          () => (
            sent < 2000 * (kills + 1) && feed(),
            expect(table.ids('snapshot').length).toBeGreaterThan(before + 1)
          ),
        );
        feed();
        await sleep(random.below(40));
        await run.kill('SIGKILL');
      }
      expect(await skidway(space, ['run', '--once', '-c', `${writer}.yaml`])).toMatchObject({ code: 0 });
      return sent;
    };
    const [a, b] = await Promise.all([write('a', 1), write('b', 2)]);
    await expectOnce(space, table, a, 'a', 'state-a');
    await expectOnce(space, table, b, 'b', 'state-b');
    expect(table.count()).toBe((await table.rows()).length);
  }, 120_000);
});

describe.for(['s3', 'oss', 'catalog'])('at %s', (kind) => {
  async function setUp() {
    const space = new Workspace();
    const lake = await LAKES[kind](space);
    space.append('logs/app.log', lines(0, 20));
    return {
      space,
      ...lake,
      config: tableConfig({ ...OPTIONS, ...lake.options }, { accounts: lake.accounts }),
    };
  }

  test.for(['lose', 'lose-503', 'drop'])('a commit whose answer is missing (%s) counts once', async (how) => {
    const { space, config, server, commit, table } = await setUp();
    server.spoil(commit, how, 2);
    const run = await runOnce(space, config);
    await expectOnce(space, table, 20);
    expect([run.messages('failed'), table.ids('snapshot'), await table.orphans()]).toEqual([[], [1], []]);
  });

  test('an outage that begins inside a commit is waited for, and is no failover', async () => {
    const { space, accounts, options, server, commit, table } = await setUp();
    let endOutage;
    server.spoil(commit, () => {
      endOutage = server.spoil(/./, 'drop', Infinity);
      return { status: 503 };
    });
    const impatient = { ...OPTIONS, ...options, flushInterval: '10ms', failoverThreshold: 1 };
    const run = await startEngine(space, tableConfig(impatient, { accounts }));
    await until(() => expect(run.messages('failed')).not.toEqual([]));
    const calls = server.calls.length;
    await until(() => expect(server.calls.length).toBeGreaterThan(calls + 15));
    space.append('logs/app.log', lines(20, 40));
    endOutage();
    await until(() => expectOnce(space, table, 40));
    expect(run.messages('recovered')).toEqual([expect.stringContaining('18 rows')]);
  });
});

/** Fails every call from the one that `isFatal` picks, as if the process had died there. */
function mortalDisk(isFatal) {
  const disk = { ...systemDisk, isDead: false };
  for (const call of ['open', 'write', 'writeInBackground', 'sync', 'rename', 'unlink', 'truncate']) {
    disk[call] = (...args) => {
      if ((disk.isDead ||= isFatal(call, args[0])))
        throw Object.assign(new Error('EIO: injected'), { code: 'EIO' });
      return systemDisk[call](...args);
    };
  }
  return disk;
}

async function crash(space, config, isFatal) {
  const disk = mortalDisk(isFatal);
  await runOnce(space, config, { disk }).catch(() => {});
  return disk.isDead;
}

test('a crash at any step of a commit loses and repeats nothing', async () => {
  const space = new Workspace();
  const config = tableConfig({
    ...OPTIONS,
    tableOptions: { 'snapshot.num-retained.min': 1, 'snapshot.time-retained': '0 s' },
  });
  let sent = 0;
  for (let fatal = 1, hasCrashed = true; hasCrashed; fatal++) {
    space.append('logs/app.log', lines(sent, (sent += 10)));
    // Counting begins with the first error row, which is the first that the appender writes.
    let steps = -Infinity;
    hasCrashed = await crash(space, config, (call, path) => {
      if (steps < 0 && String(path).includes('/.staged/')) steps = 0;
      return ['sync', 'unlink', 'write'].includes(call) && ++steps === fatal;
    });
    expect(
      (await runOnce(space, config)).warnings().filter((name) => !/record-failed|schema-changed/.test(name)),
    ).toEqual([]);
  }
  const table = localTable(space);
  expect(sent).toBeGreaterThan(200);
  await expectOnce(space, table, sent);
  expect(await table.orphans()).toEqual([]);
}, 180_000);

describe('after a crash inside a commit, and a second writer that expires its snapshot', () => {
  const tableOptions = { 'snapshot.num-retained.min': 1, 'snapshot.num-retained.max': 1 };
  const config = tableConfig({ ...OPTIONS, tableOptions }, { paths: ['logs/a.log'] });

  async function setUp(fatalPath) {
    const space = new Workspace();
    space.append('logs/a.log', lines(0, 20));
    expect(await crash(space, config, (_, path) => String(path).includes(fatalPath))).toBe(true);
    for (const from of [0, 10]) {
      space.append('logs/b.log', lines(from, from + 10, 'b'));
      await runOnce(space, tableConfig(OPTIONS, { paths: ['logs/b.log'], stateDir: 'state-b' }));
    }
    expect(space.exists(`${FOLDER}/snapshot/snapshot-1`)).toBe(false);
    return space;
  }

  test.for([
    ['had won', '.LATEST'],
    ['had not', '.snapshot-1'],
  ])('a commit that %s counts once', async ([, fatalPath]) => {
    const space = await setUp(fatalPath);
    expect((await runOnce(space, config)).warnings()).toEqual([]);
    await expectOnce(space, localTable(space), 20);
    await expectOnce(space, localTable(space), 20, 'b', 'state-b');
  });

  test('rows whose files were cleaned away are written again, with a warning', async () => {
    const space = await setUp('.snapshot-1');
    for (const path of await localTable(space).orphans()) space.remove(`${FOLDER}/${path}`);
    expect((await runOnce(space, config)).warnings()).toContain('possible-repeats');
    await expectOnce(space, localTable(space), 20);
  });
});

test('a state folder from a backup never deletes what was committed since', async () => {
  const space = new Workspace();
  space.append('logs/app.log', lines(0, 20));
  const backUp = (call, path) => {
    if (call === 'open' && String(path).includes('.manifest-skidway'))
      cpSync(space.path('.skidway'), space.path('backup'), { recursive: true });
    return false;
  };
  await crash(space, tableConfig(OPTIONS), backUp);
  const table = localTable(space);
  space.remove('.skidway');
  space.rename('backup', '.skidway');
  const run = await runOnce(space, tableConfig(OPTIONS));
  expect(await table.rows(table.snapshot(1))).toHaveLength(18);
  expect(run.warnings()).toContain('possible-repeats');
});
