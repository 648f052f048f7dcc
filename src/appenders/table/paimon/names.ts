const RESERVED = /^(?:_KEY_.*|_SEQUENCE_NUMBER|_VALUE_KIND|_LEVEL|_ROW_ID|rowkind)$/s;
const MAX_NAME = 128;

/** Why no column can have this name, if none can. */
export function columnNameProblem(name: string): string | undefined {
  if (RESERVED.test(name)) return `Paimon reserves the column name "${name}": choose another in mapping`;
  if (name.trim() === '' || name.length > MAX_NAME || /[\p{Cc}\p{Cs}]/u.test(name))
    return `a column's name is 1 to ${MAX_NAME} printable characters`;
  return undefined;
}
