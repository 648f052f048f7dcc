import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { fileCatalog } from '../../src/appenders/table/file-catalog.ts';
import { LocalStorage } from '../../src/appenders/table/local-storage.ts';
import { containerFile, encodeRecords, readContainer } from '../../src/appenders/table/paimon/avro.ts';
import { expireSnapshots } from '../../src/appenders/table/paimon/expiry.ts';
import { MANIFEST_SCHEMA } from '../../src/appenders/table/paimon/manifest-schemas.ts';
import { Manifests } from '../../src/appenders/table/paimon/manifests.ts';
import { systemDisk } from '../../src/storage/disk.ts';
import { runOnce, startEngine } from '../support/engine.ts';
import { requireProgram } from '../support/programs.ts';
import { until, Workspace } from '../support/workspace.ts';
import { FOLDER, localTable, NO_SLOTS, range, tableConfig } from './support.ts';

const HOUR_MS = 3_600_000;
const openTable = (space) =>
  fileCatalog(new LocalStorage(space.path('lake'), systemDisk)).findTable('logs', 'app');

/** Makes a commit of each number. */
async function commit(space, numbers, options = {}) {
  const run = await startEngine(space, tableConfig({ ...NO_SLOTS, flushInterval: '1ms', ...options }));
  const committed = () => run.engine.status().appenders[0].events.committed?.count ?? 0;
  for (const n of numbers) {
    const before = committed();
    space.append('logs/app.log', `{"n":${n}}\n`);
    await until(() => expect(committed()).toBe(before + 1));
  }
  await run.stop();
  expect(run.messages('failed')).toEqual([]);
  return localTable(space);
}

const numbersIn = async (table, snapshot?) => (await table.rows(snapshot)).map(({ n }) => Number(n));

test('manifests merge and snapshots expire, leaving nothing unused', async () => {
  const tableOptions = { 'snapshot.time-retained': '0 s', 'snapshot.num-retained.min': 3 };
  const table = await commit(new Workspace(), range(0, 40), { tableOptions, partitionBy: 'n' });
  expect(await numbersIn(table)).toEqual(range(0, 40));
  expect([table.ids('snapshot'), String(table.read('snapshot/EARLIEST')), await table.orphans()]).toEqual([
    [38, 39, 40],
    '38',
    [],
  ]);
  const manifests = await table.manifests();
  expect(manifests.map((meta) => meta['_NUM_ADDED_FILES'])).toEqual([16, 16, 1, 1, 1, 1, 1, 1, 1, 1]);
  const { _MIN_VALUES: least, _MAX_VALUES: greatest } = manifests[1]['_PARTITION_STATS'];
  expect([least, greatest].map((row) => row.readInt32LE(12))).toEqual([16, 31]);
});

test('by default a snapshot stays for an hour, the last ten stay, and so does what tags, branches and consumers need', async () => {
  const space = new Workspace();
  const table = await commit(space, range(0, 20));
  const expireAfter = async (ms) => (
    await expireSnapshots(await openTable(space), 20, Date.now() + ms),
    table.ids('snapshot')[0]
  );
  space.copy(`${FOLDER}/snapshot/snapshot-2`, 'tagged');
  space.write(`${FOLDER}/tag/tag-old`, space.read('tagged'));
  space.write(`${FOLDER}/tag/tag-success-file/old_SUCCESS`, '');
  space.copy(`${FOLDER}/snapshot/snapshot-7`, 'branched');
  space.write(`${FOLDER}/branch/branch-audit/snapshot/snapshot-7`, space.read('branched'));
  space.write(`${FOLDER}/consumer/consumer-flink`, '{"nextSnapshot":5}');
  expect(await expireAfter(HOUR_MS / 2)).toBe(1);
  expect(await expireAfter(2 * HOUR_MS)).toBe(5);
  space.remove(`${FOLDER}/consumer`);
  expect(await expireAfter(2 * HOUR_MS)).toBe(11);
  expect(await numbersIn(table, JSON.parse(space.read('tagged')))).toEqual([0, 1]);
  expect(await numbersIn(table, JSON.parse(space.read('branched')))).toEqual(range(0, 7));
});

test.for([{ 'changelog.time-retained': '7 d' }, { 'write-only': 'TRUE' }])(
  'with %j, expiry is left to others',
  async (option) => {
    const tableOptions = { 'snapshot.time-retained': '0 s', 'snapshot.num-retained.min': 1, ...option };
    expect((await commit(new Workspace(), range(0, 3), { tableOptions })).ids('snapshot')).toEqual([1, 2, 3]);
  },
);

test("another writer's compaction is built upon, and the files it retired go when they expire", async () => {
  const space = new Workspace();
  const table = await commit(space, [0, 1], { tableOptions: { 'snapshot.num-retained.min': 1 } });
  const metas = await table.manifests();
  const [[first], [second]] = await Promise.all(metas.map((meta) => table.avro(meta['_FILE_NAME'])));
  // It deletes the first file, and only moves the second.
  const entries = [{ ...first, _KIND: 1 }, { ...second, _KIND: 1 }, second];
  space.write(
    `${FOLDER}/manifest/manifest-other`,
    await containerFile(encodeRecords(MANIFEST_SCHEMA, entries)),
  );
  const manifests = new Manifests(await openTable(space));
  const meta = { ...metas[0], _FILE_NAME: 'manifest-other', _NUM_DELETED_FILES: 2 };
  const [base, delta] = await Promise.all([metas, [meta]].map((list) => manifests.writeList(list, () => {})));
  const snapshot = {
    ...table.snapshot(),
    id: 3,
    baseManifestList: base.name,
    deltaManifestList: delta.name,
    indexManifest: 'index-1',
  };
  space.write(
    `${FOLDER}/snapshot/snapshot-3`,
    JSON.stringify(snapshot).replace(/}$/, ',"watermark":-9223372036854775807}'),
  );

  await commit(space, range(2, 20));
  expect(String(table.read('snapshot/snapshot-21'))).toMatch(
    /"indexManifest":"index-1".*"watermark":-9223372036854775807/,
  );
  expect(await numbersIn(table, table.snapshot(2))).toEqual([0, 1]);
  await expireSnapshots(await openTable(space), 21, Date.now() + 2 * HOUR_MS);
  expect([await numbersIn(table), table.ids('snapshot'), await table.orphans()]).toEqual([
    range(1, 20),
    [21],
    [],
  ]);
});

test("reads manifests that are compressed with zstd, as other writers' are", async (context) => {
  const zstd = requireProgram(context, 'zstd');
  const records = Buffer.from('records');
  const data = execFileSync(zstd, ['--stdout'], { input: records });
  const text = (value) => [Buffer.of(value.length * 2), Buffer.from(value)];
  const sync = Buffer.alloc(16);
  const header = [
    Buffer.from('Obj\x01\x04'),
    ...['avro.schema', '"null"', 'avro.codec', 'zstandard'].flatMap(text),
    Buffer.of(0),
    sync,
  ];
  const file = Buffer.concat([...header, Buffer.of(2), ...text(data), sync]);
  expect(readContainer(file)).toEqual({ schema: '"null"', count: 1, records });
  expect(() => readContainer(file.subarray(0, -1))).toThrow('cut short');
});

test.for(['1', '99', 'junk', '\ufeff2\r\n'])(
  'the hint %j for the latest snapshot does no harm',
  async (hint) => {
    const space = new Workspace();
    await commit(space, [0, 1]);
    space.write(`${FOLDER}/snapshot/LATEST`, hint);
    space.append('logs/app.log', '{"n":2}\n');
    await runOnce(space, tableConfig(NO_SLOTS));
    expect(await numbersIn(localTable(space))).toEqual([0, 1, 2]);
  },
);
