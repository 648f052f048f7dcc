// A table's worker. It keeps nothing, so any rows can go to any worker.
import { parentPort } from 'node:worker_threads';
import { blocksIn } from '../../../layout/columns.ts';
import { asBuffer, serve } from '../../../platform/rpc.ts';
import { encodeRow, specOf } from '../paimon/partitions.ts';
import type { ColumnName } from '../parquet/cells.ts';
import { type Merged, mergeFiles } from '../parquet/merge.ts';
import { type Compression, type EncodedRowGroup, encodeRowGroup } from '../parquet/row-group.ts';
import type { RowPlan } from '../rows/mapping.ts';
import { type FailedRow, Rows } from '../rows/rows.ts';

export interface EncodedPartition {
  readonly folder: string;
  /** A binary row, in base64. */
  readonly partition: string;
  readonly spec: Record<string, string>;
  readonly group: EncodedRowGroup;
}

export interface Encoded {
  readonly columns: readonly ColumnName[];
  readonly partitions: readonly EncodedPartition[];
  readonly failures: readonly FailedRow[];
}

const api = {
  async encode(blocks: Uint8Array, plan: RowPlan, compression: Compression): Promise<Encoded> {
    const rows = new Rows([...blocksIn(asBuffer(blocks))], plan);
    const partitions: EncodedPartition[] = [];
    for (const { folder, values, rows: members } of rows.partitions) {
      partitions.push({
        folder,
        partition: encodeRow(rows.keys, values).toString('base64'),
        spec: Object.fromEntries(specOf(rows.keys, values, plan.tableOptions)),
        group: await encodeRowGroup(rows.columns, members, compression),
      });
    }
    const columns = rows.columns.map(({ id, name, type }) => ({ id, name, type }));
    return { columns, partitions, failures: rows.failures() };
  },

  merge: (
    files: readonly Uint8Array[],
    columns: readonly ColumnName[],
    compression: Compression,
  ): Promise<Merged> => mergeFiles(files.map(asBuffer), columns, compression),
};

export type EncoderApi = typeof api;

serve(parentPort!, api);
