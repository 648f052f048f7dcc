import { expect, test } from 'vitest';
import { skidway } from '../support/command.ts';
import { runOnce } from '../support/engine.ts';
import { Workspace } from '../support/workspace.ts';
import { errorRows, LAKES, localTable, NO_SLOTS, tableConfig } from './support.ts';

/** A run for each piece of text. */
async function send(space, pieces, appender = {}, root = {}) {
  for (const piece of pieces) {
    space.append('logs/app.log', `${piece}\n`);
    const run = await runOnce(space, tableConfig({ ...NO_SLOTS, ...appender }, root));
    expect(run.messages('failed')).toEqual([]);
  }
  return localTable(space);
}

const failedIn = (space) => errorRows(space).map(({ record }) => record.fields);

test.for(['folder', 'catalog'])('in a %s, an inferred BIGINT becomes DOUBLE for a fraction', async (kind) => {
  const space = new Workspace();
  const { options, accounts, table } = await LAKES[kind](space);
  const pieces = ['{"n":1,"took":0}', '{"n":2,"late":1}', '{"n":3,"took":1.5,"late":0.5}'];
  await send(space, pieces, options, { accounts });
  expect(table.columns()).toEqual({ n: 'BIGINT', took: 'DOUBLE', late: 'DOUBLE' });
  expect(await table.rows()).toEqual([
    { n: 1n, took: 0n, late: null },
    { n: 2n, took: null, late: 1n },
    { n: 3n, took: 1.5, late: 0.5 },
  ]);
  expect(table.snapshot().schemaId).toBe(table.schema().id);
});

test('so does one from text, but not for what is no number or would lose a zero', async () => {
  const space = new Workspace();
  const pieces = ['took=1 zip=12345 x=0.30000000000000004', 'took=2.5\nzip=01234\nzip=n/a\nzip=00.5'];
  const table = await send(space, pieces, {}, { flow: [{ parse: 'logfmt' }] });
  expect(table.columns()).toMatchObject({ took: 'DOUBLE', zip: 'BIGINT', x: 'DOUBLE' });
  expect(failedIn(space).map(({ zip }) => zip)).toEqual(['01234', 'n/a', '00.5']);
});

const LARGE = '{"n":9007199254740993}';

test.for([
  { pieces: [LARGE, '{"n":1.5}'] },
  { pieces: ['{"n":1}', LARGE, '{"n":1.5}'] },
  { pieces: ['{"n":1}', `{"n":1.5}\n${LARGE}`] },
  { pieces: ['{"n":1}', '{"n":1.5}'], options: { fields: { n: 'BIGINT' } } },
  { pieces: ['{"n":1}', '{"n":1.5}'], options: { partitionBy: 'n' } },
])('$pieces with $options leave a column BIGINT', async ({ pieces, options }) => {
  const space = new Workspace();
  expect((await send(space, pieces, options)).columns()).toEqual({ n: 'BIGINT' });
  expect(failedIn(space)).toEqual([{ n: 1.5 }]);
});

test('a column that was widened rounds no large number', async () => {
  const space = new Workspace();
  await send(space, ['{"n":1}', '{"n":1.5}', LARGE]);
  expect(errorRows(space)).toMatchObject([{ reason: 'n: 9007199254740993 cannot be converted to DOUBLE' }]);
});

test('a preview shows the wider type, and changes nothing', async () => {
  const space = new Workspace();
  const table = await send(space, ['{"n":1}']);
  space.configure(tableConfig(NO_SLOTS));
  space.write('sample.log', '{"n":1.5}\n');
  const { stdout } = await skidway(space, ['preview', '--input', 'sample.log']);
  expect(stdout).toMatch(/n +DOUBLE[^]*Rows that fail: 0/);
  expect(table.ids('schema')).toEqual([0]);
});
