import { readdirSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { Failover } from '../../src/appenders/table/failover.ts';
import { sizingOf } from '../../src/appenders/table/sizing.ts';
import { tablesOf } from '../../src/service/preview.ts';
import { reload, skidway, startService, statusOf } from '../support/command.ts';
import { hastyClock } from '../support/clocks.ts';
import { parsed, runOnce, startEngine } from '../support/engine.ts';
import { startSls } from '../support/sls.ts';
import { simpleConfig, until, Workspace } from '../support/workspace.ts';
import { existingTable, jsonLines, LAKES, localTable, NO_SLOTS, tableConfig } from './support.ts';

test('rows wait for the flush interval, which is 60 s, and a stop commits at once', async () => {
  const space = new Workspace();
  const table = localTable(space);
  const clock = hastyClock();
  const flushes = [];
  const after = clock.after.bind(clock);
  clock.after = (ms, callback) => (ms === 60_000 ? (flushes.push(callback), () => {}) : after(ms, callback));
  const run = await startEngine(space, tableConfig(), { clock });
  space.append('logs/app.log', '{"n":1}\n');
  await until(() => expect(flushes).toHaveLength(1));
  expect(table.count()).toBe(0);
  flushes[0]();
  await until(() => expect(table.count()).toBe(1));
  space.append('logs/app.log', '{"n":2}\n');
  await run.stop();
  expect(table.count()).toBe(2);
});

test('past the failover threshold it stays failed and says so, until a reload', async () => {
  const space = new Workspace();
  space.configure(tableConfig({ flushInterval: '10ms', failoverThreshold: 1 }));
  space.write('lake', 'a file where the warehouse should be');
  space.append('logs/app.log', '{"n":1}\n');
  const service = await startService(space);
  await service.logged('It failed 2 times within 30m, so it stays failed until a reload');
  space.remove('lake');
  expect((await statusOf(space)).appenders[0].errors).toEqual([expect.stringContaining('until a reload')]);
  await reload(service);
  await until(async () =>
    expect((await statusOf(space)).appenders[0]).toMatchObject({
      errors: [],
      details: { rowsCommitted: 1, snapshot: 1 },
    }),
  );
});

test('a failure counts only within the window, and a final one ends all attempts', async () => {
  let [nowMs, attempts] = [0, 0];
  const failover = new Failover({ failoverThreshold: 2, failoverWindow: 60_000 });
  const make = () => Promise.reject(new Error(`attempt ${++attempts}`));
  const outcomes = [];
  for (nowMs of [0, 30_000, 60_000, 70_000, 999_000])
    await failover
      .guard({ clock: { elapsed: () => nowMs } }, make)
      .open()
      .catch(({ message }) => outcomes.push(message.slice(0, 11)));
  expect([attempts, outcomes]).toEqual([
    4,
    ['attempt 1', 'attempt 2', 'attempt 3', 'It failed 3', 'It failed 3'],
  ]);
});

test('workers and their concurrency are chosen for it, unless it is told not to', () => {
  expect(sizingOf({ autoSize: true }).concurrency).toBeLessThan(
    sizingOf({ autoSize: true, account: 'lake' }).concurrency,
  );
  expect(sizingOf({ autoSize: false, workers: 7 })).toEqual({ workers: 7, concurrency: 1 });
});

test("a Logstore's keys become columns, and its whole line does not", async () => {
  const space = new Workspace();
  const sls = await startSls(space, { shards: 1 });
  sls.put([{ status: '200' }, { status: '404', message: 'gone' }], { time: 1_741_064_767, topic: 'web' });
  const sources = { app: { type: 'logstore', account: 'sls', logstore: 'app', startAt: 'beginning' } };
  await runOnce(space, tableConfig({ flow: undefined }, { sources, accounts: { sls: sls.account } }));
  expect(await localTable(space).rows()).toMatchObject([
    { timestamp: new Date(1_741_064_767_000), status: 200n, message: null, __topic__: 'web' },
    { status: 404n, message: 'gone' },
  ]);
});

test('none of its code loads unless it is configured', async () => {
  const space = new Workspace();
  space.append('logs/app.log', '{"n":1}\n');
  // Each thread notes whether each file that it loads knows the layout of a table.
  space.write(
    'spy.cjs',
    `const [fs, load] = [require('node:fs'), require.extensions['.js']];
     require.extensions['.js'] = (module, path) => {
       fs.appendFileSync('loaded', String(fs.readFileSync(path).includes('snapshot/LATEST')));
       load(module, path);
     };`,
  );
  const loadsTables = async (config) => {
    space.configure(config);
    space.remove('loaded');
    const service = await startService(space, ['run'], ['env', 'NODE_OPTIONS=--require ./spy.cjs']);
    await service.kill();
    return space.read('loaded').includes('true');
  };
  expect([await loadsTables(simpleConfig()), await loadsTables(tableConfig())]).toEqual([false, true]);
});

describe('before running', () => {
  test('preview shows the schema, the rows and why any would fail, and writes nothing', async () => {
    const space = new Workspace();
    const mapping = { ts: ['at', 'day'], status: 'status' };
    space.configure(tableConfig({ mapping, fields: { status: 'INT' }, partitionBy: 'day' }));
    space.append(
      'logs/app.log',
      jsonLines([
        { ts: '2025-03-04T05:06:07Z', status: '200' },
        { status: 'n/a', user: 'x' },
      ]),
    );
    expect((await skidway(space, ['preview'])).stdout).toContain(`
The table logs.app would be created with these columns:
  at      TIMESTAMP(6) WITH LOCAL TIME ZONE  from ts
  day     STRING                             from ts, partition key
  status  INT

These fields are not written: timestamp, user.

  row 1        at="2025-03-04T05:06:07.000000Z" day="2025-03-04" status=200
  row 2        fails: status: "n/a" cannot be converted to INT

Rows for the table: 1. Rows that fail: 1.
`);
    expect(readdirSync(space.root).sort()).toEqual(['logs', 'skidway.yaml']);
  });

  test('preview uses the schema of an existing table', async () => {
    const space = new Workspace();
    existingTable(space, { n: 'DECIMAL(5, 2)' });
    space.configure(tableConfig(NO_SLOTS));
    const [{ table }] = JSON.parse(
      (await skidway(space, ['preview', '-i', '-', '--json'], '{"n":1.5,"x":true}\n')).stdout,
    );
    expect(table).toMatchObject({
      exists: true,
      columns: [{ name: 'n', type: 'DECIMAL(5, 2)', field: 'n', isNew: false }],
      rows: [{ values: ['1.50'], error: null }],
    });
    expect(table.fields).toContainEqual({ name: 'x', type: 'BOOLEAN', columns: [] });
  });

  test.for(['folder', 's3', 'catalog'])('check --connect looks at the table in a %s', async (kind) => {
    const space = new Workspace();
    const { options, accounts, table } = await LAKES[kind](space);
    const config = tableConfig(options, { accounts });
    space.configure(config);
    space.append('logs/app.log', '{"n":1}\n{"n":2}\n');
    expect((await skidway(space, ['check', '--connect'])).stdout).toContain(
      'Connected: logs.app will be created',
    );
    expect(table.paths()).toEqual([]);
    await runOnce(space, config);
    expect((await skidway(space, ['check', '--connect'])).stdout).toContain('It holds 2 rows.');
    const draft = tableConfig({ ...options, table: 'other', createTable: false }, { accounts });
    expect(await tablesOf(await parsed(space, draft), 'sync/lake')).toEqual(['app']);
  });
});
