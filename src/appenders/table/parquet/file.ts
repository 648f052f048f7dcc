import type { RowGroup } from 'hyparquet';
import { ByteWriter } from 'hyparquet-writer';
import { writeMetadata } from 'hyparquet-writer/src/metadata.js';
import { type ColumnName, elementOf } from './cells.ts';
import type { Compression, EncodedRowGroup } from './row-group.ts';

export const CREATED_BY = 'skidway version 1';
const MAGIC = Buffer.from('PAR1');

export function parquetFile(
  columns: readonly ColumnName[],
  groups: readonly EncodedRowGroup[],
  compression: Compression,
): Buffer {
  const elements = columns.map(elementOf);
  let offset = MAGIC.length;
  const described = groups.map((group): RowGroup => ({
    num_rows: BigInt(group.rows),
    total_byte_size: BigInt(group.columns.reduce((sum, column) => sum + column.uncompressedBytes, 0)),
    columns: group.columns.map(({ bytes, uncompressedBytes, nulls, bounds }, index) => {
      const start = BigInt(offset);
      offset += bytes;
      return {
        file_offset: start,
        meta_data: {
          type: elements[index]!.type!,
          encodings: ['PLAIN', 'RLE'],
          path_in_schema: [elements[index]!.name],
          codec: compression === 'gzip' ? 'GZIP' : 'UNCOMPRESSED',
          num_values: BigInt(group.rows),
          total_uncompressed_size: BigInt(uncompressedBytes),
          total_compressed_size: BigInt(bytes),
          data_page_offset: start,
          statistics: { null_count: BigInt(nulls), min_value: bounds?.[0], max_value: bounds?.[1] },
        },
      };
    }),
  }));
  const footer = new ByteWriter();
  writeMetadata(footer, {
    version: 1,
    created_by: CREATED_BY,
    schema: [{ name: 'table', num_children: elements.length }, ...elements],
    num_rows: BigInt(groups.reduce((sum, { rows }) => sum + rows, 0)),
    row_groups: described,
    metadata_length: 0,
  });
  return Buffer.concat([MAGIC, ...groups.map(({ bytes }) => bytes), footer.getBytes(), MAGIC]);
}
