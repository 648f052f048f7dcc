import * as z from 'zod';
import { appenderOptions } from '../../pipeline/appender-options.ts';
import { choice, duration, listOf, parsedBy } from '../../platform/options.ts';
import { accountName } from '../../remote/accounts/options/parts.ts';
import { canPartition, formatDataType, parseDataType } from './paimon/data-types.ts';
import { columnNameProblem } from './paimon/names.ts';
import { unsupportedOptions } from './paimon/writer-options.ts';

const MINUTE_MS = 60_000;

const dataType = parsedBy((text) => formatDataType(parseDataType(text)));
const name = z.string().min(1);
const objectName = z
  .string()
  .regex(/^[\p{L}\p{N}_][\p{L}\p{N}_-]{0,127}$/u, { error: 'write up to 128 letters, digits, _ and -' });
const upToHundred = z.int().min(1).max(100);

const shape = z.strictObject({
  type: z.literal('table'),
  ...appenderOptions,
  warehouse: name
    .optional()
    .describe(
      'A folder, `s3://BUCKET/PREFIX` or `oss://BUCKET/PREFIX`. Leave it out with a `catalog` account.',
    ),
  account: accountName('s3', 'oss', 'catalog')
    .optional()
    .describe("The account of the warehouse's bucket, or the REST catalog. A folder needs none."),
  database: objectName.describe('The database that holds the table.'),
  table: objectName.describe('The table.'),
  createTable: z
    .boolean()
    .default(true)
    .describe('Create the table from the first records if it does not exist. With false, it must exist.'),
  fields: z
    .record(name, dataType)
    .default({})
    .describe('Output fields to retype or add, each with its type. A record that lacks one gets NULL.'),
  removeFields: listOf(name).default([]).describe('Output fields that are not written.'),
  mapping: z
    .record(name, listOf(name))
    .optional()
    .describe('The column or columns of each field; no other field is written. Default: by the same name.'),
  columns: z
    .record(name, dataType)
    .default({})
    .describe(
      "Columns of a table that it creates, each with its type. Default: the type of the column's field.",
    ),
  partitionBy: listOf(name).default([]).describe('The columns that partition a table that it creates.'),
  tableOptions: z
    .record(name, z.union([z.string(), z.number(), z.boolean()]).transform(String))
    .default({})
    .describe("Paimon's options for a table that it creates, such as `snapshot.time-retained`."),
  maxColumns: z
    .int()
    .min(1)
    .max(1000)
    .default(200)
    .describe('New fields become columns up to this many. The rest go, as JSON, into `_other_fields`.'),
  compression: choice('gzip', 'none').default('gzip').describe('How the pages of data files are compressed.'),
  autoSize: z
    .boolean()
    .default(true)
    .describe('Choose `workers` and `workerConcurrency` to suit the machine and the storage.'),
  workers: upToHundred
    .optional()
    .describe('With `autoSize: false`, the most threads that convert and encode rows. Default: 1.'),
  workerConcurrency: upToHundred
    .optional()
    .describe('With `autoSize: false`, how many row groups each worker has under way at once. Default: 1.'),
  flushInterval: duration
    .refine((ms) => ms > 0 && ms <= 3 * MINUTE_MS, { error: 'write a duration from 1ms to 180s' })
    .prefault('60s')
    .describe('How long rows gather before they are committed, up to `180s`. A stop commits at once.'),
  failoverThreshold: upToHundred
    .default(3)
    .describe('After more failures than this within `failoverWindow`, it stays failed until a reload.'),
  failoverWindow: duration
    .refine((ms) => ms >= MINUTE_MS && ms <= 60 * MINUTE_MS, { error: 'write a duration from 1m to 60m' })
    .prefault('30m')
    .describe('How long a failure counts, from `1m` to `60m`. An unreachable service never counts.'),
});

export type TableAppenderOptions = z.output<typeof shape>;

type OptionProblem = readonly [path: (string | number)[], message: string];

function* locationProblems({ warehouse, account }: TableAppenderOptions): Generator<OptionProblem> {
  const scheme = /^(\w+):\/\//.exec(warehouse ?? '')?.[1];
  if (warehouse === undefined) {
    if (account === undefined)
      yield [[], 'give warehouse, such as a folder, or the account of a REST catalog'];
  } else if (scheme === undefined) {
    if (account !== undefined)
      yield [['account'], 'a folder needs no account: remove it, or for a REST catalog remove warehouse'];
  } else if (!/^(?:s3|oss):\/\/[^/]/i.test(warehouse))
    yield [['warehouse'], 'write a folder, s3://BUCKET/PREFIX or oss://BUCKET/PREFIX'];
  else if (account === undefined) yield [['warehouse'], `name its ${scheme} account in account`];
}

function* columnProblems(options: TableAppenderOptions): Generator<OptionProblem> {
  const { fields, removeFields, mapping, columns, partitionBy } = options;
  const fieldOf = new Map<string, string>();
  for (const [field, targets] of Object.entries(mapping ?? {})) {
    for (const column of targets) {
      const rival = fieldOf.get(column);
      const problem =
        rival === undefined
          ? columnNameProblem(column)
          : `the column "${column}" is already fed by "${rival}": a column takes only one field`;
      if (problem) yield [['mapping', field], problem];
      fieldOf.set(column, field);
    }
  }
  for (const option of mapping ? (['columns'] as const) : (['fields', 'columns'] as const)) {
    for (const column of Object.keys(options[option])) {
      const problem = columnNameProblem(column);
      if (problem) yield [[option, column], problem];
    }
  }
  for (const [index, field] of removeFields.entries()) {
    if (Object.hasOwn(fields, field) || Object.hasOwn(mapping ?? {}, field))
      yield [['removeFields', index], `"${field}" is removed, so take it out of fields and mapping`];
  }
  for (const [index, column] of partitionBy.entries()) {
    const path = ['partitionBy', index];
    const isFed = mapping ? fieldOf.has(column) : !removeFields.includes(column);
    if (partitionBy.indexOf(column) < index) yield [path, `"${column}" is listed twice: remove one`];
    else if (!isFed) yield [path, `no field feeds the column "${column}"`];
    const type = new Map(Object.entries(columns)).get(column) ?? fields[fieldOf.get(column) ?? column];
    if (typeof type === 'string' && !canPartition(parseDataType(type)))
      yield [path, `a table cannot be partitioned by ${type}: use text, a whole number, BOOLEAN or DATE`];
  }
}

function* unusedOptions(options: TableAppenderOptions): Generator<OptionProblem> {
  const writer = { isManaged: options.warehouse === undefined, compression: options.compression };
  for (const [key, problem] of unsupportedOptions(options.tableOptions, writer))
    yield [['tableOptions', key], problem];
  for (const key of ['workers', 'workerConcurrency'] as const)
    if (options.autoSize && options[key] !== undefined) yield [[key], 'set autoSize: false to choose this'];
  for (const key of ['columns', 'partitionBy', 'tableOptions'] as const) {
    if (!options.createTable && Object.keys(options[key]).length > 0)
      yield [[key], 'this describes a table to create: remove it, or createTable: false'];
  }
}

export const tableAppenderOptions = shape
  .superRefine(
    (options, context) => {
      for (const findProblems of [locationProblems, columnProblems, unusedOptions])
        for (const [path, message] of findProblems(options))
          context.addIssue({ code: 'custom', path, message });
    },
    { when: ({ issues }) => issues.length === 0 },
  )
  .describe('An Apache Paimon append table, written exactly once.');
