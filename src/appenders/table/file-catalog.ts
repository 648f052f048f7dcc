// Paimon's file system catalog: a table is the folder `DATABASE.db/TABLE`, and a commit is the creation of a file.
import { jsonOf } from '../../layout/flow-record.ts';
import type { Catalog, NewColumn, Table, TableDefinition } from './catalog.ts';
import { parseMetadata, type Schema, type Snapshot, withChanges } from './paimon/metadata.ts';
import { type Storage, storageBelow } from './storage.ts';

const SCHEMA_VERSION = 3;

export function fileCatalog(warehouse: Storage, close = async (): Promise<void> => {}): Catalog {
  const folderOf = (database: string, name: string): Storage =>
    storageBelow(warehouse, `${database}.db/${name}`);
  return {
    close,
    async listTables(database) {
      const tables: string[] = [];
      for (const { name, isFolder } of await warehouse.list(`${database}.db`))
        if (isFolder && (await idsIn(folderOf(database, name), 'schema')).length > 0) tables.push(name);
      return tables.sort();
    },
    async findTable(database, name) {
      const storage = folderOf(database, name);
      const id = (await idsIn(storage, 'schema')).at(-1);
      const schema = id === undefined ? undefined : await readNumbered<Schema>(storage, 'schema', id);
      return schema && new FileTable(storage, withOldDefaults(schema));
    },
    async createTable(database, name, definition: TableDefinition) {
      const highestFieldId = Math.max(-1, ...definition.fields.map(({ id }) => id));
      await createSchema(folderOf(database, name), { ...definition, id: 0, highestFieldId });
    },
  };
}

/** An option that an old version of Paimon left out means what its default was then. */
function withOldDefaults(schema: Schema): Schema {
  const { version = 1, options } = schema;
  const defaults = { ...(version <= 1 && { bucket: '1' }), ...(version <= 2 && { 'file.format': 'orc' }) };
  return { ...schema, options: { ...defaults, ...options } };
}

/** The numbers of a table's schemas or snapshots, in order. */
export async function idsIn(storage: Storage, kind: 'schema' | 'snapshot'): Promise<number[]> {
  const pattern = new RegExp(`^${kind}-(\\d+)$`);
  const ids = (await storage.list(kind)).flatMap(({ name }) => pattern.exec(name)?.[1] ?? []);
  return ids.map(Number).sort((a, b) => a - b);
}

async function readNumbered<T extends Schema | Snapshot>(
  storage: Storage,
  kind: 'schema' | 'snapshot',
  id: number,
): Promise<T | undefined> {
  const path = `${kind}/${kind}-${id}`;
  const bytes = await storage.read(path);
  return bytes && (parseMetadata(bytes, `${storage.location}/${path}`) as T);
}

async function createSchema(storage: Storage, schema: Schema): Promise<void> {
  const content = { version: SCHEMA_VERSION, ...schema, timeMillis: Date.now() };
  await storage.create(`schema/schema-${schema.id}`, Buffer.from(JSON.stringify(content, null, 2)));
}

export class FileTable implements Table {
  readonly storage: Storage;
  readonly schema: Schema;
  readonly isManaged = false;

  constructor(storage: Storage, schema: Schema) {
    this.storage = storage;
    this.schema = schema;
  }

  addColumns(columns: readonly NewColumn[]): Promise<void> {
    const { id, fields, highestFieldId } = this.schema;
    const added = columns.map((column, index) => ({ id: highestFieldId + 1 + index, ...column }));
    return createSchema(this.storage, {
      ...this.schema,
      id: id + 1,
      fields: [...fields, ...added],
      highestFieldId: highestFieldId + added.length,
    });
  }

  changeColumns(columns: readonly NewColumn[]): Promise<void> {
    const fields = withChanges(this.schema.fields, columns);
    return createSchema(this.storage, { ...this.schema, id: this.schema.id + 1, fields });
  }

  /** The hint may be stale, wrong or missing. It is believed only if its snapshot exists and the next does not. */
  async latestSnapshot(): Promise<Snapshot | undefined> {
    const hint = Number((await this.storage.read('snapshot/LATEST'))?.toString());
    // In this order, since expiry removes the older one first.
    const hinted = hint > 0 && !(await this.snapshot(hint + 1)) && (await this.snapshot(hint));
    if (hinted) return hinted;
    const id = (await idsIn(this.storage, 'snapshot')).at(-1);
    const listed = id === undefined ? undefined : await this.snapshot(id);
    if (id !== undefined && !listed)
      throw new Error(`Snapshot ${id} of ${this.storage.location} has vanished`);
    return listed;
  }

  snapshot(id: number): Promise<Snapshot | undefined> {
    return readNumbered<Snapshot>(this.storage, 'snapshot', id);
  }

  async commit(snapshot: Snapshot): Promise<boolean> {
    const isOurs = await this.storage.create(
      `snapshot/snapshot-${snapshot.id}`,
      Buffer.from(jsonOf(snapshot)),
    );
    if (!isOurs || (await this.#mayBeExpiredId(snapshot.id))) return false;
    await this.storage.write('snapshot/LATEST', Buffer.from(String(snapshot.id)));
    return true;
  }

  /** A writer that stalled can create an id that others have since used and expired. The one before it expires first. */
  async #mayBeExpiredId(id: number): Promise<boolean> {
    return !(await this.snapshot(id - 1)) && (await idsIn(this.storage, 'snapshot')).at(-1) !== id;
  }
}
