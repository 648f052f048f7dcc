// Paimon's types in Parquet, as its Java writer has them.
import type { SchemaElement } from 'hyparquet';
import type { ByteSink } from '../../../framing/kernel/byte-sink.ts';
import { type DataType, isText } from '../paimon/data-types.ts';
import { type Cell, holdsText, unitDigitsOf } from '../rows/conversion.ts';

export interface ColumnName {
  readonly id: number;
  readonly name: string;
  readonly type: DataType;
}

/** Values in the plain encoding, except that a boolean takes a byte. */
export interface PlainColumn extends ColumnName {
  readonly data: ByteSink;
  /** Where each row's value starts, and at last where they all end. A NULL takes no bytes. */
  readonly offsets: Uint32Array;
}

export type CellWriter = (cell: Cell, sink: ByteSink) => void;

const DAY_NANOS = 86_400_000_000_000n;
const JULIAN_DAY_OF_1970 = 2_440_588;

export function elementOf({ id, name, type }: ColumnName): SchemaElement {
  return { name, field_id: id, repetition_type: type.isRequired ? 'REQUIRED' : 'OPTIONAL', ...formOf(type) };
}

function formOf(type: DataType): Omit<SchemaElement, 'name'> {
  const { root, size, scale, isZoned } = type;
  if (isText(type)) return { type: 'BYTE_ARRAY', converted_type: 'UTF8', logical_type: { type: 'STRING' } };
  if (holdsText(type)) return { type: 'BYTE_ARRAY' };
  switch (root) {
    case 'BOOLEAN':
    case 'FLOAT':
    case 'DOUBLE':
      return { type: root };
    case 'TINYINT':
      return { type: 'INT32', converted_type: 'INT_8' };
    case 'SMALLINT':
      return { type: 'INT32', converted_type: 'INT_16' };
    case 'BIGINT':
      return { type: 'INT64' };
    case 'DATE':
      return { type: 'INT32', converted_type: 'DATE' };
    case 'TIME':
      return { type: 'INT32', converted_type: 'TIME_MILLIS' };
    case 'DECIMAL': {
      const decimal = { converted_type: 'DECIMAL', precision: size, scale } as const;
      if (size <= 18) return { ...decimal, type: size <= 9 ? 'INT32' : 'INT64' };
      return {
        ...decimal,
        type: 'FIXED_LEN_BYTE_ARRAY',
        type_length: Math.ceil((size * Math.log2(10) + 1) / 8),
      };
    }
    case 'TIMESTAMP': {
      if (unitDigitsOf(type) === 9) return { type: 'INT96' };
      const unit = unitDigitsOf(type) === 3 ? 'MILLIS' : 'MICROS';
      const logical = { type: 'TIMESTAMP', isAdjustedToUTC: isZoned, unit } as const;
      return { type: 'INT64', converted_type: `TIMESTAMP_${unit}`, logical_type: logical };
    }
    default:
      return { type: 'INT32' };
  }
}

function writeInt64(cell: Cell, buffer: Buffer, at: number): void {
  if (typeof cell === 'bigint') return void buffer.writeBigInt64LE(cell, at);
  buffer.writeInt32LE((cell as number) | 0, at);
  buffer.writeInt32LE(Math.floor((cell as number) / 2 ** 32), at + 4);
}

function writeInt96(cell: Cell, buffer: Buffer, at: number): void {
  const nanos = ((BigInt(cell) % DAY_NANOS) + DAY_NANOS) % DAY_NANOS;
  buffer.writeBigInt64LE(nanos, at);
  buffer.writeInt32LE(Number((BigInt(cell) - nanos) / DAY_NANOS) + JULIAN_DAY_OF_1970, at + 8);
}

function writeText(cell: Cell, sink: ByteSink): void {
  sink.reserve(4);
  const at = sink.length;
  sink.length += 4;
  const length = sink.write(cell as string);
  sink.buffer.writeUInt32LE(length, at);
}

function fixed(width: number, write: (cell: Cell, buffer: Buffer, at: number) => unknown): CellWriter {
  return (cell, sink) => {
    sink.reserve(width);
    write(cell, sink.buffer, sink.length);
    sink.length += width;
  };
}

export function cellWriterOf(type: DataType): CellWriter {
  const { type: physical, type_length: width = 0 } = formOf(type);
  switch (physical) {
    case 'BOOLEAN':
      return fixed(1, (cell, buffer, at) => (buffer[at] = Number(cell)));
    case 'INT32':
      return fixed(4, (cell, buffer, at) => buffer.writeInt32LE(Number(cell), at));
    case 'INT64':
      return fixed(8, writeInt64);
    case 'INT96':
      return fixed(12, writeInt96);
    case 'FLOAT':
      return fixed(4, (cell, buffer, at) => buffer.writeFloatLE(cell as number, at));
    case 'DOUBLE':
      return fixed(8, (cell, buffer, at) => buffer.writeDoubleLE(cell as number, at));
    case 'FIXED_LEN_BYTE_ARRAY':
      return fixed(width, (cell, buffer, at) => {
        const digits = BigInt.asUintN(width * 8, cell as bigint).toString(16);
        buffer.write(digits.padStart(width * 2, '0'), at, 'hex');
      });
    default:
      return writeText;
  }
}
