// Joins Parquet files that Skidway wrote into one. Values are copied as they are encoded, so no type is converted,
// except a BIGINT whose column has since become DOUBLE.
import { isDeepStrictEqual } from 'node:util';
import { gunzipSync } from 'node:zlib';
import { type ColumnMetaData, parquetMetadata, type SchemaElement } from 'hyparquet';
import { readRleBitPackedHybrid } from 'hyparquet/src/encoding.js';
import { deserializeTCompactProtocol } from 'hyparquet/src/thrift.js';
import { ByteSink } from '../../../framing/kernel/byte-sink.ts';
import { type ColumnName, elementOf } from './cells.ts';
import { CREATED_BY, parquetFile } from './file.ts';
import { type Compression, type EncodedRowGroup, encodeRowGroup } from './row-group.ts';

const ROW_GROUP_BYTES = 8 * 1024 * 1024;
const ROW_GROUP_CELLS = 2 * 1024 * 1024;
const WIDTHS: Partial<Record<string, number>> = { INT32: 4, FLOAT: 4, INT64: 8, DOUBLE: 8, INT96: 12 };

interface GrowingColumn extends ColumnName {
  readonly element: SchemaElement;
  readonly data: ByteSink;
  readonly offsets: number[];
}

interface PageHeader {
  readonly field_3: number;
  readonly field_5: { readonly field_1: number };
}

const readerAt = (bytes: Buffer, offset: number): { view: DataView; offset: number } => ({
  view: new DataView(bytes.buffer, bytes.byteOffset, bytes.length),
  offset,
});

const formOf = ({
  type,
  type_length,
  converted_type,
  scale,
  precision,
  logical_type,
}: SchemaElement): unknown =>
  JSON.parse(JSON.stringify([type, type_length, converted_type, scale, precision, { ...logical_type }]));

const isWidened = (from: SchemaElement, to: SchemaElement): boolean =>
  from.type === 'INT64' && from.converted_type === undefined && to.type === 'DOUBLE';

function fits(from: SchemaElement | undefined, to: SchemaElement): boolean {
  if (to.repetition_type === 'REQUIRED' && from?.repetition_type !== 'REQUIRED') return false;
  return !from || isWidened(from, to) || isDeepStrictEqual(formOf(from), formOf(to));
}

function copyPage(
  page: Buffer,
  rows: number,
  from: SchemaElement,
  { element, data, offsets }: GrowingColumn,
): void {
  const levels = new Uint8Array(rows).fill(1);
  let at = 0;
  if (from.repetition_type !== 'REQUIRED') {
    readRleBitPackedHybrid(readerAt(page, 4), 1, levels, page.readUInt32LE(0));
    at = 4 + page.readUInt32LE(0);
  }
  let values = page.subarray(at);
  if (from.type === 'BOOLEAN') {
    const bits = values;
    values = Buffer.from(
      Array.from({ length: rows }, (_, index) => ((bits[index >> 3] ?? 0) >> (index & 7)) & 1),
    );
  } else if (isWidened(from, element)) {
    const integers = new BigInt64Array(new Uint8Array(values).buffer);
    values = Buffer.from(Float64Array.from(integers, Number).buffer);
  }
  const width = from.type === 'BOOLEAN' ? 1 : (WIDTHS[from.type!] ?? from.type_length);
  let length = 0;
  for (const level of levels) {
    if (level === 1) length += width ?? 4 + values.readUInt32LE(length);
    offsets.push(data.length + length);
  }
  data.append(values, 0, length);
}

function copyChunk(file: Buffer, chunk: ColumnMetaData, from: SchemaElement, column: GrowingColumn): void {
  const reader = readerAt(file, Number(chunk.data_page_offset));
  for (let left = Number(chunk.num_values); left > 0;) {
    const { field_3: length, field_5: dataPage } = deserializeTCompactProtocol(
      reader,
    ) as unknown as PageHeader;
    const stored = file.subarray(reader.offset, (reader.offset += length));
    copyPage(chunk.codec === 'GZIP' ? gunzipSync(stored) : stored, dataPage.field_1, from, column);
    left -= dataPage.field_1;
  }
}

export interface Merged {
  readonly bytes: Uint8Array;
  readonly rows: number;
  /** For each file, whether its rows are in the result. One of another writer, or with other types, is left out. */
  readonly taken: readonly boolean[];
}

export async function mergeFiles(
  files: readonly Buffer[],
  names: readonly ColumnName[],
  compression: Compression,
): Promise<Merged> {
  const columns = names.map((name): GrowingColumn => ({
    ...name,
    element: elementOf(name),
    data: new ByteSink(Buffer.alloc(0)),
    offsets: [0],
  }));
  const groups: EncodedRowGroup[] = [];
  let rows = 0;
  const endGroup = async (): Promise<void> => {
    const plain = columns.map((column) => ({ ...column, offsets: Uint32Array.from(column.offsets) }));
    groups.push(
      await encodeRowGroup(
        plain,
        Array.from({ length: rows }, (_, row) => row),
        compression,
      ),
    );
    for (const { data, offsets } of columns) [data.length, offsets.length] = [0, 1];
    rows = 0;
  };

  const taken: boolean[] = [];
  for (const file of files) {
    const footer = file.subarray(-8 - file.readUInt32LE(file.length - 8));
    const {
      created_by: writer,
      schema,
      row_groups: rowGroups,
    } = parquetMetadata(new Uint8Array(footer).buffer);
    const elements = schema.slice(1);
    const places = columns.map(({ id }) => elements.findIndex(({ field_id }) => field_id === id));
    taken.push(
      writer === CREATED_BY && columns.every(({ element }, at) => fits(elements[places[at]!], element)),
    );
    for (const group of taken.at(-1) ? rowGroups : []) {
      rows += Number(group.num_rows);
      for (const [at, column] of columns.entries()) {
        const place = places[at]!;
        if (place >= 0) copyChunk(file, group.columns[place]!.meta_data!, elements[place]!, column);
        while (column.offsets.length <= rows) column.offsets.push(column.data.length);
      }
      const bytes = columns.reduce((sum, { data }) => sum + data.length, 0);
      if (bytes >= ROW_GROUP_BYTES || rows * columns.length >= ROW_GROUP_CELLS) await endGroup();
    }
  }
  if (rows > 0) await endGroup();
  return {
    bytes: parquetFile(names, groups, compression),
    rows: groups.reduce((sum, group) => sum + group.rows, 0),
    taken,
  };
}
