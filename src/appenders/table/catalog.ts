import type { Schema, Snapshot } from './paimon/metadata.ts';
import type { Storage } from './storage.ts';

export type TableDefinition = Pick<Schema, 'fields' | 'partitionKeys' | 'primaryKeys' | 'options'>;

export interface NewColumn {
  readonly name: string;
  readonly type: string;
  readonly description?: string;
}

/** What a commit adds to one partition. */
export interface PartitionStatistics {
  /** The partition's value for each key, as in its folder's name but not escaped. */
  readonly spec: Readonly<Record<string, string>>;
  readonly recordCount: number;
  readonly fileSizeInBytes: number;
  readonly fileCount: number;
  readonly lastFileCreationTime: number;
}

/** A table as it was when it was looked up. */
export interface Table {
  readonly schema: Schema;
  /** Its folder, for data files and manifests. It stays usable for as long as the catalog is open. */
  readonly storage: Storage;
  /** Whether the catalog's service expires its snapshots, so that writers must not. */
  readonly isManaged: boolean;
  /** Adds columns that may be null. If somebody changed the schema first, it may add none: look the table up again. */
  addColumns(columns: readonly NewColumn[]): Promise<void>;
  /** Gives columns another type and comment. It may lose a race in the same way. */
  changeColumns(columns: readonly NewColumn[]): Promise<void>;
  latestSnapshot(): Promise<Snapshot | undefined>;
  /** Gives nothing for one that has expired, or is yet to come. */
  snapshot(id: number): Promise<Snapshot | undefined>;
  /** Publishes a snapshot only if its id is free, and says whether it did. `base` is the one before it. */
  commit(
    snapshot: Snapshot,
    base: Snapshot | undefined,
    statistics: readonly PartitionStatistics[],
  ): Promise<boolean>;
}

/** Where tables are found. Opening one uses no network. Its calls fail as a `Storage`'s do, with `Unreachable` or a refusal. */
export interface Catalog {
  /** A database that does not exist has none. */
  listTables(database: string): Promise<string[]>;
  findTable(database: string, name: string): Promise<Table | undefined>;
  /** Creates the database too, if need be. A table that exists is left as it is. */
  createTable(database: string, name: string, definition: TableDefinition): Promise<void>;
  /** Ends its connections, and with them any call under way. */
  close(): Promise<void>;
}
