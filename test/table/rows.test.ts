import { describe, expect, test } from 'vitest';
import { parsed, runOnce, startEngine } from '../support/engine.ts';
import { until, Workspace } from '../support/workspace.ts';
import {
  STATE,
  errorRows,
  existingTable,
  FOLDER,
  jsonLines,
  localTable,
  NO_SLOTS,
  range,
  tableConfig,
} from './support.ts';

async function send(space, records, appender = {}, root = {}) {
  space.append('logs/app.log', typeof records === 'string' ? records : jsonLines(records));
  const run = await runOnce(space, tableConfig({ ...NO_SLOTS, ...appender }, root));
  expect(run.messages('failed')).toEqual([]);
  return Object.assign(localTable(space), { run });
}

describe('a table that it creates', () => {
  test.for([
    [
      'json',
      '{"level":"INFO","logger":"app"}\n{"thread":"sync"}\n',
      ['INFO', 'app', null, null, null, 'sync'],
    ],
    ['syslog', '<14>1 - h app - - - a\n<11>1 - h - - - - b\n', ['INFO', 'app', null, 'ERROR', null, null]],
  ])('stores a slot only if %s gave it', async ([parse, text, expected]) => {
    const columns = { level: 'STRING', logger: 'STRING', thread: 'STRING' };
    const table = await send(
      new Workspace(),
      text,
      { removeFields: [], columns },
      { flows: { rows: [{ parse }] } },
    );
    expect((await table.rows()).flatMap(({ level, logger, thread }) => [level, logger, thread])).toEqual(
      expected,
    );
  });

  test('a slot that a step removed is NULL', async () => {
    const table = await send(
      new Workspace(),
      [{ level: 'WARN', logger: 'app' }],
      { removeFields: [], columns: { level: 'STRING', logger: 'STRING' } },
      { flows: { rows: [{ parse: 'json' }, { remove: ['level'] }] } },
    );
    expect(await table.rows()).toMatchObject([{ level: null, logger: 'app' }]);
  });

  test('has the slots and the fields, with inferred types', async () => {
    const first = {
      timestamp: '2025-03-04T05:06:07.089Z',
      level: 'WARN',
      message: 'voilà 🙂\0',
      n: 1,
      x: 1,
      ok: true,
    };
    const second = {
      timestamp: 1_741_064_768,
      x: 2.5,
      at: '2025-03-04 05:06:07+01:00',
      zip: '01234',
      digits: '7',
    };
    const third = '{"timestamp":0,"big":9007199254740993,"tags":["a",{"b":1}],"none":null,"mixed":1}\n';
    const fourth = { timestamp: 0, mixed: 'one' };
    const table = await send(new Workspace(), jsonLines([first, second]) + third + jsonLines([fourth]), {
      removeFields: [],
    });
    const instant = 'TIMESTAMP(6) WITH LOCAL TIME ZONE';
    expect(Object.entries(table.columns())).toEqual(
      Object.entries({
        timestamp: instant,
        level: 'STRING',
        message: 'STRING',
        n: 'BIGINT',
        x: 'DOUBLE',
        ok: 'BOOLEAN',
        at: instant,
        zip: 'STRING',
        digits: 'STRING',
        big: 'BIGINT',
        tags: 'STRING',
        mixed: 'STRING',
      }),
    );
    expect(await table.rows()).toMatchObject([
      { ...first, timestamp: new Date(first.timestamp), n: 1n, at: null },
      {
        ...second,
        timestamp: new Date(1_741_064_768_000),
        at: new Date('2025-03-04T04:06:07Z'),
        level: null,
        message: null,
        ok: null,
      },
      { big: 9_007_199_254_740_993n, tags: '["a",{"b":1}]', mixed: '1' },
      { mixed: 'one' },
    ]);
  });

  test('takes plain lines with no flow, and keeps a line that is not JSON', async () => {
    const plain = await send(new Workspace(), 'one\r\n\n{"a":1}\n', { flow: undefined });
    expect(await plain.rows()).toEqual([{ message: 'one' }, { message: '' }, { message: '{"a":1}' }]);
    const mixed = await send(new Workspace(), '{"a":1}\nboom\n');
    expect(await mixed.rows()).toEqual([
      { a: 1n, message: null },
      { a: null, message: 'boom' },
    ]);
  });

  test('infers from text where the format has only text', async () => {
    const lines =
      'n=200 x=0.50 ok=true zip=01234 v=1.2.3 huge=99999999999999999999\nn=-4 x=3 ok=false zip=12345 v=1.2\n';
    const table = await send(
      new Workspace(),
      lines,
      { removeFields: [...NO_SLOTS.removeFields, 'message'] },
      { flow: [{ parse: 'logfmt' }] },
    );
    expect(table.columns()).toEqual({
      n: 'BIGINT',
      x: 'DOUBLE',
      ok: 'BOOLEAN',
      zip: 'STRING',
      v: 'STRING',
      huge: 'STRING',
    });
    expect((await table.rows())[1]).toEqual({ n: -4n, x: 3, ok: false, zip: '12345', v: '1.2', huge: null });
  });

  test('has fields retyped, removed and added', async () => {
    const fields = { status: 'smallint', absent: 'DATE', 'http.path': 'text', 'origin.file': 'STRING' };
    const removeFields = [...NO_SLOTS.removeFields, 'secret', 'http'];
    const table = await send(new Workspace(), [{ status: '200', secret: 'x', http: { path: '/' } }], {
      fields,
      removeFields,
    });
    expect(table.columns()).toEqual({
      status: 'SMALLINT',
      absent: 'DATE',
      http_path: 'STRING',
      origin_file: 'STRING',
    });
    expect(await table.rows()).toEqual([
      { status: 200, absent: null, http_path: '/', origin_file: 'app.log' },
    ]);
  });

  test('gains a column for each later field, and past the limit loses none', async () => {
    const space = new Workspace();
    await send(space, [{ a: 1 }], { maxColumns: 3 });
    await send(space, [{ b: true, rowkind: 'r', '': 0 }], { maxColumns: 3 });
    const table = await send(space, [{ a: 2, c: { d: 1 }, _other_fields: 'mine' }], { maxColumns: 3 });
    expect(table.schema().fields.map(({ id, name }) => [id, name])).toEqual([
      [0, 'a'],
      [1, 'b'],
      [2, '_other_fields'],
    ]);
    expect(await table.rows()).toEqual([
      { a: 1n, b: null, _other_fields: null },
      { a: null, b: true, _other_fields: '{"rowkind":"r","":0}' },
      { a: 2n, b: null, _other_fields: '{"c":{"d":1},"_other_fields":"mine"}' },
    ]);
  });

  test('has no two columns whose names differ only in case', async () => {
    const space = new Workspace();
    await send(space, [{ userId: 'a' }, { UserID: 'b' }]);
    expect(await (await send(space, [{ userid: 'c' }])).rows()).toEqual([
      { userId: 'a', _other_fields: null },
      { userId: null, _other_fields: '{"UserID":"b"}' },
      { userId: null, _other_fields: '{"userid":"c"}' },
    ]);
  });

  test('takes records that share no names', async () => {
    const records = range(0, 20_000).map((n) => ({ [`key${n}`]: n }));
    const table = await send(new Workspace(), records, { maxColumns: 5 });
    const rows = await table.rows();
    expect([rows.length, rows[4].key4, rows[19_999]['_other_fields']]).toEqual([
      20_000,
      4n,
      '{"key19999":19999}',
    ]);
  });

  test('with a mapping, has only its columns, of which one field can feed several', async () => {
    const options = {
      mapping: { ts: ['at', 'day'], n: 'count', none: 'note' },
      partitionBy: 'day',
      columns: { count: 'INT' },
    };
    const table = await send(new Workspace(), [{ ts: '2025-03-04T23:30:00Z', n: 1, other: 2 }], options, {
      timeZone: 'Europe/Berlin',
    });
    expect(await table.rows()).toEqual([
      { at: new Date('2025-03-04T23:30:00Z'), day: '2025-03-05', count: 1, note: null },
    ]);
    expect((await table.files())[0].path).toMatch(/^day=2025-03-05\/bucket-0\//);
  });

  test('has a folder for each partition, all inside its own', async () => {
    const space = new Workspace();
    const hosts = ['a', '../../up', null, ' ', 'a', 'é=%', 'x'.repeat(300)];
    const table = await send(
      space,
      hosts.map((host, n) => ({ host, n, even: n % 2 === 0 })),
      { partitionBy: ['host', 'even'] },
    );
    expect((await table.files()).map(({ path }) => path.replace(/\/bucket.*/, ''))).toEqual([
      'host=a/even=true',
      'host=..%2F..%2Fup/even=false',
      'host=__DEFAULT_PARTITION__/even=true',
      'host=__DEFAULT_PARTITION__/even=false',
      'host=é%3D%25/even=false',
    ]);
    expect((await table.rows()).map(({ n }) => Number(n))).toEqual([0, 4, 1, 2, 3, 5]);
    expect(errorRows(space)).toMatchObject([
      { reason: expect.stringContaining('too long'), record: { fields: { n: 6 } } },
    ]);
  });

  test('keeps apart NULL and blank, which share a folder', async () => {
    const table = await send(
      new Workspace(),
      [
        { host: null, n: 1 },
        { host: '', n: 2 },
      ],
      { partitionBy: 'host' },
    );
    expect(await table.files()).toHaveLength(2);
  });

  test.for(['gzip', 'none'])(
    'keeps the order of many rows, and a huge one, with compression %s',
    async (compression) => {
      const records = range(0, 150_000).map((n) => ({
        n,
        text: n % 7 ? `é${n}`.repeat(n % 40) : null,
        ok: n % 3 ? n % 5 > 1 : null,
      }));
      records[70_000].text = 'x'.repeat(900_000);
      const sizing = { autoSize: false, workers: 2, workerConcurrency: 2, compression };
      const rows = await (await send(new Workspace(), records, sizing)).rows();
      expect(rows.length).toBe(records.length);
      expect(
        records.find(
          ({ n, text, ok }) => Number(rows[n].n) !== n || rows[n].text !== text || rows[n].ok !== ok,
        ),
      ).toBeUndefined();
    },
  );
});

describe('an existing table', () => {
  test('gets the fields that it has columns for, and no new column', async () => {
    const space = new Workspace();
    existingTable(space, {
      n: 'INT NOT NULL',
      name: 'VARCHAR(3)',
      tags: { type: 'ARRAY', element: 'INT' },
      absent: 'DOUBLE',
    });
    const records = [
      { n: 1, name: 'ab🙂', extra: 1 },
      { name: 'x' },
      { n: 3, name: 'long' },
      { n: 4, tags: [1] },
    ];
    const table = await send(space, records, { fields: { n: 'STRING' } });
    expect(await table.rows()).toEqual([{ n: 1, name: 'ab🙂', tags: null, absent: null }]);
    expect(table.ids('schema')).toEqual([0]);
    expect(errorRows(space).map(({ reason }) => reason)).toEqual([
      'n is NOT NULL, and has no value',
      'name: "long" cannot be converted to VARCHAR(3)',
      'tags has a type that Skidway cannot write: remove its field',
    ]);
    expect(table.run.messages('option-unused')).toEqual([expect.stringContaining('"n" exists as INT')]);
  });

  test.for([
    [{ primaryKeys: ['n'] }, {}, 'it has a primary key'],
    [{ options: { bucket: '4' } }, {}, 'bucket=4'],
    [{ options: { 'file.format': 'orc' } }, {}, 'file.format=orc'],
    [{ options: { 'row-tracking.enabled': 'TRUE' } }, {}, 'row-tracking'],
    [{ version: 1 }, {}, 'bucket=1'],
    [{ version: 2 }, {}, 'file.format=orc'],
    [{ partitionKeys: ['x'] }, {}, 'partitioned by the type DOUBLE'],
    [{}, { mapping: { a: 'xx', n: 'n' } }, 'there is no column "xx": did you mean "x"?'],
    [{}, { mapping: { a: 'x' } }, 'No field can feed the column "n"'],
    [{}, { table: 'apq', createTable: false }, 'There is no table logs.apq: did you mean "app"?'],
  ])('with %j and the options %j stops a start', async ([schema, options, message]) => {
    const space = new Workspace();
    existingTable(space, { n: 'INT NOT NULL', x: 'DOUBLE' }, schema);
    await expect(runOnce(space, tableConfig(options))).rejects.toThrow(message);
  });
});

describe('the store of failed records', () => {
  const failedValues = (space) => errorRows(space).map(({ record }) => record.fields.n);

  test('gets each row that cannot be converted, with its reason, and the rest go on', async () => {
    const space = new Workspace();
    const table = await send(space, [{ n: 1 }, { n: 'x', keep: [1] }, { n: 2 ** 31 }, { n: '' }], {
      fields: { n: 'INT' },
    });
    expect((await table.rows()).map(({ n }) => n)).toEqual([1, null]);
    expect(errorRows(space)[0]).toMatchObject({
      reason: 'n: "x" cannot be converted to INT',
      record: { origin: { file: 'app.log' }, fields: { n: 'x', keep: [1] } },
    });
    expect(table.run.events.find(({ name }) => name === 'record-failed').count).toBe(2);
    // A commit of nothing but failures moves on as well.
    await send(space, [{ n: 'y' }]);
    await send(space, []);
    expect([failedValues(space), table.ids('snapshot')]).toEqual([['x', 2 ** 31, 'y'], [1]]);
  });

  test('gives its rows back once the table can take them, those of an errors.jsonl too', async () => {
    const space = new Workspace();
    await send(space, [{ n: 1 }, { n: 1.5 }, { n: 'x' }], { fields: { n: 'INT' } });
    const old = {
      id: 1,
      time: '2026-01-01T00:00:00.000Z',
      reason: 'r',
      origin: { path: '/a.log', file: 'a.log' },
      record: { n: 2.5 },
    };
    space.write(`${STATE}/errors.jsonl`, `\ufeff${JSON.stringify(old)}\r\n`);
    const config = tableConfig({ mapping: { n: 'exact' }, columns: { exact: 'DOUBLE' } });
    const { engine } = await startEngine(space, config);
    const retry = (ids?) => engine.replay({ kind: 'failed', to: ['sync/lake'], ids });
    expect(await retry([errorRows(space)[0].id])).toEqual({ 'sync/lake': 1 });
    await until(() => expect(localTable(space).count()).toBe(2));
    expect(await retry()).toEqual({ 'sync/lake': 2 });
    await until(async () =>
      expect((await localTable(space).rows()).map(({ n, exact }) => n ?? exact)).toEqual([1, 1.5, 2.5]),
    );
    await until(() => expect(failedValues(space)).toEqual(['x']));
    expect(space.exists(`${STATE}/errors.jsonl`)).toBe(false);
  });
});

test('a table that is deleted while it is written is made again, with the rows that were not committed', async () => {
  const space = new Workspace();
  const table = localTable(space);
  await startEngine(space, tableConfig({ ...NO_SLOTS, flushInterval: '50ms' }));
  space.append('logs/app.log', '{"n":1}\n');
  await until(() => expect(space.read(`${FOLDER}/snapshot/LATEST`)).toBe('1'));
  space.remove('lake');
  space.append('logs/app.log', '{"n":2}\n');
  await until(async () => expect(await table.rows()).toEqual([{ n: 2n }]));
});

test.for([
  [{ mapping: { a: 'x', b: ['y', 'x'] } }, 'the column "x" is already fed by "a"'],
  [{ fields: { a: 'NUMBER' } }, 'is not a type that can be written'],
  [{ fields: { a: 'DECIMAL(40,2)' } }, 'from 1 to 38'],
  [{ fields: { rowkind: 'INT' } }, 'Paimon reserves'],
  [{ fields: { a: 'INT' }, removeFields: 'a' }, '"a" is removed'],
  [{ fields: { a: 'DOUBLE' }, partitionBy: 'a' }, 'cannot be partitioned by DOUBLE'],
  [{ mapping: { a: 'x' }, partitionBy: 'a' }, 'no field feeds the column "a"'],
  [{ createTable: false, partitionBy: 'a' }, 'describes a table to create'],
  [{ table: '../up' }, 'letters, digits'],
  [{ warehouse: undefined }, 'give warehouse'],
  [{ warehouse: 's3://bucket' }, 'name its s3 account'],
  [{ warehouse: 'hdfs://host' }, 'write a folder'],
  [{ workers: 2 }, 'set autoSize: false'],
  [{ autoSize: false, workers: 101 }, '100'],
  [{ flushInterval: '181s' }, '180s'],
  [{ failoverWindow: '61m' }, '60m'],
])('the options %j are refused', async ([options, message]) => {
  await expect(async () => parsed(new Workspace(), tableConfig(options))).rejects.toThrow(message);
});
