import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { skidway, startService } from '../support/command.ts';
import { seeded } from '../support/random.ts';
import { startSls } from '../support/sls.ts';
import { until, Workspace } from '../support/workspace.ts';
import {
  errorRows,
  FOLDER,
  jsonLines,
  LAKES,
  localTable,
  NO_SLOTS,
  range,
  tableConfig,
} from '../table/support.ts';
import { clickhouse } from './clickhouse.ts';

/** For each type: pairs of the text that is sent and of what ClickHouse shows, if that is other than the text. */
const SAMPLES = {
  BOOLEAN: [
    ['true', 1],
    ['false', 0],
  ],
  TINYINT: [
    ['-128', -128],
    ['127', 127],
  ],
  SMALLINT: [
    ['-32768', -32_768],
    ['32767', 32_767],
  ],
  INT: [
    ['-2147483648', -2_147_483_648],
    ['2147483647', 2_147_483_647],
  ],
  BIGINT: [['-9223372036854775808'], ['9223372036854775807'], ['-1'], ['4294967296']],
  FLOAT: [
    ['1.5', 1.5],
    ['-0.25', -0.25],
  ],
  DOUBLE: [
    ['0.1', 0.1],
    ['-1.7976931348623157e308', -Number.MAX_VALUE],
  ],
  'DECIMAL(9,2)': [['-9999999.99'], ['0.005', '0.01']],
  'DECIMAL(18,4)': [['99999999999999.9999'], ['-0.0001']],
  'DECIMAL(20,0)': [['-99999999999999999999'], ['1']],
  'DECIMAL(38,10)': [['-9999999999999999999999999999.9999999999'], ['1.5']],
  STRING: [['voilà 🙂'], [''], ['a\t"b"\n\\'], ['x'.repeat(500)]],
  'VARCHAR(5)': [['héllo']],
  'CHAR(2)': [['ab']],
  BYTES: [['bytes']],
  'VARBINARY(4)': [['abcd']],
  DATE: [['2025-03-04'], ['1970-01-01']],
  'TIME(3)': [['05:06:07.089', '18367']],
  'TIMESTAMP(3)': [['2025-03-04 05:06:07.089']],
  'TIMESTAMP(6)': [['2025-03-04 05:06:07.000001'], ['1969-12-31 23:59:59.999999']],
  'TIMESTAMP(9)': [['2025-03-04 05:06:07.123456789']],
  'TIMESTAMP(3) WITH LOCAL TIME ZONE': [['2025-03-04T05:06:07.089+01:00', '2025-03-04 04:06:07.089']],
  'TIMESTAMP(6) WITH LOCAL TIME ZONE': [['1741064767123456', '2025-03-04 05:06:07.123456']],
};
const COLUMNS = Object.entries(SAMPLES).map(([type, samples]) => ({
  name: type.toLowerCase().replaceAll(/\W+/g, '_'),
  type,
  samples,
}));
const FIELDS = { n: 'INT', ...Object.fromEntries(COLUMNS.map(({ name, type }) => [name, type])) };
const HOSTS = ['web-1', 'a longer name', 'db'];

/** A log and its row. Each column is NULL now and then. */
function sample(n) {
  const [log, row] = [
    { n: String(n), host: HOSTS[n % 3] },
    { n, host: HOSTS[n % 3] },
  ];
  for (const [index, { name, samples }] of COLUMNS.entries()) {
    const [text, shown = text ?? null] = samples[(n + index) % (samples.length + 1)] ?? [];
    if (text !== undefined) log[name] = text;
    row[name] = shown;
  }
  return { log, row };
}

const logs = (from, to) => range(from, to).map((n) => sample(n).log);
const rows = (count) => range(0, count).map((n) => sample(n).row);
const SELECT = `SELECT host, ${Object.keys(FIELDS)
  .map((name) => `"${name}"`)
  .join()} FROM lake ORDER BY n`;

async function once(space) {
  expect(await skidway(space, ['run', '--once'])).toMatchObject({ code: 0 });
}

test('a Logstore arrives exactly, in every type, through kills and a shard split', async () => {
  const space = new Workspace();
  const table = localTable(space);
  const sls = await startSls(space, { shards: 2 });
  const sources = {
    app: { type: 'logstore', account: 'sls', logstore: 'app', startAt: 'beginning', pollInterval: '20ms' },
  };
  const tableOptions = { 'snapshot.time-retained': '1 s' };
  const options = {
    flow: undefined,
    fields: FIELDS,
    partitionBy: 'host',
    flushInterval: '20ms',
    tableOptions,
  };
  space.configure(tableConfig(options, { sources, accounts: { sls: sls.account } }));

  const random = seeded(8);
  let [sent, bad] = [0, 0];
  const feed = () => sls.put([...logs(sent, (sent += 10)), { n: `bad ${bad++}` }]);
  for (let kills = 0; kills < 20; kills++) {
    const service = await startService(space);
    const before = table.count();
    feed();
    await until(() => expect(table.count()).toBeGreaterThan(before));
    if (kills % 7 === 3) sls.split(sls.writable()[0]);
    for (let turns = random.below(20); turns > 0; turns--) await sleep((feed(), 10));
    await service.kill('SIGKILL');
  }
  // A field that first appears now.
  sls.put([{ ...sample(sent).log, late: '7' }]);
  await once(space);

  const folder = space.path(FOLDER);
  expect(await clickhouse(folder, SELECT)).toEqual(rows(sent + 1));
  expect(await clickhouse(folder, 'SELECT n, late FROM lake WHERE late IS NOT NULL')).toEqual([
    { n: sent, late: '7' },
  ]);
  // Readers skip manifests by their partition bounds, and row groups by theirs.
  expect(
    await clickhouse(
      folder,
      "SELECT n FROM lake WHERE host = 'a longer name' AND n BETWEEN 100 AND 106 ORDER BY n",
    ),
  ).toEqual([{ n: 100 }, { n: 103 }, { n: 106 }]);
  expect(
    errorRows(space)
      .map(({ record }) => Number(record.fields.n.slice(4)))
      .sort((a, b) => a - b),
  ).toEqual(range(0, bad));
  expect(table.ids('snapshot')[0]).toBeGreaterThan(1);
  expect((await table.manifests()).length).toBeLessThan(table.snapshot().id);
});

test.for(['s3', 'oss', 'catalog'])('the files written to %s are a table', async (kind) => {
  const space = new Workspace();
  const { options, accounts, table } = await LAKES[kind](space);
  space.configure(tableConfig({ ...options, fields: FIELDS, compression: 'none' }, { accounts }));
  for (const from of [0, 50]) {
    space.append('logs/app.log', jsonLines(logs(from, from + 50)));
    await once(space);
  }
  for (const path of table.paths()) space.write(`copy/${path}`, table.read(path));
  expect(await clickhouse(space.path('copy'), SELECT)).toEqual(rows(100));
});

test('a file of several row groups and pages is read whole, and by time', async () => {
  const space = new Workspace();
  const start = Date.UTC(2025, 0, 1);
  space.configure(tableConfig());
  space.append(
    'logs/app.log',
    jsonLines(
      range(0, 300_000).map((n) => ({ timestamp: start + n * 1000, n: -n, message: 'é'.repeat(n % 100) })),
    ),
  );
  await once(space);
  const late = "timestamp >= '2025-01-04 00:00:00' AND n <= -259200";
  const query = `SELECT uniqExact(n) AS rows, sum(lengthUTF8(message)) AS letters, (SELECT count() FROM lake WHERE ${late}) AS late FROM lake`;
  expect(await clickhouse(space.path(FOLDER), query)).toEqual([
    { rows: '300000', letters: String(3000 * 4950), late: '40800' },
  ]);
});

// Its Paimon reader shows a TIME in whole seconds and has no dates before 1970, but its Parquet reader has both.
test('the milliseconds of a time and an early date are in the file', async () => {
  const space = new Workspace();
  space.configure(tableConfig({ fields: { time: 'TIME(3)', day: 'DATE' } }));
  space.append('logs/app.log', '{"time":"05:06:07.089","day":"1969-12-31"}\n');
  await once(space);
  expect(await clickhouse(space.path(FOLDER), "SELECT time, day FROM file('bucket-0/*.parquet')")).toEqual([
    { time: expect.stringContaining('05:06:07.089'), day: '1969-12-31' },
  ]);
});

test('the older files of a column that was widened are read as DOUBLE', async () => {
  const space = new Workspace();
  space.configure(tableConfig(NO_SLOTS));
  for (const took of [Number.MAX_SAFE_INTEGER, 1.5]) {
    space.append('logs/app.log', jsonLines([{ took }]));
    await once(space);
  }
  expect(
    await clickhouse(space.path(FOLDER), 'SELECT took FROM lake WHERE took > 1.25 ORDER BY took'),
  ).toEqual([{ took: 1.5 }, { took: Number.MAX_SAFE_INTEGER }]);
});

test('partitions of each type are found', async () => {
  const space = new Workspace();
  const fields = { text: 'STRING', number: 'INT', wide: 'BIGINT', flag: 'BOOLEAN', day: 'DATE' };
  const records = [
    { n: 1, text: 'é and more', number: -2, wide: 2 ** 40, flag: true, day: '2025-03-04' },
    { n: 2, text: 'a/b:c', number: 0, wide: -1, flag: false, day: '2025-03-05' },
    { n: 3 },
  ];
  space.configure(tableConfig({ ...NO_SLOTS, fields, partitionBy: Object.keys(fields) }));
  space.append('logs/app.log', jsonLines(records));
  await once(space);
  expect(
    await clickhouse(space.path(FOLDER), 'SELECT toInt32(n) AS n, text, number, day FROM lake ORDER BY n'),
  ).toEqual(records.map(({ n, text = null, number = null, day = null }) => ({ n, text, number, day })));
});

test('a table that was compacted through kills has every row once', async () => {
  const space = new Workspace();
  const [table, random] = [localTable(space), seeded(20)];
  space.configure(tableConfig({ ...NO_SLOTS, flushInterval: '1ms', fields: { n: 'INT' } }));
  let sent = 0;
  for (let kills = 0; kills < 12; kills++) {
    const service = await startService(space);
    for (const end = sent + 20 + random.below(30); sent < end; await sleep(15))
      space.append('logs/app.log', jsonLines([{ n: sent++ }]));
    await service.kill('SIGKILL');
  }
  await once(space);
  expect((await table.files()).length).toBeLessThan(20);
  expect(await clickhouse(space.path(FOLDER), 'SELECT n FROM lake ORDER BY n')).toEqual(
    range(0, sent).map((n) => ({ n })),
  );
});
