// Blocks become data files and failed rows. None of that counts until it is committed.
import type { ColumnBlock } from '../../../layout/columns.ts';
import { inParallel } from '../../../platform/async.ts';
import type { DataFile } from '../paimon/manifests.ts';
import type { ColumnName } from '../parquet/cells.ts';
import { parquetFile } from '../parquet/file.ts';
import { rowPlanFor } from '../rows/mapping.ts';
import { sizingOf } from '../sizing.ts';
import { Chunk } from './chunk.ts';
import type { Destination } from './destination.ts';
import { newDataPath } from './data-paths.ts';
import type { FailedRows } from './failed-rows.ts';
import type { TableState } from './table-state.ts';
import type { Encoded, EncodedPartition } from './table-thread.ts';
import type { Workers } from './workers.ts';

/** Row groups wait in memory for their file up to this much, which makes it the size of the largest files too. */
const MAX_HELD_BYTES = 32 * 1024 * 1024;
const BYTES_TO_DESCRIBE_A_COLUMN = 200;
const FILES_AT_ONCE = 8;

export class RowWriter {
  readonly #destination: Destination;
  readonly #state: TableState;
  readonly #failures: FailedRows;
  readonly #workers: Workers;
  readonly #mostUnderWay: number;
  readonly #underWay: Promise<void>[] = [];
  readonly #spareChunks: Chunk[] = [];
  readonly #held = new Map<string, EncodedPartition[]>();
  readonly #files: DataFile[] = [];
  #chunk = new Chunk();
  #heldBytes = 0;
  #heldForm: { readonly schemaId: number; readonly columns: readonly ColumnName[] } = {
    schemaId: 0,
    columns: [],
  };
  #sequence: number | undefined;

  constructor(destination: Destination, state: TableState, failures: FailedRows, workers: Workers) {
    const sizing = sizingOf(destination.options);
    this.#destination = destination;
    this.#state = state;
    this.#failures = failures;
    this.#workers = workers;
    this.#mostUnderWay = sizing.workers * sizing.concurrency;
  }

  /** How many files the next commit would add, at least. */
  get fileCount(): number {
    return this.#files.length + this.#held.size;
  }

  async add(blocks: Iterable<ColumnBlock>): Promise<void> {
    for (const block of blocks) {
      if (!this.#chunk.hasRoomFor(block, this.#destination.table?.schema.fields.length ?? 0))
        await this.#send();
      this.#chunk.add(block);
    }
  }

  /** Writes all that was added, and gives the files written since the last call. */
  async flush(): Promise<DataFile[]> {
    if (this.#chunk.blocks.length > 0) await this.#send();
    await this.#waitUntilUnderWay(0);
    await this.#writeHeld();
    return this.#files.splice(0);
  }

  /** Once this resolves, nothing more is written. */
  async abandon(): Promise<void> {
    this.#workers.end();
    await Promise.allSettled(this.#underWay);
    this.#workers.end();
  }

  async #waitUntilUnderWay(most: number): Promise<void> {
    for (; this.#underWay.length > most; void this.#underWay.shift()) await this.#underWay[0];
  }

  async #send(): Promise<void> {
    const { options, context } = this.#destination;
    const chunk = this.#chunk;
    const { schema } = await this.#destination.tableFor(chunk.blocks);
    await this.#waitUntilUnderWay(this.#mostUnderWay - 1);
    const plan = rowPlanFor(schema, options, context.timeZone);
    const encoding = this.#workers.call('encode', chunk.bytes(), plan, options.compression);
    const before = this.#underWay.at(-1);
    // Results are taken in the order of their rows, whichever worker is done first.
    const taken = Promise.allSettled([before, encoding]).then(async () => {
      await before;
      const encoded = await encoding;
      chunk.clear();
      this.#spareChunks.push(chunk);
      await this.#take(encoded, schema.id);
    });
    taken.catch(context.fail);
    this.#underWay.push(taken);
    this.#chunk = this.#spareChunks.pop() ?? new Chunk();
  }

  async #take({ columns, partitions, failures }: Encoded, schemaId: number): Promise<void> {
    if (failures.length > 0) await this.#failures.stage(failures);
    if (schemaId !== this.#heldForm.schemaId) await this.#writeHeld();
    this.#heldForm = { schemaId, columns };
    for (const each of partitions) {
      this.#held.set(each.partition, [...(this.#held.get(each.partition) ?? []), each]);
      this.#heldBytes += each.group.bytes.length + BYTES_TO_DESCRIBE_A_COLUMN * columns.length;
    }
    if (this.#heldBytes >= MAX_HELD_BYTES) await this.#writeHeld();
  }

  async #writeHeld(): Promise<void> {
    const destination = this.#destination;
    const { schemaId, columns } = this.#heldForm;
    await inParallel(this.#held.values(), FILES_AT_ONCE, async (parts) => {
      const { folder, partition, spec } = parts[0]!;
      const groups = parts.map(({ group }) => group);
      const bytes = parquetFile(columns, groups, destination.options.compression);
      const path = newDataPath(folder, this.#state.user);
      const rows = groups.reduce((sum, group) => sum + group.rows, 0);
      const firstSequence = this.#sequence ?? this.#state.totals.rows;
      const createdMs = destination.context.clock.now();
      this.#sequence = firstSequence + rows;
      this.#files.push({
        path,
        partition,
        spec,
        bytes: bytes.length,
        rows,
        firstSequence,
        schemaId,
        createdMs,
      });
      this.#state.record({ writing: path });
      await destination.withRetries(() => destination.table!.storage.write(path, bytes));
    });
    this.#held.clear();
    this.#heldBytes = 0;
  }
}
