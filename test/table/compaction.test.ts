// Compaction, and commits that another writer overwrites.
import { describe, expect, test } from 'vitest';
import { runOnce, startEngine } from '../support/engine.ts';
import { until, Workspace } from '../support/workspace.ts';
import { errorRows, FOLDER, jsonLines, LAKES, localTable, NO_SLOTS, range, tableConfig } from './support.ts';

const kindsOf = (table) => table.ids('snapshot').map((id) => table.snapshot(id).commitKind);

async function commitEach(space, config, records) {
  for (const record of records) {
    space.append('logs/app.log', jsonLines([record]));
    await runOnce(space, config);
  }
}

test.for(['folder', 's3'])(
  'in a %s, small files are joined, through new and widened columns',
  async (kind) => {
    const space = new Workspace();
    const { options, accounts, table } = await LAKES[kind](space);
    const fields = { ok: 'BOOLEAN', price: 'DECIMAL(30,2)', at: 'TIMESTAMP(9)' };
    const tableOptions = { 'snapshot.num-retained.max': 3, 'snapshot.num-retained.min': 1 };
    const config = tableConfig({ ...NO_SLOTS, ...options, fields, tableOptions }, { accounts });
    const records = range(0, 32).map((n) => ({
      n,
      ms: n < 5 ? n : n + 0.5,
      ...(n % 3 > 0 && { ok: n % 2 === 0, text: `é${n}`, price: n, at: '2026-03-02T08:00:00Z' }),
      ...(n > 14 && { late: 'x' }),
    }));
    await commitEach(space, config, records);
    expect((await table.files()).length).toBeLessThan(10);
    expect(await table.rows()).toMatchObject(
      records.map(({ n, ms, ok = null, text = null, late = null, price = null }) => ({
        n: BigInt(n),
        ms,
        ok,
        text,
        late,
        price,
      })),
    );
    expect([table.count(), errorRows(space), await table.orphans()]).toEqual([32, [], []]);
    const entries = (await table.manifests()).reduce(
      (sum, meta) => sum + meta['_NUM_ADDED_FILES'] + meta['_NUM_DELETED_FILES'],
      0,
    );
    expect(entries).toBeLessThan(32);
  },
);

test('a running service compacts between its commits, and a write-only table is left alone', async () => {
  const space = new Workspace();
  const table = localTable(space);
  await startEngine(space, tableConfig({ ...NO_SLOTS, flushInterval: '1ms' }));
  for (const n of range(0, 25)) {
    space.append('logs/app.log', jsonLines([{ n }]));
    await until(() => expect(table.count()).toBe(n + 1));
  }
  await until(() => expect(kindsOf(table)).toContain('COMPACT'));
  expect((await table.rows()).map(({ n }) => Number(n))).toEqual(range(0, 25));

  const other = new Workspace();
  await commitEach(
    other,
    tableConfig({ tableOptions: { 'write-only': true } }),
    range(0, 11).map((n) => ({ n })),
  );
  expect(kindsOf(localTable(other))).not.toContain('COMPACT');
});

describe('a writer that commits by renaming', () => {
  /** An empty commit on the snapshot before, as a rival that had looked before ours was there would make it. */
  function overwrite(space, table, id) {
    const rival = { ...table.snapshot(id - 1), id, commitUser: 'flink' };
    space.write(`${FOLDER}/snapshot/snapshot-${id}`, JSON.stringify(rival));
  }
  const numbersIn = async (table) => (await table.rows()).map(({ n }) => Number(n));

  test('costs no row at the next start, or while the service runs', async () => {
    const space = new Workspace();
    const [table, config] = [localTable(space), tableConfig({ ...NO_SLOTS, flushInterval: '1ms' })];
    await commitEach(space, config, [{ n: 0 }, { n: 1 }]);
    overwrite(space, table, 2);
    const { engine } = await startEngine(space, config);
    expect(await numbersIn(table)).toEqual([0, 1]);
    overwrite(space, table, 3);
    space.append('logs/app.log', jsonLines([{ n: 2 }]));
    await until(async () => expect(await numbersIn(table)).toEqual([0, 1, 2]));
    expect([table.count(), engine.status().appenders[0].details.rowsCommitted]).toEqual([3, 3]);
  });

  test('repeats none that a later snapshot has already built on', async () => {
    const space = new Workspace();
    const table = localTable(space);
    await commitEach(space, tableConfig(NO_SLOTS), [{ n: 0 }, { n: 1 }, { n: 2 }]);
    overwrite(space, table, 2);
    await runOnce(space, tableConfig(NO_SLOTS));
    expect(await numbersIn(table)).toEqual([0, 1, 2]);
  });
});

describe('what other engines can read', () => {
  test('a new column has _ for a dot, and one that has the dot keeps it', async () => {
    const space = new Workspace();
    const table = localTable(space);
    const options = {
      ...NO_SLOTS,
      fields: { 'http.path': 'STRING', 'origin.file': 'STRING' },
      removeFields: [...NO_SLOTS.removeFields, 'http'],
    };
    await commitEach(space, tableConfig(options), [
      { http: { path: '/a' }, 'x.y': 1 },
      { 'x.y': 2, x_y: 3 },
    ]);
    expect(await table.rows()).toEqual([
      { http_path: '/a', origin_file: 'app.log', x_y: 1n, _other_fields: null },
      { http_path: null, origin_file: 'app.log', x_y: 3n, _other_fields: '{"x.y":2}' },
    ]);

    const old = new Workspace();
    await commitEach(old, tableConfig({ mapping: { 'x.y': 'x.y' } }), [{ 'x.y': 1 }]);
    await commitEach(old, tableConfig(NO_SLOTS), [{ 'x.y': 2 }]);
    expect(await localTable(old).rows()).toEqual([{ 'x.y': 1n }, { 'x.y': 2n }]);
  });

  test.for([{}, { day: 'STRING' }])(
    'a partition by time is the text of a day, with the columns %j',
    async (columns) => {
      const space = new Workspace();
      const config = tableConfig(
        { mapping: { timestamp: 'day', n: 'n' }, columns, partitionBy: 'day' },
        { timeZone: 'Asia/Tokyo' },
      );
      await commitEach(space, config, [{ timestamp: '2026-03-02T20:00:00Z', n: 1 }]);
      expect(await localTable(space).rows()).toEqual([{ day: '2026-03-03', n: 1n }]);
      expect(space.exists(`${FOLDER}/day=2026-03-03`)).toBe(true);
    },
  );

  test.for([
    'partition.expiration-time',
    'consumer.expiration-time',
    'tag.automatic-creation',
    'file-index.bitmap.columns',
  ])('the option %s is refused', async (key) => {
    await expect(runOnce(new Workspace(), tableConfig({ tableOptions: { [key]: '7 d' } }))).rejects.toThrow(
      `does not do what ${key} asks`,
    );
  });
});
