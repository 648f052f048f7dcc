// What a run would make of some records. It reads the table, and writes nothing.
import type { ColumnBlock } from '../../layout/columns.ts';
import type { ConfigContext } from '../../pipeline/component.ts';
import { systemClock } from '../../platform/clock.ts';
import { systemDisk } from '../../storage/disk.ts';
import type { TableDefinition } from './catalog.ts';
import { findUsableTable, openCatalog, tableNameOf, usingCatalog } from './location.ts';
import type { TableAppenderOptions } from './options.ts';
import { withChanges } from './paimon/metadata.ts';
import { columnNamer } from './rows/column-names.ts';
import { showCell } from './rows/conversion.ts';
import { inferTypes } from './rows/inference.ts';
import {
  canGrow,
  compareWithTable,
  definitionFor,
  fieldsIn,
  missingColumns,
  OTHER_FIELDS,
  rowPlanFor,
  typeNameOf,
} from './rows/mapping.ts';
import { Rows } from './rows/rows.ts';
import { changedColumns } from './rows/widening.ts';

type Shown = string | number | boolean | null;

export type Simulation = {
  /** As `DATABASE.TABLE`. */
  readonly name: string;
  readonly exists: boolean;
  /** Every field of the sample, even one that is removed or not mapped, with its inferred type. */
  readonly fields: { readonly name: string; readonly type: string; readonly columns: string[] }[];
  /** The table's columns after these rows, each with the field that feeds it. */
  readonly columns: {
    readonly name: string;
    readonly type: string;
    readonly field: string | null;
    readonly isNew: boolean;
    readonly isPartitionKey: boolean;
  }[];
  /** One value for each column. A row with an error would go to the failed records. */
  readonly rows: { readonly values: Shown[]; readonly error: string | null }[];
  readonly warnings: string[];
};

const ENVIRONMENT = { disk: systemDisk, clock: systemClock };

/** `chosen` are the sample's output fields, and `all` the same records with every field. */
export async function simulate(
  options: TableAppenderOptions,
  setting: ConfigContext,
  { chosen, all }: Record<'chosen' | 'all', readonly ColumnBlock[]>,
): Promise<Simulation> {
  const table = await usingCatalog(openCatalog(options, setting, ENVIRONMENT), (catalog) =>
    findUsableTable(catalog, options),
  );
  const schema = table ? grown(table.schema, chosen, options) : definitionFor(chosen, options);
  const warnings = table ? compareWithTable(table, options) : [];
  const plan = rowPlanFor(schema, options, setting.timeZone);
  const rows = new Rows(chosen, plan, true);
  const converted = schema.fields.map(({ name }) => rows.columns.find((column) => column.name === name));
  const written = new Set(fieldsIn(chosen));
  const nameOf = columnNamer(
    schema.fields.map(({ name }) => name),
    plan.isMapped,
  );
  const sourceOf = (field: string | undefined): string | undefined =>
    [...written, ...Object.keys(options.fields)].find((name) => nameOf(name) === field) ?? field;
  const columnsOf = (name: string): string[] => {
    const fed = plan.bindings.filter(({ field }) => field === nameOf(name)).map(({ column }) => column);
    return fed.length === 0 && plan.keepsOthers && written.has(name) ? [OTHER_FIELDS] : fed;
  };
  return {
    name: tableNameOf(options),
    exists: table !== undefined,
    fields: Array.from(inferTypes([...all, ...chosen], fieldsIn([...all, ...chosen])), ([name, type]) => ({
      name,
      type,
      columns: columnsOf(name),
    })),
    columns: schema.fields.map((field, index) => ({
      name: field.name,
      type: typeNameOf(field),
      field: sourceOf(plan.bindings[index]!.field) ?? null,
      isNew: index >= (table?.schema.fields.length ?? 0),
      isPartitionKey: schema.partitionKeys.includes(field.name),
    })),
    rows: Array.from({ length: rows.count }, (_, row) => ({
      values: converted.map((column) => {
        const cell = column?.cells![row] ?? null;
        return cell === null ? null : showCell(cell, column!.type);
      }),
      error: rows.reasons.get(row) ?? null,
    })),
    warnings,
  };
}

function grown(
  schema: TableDefinition,
  blocks: readonly ColumnBlock[],
  options: TableAppenderOptions,
): TableDefinition {
  const added = canGrow(schema, options) ? missingColumns(schema.fields, blocks, options) : [];
  const fields = withChanges(schema.fields, changedColumns(schema, blocks, options));
  return { ...schema, fields: [...fields, ...added.map((column) => ({ id: -1, ...column }))] };
}

export function listTables(options: TableAppenderOptions, setting: ConfigContext): Promise<string[]> {
  return usingCatalog(openCatalog(options, setting, ENVIRONMENT), (catalog) =>
    catalog.listTables(options.database),
  );
}
