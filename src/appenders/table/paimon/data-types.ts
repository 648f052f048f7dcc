// The names of the column types that can be written.

export interface DataType {
  readonly root: keyof typeof ARGUMENTS;
  /** A length or a precision, if the type has one. */
  readonly size: number;
  readonly scale: number;
  /** Whether a timestamp is an instant, rather than what a clock showed. */
  readonly isZoned: boolean;
  readonly isRequired: boolean;
}

export const UNLIMITED = 2 ** 31 - 1;

/** For types with a size: the least, the default and the greatest. */
const ARGUMENTS = {
  BOOLEAN: [],
  TINYINT: [],
  SMALLINT: [],
  INT: [],
  BIGINT: [],
  FLOAT: [],
  DOUBLE: [],
  DECIMAL: [1, 10, 38],
  STRING: [],
  CHAR: [1, 1, UNLIMITED],
  VARCHAR: [1, 1, UNLIMITED],
  BYTES: [],
  BINARY: [1, 1, UNLIMITED],
  VARBINARY: [1, 1, UNLIMITED],
  DATE: [],
  TIME: [0, 0, 9],
  TIMESTAMP: [0, 6, 9],
} satisfies Record<string, number[]>;

const ALIASES = new Map([
  ['INTEGER', 'INT'],
  ['LONG', 'BIGINT'],
  ['NUMERIC', 'DECIMAL'],
  ['TEXT', 'STRING'],
  ['TIMESTAMP_LTZ', 'TIMESTAMP'],
]);
const NAME = /^(\w+) ?(?:\( ?(\d+) ?(?:, ?(\d+) ?)?\))?( WITH LOCAL TIME ZONE)?( NOT NULL)?$/;

export function parseDataType(text: string): DataType {
  const [, word = '', size, scale, zone, notNull] =
    NAME.exec(text.trim().toUpperCase().replaceAll(/\s+/g, ' ')) ?? [];
  const root = (ALIASES.get(word) ?? word) as DataType['root'];
  if (!Object.hasOwn(ARGUMENTS, root) || (zone && root !== 'TIMESTAMP') || (scale && root !== 'DECIMAL'))
    throw new Error(`"${text}" is not a type that can be written: use ${Object.keys(ARGUMENTS).join(', ')}`);
  const [least, usual = UNLIMITED, most = UNLIMITED]: readonly number[] = ARGUMENTS[root];
  if (size && least === undefined) throw new Error(`${root} takes no size`);
  const type = {
    root,
    size: Number(size ?? usual),
    scale: Number(scale ?? 0),
    isZoned: zone !== undefined || word === 'TIMESTAMP_LTZ',
    isRequired: notNull !== undefined,
  };
  if (type.size < (least ?? 0) || type.size > most)
    throw new Error(`the size of ${root} must be from ${least} to ${most}`);
  if (type.scale > type.size) throw new Error(`the scale of ${text} must not exceed its precision`);
  return type;
}

/** As Paimon writes it. */
export function formatDataType({ root, size, scale, isZoned, isRequired }: DataType): string {
  const sizes = ARGUMENTS[root].length === 0 ? '' : root === 'DECIMAL' ? `(${size}, ${scale})` : `(${size})`;
  return `${root}${sizes}${isZoned ? ' WITH LOCAL TIME ZONE' : ''}${isRequired ? ' NOT NULL' : ''}`;
}

export function isText({ root }: DataType): boolean {
  return root === 'STRING' || root === 'CHAR' || root === 'VARCHAR';
}

export function canPartition(type: DataType): boolean {
  return isText(type) || type.root.endsWith('INT') || type.root === 'BOOLEAN' || type.root === 'DATE';
}
