// A strict stand-in for Simple Log Service: one project, `shop`, with one Logstore, `app`.
import { createHmac } from 'node:crypto';
import { compressSync } from 'lz4-napi';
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

const KEY_SPACE = 2n ** 128n - 1n;
const hexKey = (key) => key.toString(16).padStart(32, '0');

function varint(value) {
  const bytes = [];
  for (; value >= 0x80; value = Math.floor(value / 0x80)) bytes.push((value % 0x80) | 0x80);
  return Buffer.from([...bytes, value]);
}

/** A protobuf field of bytes. */
export function sized(number, ...parts) {
  const bytes = Buffer.concat(parts.map((part) => (typeof part === 'string' ? Buffer.from(part) : part)));
  return Buffer.concat([varint(number * 8 + 2), varint(bytes.length), bytes]);
}

const pairs = (number, members) =>
  (Array.isArray(members) ? members : Object.entries(members)).map(([key, value]) =>
    sized(number, sized(1, key), sized(2, value)),
  );

/** One group, as a member of a list. A log is an object or a list of pairs, of strings or buffers. */
export function encodeGroup(logs, { time, nanos, topic, source, tags = {} }) {
  const fraction =
    nanos === undefined ? [] : [Buffer.of(4 * 8 + 5), Buffer.from(Uint32Array.of(nanos).buffer)];
  return sized(
    1,
    Buffer.concat(logs.map((log) => sized(1, Buffer.of(8), varint(time), ...pairs(2, log), ...fraction))),
    ...(topic === undefined ? [] : [sized(3, topic)]),
    ...(source === undefined ? [] : [sized(4, source)]),
    ...pairs(6, tags),
  );
}

/** The service's cursors are `counting`, but it promises nothing of them. */
const CURSOR_FORMS = {
  counting: (number) => Buffer.from(String(number)).toString('base64'),
  falling: (number) => CURSOR_FORMS.counting(10n ** 19n - number),
  opaque: (number) => hashOf('sha256', String(number), 'base64'),
};

class Sls extends StandIn {
  keys = { id: 'LTAI-stand-in', secret: 'sls-s3cret', token: undefined };
  region = 'cn-hangzhou';
  shards = new Map();
  /** What a cursor older than retention gets: `jump` ahead without a word, or `refuse`. */
  onExpired = 'jump';
  /** The service may give fewer groups than it is asked for. */
  mostGroups = 1000;
  #form;
  #nextShard = 0;
  #turn = 0;
  #packed = new Map();

  constructor(count, cursors) {
    super();
    this.#form = CURSOR_FORMS[cursors];
    const edge = (index) => (KEY_SPACE * BigInt(index)) / BigInt(count);
    for (let index = 0; index < count; index++) this.#addShard(edge(index), edge(index + 1));
  }

  get account() {
    const { id, secret, token } = this.keys;
    const keys = { accessKeyId: id, accessKeySecret: secret, ...(token && { securityToken: token }) };
    return { type: 'sls', endpoint: this.url, project: 'shop', ...keys };
  }

  writable() {
    return [...this.shards.values()].filter(({ status }) => status === 'readwrite').map(({ id }) => id);
  }

  /** Writes one group: to `shard`, to the shard that owns the hash of `hashKey`, or to each in turn. */
  put(logs, { shard, hashKey, arrivalMs = this.now(), ...group } = {}) {
    const open = this.writable().map((id) => this.shards.get(id));
    const key = hashKey === undefined ? undefined : BigInt(`0x${hashOf('md5', hashKey)}`);
    const target =
      this.shards.get(shard) ??
      open.find(({ from, to }) => from <= key && key < to) ??
      open[this.#turn++ % open.length];
    const second = Math.floor(arrivalMs / 1000);
    target.groups.push({
      second,
      bytes: Buffer.isBuffer(logs) ? logs : encodeGroup(logs, { time: second, ...group }),
    });
  }

  split(id) {
    const { from, to } = Object.assign(this.shards.get(id), { status: 'readonly' });
    return [this.#addShard(from, (from + to) / 2n), this.#addShard((from + to) / 2n, to)];
  }

  /** Merges a shard with its neighbour on the right. */
  merge(id) {
    const left = this.shards.get(id);
    const right = this.shards.get(this.writable().find((other) => this.shards.get(other).from === left.to));
    left.status = right.status = 'readonly';
    return this.#addShard(left.from, right.to);
  }

  /** Retention takes the oldest groups that remain. */
  expire(id, count) {
    this.shards.get(id).begin += count;
  }

  #addShard(from, to) {
    const id = this.#nextShard++;
    // As at the service, cursors count from the shard's creation in nanoseconds, which a double cannot hold.
    const base = BigInt(this.now()) * 1_000_000n + 123_457n * BigInt(id);
    this.shards.set(id, {
      id,
      from,
      to,
      status: 'readwrite',
      base,
      begin: 0,
      groups: [],
      indexes: new Map(),
    });
    return id;
  }

  refuse({ status, code, message }) {
    const answer = json({ errorCode: code, errorMessage: message }, status);
    return { ...answer, headers: { ...answer.headers, 'x-log-requestid': '5F3A' } };
  }

  answer(call) {
    this.#authenticate(call);
    if (!call.headers.host.startsWith('shop.')) throw new Refused(404, 'ProjectNotExist');
    if (call.method !== 'GET') throw new Refused(405, 'MethodNotAllowed');
    if (call.path === '/logstores') return json({ count: 1, total: 1, logstores: ['app'] });
    const [, logstore, id] = /^\/logstores\/([^/]+)\/shards(?:\/(\d+))?$/.exec(call.path) ?? [];
    if (logstore !== 'app') throw new Refused(404, 'LogStoreNotExist', `logstore ${logstore} does not exist`);
    if (id === undefined) return this.#list();
    const shard = this.shards.get(Number(id));
    if (!shard) throw new Refused(400, 'ShardNotExist');
    if (call.query.type === 'cursor')
      return json({ cursor: this.#cursorAt(shard, indexAt(shard, call.query.from)) });
    if (call.query.type === 'cursor_time') {
      const group = shard.groups[this.#startOf(shard, call.query.cursor)];
      return json({ cursor_time: group?.second ?? Math.floor(this.now() / 1000) });
    }
    if (/^logs?$/.test(call.query.type)) return this.#pull(shard, call);
    throw new Refused(400, 'ParameterInvalid', 'type');
  }

  #list() {
    // The service promises no order.
    const shards = [...this.shards.values()].toReversed();
    return json(
      shards.map(({ id, status, from, to, base }) => ({
        shardID: id,
        status,
        inclusiveBeginKey: hexKey(from),
        exclusiveEndKey: hexKey(to),
        createTime: Number(base / 1_000_000_000n),
      })),
    );
  }

  #pull(shard, { query, headers }) {
    const count = Number(query.count);
    if (!(count >= 1 && count <= 1000)) throw new Refused(400, 'ParameterInvalid', 'count');
    if (headers.accept !== 'application/x-protobuf') throw new Refused(400, 'InvalidAccept');
    if (!/lz4/.test(headers['accept-encoding'])) throw new Refused(400, 'InvalidAcceptEncoding');
    const from = this.#startOf(shard, query.cursor);
    const end = query.end_cursor ? indexOf(shard, query.end_cursor) : shard.groups.length;
    const to = Math.max(Math.min(end, from + count, from + this.mostGroups), from);

    const key = `${shard.id} ${from} ${to}`;
    if (!this.#packed.has(key))
      this.#packed.set(
        key,
        compressSync(Buffer.concat(shard.groups.slice(from, to).map(({ bytes }) => bytes))),
      );
    const packed = this.#packed.get(key);
    return {
      headers: {
        'content-type': 'application/x-protobuf',
        'x-log-cursor': this.#cursorAt(shard, to),
        'x-log-count': to - from,
        'x-log-bodyrawsize': packed.readUInt32LE(0),
        'x-log-compresstype': 'lz4',
      },
      body: packed.subarray(4),
    };
  }

  #cursorAt({ base, indexes }, index) {
    const cursor = this.#form(base + BigInt(index));
    indexes.set(cursor, index);
    return cursor;
  }

  #startOf(shard, cursor) {
    const asked = indexOf(shard, cursor);
    if (asked < shard.begin && this.onExpired === 'refuse') throw new Refused(400, 'InvalidCursor');
    return Math.max(asked, shard.begin);
  }

  #authenticate(call) {
    const { authorization = '', date, ...headers } = call.headers;
    if (headers['x-log-apiversion'] !== '0.6.0') throw new Refused(400, 'InvalidAPIVersion');
    if (headers['x-log-bodyrawsize'] === undefined) throw new Refused(400, 'MissingBodyRawSize');
    const [, id] = /^(?:LOG |SLS4-HMAC-SHA256 Credential=)([^:/]+)/.exec(authorization) ?? [];
    if (id !== this.keys.id || headers['x-acs-security-token'] !== this.keys.token)
      throw new Refused(401, 'Unauthorized', 'AccessKeyId not found');
    if (!isTimely(headers['x-log-date'] ?? date, this.now())) throw new Refused(400, 'RequestTimeTooSkewed');
    const { text, expected } = authorization.startsWith('LOG ') ? this.#v1(call) : this.#v4(call);
    if (authorization !== expected) throw new Refused(401, 'SignatureNotMatch', `The server signed: ${text}`);
  }

  #v1(call) {
    const { method, path, headers } = call;
    const query = sortedQuery(call).map(([name, value]) => `${name}=${value}`);
    const text =
      `${method}\n${headers['content-md5'] ?? ''}\n${headers['content-type'] ?? ''}\n${headers.date}\n` +
      headerLines(call, headerNames(call, /^x-(log|acs)-/)) +
      (query.length > 0 ? `${path}?${query.join('&')}` : path);
    const hash = headers['x-log-signaturemethod'].replace('hmac-', '');
    return {
      text,
      expected: `LOG ${this.keys.id}:${createHmac(hash, this.keys.secret).update(text).digest('base64')}`,
    };
  }

  #v4(call) {
    const { method, path, headers, body } = call;
    const names = headerNames(call, /^(host$|content-type$|x-log-|x-acs-)/);
    const query = sortedQuery(call).map(([name, value]) =>
      value ? `${name}=${percentEncoded(value)}` : name,
    );
    const text = [
      method,
      path,
      query.join('&'),
      headerLines(call, names),
      names.join(';'),
      hashOf('sha256', body),
    ].join('\n');
    const scope = `${headers['x-log-date'].slice(0, 8)}/${this.region}/sls/aliyun_v4_request`;
    const signature = v4Signature(
      'SLS4-HMAC-SHA256',
      `aliyun_v4${this.keys.secret}`,
      headers['x-log-date'],
      scope,
      text,
    );
    return { text, expected: `SLS4-HMAC-SHA256 Credential=${this.keys.id}/${scope},Signature=${signature}` };
  }
}

function indexOf({ indexes }, cursor) {
  if (!indexes.has(cursor)) throw new Refused(400, 'InvalidCursor');
  return indexes.get(cursor);
}

function indexAt({ begin, groups }, from) {
  if (from === 'begin') return begin;
  if (from === 'end') return groups.length;
  if (!/^\d+$/.test(from)) throw new Refused(400, 'ParameterInvalid', 'from');
  const index = groups.findIndex(({ second }) => second >= Number(from));
  return index === -1 ? groups.length : Math.max(index, begin);
}

export const startSls = (space, { shards = 2, cursors = 'counting' } = {}) =>
  new Sls(shards, cursors).listen(space);
