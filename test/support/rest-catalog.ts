// A strict stand-in for a Paimon REST catalog such as DLF. It writes schemas and snapshots to its store, as Paimon's own
// server does, so that any reader can open the table's folder.
import { createHmac, randomUUID } from 'node:crypto';
import {
  hashOf,
  headerLines,
  headerNames,
  isTimely,
  json,
  percentEncoded,
  Refused,
  sortedQuery,
  StandIn,
  v4Signature,
} from './cloud.ts';
import { startObjectStore } from './object-store.ts';

const PREFIX = 'clg 1';
const SNAPSHOT_NEEDS = [
  'id',
  'schemaId',
  'baseManifestList',
  'deltaManifestList',
  'commitUser',
  'commitIdentifier',
  'commitKind',
  'timeMillis',
];
const STATISTICS_NEED = [
  'spec',
  'recordCount',
  'fileSizeInBytes',
  'fileCount',
  'lastFileCreationTime',
  'totalBuckets',
];

function need(object, names) {
  for (const name of names)
    if (object?.[name] === undefined) throw new Refused(400, undefined, `${name} is missing`);
}

class RestCatalog extends StandIn {
  keys = { id: 'LTAI-dlf', secret: 'dlf-s3cret', token: 'STS.dlf+token=' };
  bearerToken = 'bearer-s3cret';
  /** Each is a Map of its tables. */
  databases = new Map();
  keyLifeMs = 6 * 3_600_000;
  pageSize = 2;
  #nonces = new Set();

  constructor(auth, store) {
    super();
    Object.assign(this, { auth, store });
  }

  get account() {
    const { id, secret, token } = this.keys;
    const key = { accessKeyId: id, accessKeySecret: secret, securityToken: token, signature: this.auth };
    const login = {
      bearer: { token: this.bearerToken },
      openapi: key,
      dlf4: { ...key, region: 'cn-hangzhou' },
    };
    return { type: 'catalog', url: this.url, catalog: 'main lake', ...login[this.auth] };
  }

  /** The `code` of a refusal is the type of resource that it is about. */
  refuse({ status, code, message }) {
    return json({ code: status, message, resourceType: code ?? null, resourceName: null }, status);
  }

  answer(call) {
    this.#authenticate(call);
    const { method, query, headers } = call;
    const [version, prefix, kind, database, , table, ...rest] = call.path
      .split('/')
      .slice(1)
      .map(decodeURIComponent);
    if (call.path === '/v1/config') {
      if (query.warehouse !== 'main lake') throw new Refused(404, 'CATALOG', 'No such catalog');
      return json({ defaults: { prefix: 'old', 'header.X-Tenant': 'a' }, overrides: { prefix: PREFIX } });
    }
    if (version !== 'v1' || prefix !== PREFIX || kind !== 'databases' || headers['x-tenant'] !== 'a')
      throw new Refused(400, undefined, 'The configuration was not followed');
    if (method === 'POST' && headers['content-type'] !== 'application/json') throw new Refused(415);
    const content = method === 'POST' ? JSON.parse(call.body) : undefined;
    if (database === undefined)
      return content ? this.#createDatabase(content) : this.#page('databases', this.databases, query);
    const tables = this.databases.get(database);
    if (!tables) throw new Refused(404, 'DATABASE', 'No such database');
    if (!call.path.includes('/tables')) return json({ name: database });
    if (table === undefined)
      return content ? this.#createTable(tables, content) : this.#page('tables', tables, query);
    if (!tables.has(table)) throw new Refused(404, 'TABLE', 'No such table');
    return this.#answerFor(tables.get(table), rest, content, call.body.toString());
  }

  #answerFor(table, [action, version], content, text) {
    const { id, folder, schemaId, schema, isExternal, latest } = table;
    const path = table.path ?? `${this.store.type}://lake/${folder}`;
    if (action === undefined)
      return content ? this.#alter(table, content) : json({ id, path, isExternal, schemaId, schema });
    if (action === 'token') return this.#lendKey(table);
    if (action === 'commit') return this.#commit(table, content, text);
    // As text, since a snapshot can hold integers that a double would round.
    const snapshot = this.store.objects.get(
      `${folder}/snapshot/snapshot-${action === 'snapshot' ? latest : version}`,
    );
    if (!snapshot) throw new Refused(404, 'SNAPSHOT', 'No such snapshot');
    return {
      body:
        action === 'snapshot'
          ? `{"snapshot":{"snapshot":${snapshot},"recordCount":0}}`
          : `{"snapshot":${snapshot}}`,
    };
  }

  #page(member, map, { pageToken = '0' }) {
    const end = Number(pageToken) + this.pageSize;
    return json({
      [member]: [...map.keys()].slice(Number(pageToken), end),
      nextPageToken: end < map.size ? String(end) : null,
    });
  }

  #createDatabase(content) {
    need(content, ['name', 'options']);
    if (this.databases.has(content.name)) throw new Refused(409, 'DATABASE');
    this.databases.set(content.name, new Map());
    return {};
  }

  #createTable(tables, { identifier, schema }) {
    need(identifier, ['database', 'object']);
    need(schema, ['fields', 'partitionKeys', 'primaryKeys', 'options']);
    if (tables.has(identifier.object)) throw new Refused(409, 'TABLE');
    const folder = `warehouse/${identifier.database}.db/${identifier.object}`;
    const table = { id: randomUUID(), folder, isExternal: false, schemaId: -1, latest: 0, statistics: [] };
    tables.set(identifier.object, table);
    return this.#saveSchema(table, schema);
  }

  #alter(table, { changes }) {
    const fields = structuredClone(table.schema.fields);
    for (const { action, fieldNames, dataType, comment, newDataType, newComment } of changes) {
      const field = fields.find(({ name }) => name === fieldNames[0]);
      if (action === 'updateColumnType' && field && newDataType) field.type = newDataType;
      else if (action === 'updateColumnComment' && field) field.description = newComment;
      else if (action !== 'addColumn' || fieldNames.length !== 1 || !dataType) throw new Refused(400);
      else if (field) throw new Refused(409, 'COLUMN');
      else fields.push({ id: fields.length, name: fieldNames[0], type: dataType, description: comment });
    }
    return this.#saveSchema(table, { ...table.schema, fields });
  }

  #saveSchema(table, schema) {
    Object.assign(table, { schema, schemaId: table.schemaId + 1 });
    const file = {
      version: 3,
      id: table.schemaId,
      ...schema,
      highestFieldId: schema.fields.length - 1,
      timeMillis: this.now(),
    };
    this.store.objects.set(
      `${table.folder}/schema/schema-${table.schemaId}`,
      Buffer.from(JSON.stringify(file)),
    );
    return {};
  }

  #commit(table, { tableId, baseSnapshotUuid, snapshot, statistics }, text) {
    if (tableId !== table.id) throw new Refused(404, 'TABLE', 'The table has another id');
    need(snapshot, SNAPSHOT_NEEDS);
    for (const partition of statistics) need(partition, STATISTICS_NEED);
    for (const list of [snapshot.baseManifestList, snapshot.deltaManifestList])
      if (!this.store.objects.has(`${table.folder}/manifest/${list}`))
        throw new Refused(400, undefined, `${list} is missing`);
    if (snapshot.id !== table.latest + 1 || baseSnapshotUuid !== table.uuid) return json({ success: false });
    const exact = JSON.parse(
      text.replaceAll(/(?<="(?:commitIdentifier|watermark)":)-?\d+/g, '"@$&@"'),
    ).snapshot;
    const file = JSON.stringify(exact).replaceAll(/"@(-?\d+)@"/g, '$1');
    this.store.objects.set(`${table.folder}/snapshot/snapshot-${snapshot.id}`, Buffer.from(file));
    this.store.objects.set(`${table.folder}/snapshot/LATEST`, Buffer.from(String(snapshot.id)));
    Object.assign(table, { latest: snapshot.id, uuid: snapshot.uuid });
    table.statistics.push(...statistics);
    return json({ success: true });
  }

  #lendKey({ folder }) {
    const key = {
      secret: randomUUID(),
      token: `CAIS+${randomUUID()}=`,
      expiresAtMs: this.now() + this.keyLifeMs,
      prefix: `${folder}/`,
    };
    const id = `STS.${randomUUID()}`;
    this.store.keys.set(id, key);
    const token = {
      'fs.oss.accessKeyId': id,
      'fs.oss.accessKeySecret': key.secret,
      'fs.oss.securityToken': key.token,
      'fs.oss.endpoint': this.handedOutEndpoint ?? this.store.url,
      'fs.oss.region': this.store.region,
    };
    return json({ token, expiresAtMillis: key.expiresAtMs });
  }

  #authenticate(call) {
    const { headers, body } = call;
    if (this.auth !== 'bearer' && body.length > 0 && headers['content-md5'] !== hashOf('md5', body, 'base64'))
      throw new Refused(400, undefined, 'Content-MD5 does not match');
    const { text, expected } =
      this.auth === 'bearer'
        ? { text: headers.authorization, expected: `Bearer ${this.bearerToken}` }
        : this.auth === 'dlf4'
          ? this.#dlf4(call)
          : this.#openApi(call);
    if (headers.authorization !== expected) throw new Refused(401, undefined, `Not authorized: ${text}`);
  }

  #dlf4(call) {
    const { method, path, headers } = call;
    const time = headers['x-dlf-date'];
    if (
      !isTimely(time, this.now()) ||
      headers['x-dlf-version'] !== 'v1' ||
      headers['x-dlf-security-token'] !== this.keys.token
    )
      throw new Refused(401, undefined, 'A header is wrong');
    const query = sortedQuery(call).map(([name, value]) => `${name}=${percentEncoded(value)}`);
    const text = `${method}\n${path}\n${query.join('&')}\n${headerLines(call, headerNames(call, /^(content-md5|content-type|x-dlf-)/))}UNSIGNED-PAYLOAD`;
    const scope = `${time.slice(0, 8)}/cn-hangzhou/DlfNext/aliyun_v4_request`;
    const signature = v4Signature('DLF4-HMAC-SHA256', `aliyun_v4${this.keys.secret}`, time, scope, text);
    return { text, expected: `DLF4-HMAC-SHA256 Credential=${this.keys.id}/${scope},Signature=${signature}` };
  }

  #openApi(call) {
    const { method, path, headers } = call;
    need(headers, [
      'x-acs-signature-method',
      'x-acs-signature-nonce',
      'x-acs-signature-version',
      'x-acs-version',
    ]);
    const nonce = headers['x-acs-signature-nonce'];
    if (
      !isTimely(headers.date, this.now()) ||
      this.#nonces.has(nonce) ||
      headers['x-acs-security-token'] !== this.keys.token
    )
      throw new Refused(401, undefined, 'A header is wrong');
    this.#nonces.add(nonce);
    const query = sortedQuery(call).map((pair) => pair.join('='));
    const text =
      [method, headers.accept, headers['content-md5'], headers['content-type'], headers.date, ''].join('\n') +
      headerLines(call, headerNames(call, /^x-acs-/)) +
      decodeURIComponent(path) +
      (query.length > 0 ? `?${query.join('&')}` : '');
    return {
      text,
      expected: `acs ${this.keys.id}:${createHmac('sha1', this.keys.secret).update(text).digest('base64')}`,
    };
  }
}

/** `auth` is `bearer`, `dlf4` or `openapi`. It lends keys for its store, which suit OSS alone. */
export async function startRestCatalog(space, { auth = 'bearer', storage = 'oss' } = {}) {
  return new RestCatalog(auth, await startObjectStore(space, storage)).listen(space);
}
