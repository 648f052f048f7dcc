// Flink and Spark read a dot in a column's name as nesting, so the field `http.path` goes to the column `http_path`.
// A table that already has a column with the dot keeps using it, and `mapping` names its columns itself.
import type { ColumnBlock } from '../../../layout/columns.ts';
import type { TableAppenderOptions } from '../options.ts';

export type ColumnNamer = (field: string) => string;

export function columnNamer(columns: readonly string[], isMapped: boolean): ColumnNamer {
  const present = new Set(columns);
  return (field) => (isMapped || present.has(field) ? field : field.replaceAll('.', '_'));
}

/** Of two fields that would share a column, the one with the dot keeps its name, and so gets none. */
export function renamedBlock(block: ColumnBlock, nameOf: ColumnNamer): ColumnBlock {
  const taken = new Set(block.columns.map(([field]) => field));
  const columns = block.columns.map(([field, ...rest]) => {
    const name = taken.has(nameOf(field)) ? field : nameOf(field);
    taken.add(name);
    return [name, ...rest] as const;
  });
  return { ...block, columns };
}

/** The blocks and the options, with each field under the name of its column. */
export function byColumnName(
  columns: readonly { readonly name: string }[],
  options: TableAppenderOptions,
  blocks: readonly ColumnBlock[] = [],
): { options: TableAppenderOptions; blocks: ColumnBlock[] } {
  const nameOf = columnNamer(
    columns.map(({ name }) => name),
    options.mapping !== undefined,
  );
  const renamed = (types: Record<string, string>): Record<string, string> =>
    Object.fromEntries(Object.entries(types).map(([name, type]) => [nameOf(name), type]));
  const { fields, columns: types, partitionBy } = options;
  return {
    options: {
      ...options,
      fields: renamed(fields),
      columns: renamed(types),
      partitionBy: partitionBy.map(nameOf),
    },
    blocks: blocks.map((block) => renamedBlock(block, nameOf)),
  };
}
