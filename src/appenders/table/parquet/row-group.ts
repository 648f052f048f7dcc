// Pages are put together from values that are encoded already, which is several times faster than handing the library
// one JavaScript value for each. It writes the headers and the footer.
import { promisify } from 'node:util';
import { gzip, gzipSync } from 'node:zlib';
import { ByteWriter } from 'hyparquet-writer';
import { writePageHeader } from 'hyparquet-writer/src/datapage.js';
import { ByteSink } from '../../../framing/kernel/byte-sink.ts';
import { elementOf, type PlainColumn } from './cells.ts';

export type Compression = 'gzip' | 'none';

export interface EncodedColumn {
  readonly bytes: number;
  readonly uncompressedBytes: number;
  readonly nulls: number;
  /** Of whole numbers, dates and times, so that readers can pass over the row group. */
  readonly bounds: readonly [least: number | bigint, greatest: number | bigint] | undefined;
}

export interface EncodedRowGroup {
  readonly rows: number;
  /** The pages of each column in turn. */
  readonly bytes: Uint8Array;
  readonly columns: readonly EncodedColumn[];
}

const PAGE_BYTES = 1024 * 1024;
const PAGE_ROWS = 64 * 1024;
/** A smaller page is compressed sooner than it is handed to the thread pool. */
const SMALL_PAGE_BYTES = 16 * 1024;
const GZIP = { level: 1, chunkSize: 256 * 1024 };
const gzipInBackground = promisify(gzip);

function packBits(count: number, bitAt: (index: number) => boolean): Buffer {
  const bits = Buffer.alloc(Math.ceil(count / 8));
  for (let index = 0; index < count; index++) if (bitAt(index)) bits[index >> 3]! |= 1 << (index & 7);
  return bits;
}

/** Which rows have a value, as one run of the hybrid encoding. */
function levelsOf(offsets: Uint32Array, rows: readonly number[], nulls: number): Buffer {
  const isUniform = nulls === 0 || nulls === rows.length;
  const bits = isUniform
    ? Buffer.of(Number(nulls === 0))
    : packBits(rows.length, (index) => offsets[rows[index]! + 1]! > offsets[rows[index]!]!);
  const writer = new ByteWriter(16 + bits.length);
  writer.appendUint32(0);
  writer.appendVarInt(isUniform ? rows.length * 2 : bits.length * 2 + 1);
  writer.appendBytes(bits);
  const levels = Buffer.from(writer.getBuffer());
  levels.writeUInt32LE(levels.length - 4);
  return levels;
}

function pageOf(
  { data, offsets, type }: PlainColumn,
  rows: readonly number[],
  size: number,
  nulls: number,
): Buffer {
  const levels = type.isRequired ? Buffer.alloc(0) : levelsOf(offsets, rows, nulls);
  const page = new ByteSink(Buffer.allocUnsafe(levels.length + size));
  page.append(levels);
  for (let first = 0, next = 1; first < rows.length; first = next++) {
    while (next < rows.length && rows[next] === rows[next - 1]! + 1) next++;
    page.append(data.buffer, offsets[rows[first]!], offsets[rows[next - 1]! + 1]);
  }
  if (type.root !== 'BOOLEAN') return page.buffer;
  return Buffer.concat([levels, packBits(size, (index) => page.buffer[levels.length + index] === 1)]);
}

function boundsOf(column: PlainColumn, rows: readonly number[]): EncodedColumn['bounds'] {
  const { type } = elementOf(column);
  if ((type !== 'INT32' && type !== 'INT64') || column.type.root === 'DECIMAL') return undefined;
  const { offsets, data } = column;
  // Such a column holds nothing but values of one width, so they are aligned.
  const { buffer, byteOffset } = data.buffer;
  const Values = type === 'INT32' ? Int32Array : BigInt64Array;
  const values = new Values(buffer as ArrayBuffer, byteOffset, data.length / Values.BYTES_PER_ELEMENT);
  let [least, greatest] = [-1, -1];
  for (const row of rows) {
    if (offsets[row] === offsets[row + 1]) continue;
    const index = offsets[row]! / Values.BYTES_PER_ELEMENT;
    if (least < 0 || values[index]! < values[least]!) least = index;
    if (greatest < 0 || values[index]! > values[greatest]!) greatest = index;
  }
  return least < 0 ? undefined : [values[least]!, values[greatest]!];
}

function compress(page: Buffer, compression: Compression): Buffer | Promise<Buffer> {
  if (compression === 'none') return page;
  return page.length < SMALL_PAGE_BYTES ? gzipSync(page, { level: 1 }) : gzipInBackground(page, GZIP);
}

function headerOf(rows: number, page: Buffer, packed: Buffer): Uint8Array {
  const writer = new ByteWriter(64);
  writePageHeader(writer, {
    type: 'DATA_PAGE',
    uncompressed_page_size: page.length,
    compressed_page_size: packed.length,
    data_page_header: {
      num_values: rows,
      encoding: 'PLAIN',
      definition_level_encoding: 'RLE',
      repetition_level_encoding: 'RLE',
    },
  });
  return writer.getBytes();
}

export async function encodeRowGroup(
  columns: readonly PlainColumn[],
  rows: readonly number[],
  compression: Compression,
): Promise<EncodedRowGroup> {
  const output = new ByteSink(Buffer.alloc(0));
  const encoded: EncodedColumn[] = [];
  for (const column of columns) {
    const { offsets } = column;
    const totals = { bytes: 0, uncompressedBytes: 0, nulls: 0 };
    for (let first = 0, next = 0; first < rows.length; first = next) {
      let [size, nulls] = [0, 0];
      for (; next < rows.length && next - first < PAGE_ROWS && size < PAGE_BYTES; next++) {
        const length = offsets[rows[next]! + 1]! - offsets[rows[next]!]!;
        size += length;
        if (length === 0) nulls++;
      }
      const page = pageOf(column, rows.slice(first, next), size, nulls);
      const packed = await compress(page, compression);
      const header = Buffer.from(headerOf(next - first, page, packed));
      output.append(header);
      output.append(packed);
      totals.bytes += header.length + packed.length;
      totals.uncompressedBytes += header.length + page.length;
      totals.nulls += nulls;
    }
    encoded.push({ ...totals, bounds: boundsOf(column, rows) });
  }
  return { rows: rows.length, bytes: new Uint8Array(output.bytes()), columns: encoded };
}
