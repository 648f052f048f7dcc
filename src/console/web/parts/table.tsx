import type { ComponentChildren, JSX } from 'preact';

export type Column<Row> = readonly [heading: string, cell: (row: Row) => ComponentChildren, style?: string];

export function Table<Row>(props: {
  label: string;
  rows: readonly Row[];
  columns: readonly Column<Row>[];
  /** For rows that move while they hold the keyboard's focus. */
  keyOf?: (row: Row) => string;
}): JSX.Element {
  const { label, rows, columns, keyOf } = props;
  return (
    <div class="scrolls">
      <table aria-label={label}>
        <thead>
          <tr>
            {columns.map(([heading, , style], at) => (
              <th key={at} scope="col" class={style}>
                {heading}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row, index) => (
            <tr key={keyOf?.(row) ?? index}>
              {columns.map(([, cell, style], at) => (
                <td key={at} class={style}>
                  {cell(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
