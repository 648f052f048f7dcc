import { readdirSync, readFileSync } from 'node:fs';
import { startObjectStore } from '../support/object-store.ts';
import { startRestCatalog } from '../support/rest-catalog.ts';
import { TableReader } from './reader.ts';

export const FOLDER = 'lake/logs.db/app';
export const STATE = '.skidway/appenders/sync.lake';

/** JSON lines in `logs/*.log` into the table `logs.app`. */
export function tableConfig(
  appender = {},
  { flow = [{ parse: 'json' }], paths = ['logs/*.log'], ...root } = {},
) {
  const lake = {
    type: 'table',
    warehouse: 'lake',
    database: 'logs',
    table: 'app',
    flow: 'rows',
    ...appender,
  };
  return {
    timeZone: 'UTC',
    sources: { app: { type: 'file', paths } },
    flows: { rows: flow },
    forwarders: { sync: { sources: ['app'], appenders: { lake: JSON.parse(JSON.stringify(lake)) } } },
    ...root,
  };
}

/** Leaves only the fields of the JSON. */
export const NO_SLOTS = { removeFields: ['timestamp', 'level', 'logger', 'thread'] };

export const jsonLines = (records) => records.map((record) => `${JSON.stringify(record)}\n`).join('');
export const range = (from, to) => Array.from({ length: to - from }, (_, index) => from + index);

export function errorRows(space, state = STATE) {
  const names = space.names(`${state}/failed`).filter((name) => /^\d.*\.jsonl$/.test(name));
  const lines = names.flatMap((name) => space.read(`${state}/failed/${name}`).split('\n').slice(0, -1));
  return lines.map((line) => JSON.parse(line));
}

export function localTable(space, folder = FOLDER) {
  const paths = () =>
    space.exists(folder)
      ? readdirSync(space.path(folder), { recursive: true }).filter((path) =>
          /^(?:\w+|.*bucket-0)\/[^/]+$/.test(path),
        )
      : [];
  return new TableReader(paths, (path) => readFileSync(space.path(`${folder}/${path}`)));
}

function storedTable({ objects }) {
  const prefix = 'warehouse/logs.db/app/';
  const paths = () =>
    [...objects.keys()].filter((key) => key.startsWith(prefix)).map((key) => key.slice(prefix.length));
  return new TableReader(paths, (path) => objects.get(prefix + path));
}

/** Writes the schema of a table that somebody else made. */
export function existingTable(space, columns, more = {}) {
  const fields = Object.entries(columns).map(([name, type], id) => ({ id, name, type }));
  const schema = {
    version: 3,
    id: 0,
    fields,
    highestFieldId: fields.length - 1,
    partitionKeys: [],
    primaryKeys: [],
  };
  space.write(
    `${FOLDER}/schema/schema-0`,
    JSON.stringify({ ...schema, options: {}, timeMillis: 1, ...more }),
  );
}

async function bucket(space, type) {
  const store = await startObjectStore(space, type);
  const options = { account: 'lake', warehouse: `${type}://lake/warehouse` };
  const commit = /^PUT .*snapshot\/snapshot-/;
  return {
    options,
    accounts: { lake: store.account },
    table: storedTable(store),
    store,
    server: store,
    commit,
  };
}

/** Each place where a table can be. Remote ones have the `server` that takes each `commit`, and the `store` of files. */
export const LAKES = {
  folder: async (space) => ({ options: {}, accounts: {}, table: localTable(space) }),
  s3: (space) => bucket(space, 's3'),
  oss: (space) => bucket(space, 'oss'),
  async catalog(space) {
    const server = await startRestCatalog(space, { auth: 'dlf4' });
    const { store, account } = server;
    const options = { account: 'lake', warehouse: undefined };
    return {
      options,
      accounts: { lake: account },
      table: storedTable(store),
      store,
      server,
      commit: /^POST .*\/commit/,
    };
  },
};
