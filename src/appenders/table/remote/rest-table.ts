import type { Fields } from '../../../platform/record.ts';
import type { NewColumn, PartitionStatistics, Table } from '../catalog.ts';
import type { Schema, Snapshot } from '../paimon/metadata.ts';
import type { Storage } from '../storage.ts';
import { type RestClient, unlessRefused } from './rest-client.ts';

/** The bucket mode of an append table. */
const NO_FIXED_BUCKETS = -1;

/** A table whose schemas and snapshots the catalog's server keeps. */
export class RestTable implements Table {
  readonly schema: Schema;
  readonly storage: Storage;
  readonly isManaged = true;
  readonly #client: RestClient;
  readonly #path: readonly string[];
  readonly #id: string;

  constructor(
    client: RestClient,
    found: { path: readonly string[]; id: string; schema: Schema; storage: Storage },
  ) {
    this.schema = found.schema;
    this.storage = found.storage;
    this.#client = client;
    this.#path = found.path;
    this.#id = found.id;
  }

  async addColumns(columns: readonly NewColumn[]): Promise<void> {
    const changes = columns.map(({ name, type, description }) => ({
      action: 'addColumn',
      fieldNames: [name],
      dataType: type,
      ...(description && { comment: description }),
    }));
    await unlessRefused(this.#client.post(this.#path, { changes }), 409);
  }

  async changeColumns(columns: readonly NewColumn[]): Promise<void> {
    const changes = columns.flatMap(({ name, type, description = '' }) => [
      // A type that is to stay is not sent: that would undo another writer's widening.
      ...(this.schema.fields.some((field) => field.name === name && field.type === type)
        ? []
        : [{ action: 'updateColumnType', fieldNames: [name], newDataType: type, keepNullability: true }]),
      { action: 'updateColumnComment', fieldNames: [name], newComment: description },
    ]);
    await unlessRefused(this.#client.post(this.#path, { changes }), 409);
  }

  async latestSnapshot(): Promise<Snapshot | undefined> {
    // It comes wrapped with the table's totals.
    const wrapped = (await this.#find('snapshot')) as Fields | undefined;
    return wrapped && this.#checked(wrapped['snapshot']);
  }

  async snapshot(id: number): Promise<Snapshot | undefined> {
    const snapshot = await this.#find('snapshots', String(id));
    return snapshot ? this.#checked(snapshot) : undefined;
  }

  async commit(
    snapshot: Snapshot,
    base: Snapshot | undefined,
    statistics: readonly PartitionStatistics[],
  ): Promise<boolean> {
    const { success } = await this.#client.post([...this.#path, 'commit'], {
      // With it, the server refuses a commit to a table that has been dropped and made anew.
      tableId: this.#id,
      ...(base?.uuid && { baseSnapshotUuid: base.uuid }),
      snapshot,
      statistics: statistics.map((partition) => ({ ...partition, totalBuckets: NO_FIXED_BUCKETS })),
    });
    if (typeof success !== 'boolean') throw this.#client.strangeAnswer();
    return success;
  }

  /** A table that is missing is an error, and never a table with no snapshots. */
  async #find(...parts: string[]): Promise<unknown> {
    const answer = await unlessRefused(this.#client.get([...this.#path, ...parts]), 404, 'SNAPSHOT');
    return answer?.['snapshot'] ?? undefined;
  }

  #checked(snapshot: unknown): Snapshot {
    if (typeof (snapshot as Partial<Snapshot> | null)?.id !== 'number') throw this.#client.strangeAnswer();
    return snapshot as Snapshot;
  }
}
