// Which columns a table should have, and which field feeds each.
import type { ColumnBlock } from '../../../layout/columns.ts';
import type { ColumnChoice } from '../../../pipeline/rendering.ts';
import { Refusal } from '../../../platform/errors.ts';
import { unknownName } from '../../../platform/suggest.ts';
import type { NewColumn, Table, TableDefinition } from '../catalog.ts';
import type { TableAppenderOptions } from '../options.ts';
import { canPartition, type DataType, parseDataType } from '../paimon/data-types.ts';
import type { Field } from '../paimon/metadata.ts';
import { columnNameProblem } from '../paimon/names.ts';
import { unsupportedOptions } from '../paimon/writer-options.ts';
import { byColumnName } from './column-names.ts';
import { inferTypes } from './inference.ts';

/** In a table that grows, it holds the fields that could not become columns. */
export const OTHER_FIELDS = '_other_fields';

/** The comment of a column that `changedColumns` may change. Tables hold these very words. */
export const MAY_WIDEN = 'Skidway makes this DOUBLE if a fraction arrives.';

/** The comment of a partition key that takes times. Not every reader can take a DATE for a key, so it is text. */
const DAY = 'The day of a time, as yyyy-MM-dd.';

const CREATOR = { key: 'created-by', value: 'skidway' };

export interface Binding {
  readonly id: number;
  readonly column: string;
  /** Absent for a type that cannot be written. */
  readonly type: DataType | undefined;
  /** Absent if nothing feeds the column. */
  readonly field: string | undefined;
  /** Whether its type is only a guess from the first rows. */
  readonly isInferred: boolean;
  /** Whether it holds only the day of a time. */
  readonly isDay: boolean;
}

/** All that it takes to turn blocks into rows, as plain data. */
export interface RowPlan {
  readonly bindings: readonly Binding[];
  /** Whether `OTHER_FIELDS` takes each field that has no column. */
  readonly keepsOthers: boolean;
  readonly isMapped: boolean;
  readonly partitionKeys: readonly string[];
  readonly tableOptions: TableDefinition['options'];
  readonly timeZone: string | undefined;
}

export function columnChoiceOf({
  fields,
  removeFields,
  mapping,
  columns,
}: TableAppenderOptions): ColumnChoice {
  if (mapping) return { named: Object.keys(mapping) };
  const named = Object.keys({ ...fields, ...columns }).filter((name) => !removeFields.includes(name));
  return { named, allBut: removeFields };
}

export function fieldsIn(blocks: readonly ColumnBlock[]): string[] {
  const names = new Set<string>();
  for (const { columns } of blocks) for (const [name] of columns) names.add(name);
  return [...names];
}

function own<T>(named: Readonly<Record<string, T>>, name: string | undefined): T | undefined {
  return name !== undefined && Object.hasOwn(named, name) ? named[name] : undefined;
}

export function fieldOf(column: string, { mapping, removeFields }: TableAppenderOptions): string | undefined {
  if (mapping) return Object.keys(mapping).find((field) => mapping[field]!.includes(column));
  return removeFields.includes(column) ? undefined : column;
}

export function declaredType(column: string, options: TableAppenderOptions): string | undefined {
  return own(options.columns, column) ?? own(options.fields, fieldOf(column, options));
}

export function isOurTable({ options }: TableDefinition): boolean {
  return options[CREATOR.key] === CREATOR.value;
}

/** Only a table that Skidway created gets new columns. */
export function canGrow(table: TableDefinition, { createTable }: TableAppenderOptions): boolean {
  return createTable && isOurTable(table);
}

/** The columns that the options and these blocks call for, beyond those that there are. */
export function missingColumns(
  present: readonly Field[],
  given: readonly ColumnBlock[],
  written: TableAppenderOptions,
): NewColumn[] {
  const { options, blocks } = byColumnName(present, written, given);
  const { mapping, fields, columns, partitionBy, maxColumns } = options;
  const seen = new Set(fieldsIn(blocks));
  const names = new Set(present.map(({ name }) => name));
  const declared = [...Object.keys(mapping ? columns : { ...fields, ...columns }), ...partitionBy];
  const mapped = Object.entries(mapping ?? {}).flatMap(([field, targets]) =>
    // A later column waits for a value, which gives it its type.
    present.length === 0 || seen.has(field) || own(fields, field) ? targets : [],
  );
  const taken = new Set([...names, ...mapped, ...declared]);
  // Spark, Hive and most catalogs cannot tell apart columns whose names differ only in case.
  const folded = new Set([...taken].map((name) => name.toLowerCase()));
  let hasOthers = false;
  for (const field of mapping ? [] : seen) {
    if (taken.has(field) && field !== OTHER_FIELDS) continue;
    const lower = field.toLowerCase();
    if (
      taken.size < maxColumns &&
      lower !== OTHER_FIELDS &&
      !folded.has(lower) &&
      !field.includes('.') &&
      !columnNameProblem(field)
    ) {
      taken.add(field);
      folded.add(lower);
    } else hasOthers = true;
  }
  const inOrder = new Set([...(mapping ? mapped : seen), ...taken]);
  const missing = [...inOrder].filter((name) => taken.has(name) && !names.has(name));
  const undeclared = missing.filter((name) => declaredType(name, options) === undefined);
  const inferred = inferTypes(
    blocks,
    undeclared.map((name) => fieldOf(name, options) ?? name),
  );
  const added = missing.map((name): NewColumn => {
    const type = declaredType(name, options) ?? inferred.get(fieldOf(name, options) ?? name)!;
    if (type === 'BIGINT' && undeclared.includes(name) && !partitionBy.includes(name))
      return { name, type, description: MAY_WIDEN };
    if (!partitionBy.includes(name)) return { name, type };
    const isTime =
      type.startsWith('TIMESTAMP') || (type === 'STRING' && fieldOf(name, options) === 'timestamp');
    if (isTime) return { name, type: 'STRING', description: DAY };
    return { name, type: canPartition(parseDataType(type)) ? type : 'STRING' };
  });
  if (hasOthers && !taken.has(OTHER_FIELDS)) added.push({ name: OTHER_FIELDS, type: 'STRING' });
  // The rows that are there have no value for a new column.
  return present.length === 0 ? added : added.map((column) => ({ ...column, type: nullable(column.type) }));
}

function nullable(type: string): string {
  return type.replace(/ NOT NULL$/, '');
}

export function definitionFor(
  blocks: readonly ColumnBlock[],
  options: TableAppenderOptions,
): TableDefinition {
  return {
    fields: missingColumns([], blocks, options).map((column, id) => ({ id, ...column })),
    partitionKeys: byColumnName([], options).options.partitionBy,
    primaryKeys: [],
    options: {
      bucket: '-1',
      'file.format': 'parquet',
      [CREATOR.key]: CREATOR.value,
      ...options.tableOptions,
    },
  };
}

export function typeNameOf({ type }: Field): string {
  return typeof type === 'string' ? type : type.type;
}

export function writableType(field: Field): DataType | undefined {
  try {
    return parseDataType(typeNameOf(field));
  } catch {
    return undefined;
  }
}

export function rowPlanFor(
  table: TableDefinition,
  written: TableAppenderOptions,
  timeZone: string | undefined,
): RowPlan {
  const { options } = byColumnName(table.fields, written);
  const bindings = table.fields.map((field) => ({
    id: field.id,
    column: field.name,
    type: writableType(field),
    field: fieldOf(field.name, options),
    isInferred: canGrow(table, options) && declaredType(field.name, options) === undefined,
    isDay: field.description === DAY,
  }));
  const keepsOthers = canGrow(table, options) && !options.mapping;
  return {
    bindings,
    keepsOthers,
    isMapped: options.mapping !== undefined,
    partitionKeys: table.partitionKeys,
    tableOptions: table.options,
    timeZone,
  };
}

/** Throws if the options cannot work with this table, and otherwise says which of them it overrules. */
export function compareWithTable(
  { schema: table, isManaged }: Pick<Table, 'schema' | 'isManaged'>,
  written: TableAppenderOptions,
): string[] {
  const { options } = byColumnName(table.fields, written);
  const byName = Object.fromEntries(table.fields.map((field) => [field.name, field]));
  const notes: string[] = [];
  for (const column of canGrow(table, options) ? [] : Object.values(options.mapping ?? {}).flat()) {
    if (!own(byName, column)) throw new Refusal(`In mapping, ${unknownName('column', column, byName)}`);
  }
  for (const field of table.fields) {
    const [type, declared] = [typeNameOf(field), declaredType(field.name, options)];
    if (type.endsWith('NOT NULL') && !(writableType(field) && fieldOf(field.name, options)))
      throw new Refusal(`No field can feed the column "${field.name}", which is ${type}: map one to it`);
    const widens = declared === 'DOUBLE' && field.description === MAY_WIDEN && canGrow(table, options);
    if (declared !== undefined && !widens && nullable(declared) !== nullable(type))
      notes.push(`The column "${field.name}" exists as ${type}, so values become that and not ${declared}.`);
  }
  if (options.partitionBy.length > 0 && options.partitionBy.join() !== table.partitionKeys.join())
    notes.push('The table exists with other partitions, so partitionBy has no effect.');
  for (const [key, value] of Object.entries(options.tableOptions)) {
    if (table.options[key] !== value) notes.push(`The table exists without ${key}=${value}, and stays so.`);
  }
  for (const problem of unsupportedOptions(table.options, {
    isManaged,
    compression: options.compression,
  }).values())
    notes.push(`${problem}.`);
  return notes;
}
