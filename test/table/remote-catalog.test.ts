import { describe, expect, test } from 'vitest';
import { accountOptions } from '../../src/remote/accounts/options.ts';
import { openRestCatalog } from '../../src/appenders/table/remote/rest-catalog.ts';
import { Unreachable } from '../../src/remote/unreachable.ts';
import { testLakeAccount } from '../../src/appenders/table/test-account.ts';
import { hastyClock } from '../support/clocks.ts';
import { Refused } from '../support/cloud.ts';
import { startRestCatalog } from '../support/rest-catalog.ts';
import { Workspace } from '../support/workspace.ts';

const HOUR_MS = 3_600_000;
const DEFINITION = {
  fields: [{ id: 0, name: 'a', type: 'STRING' }],
  partitionKeys: [],
  primaryKeys: [],
  options: { bucket: '-1' },
};

const snapshotOf = (id) => ({
  version: 3,
  id,
  uuid: `uuid-${id}`,
  schemaId: 0,
  baseManifestList: 'list',
  deltaManifestList: 'list',
  commitUser: 'us',
  commitIdentifier: 2n ** 63n - 1n,
  commitKind: 'APPEND',
  timeMillis: 1,
});

async function setUp(options = {}) {
  const space = new Workspace();
  const server = await startRestCatalog(space, options);
  const clock = hastyClock();
  server.now = server.store.now = clock.now;
  const open = (changes = {}) => {
    const account = accountOptions.parse({ ...server.account, ...changes });
    const accounts = { own: accountOptions.parse(server.store.account) };
    const catalog = openRestCatalog(account, { baseDir: space.root, clock, accounts });
    space.cleanUps.push(() => catalog.close());
    return catalog;
  };
  const newTable = async (catalog = open()) => {
    await catalog.createTable('logs', 'app', DEFINITION);
    const table = await catalog.findTable('logs', 'app');
    await table.storage.write('manifest/list', Buffer.from('x'));
    return table;
  };
  return {
    server,
    clock,
    open,
    newTable,
    loans: () => server.calls.filter((call) => call.endsWith('/token')).length,
  };
}

describe.for(['bearer', 'dlf4', 'openapi'])('with %s', (auth) => {
  test('tables are created, listed, altered and committed to', async () => {
    const { server, open, newTable } = await setUp({ auth });
    const catalog = open();
    expect(await catalog.listTables('logs')).toEqual([]);
    expect(await catalog.findTable('logs', 'app')).toBeUndefined();
    const table = await newTable(catalog);
    for (const name of ['app', '日志', 'c'])
      await catalog.createTable('logs', name, { ...DEFINITION, options: {} });
    expect(await catalog.listTables('logs')).toEqual(['app', '日志', 'c']);
    expect((await catalog.findTable('logs', '日志')).storage.location).toBe(
      'oss://lake/warehouse/logs.db/日志',
    );

    // The second is what a writer meets when another has added the column first.
    for (const type of ['BIGINT', 'DOUBLE']) await table.addColumns([{ name: 'b', type }]);
    const fields = [...DEFINITION.fields, { id: 1, name: 'b', type: 'BIGINT' }];
    expect((await catalog.findTable('logs', 'app')).schema).toEqual({
      ...DEFINITION,
      id: 1,
      highestFieldId: 1,
      fields,
    });

    expect(await table.latestSnapshot()).toBeUndefined();
    const statistics = {
      spec: {},
      recordCount: 1,
      fileSizeInBytes: 2,
      fileCount: 1,
      lastFileCreationTime: 3,
    };
    expect(await table.commit(snapshotOf(1), undefined, [statistics])).toBe(true);
    expect(await table.commit(snapshotOf(1), undefined, [])).toBe(false);
    expect(await table.commit(snapshotOf(2), snapshotOf(1), [])).toBe(true);
    expect(await table.latestSnapshot()).toEqual(snapshotOf(2));
    expect([await table.snapshot(1), await table.snapshot(3)]).toEqual([snapshotOf(1), undefined]);
    expect(await testLakeAccount(accountOptions.parse(server.account), '/')).toBe(
      'Databases in the catalog main lake: 1.',
    );
  });

  test('a wrong secret is refused, and no message quotes one', async () => {
    const { open } = await setUp({ auth });
    const wrong = auth === 'bearer' ? { token: 'wr0ng' } : { accessKeySecret: 'wr0ng' };
    const { message } = await open(wrong)
      .findTable('logs', 'app')
      .catch(({ cause }) => cause);
    expect(message).toMatch(/\(hidden\).*Check the account's token or key$/);
    expect(message).not.toMatch(/wr0ng|STS\.dlf/);
  });
});

test.for(['lose', 'lose-503'])('a commit whose answer meets %s can be found by its number', async (how) => {
  const { server, newTable } = await setUp();
  const table = await newTable();
  server.spoil(/commit$/, how);
  await expect(table.commit(snapshotOf(1), undefined, [])).rejects.toThrow(Unreachable);
  expect(await table.snapshot(1)).toEqual(snapshotOf(1));
});

test('what is missing or strange is never taken for a table with nothing in it', async () => {
  const { server, open, newTable } = await setUp();
  await expect(open({ catalog: 'other' }).findTable('logs', 'app')).rejects.toThrow(
    'Cannot open the catalog other',
  );
  const table = await newTable();
  server.spoil(/snapshot$/, () => ({ body: '<html>Log in' }));
  await expect(table.latestSnapshot()).rejects.toThrow('does not answer as a Paimon REST catalog does');
  server.databases.get('logs').clear();
  await expect(table.latestSnapshot()).rejects.toThrow('No such table');
  await newTable();
  await expect(table.commit(snapshotOf(1), undefined, [])).rejects.toThrow('another id');
});

test('throttling by the gateway is waited out', async () => {
  const { server, open } = await setUp();
  server.spoil(/config/, () => ({ status: 400, body: '{"Code":"Throttling.User","Message":"Slow down"}' }));
  const catalog = open();
  await expect(catalog.listTables('logs')).rejects.toThrow(Unreachable);
  expect(await catalog.listTables('logs')).toEqual([]);
});

describe('a lent key', () => {
  test.for([
    [6, 4.9, 5.1],
    [0.5, 0.2, 0.3],
  ])('that lasts %d hours is kept at %d, and renewed once at %d', async ([life, kept, renewed]) => {
    const { server, clock, open, newTable, loans } = await setUp();
    server.keyLifeMs = life * HOUR_MS;
    const catalog = open();
    await newTable(catalog);
    const { storage } = await catalog.findTable('logs', 'app');
    for (const [hours, expected] of [
      [kept, 1],
      [renewed, 2],
    ]) {
      clock.shiftMs = hours * HOUR_MS;
      await Promise.all([storage.read('a'), storage.read('b')]);
      expect(loans()).toBe(expected);
    }
  });

  test('serves until it expires while the catalog is away', async () => {
    const { server, clock, newTable } = await setUp();
    const { storage } = await newTable();
    server.spoil(/./, new Refused(503), Infinity);
    clock.shiftMs = 5.5 * HOUR_MS;
    expect(await storage.read('manifest/list')).toEqual(Buffer.from('x'));
    clock.shiftMs = 6.1 * HOUR_MS;
    await expect(storage.read('manifest/list')).rejects.toThrow(Unreachable);
  });

  test('that is withdrawn early is replaced', async () => {
    const { server, newTable, loans } = await setUp();
    const { storage } = await newTable();
    for (const key of server.store.keys.values()) key.expiresAtMs = 0;
    expect(await storage.read('manifest/list')).toEqual(Buffer.from('x'));
    expect(loans()).toBe(2);
  });

  test('is not asked for when the account names its own storage, as it must for S3', async () => {
    const { server, open, newTable, loans } = await setUp({ storage: 's3' });
    await expect(newTable()).rejects.toThrow('name an s3 account in the storage option');
    await newTable(open({ storage: 'own' }));
    expect(server.store.objects.has('warehouse/logs.db/app/manifest/list')).toBe(true);
    expect(loans()).toBe(0);
  });
});

test('an external table is committed to through files, and altered through the catalog', async () => {
  const { server, open, newTable } = await setUp();
  await newTable();
  const described = Object.assign(server.databases.get('logs').get('app'), { isExternal: true });
  await expect(open().findTable('logs', 'app')).rejects.toThrow('name an oss account');
  const table = await open({ storage: 'own' }).findTable('logs', 'app');
  expect(await table.commit(snapshotOf(1), undefined, [])).toBe(true);
  await table.addColumns([{ name: 'b', type: 'INT' }]);
  expect(await table.latestSnapshot()).toEqual(snapshotOf(1));
  expect(described).toMatchObject({ latest: 0, schemaId: 1 });
});

test('a catalog cannot send files to a folder of this machine', async () => {
  const { server, open, newTable } = await setUp();
  await newTable();
  server.databases.get('logs').get('app').path = 'file:///var/lake';
  await expect(open().findTable('logs', 'app')).rejects.toThrow('only s3:// and oss:// can be written');
});

test('ossEndpoint takes the place of an endpoint that cannot be reached from here', async () => {
  const { server, open, newTable } = await setUp();
  const ossEndpoint = server.store.url;
  server.handedOutEndpoint = 'http://127.0.0.1:1';
  await expect(newTable()).rejects.toThrow('No answer from http://127.0.0.1:1');
  expect(String(await (await newTable(open({ ossEndpoint }))).storage.read('manifest/list'))).toBe('x');
});
