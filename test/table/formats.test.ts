import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseDataType } from '../../src/appenders/table/paimon/data-types.ts';
import { boundsOf, decodeRow, encodeRow } from '../../src/appenders/table/paimon/partitions.ts';
import { conversionTo, showCell } from '../../src/appenders/table/rows/conversion.ts';
import { compileRenderer } from '../../src/flows/render-plan.ts';
import { blocksIn, Nested, rowsAsJson } from '../../src/layout/columns.ts';
import { timeZoneNamed } from '../../src/platform/time-zone.ts';
import { jsonLines } from './support.ts';

const keysOf = (...types) => types.map((type) => ({ name: 'key', type: parseDataType(type) }));
const NO = undefined;
const LTZ = 'TIMESTAMP(6) WITH LOCAL TIME ZONE';

test.for([
  ['BOOLEAN', ' TRUE ', true],
  ['BOOLEAN', 0, false],
  ['BOOLEAN', 'yes', NO],
  ['BOOLEAN', 2, NO],
  ['TINYINT', -128, -128],
  ['TINYINT', 128, NO],
  ['SMALLINT', ' +12 ', 12],
  ['INT', '1.0e3', 1000],
  ['INT', 1.5, NO],
  ['INT', '0x10', NO],
  ['INT', '1,000', NO],
  ['INT', true, NO],
  ['INT', ' ', NO],
  ['INT', new Nested('[1]'), NO],
  ['BIGINT', '9223372036854775807', '9223372036854775807'],
  ['BIGINT', 2n ** 63n, NO],
  ['BIGINT', -(2n ** 63n), '-9223372036854775808'],
  ['BIGINT', new Date(5), 5],
  ['BIGINT', 1e18, NO],
  ['FLOAT', '0.5', 0.5],
  ['FLOAT', 1e39, NO],
  ['DOUBLE', '-.5E2', -50],
  ['DOUBLE', 'Infinity', NO],
  ['DOUBLE', '1e999', NO],
  ['DOUBLE', 9_007_199_254_740_993n, NO],
  ['DOUBLE', ' -9007199254740993', NO],
  ['DOUBLE', 2n ** 60n, 2 ** 60],
  ['DOUBLE', String(2 ** 60), 2 ** 60],
  ['DATE', 20_250_304, NO],
  [LTZ, 20_250_304_050_607, NO],
  ['DECIMAL(5,2)', '1.005', '1.01'],
  ['DECIMAL(5,2)', -0.045, '-0.05'],
  ['DECIMAL(5,2)', 999.995, NO],
  ['DECIMAL(38,10)', 1e-7, '0.0000001000'],
  ['STRING', 1.5, '1.5'],
  ['STRING', new Date(0), '1970-01-01T00:00:00.000Z'],
  ['VARCHAR(2)', 'é🙂', 'é🙂'],
  ['VARBINARY(2)', 'éa', NO],
  ['DATE', '2025-03-04', '2025-03-04'],
  ['DATE', '2025-03-04T23:30:00Z', '2025-03-05'],
  ['DATE', '2025-02-30', NO],
  ['DATE', '1969-12-31', '1969-12-31'],
  ['TIME(3)', '05:06:07.0899', '05:06:07.089'],
  ['TIME', '05:06:07.9', '05:06:07.000'],
  ['TIME', '24:00', NO],
  ['TIME', new Date(0), '01:00:00.000'],
  [LTZ, '2025-03-04 05:06:07.1234567', '2025-03-04T04:06:07.123456Z'],
  [LTZ, 1_741_064_767.25, '2025-03-04T05:06:07.250000Z'],
  [LTZ, 1_741_064_767_123_456, '2025-03-04T05:06:07.123456Z'],
  [LTZ, '1741064767.000001', '2025-03-04T05:06:07.000001Z'],
  [LTZ, '9999-12-31T23:59:59.999999Z', '9999-12-31T23:59:59.999999Z'],
  [LTZ, '1969-12-31T23:59:59.000001Z', '1969-12-31T23:59:59.000001Z'],
  [LTZ, 'noon', NO],
  [LTZ, true, NO],
  ['TIMESTAMP_LTZ(9)', 1_741_064_767_123_456_789n, '2025-03-04T05:06:07.123456789Z'],
  ['TIMESTAMP(0)', '2025-03-04T05:06:07.999Z', '2025-03-04T06:06:07.000'],
  // No clock in Berlin showed this, but it is what the record says.
  ['TIMESTAMP(3)', '2025-03-30 02:30:00', '2025-03-30T02:30:00.000'],
])('%s takes %s as %s', ([name, value, expected]) => {
  const type = parseDataType(name);
  const cell = conversionTo(type, timeZoneNamed('Europe/Berlin'))(value);
  expect(cell === undefined ? cell : showCell(cell, type)).toBe(expected);
});

test.for([
  ['STRING', 'd2', '00000001 0000000000000000 6432000000000082'],
  ['STRING', null, '00000001 0001000000000000 0000000000000000'],
  ['INT', -2, '00000001 0000000000000000 feffffff00000000'],
  ['STRING', '2027-01-04', '00000001 0000000000000000 0a00000010000000 323032372d30312d3034000000000000'],
])('the binary row of the %s %j is what Paimon makes', ([type, value, hex]) => {
  expect(encodeRow(keysOf(type), [value]).toString('hex')).toBe(hex.replaceAll(' ', ''));
});

test('binary rows read back', async () => {
  const keys = keysOf('STRING', 'TINYINT', 'STRING', 'BIGINT', 'BOOLEAN');
  const text = fc.string({ unit: 'binary' });
  const parts = [
    text,
    fc.integer({ min: -128, max: 127 }),
    text,
    fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n),
    fc.boolean(),
  ];
  const rows = fc.tuple(...parts.map((part) => fc.option(part)));
  await fc.assert(
    fc.property(rows, (values) => {
      expect(decodeRow(keys, encodeRow(keys, values))).toEqual(values);
    }),
    { seed: 1 },
  );
});

test('partition bounds are by key, and order text by its bytes', () => {
  const keys = keysOf('STRING', 'INT', 'INT');
  const bounds = boundsOf(keys, [
    ['\uffee', 10, null],
    ['🙂', -1, null],
    [null, 9, null],
  ]);
  expect(bounds.map((row) => decodeRow(keys, row))).toEqual([
    ['\uffee', -1, null],
    ['🙂', 10, null],
  ]);
});

test('blocks of columns hold what the records did', async () => {
  const renderer = await compileRenderer({
    steps: [{ parse: { format: 'json', from: 'message', onError: 'keep' } }],
    encoding: {
      layout: { format: 'json' },
      columns: { named: [], allBut: ['timestamp', 'level', 'logger', 'thread'] },
    },
    forwarder: 'sync',
    baseDir: '.',
  });
  const text = fc.string({ unit: fc.constantFrom('a', '\0', 'é', '🙂', '"', '\n') });
  const value = fc.oneof(
    text,
    fc.integer(),
    fc.double({ min: 0.1, max: 9, noNaN: true }),
    fc.boolean(),
    fc.array(text),
  );
  const records = fc.array(
    fc.dictionary(fc.oneof(fc.constantFrom('a', 'b', 'constructor'), text), value, { noNullPrototype: true }),
    { minLength: 1, size: 'medium' },
  );
  const origin = { source: 'app', host: 'here', path: '/app.log', file: 'app.log' };
  const holds = (sent) => {
    const { bytes, rows } = renderer.render(
      { origin, bytes: Buffer.from(jsonLines(sent)) },
      0,
      Buffer.alloc(100),
    );
    const read = [...blocksIn(bytes)].flatMap((block) => rowsAsJson(block, () => true));
    expect([rows, read.map((json = '{}') => JSON.parse(json))]).toEqual([sent.length, sent]);
  };
  await fc.assert(fc.property(records, holds), { seed: 1, numRuns: 50 });
});
