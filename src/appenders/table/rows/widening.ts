// A field such as a duration may well begin with whole numbers. Paimon lets a BIGINT column become DOUBLE, and readers
// then cast its older files, which is exact only up to 2^53. So a column that may still widen says so in its comment,
// where every writer sees it, and the comment goes before any larger number is written.
import { type BlockColumn, type ColumnBlock, columnsOf, KIND } from '../../../layout/columns.ts';
import { timeZoneNamed } from '../../../platform/time-zone.ts';
import type { NewColumn, TableDefinition } from '../catalog.ts';
import type { TableAppenderOptions } from '../options.ts';
import { parseDataType } from '../paimon/data-types.ts';
import { byColumnName } from './column-names.ts';
import { conversionTo, unlessPadded } from './conversion.ts';
import { canGrow, declaredType, fieldOf, MAY_WIDEN } from './mapping.ts';

const [toBigint, toDouble] = ['BIGINT', 'DOUBLE'].map((type) =>
  unlessPadded(conversionTo(parseDataType(type), timeZoneNamed('UTC'))),
);
const MAX_SAFE_DIGITS = 15;

/** The columns that must change before these blocks are written, as they are to be. */
export function changedColumns(
  table: TableDefinition,
  given: readonly ColumnBlock[],
  written: TableAppenderOptions,
): NewColumn[] {
  const { options, blocks } = byColumnName(table.fields, written, given);
  const open = table.fields.filter(({ type, description }) => type === 'BIGINT' && description === MAY_WIDEN);
  const fields = open.length > 0 ? blocks.map(columnsOf) : [];
  return open.flatMap(({ name }) => {
    const field = fieldOf(name, options);
    if (field === undefined) return [];
    let needsDouble = false;
    for (const column of fields.flatMap((named) => named.get(field) ?? [])) {
      for (const value of isPlain(column) ? [] : column.values()) {
        if (value === null) continue;
        const whole = toBigint!(value);
        if (whole === undefined) needsDouble ||= toDouble!(value) !== undefined;
        else if (!Number.isSafeInteger(Number(whole))) return { name, type: 'BIGINT' };
      }
    }
    const mayWiden = canGrow(table, options) && (declaredType(name, options) ?? 'DOUBLE') === 'DOUBLE';
    return needsDouble && mayWiden ? { name, type: 'DOUBLE' } : [];
  });
}

/** Whether it has only short whole numbers, as nearly every block does. No value is made to find out. */
function isPlain(column: BlockColumn): boolean {
  const { allKinds, texts } = column;
  if (allKinds === KIND.number) return column.everyNumber(Number.isSafeInteger);
  if (allKinds !== KIND.text) return false;
  for (let at = 0; at < texts.length;) {
    const length = texts.readUInt32LE(at);
    if (length > MAX_SAFE_DIGITS) return false;
    const end = (at += 4) + length;
    for (; at < end; at++) if (texts[at]! < 0x30 || texts[at]! > 0x39) return false;
  }
  return true;
}
