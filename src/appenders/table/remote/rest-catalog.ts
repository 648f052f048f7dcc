import type { Agent } from 'undici';
import { type AccountOf, accountOf, type Accounts } from '../../../remote/accounts/accounts.ts';
import { httpClient } from '../../../remote/http.ts';
import { readKeyFile } from '../../../remote/accounts/key-file.ts';
import type { Clock } from '../../../platform/clock.ts';
import type { Catalog, Table, TableDefinition } from '../catalog.ts';
import { FileTable } from '../file-catalog.ts';
import type { Schema } from '../paimon/metadata.ts';
import type { Storage } from '../storage.ts';
import { TemporaryKeys } from './temporary-keys.ts';
import { callObjects, type ObjectAccount } from '../../../remote/objects/request.ts';
import { bucketFolderOf } from '../../../remote/objects/address.ts';
import { ObjectStorage, type RemoteContext } from './object-storage.ts';
import { RestClient, unlessRefused } from './rest-client.ts';
import { RestTable } from './rest-table.ts';

interface Description {
  readonly id: string;
  readonly path: string;
  readonly isExternal?: boolean;
  readonly schemaId: number;
  readonly schema: Partial<TableDefinition>;
}

export function openRestCatalog(
  account: AccountOf<'catalog'>,
  context: RemoteContext & { accounts: Accounts },
): Catalog {
  return new RestCatalog(account, context);
}

class RestCatalog implements Catalog {
  readonly #client: RestClient;
  readonly #clock: Clock;
  readonly #storageAccount: ObjectAccount | undefined;
  readonly #storageClient: Agent;
  /** By table id and folder, so that a lent key outlasts a new look at its table. */
  readonly #storages = new Map<string, Storage>();

  constructor(account: AccountOf<'catalog'>, context: RemoteContext & { accounts: Accounts }) {
    this.#client = new RestClient(account, context);
    this.#clock = context.clock;
    this.#storageAccount =
      account.storage === undefined ? undefined : accountOf(context.accounts, account.storage, 's3', 'oss');
    this.#storageClient = httpClient(readKeyFile((this.#storageAccount ?? account).ca, context.baseDir));
  }

  async listTables(database: string): Promise<string[]> {
    return (await unlessRefused(this.#client.list(['databases', database, 'tables']), 404)) ?? [];
  }

  async findTable(database: string, name: string): Promise<Table | undefined> {
    const path = ['databases', database, 'tables', name];
    const found = (await unlessRefused(this.#client.get(path), 404)) as Description | undefined;
    if (!found) return undefined;
    const { fields, partitionKeys = [], primaryKeys = [], options = {} } = found.schema ?? {};
    if (!fields || typeof found.path !== 'string') throw this.#client.strangeAnswer();
    const highestFieldId = Math.max(...fields.map(({ id }) => id));
    const schema: Schema = {
      id: found.schemaId,
      fields,
      highestFieldId,
      partitionKeys,
      primaryKeys,
      options,
    };
    const key = `${found.id} ${found.path}`;
    if (!this.#storages.has(key)) this.#storages.set(key, this.#storageOf(found, path));
    const storage = this.#storages.get(key)!;
    const table = new RestTable(this.#client, { path, id: found.id, schema, storage });
    if (!found.isExternal) return table;
    // The catalog keeps only the schema of an external table. Every other writer commits to it through files.
    return Object.assign(new FileTable(storage, schema), {
      addColumns: table.addColumns.bind(table),
      changeColumns: table.changeColumns.bind(table),
    });
  }

  async createTable(database: string, name: string, definition: TableDefinition): Promise<void> {
    // A key may be allowed to make tables but not databases, so it first looks.
    if (!(await unlessRefused(this.#client.get(['databases', database]), 404)))
      await unlessRefused(this.#client.post(['databases'], { name: database, options: {} }), 409);
    const { fields, partitionKeys, primaryKeys, options } = definition;
    const request = {
      identifier: { database, object: name },
      schema: { fields, partitionKeys, primaryKeys, options },
    };
    await unlessRefused(this.#client.post(['databases', database, 'tables'], request), 409);
  }

  async close(): Promise<void> {
    await Promise.all([this.#client.close(), this.#storageClient.destroy()]);
  }

  #storageOf(table: Description, path: readonly string[]): Storage {
    const [folder, own] = [bucketFolderOf(table.path), this.#storageAccount];
    const where = `${this.#client.location} keeps the table in ${table.path}`;
    if (!folder) throw new Error(`${where}, and only s3:// and oss:// can be written`);
    // A catalog lends keys only for the storage that it manages.
    if (folder.type !== (own?.type ?? (!table.isExternal && 'oss')))
      throw new Error(
        `${where}: name an ${folder.type} account in the storage option of the catalog's account`,
      );
    const temporaryKeys = new TemporaryKeys(this.#client, path, this.#clock);
    return new ObjectStorage(folder, (call) => {
      const callWith = (account: ObjectAccount): ReturnType<typeof callObjects> =>
        callObjects(this.#storageClient, account, call, this.#clock.now());
      return own ? callWith(own) : temporaryKeys.use(callWith);
    });
  }
}
