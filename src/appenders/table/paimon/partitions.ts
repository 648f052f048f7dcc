// A partition as a folder's name, and as the binary row that manifests hold.
import type { Cell } from '../rows/conversion.ts';
import { type DataType, isText } from './data-types.ts';
import type { Schema } from './metadata.ts';

export type PartitionValues = readonly (Cell | null)[];

export interface PartitionKey {
  readonly name: string;
  readonly type: DataType;
}

// oxlint-disable-next-line no-control-regex
const NOT_IN_FOLDERS = /[\0-\x1f\x7f"#%'*/:=?\\{}[\]^]/g;
/** What Java counts as white space, which leaves out the spaces that do not break. */
// oxlint-disable-next-line no-control-regex
const BLANK = /^[\t-\r\x1c- \u1680\u2000-\u2006\u2008-\u200a\u2028\u2029\u205f\u3000]*$/;
const WIDTHS: Partial<Record<DataType['root'], number>> = {
  BOOLEAN: 1,
  TINYINT: 1,
  SMALLINT: 2,
  INT: 4,
  DATE: 4,
};
const SLOT_BYTES = 8;
const COUNT_BYTES = 4;

export function specOf(
  keys: readonly PartitionKey[],
  values: PartitionValues,
  options: Schema['options'],
): [key: string, value: string][] {
  return keys.map(({ name, type }, index) => {
    const value = values[index] ?? '';
    if (BLANK.test(String(value)))
      return [name, options['partition.default-name'] ?? '__DEFAULT_PARTITION__'];
    const showsDate = type.root === 'DATE' && options['partition.legacy-name'] === 'false';
    return [
      name,
      showsDate ? new Date(Number(value) * 86_400_000).toISOString().slice(0, 10) : String(value),
    ];
  });
}

/** Where the partition's data files go, below the table's folder. */
export function folderOf(
  keys: readonly PartitionKey[],
  values: PartitionValues,
  options: Schema['options'],
  bucket = 0,
): string {
  const escaped = (text: string): string =>
    text.replaceAll(
      NOT_IN_FOLDERS,
      (character) => `%${Buffer.from(character).toString('hex').toUpperCase()}`,
    );
  const names = specOf(keys, values, options).map((pair) => pair.map(escaped).join('='));
  return [...names, `bucket-${bucket}`].join('/');
}

function bitAreaOf(count: number): number {
  return 8 * Math.floor((count + 71) / 64);
}

export function encodeRow(keys: readonly PartitionKey[], values: PartitionValues): Buffer {
  const head = Buffer.alloc(COUNT_BYTES + bitAreaOf(keys.length) + SLOT_BYTES * keys.length);
  head.writeUInt32BE(keys.length);
  const row = head.subarray(COUNT_BYTES);
  const longValues: Buffer[] = [];
  let end = row.length;
  for (const [index, value] of values.entries()) {
    const slot = row.subarray(bitAreaOf(keys.length) + SLOT_BYTES * index).subarray(0, SLOT_BYTES);
    const length = typeof value === 'string' ? Buffer.byteLength(value) : 0;
    if (value === null) row[1 + (index >> 3)]! |= 1 << (index & 7);
    else if (typeof value !== 'string') {
      slot.writeBigInt64LE(BigInt(value));
      slot.fill(0, WIDTHS[keys[index]!.type.root] ?? SLOT_BYTES);
    } else if (length < SLOT_BYTES) slot[SLOT_BYTES - 1] = 0x80 + slot.write(value);
    else {
      const padded = Buffer.alloc(Math.ceil(length / SLOT_BYTES) * SLOT_BYTES);
      slot.writeUInt32LE(padded.write(value));
      slot.writeUInt32LE(end, 4);
      longValues.push(padded);
      end += padded.length;
    }
  }
  return Buffer.concat([head, ...longValues]);
}

export function decodeRow(keys: readonly PartitionKey[], bytes: Buffer): PartitionValues {
  const row = bytes.subarray(COUNT_BYTES);
  return keys.map(({ type }, index) => {
    if (row[1 + (index >> 3)]! & (1 << (index & 7))) return null;
    const slot = row.subarray(bitAreaOf(keys.length) + SLOT_BYTES * index);
    if (type.root === 'BOOLEAN') return slot[0] !== 0;
    if (type.root === 'BIGINT') return slot.readBigInt64LE();
    if (!isText(type)) return slot.readIntLE(0, WIDTHS[type.root]!);
    const mark = slot[SLOT_BYTES - 1]!;
    if (mark >= 0x80) return slot.toString('utf8', 0, mark - 0x80);
    return row.subarray(slot.readUInt32LE(4)).toString('utf8', 0, slot.readUInt32LE());
  });
}

/** The least and the greatest of each key, which readers trust to pass over whole manifests. */
export function boundsOf(
  keys: readonly PartitionKey[],
  partitions: readonly PartitionValues[],
): [Buffer, Buffer] {
  const inOrder = (a: Cell, b: Cell): number =>
    typeof a === 'string'
      ? Buffer.compare(Buffer.from(a), Buffer.from(b as string))
      : Number(BigInt(a) - BigInt(b));
  const sorted = keys.map((_, index) => partitions.flatMap((values) => values[index] ?? []).sort(inOrder));
  const rowAt = (place: number): Buffer =>
    encodeRow(
      keys,
      sorted.map((values) => values.at(place) ?? null),
    );
  return [rowAt(0), rowAt(-1)];
}
