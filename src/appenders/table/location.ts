// Where a table is.
import { resolve } from 'node:path';
import { accountOf } from '../../remote/accounts/accounts.ts';
import type { ComponentContext, ConfigContext } from '../../pipeline/component.ts';
import { Refusal, UsageError } from '../../platform/errors.ts';
import { suggestion } from '../../platform/suggest.ts';
import type { Catalog, Table } from './catalog.ts';
import { fileCatalog } from './file-catalog.ts';
import { LocalStorage } from './local-storage.ts';
import type { TableAppenderOptions } from './options.ts';
import { refuseUnsupported } from './paimon/support.ts';

type Environment = Pick<ComponentContext, 'disk' | 'clock'>;

export function tableNameOf({ database, table }: TableAppenderOptions): string {
  return `${database}.${table}`;
}

export function warehouseOf(
  { warehouse, account }: TableAppenderOptions,
  { baseDir, accounts }: ConfigContext,
): string {
  if (account === undefined) return resolve(baseDir, warehouse!);
  const found = accountOf(accounts, account, 's3', 'oss', 'catalog');
  if ((found.type === 'catalog') === (warehouse !== undefined)) {
    const advice =
      warehouse === undefined ? `give warehouse, as ${found.type}://BUCKET/PREFIX` : 'remove warehouse';
    throw new UsageError(`The account "${account}" has the type ${found.type}: ${advice}`);
  }
  return found.type === 'catalog'
    ? `the catalog ${found.catalog} at ${found.url}`
    : warehouse!.replace(/\/+$/, '');
}

/** It uses no network yet. */
export async function openCatalog(
  options: TableAppenderOptions,
  setting: ConfigContext,
  { disk, clock }: Environment,
): Promise<Catalog> {
  const warehouse = warehouseOf(options, setting);
  if (options.account === undefined) return fileCatalog(new LocalStorage(warehouse, disk));
  const { baseDir, accounts } = setting;
  const account = accountOf(accounts, options.account, 's3', 'oss', 'catalog');
  if (account.type === 'catalog')
    return (await import('./remote/rest-catalog.ts')).openRestCatalog(account, { baseDir, clock, accounts });
  const storage = (await import('./remote/object-storage.ts')).openObjectStorage(account, warehouse, {
    baseDir,
    clock,
  });
  return fileCatalog(storage, () => storage.close());
}

export async function usingCatalog<T>(
  opening: Promise<Catalog>,
  work: (catalog: Catalog) => Promise<T>,
): Promise<T> {
  const catalog = await opening;
  try {
    return await work(catalog);
  } finally {
    await catalog.close();
  }
}

/** Gives nothing only for a table that is yet to be created. */
export async function findUsableTable(
  catalog: Catalog,
  options: TableAppenderOptions,
): Promise<Table | undefined> {
  const table = await catalog.findTable(options.database, options.table);
  if (table) refuseUnsupported(table.schema, tableNameOf(options));
  if (table || options.createTable) return table;
  const others = await catalog.listTables(options.database);
  const advice =
    others.length > 0 ? suggestion(options.table, others) : 'create it, or remove createTable: false';
  throw new Refusal(`There is no table ${tableNameOf(options)}: ${advice}`);
}
