// A strict stand-in for S3 or OSS, with one bucket, `lake`.
import {
  hashOf,
  headerLines,
  headerNames,
  isTimely,
  percentEncoded,
  Refused,
  StandIn,
  v4Signature,
} from './cloud.ts';

const tag = (name, text) =>
  `<${name}>${String(text).replaceAll('&', '&amp;').replaceAll('<', '&lt;')}</${name}>`;

const xml = (root, inner, status = 200) => ({
  status,
  headers: { 'content-type': 'application/xml' },
  body: `<?xml version="1.0" encoding="UTF-8"?>\n<${root}>${inner}</${root}>`,
});

/** As under KMS, it is not the body's MD5. */
const etagOf = (body) => `"${hashOf('md5', `key ${body.length} ${hashOf('md5', body)}`)}"`;

const encodedPath = (path) =>
  path
    .split('/')
    .map((part) => percentEncoded(decodeURIComponent(part)))
    .join('/');

const encodedQuery = ({ query }) =>
  Object.entries(query)
    .map((pair) => pair.map(percentEncoded))
    .sort(([a], [b]) => (a < b ? -1 : 1));

class ObjectStore extends StandIn {
  objects = new Map();
  /** By id: `secret`, and for a temporary key `token`, `expiresAtMs` and the `prefix` that it is good for. */
  keys = new Map([['owner', { secret: 'store/s3cret+' }]]);
  region = 'cn-hangzhou';
  pageSize = 1000;
  /** As a server that does not know the header does, or OSS in a bucket with versioning. */
  alwaysOverwrites = false;
  /** As for a key that may only put objects. */
  isPutOnly = false;
  metadata = new Map();
  uploads = new Map();
  bytesSent = 0;

  constructor(type) {
    super();
    this.type = type;
  }

  get account() {
    const { secret, token } = this.keys.get('owner');
    const [secretOption, tokenOption] =
      this.type === 's3' ? ['secretAccessKey', 'sessionToken'] : ['accessKeySecret', 'securityToken'];
    const keys = { accessKeyId: 'owner', [secretOption]: secret, ...(token && { [tokenOption]: token }) };
    return { type: this.type, endpoint: this.url, region: this.region, ...keys };
  }

  refuse({ status, code, message }) {
    return xml('Error', tag('Code', code) + tag('Message', message), status);
  }

  answer(call) {
    const inHost = /^([a-z].*)\.127\.0\.0\.1:/.exec(call.headers.host)?.[1];
    if (this.type === 'oss' && !inHost && call.path !== '/')
      throw new Refused(403, 'SecondLevelDomainForbidden');
    const [, bucket, encodedKey] = /^\/([^/]*)\/?(.*)$/.exec(inHost ? `/${inHost}${call.path}` : call.path);
    const key = decodeURIComponent(encodedKey);
    const { prefix = '' } = this.#authenticate(call, bucket ? `/${bucket}/${encodedKey}` : '/');
    if (!(key || (call.query.prefix ?? '')).startsWith(prefix)) throw new Refused(403, 'AccessDenied');
    if (!bucket)
      return xml('ListAllMyBucketsResult', `<Buckets><Bucket>${tag('Name', 'lake')}</Bucket></Buckets>`);
    if (bucket !== 'lake') throw new Refused(404, 'NoSuchBucket');
    if (this.isPutOnly && !['PUT', 'POST'].includes(call.method)) throw new Refused(403, 'AccessDenied');
    if (!key) return this.#list(call.query);
    if ('uploads' in call.query || 'uploadId' in call.query) return this.#multipart(key, call);
    if (call.method === 'PUT') return this.#put(key, call);
    if (call.method === 'DELETE') return (this.objects.delete(key), { status: 204 });
    if (!this.objects.has(key)) throw new Refused(404, 'NoSuchKey');
    const body = this.objects.get(key);
    const [, first, last] = /^bytes=(\d+)-(\d+)$/.exec(call.headers.range) ?? [];
    const part = first ? body.subarray(Number(first), Number(last) + 1) : body;
    const range = first && { 'content-range': `bytes ${first}-${last}/${body.length}` };
    this.bytesSent += part.length;
    const headers = { 'content-length': part.length, 'last-modified': new Date(0).toUTCString() };
    return {
      status: first ? 206 : 200,
      headers: { ...headers, ...range, ...this.metadata.get(key) },
      body: part,
    };
  }

  #multipart(key, { method, query, headers, body }) {
    if ('uploads' in query) {
      const id = `up+load/${this.calls.length}`;
      this.uploads.set(id, { headers, parts: new Map() });
      return xml('InitiateMultipartUploadResult', tag('UploadId', id));
    }
    const upload = this.uploads.get(query.uploadId);
    if (!upload) throw new Refused(404, 'NoSuchUpload');
    if (method === 'DELETE') return (this.uploads.delete(query.uploadId), { status: 204 });
    if (method === 'PUT') {
      if (headers['content-md5'] !== hashOf('md5', body, 'base64')) throw new Refused(400, 'BadDigest');
      upload.parts.set(`${query.partNumber} ${etagOf(body)}`, body);
      return { headers: { etag: etagOf(body) } };
    }
    const named = [...String(body).matchAll(/<PartNumber>(\d+)<\/PartNumber><ETag>([^<]+)/g)];
    const parts = named.map(([, number, etag]) => upload.parts.get(`${number} ${etag}`));
    if (parts.includes(undefined)) throw new Refused(400, 'InvalidPart');
    if (parts.slice(0, -1).some(({ length }) => length < 5 * 1024 ** 2))
      throw new Refused(400, 'EntityTooSmall');
    this.#put(key, {
      headers: { ...upload.headers, ...headers, 'content-md5': undefined },
      body: Buffer.concat(parts),
    });
    this.uploads.delete(query.uploadId);
    return xml('CompleteMultipartUploadResult', tag('Key', key));
  }

  #put(key, { headers, body }) {
    if (headers['content-length'] === undefined) throw new Refused(411, 'MissingContentLength');
    if (headers['content-md5'] && headers['content-md5'] !== hashOf('md5', body, 'base64'))
      throw new Refused(400, 'InvalidDigest');
    if (this.type === 'oss' && headers['if-none-match']) throw new Refused(400, 'NotImplemented');
    if (this.objects.has(key) && !this.alwaysOverwrites) {
      if (headers['if-none-match'] === '*') throw new Refused(412, 'PreconditionFailed');
      if (this.type === 'oss' && headers['x-oss-forbid-overwrite'] === 'true')
        throw new Refused(409, 'FileAlreadyExists');
    }
    this.objects.set(key, body);
    this.metadata.set(
      key,
      Object.fromEntries(Object.entries(headers).filter(([name]) => name.includes('-meta-'))),
    );
    return { headers: { etag: etagOf(body) } };
  }

  #list({ prefix = '', delimiter, ...query }) {
    if (query['list-type'] !== '2') throw new Refused(400, 'InvalidArgument', 'list-type');
    const after = Buffer.from(query['continuation-token'] ?? '', 'base64').toString();
    const entryOf = (key) =>
      key.slice(0, (delimiter && key.indexOf(delimiter, prefix.length) + 1) || undefined);
    const entries = new Set([...this.objects.keys()].filter((key) => key.startsWith(prefix)).map(entryOf));
    const rest = [...entries].filter((entry) => entry > after).sort((a, b) => (a < b ? -1 : 1));
    const page = rest.slice(0, Math.min(this.pageSize, Number(query['max-keys'] ?? 100)));
    const listed = page.map((entry) =>
      delimiter && entry !== prefix && entry.endsWith(delimiter)
        ? `<CommonPrefixes>${tag('Prefix', entry)}</CommonPrefixes>`
        : `<Contents>${tag('Key', entry)}${tag('Size', this.objects.get(entry).length)}${tag('LastModified', new Date(0).toISOString())}</Contents>`,
    );
    const next =
      rest.length > page.length
        ? tag('NextContinuationToken', Buffer.from(page.at(-1)).toString('base64'))
        : '';
    return xml(
      'ListBucketResult',
      tag('Prefix', prefix) + tag('IsTruncated', next !== '') + next + listed.join(''),
    );
  }

  #authenticate(call, resource) {
    const { headers } = call;
    const own = this.type === 's3' ? 'x-amz' : 'x-oss';
    const [, id, scope, signedHeaders, signature] =
      /Credential=([^/]+)\/([^,]+), ?(?:SignedHeaders=([^,]+), ?)?Signature=(\w+)$/.exec(
        headers.authorization,
      ) ?? [];
    const key = this.keys.get(id);
    if (!key) throw new Refused(403, 'InvalidAccessKeyId');
    if (headers[`${own}-security-token`] !== key.token) throw new Refused(403, 'InvalidSecurityToken');
    if (this.now() >= key.expiresAtMs) throw new Refused(403, 'SecurityTokenExpired');
    const time = headers[`${own}-date`];
    if (!isTimely(time, this.now())) throw new Refused(403, 'RequestTimeTooSkewed');
    const ending = this.type === 's3' ? 's3/aws4_request' : 'oss/aliyun_v4_request';
    if (scope !== `${time.slice(0, 8)}/${this.region}/${ending}`)
      throw new Refused(400, 'AuthorizationHeaderMalformed');
    const text =
      this.type === 's3' ? canonicalS3(call, signedHeaders.split(';')) : canonicalOss(call, resource);
    const [algorithm, salt] =
      this.type === 's3' ? ['AWS4-HMAC-SHA256', 'AWS4'] : ['OSS4-HMAC-SHA256', 'aliyun_v4'];
    if (
      !headers.authorization.startsWith(`${algorithm} `) ||
      signature !== v4Signature(algorithm, salt + key.secret, time, scope, text)
    )
      throw new Refused(403, 'SignatureDoesNotMatch', `The server signed: ${text}`);
    return key;
  }
}

function canonicalS3(call, names) {
  const bodyHash = call.headers['x-amz-content-sha256'];
  if (bodyHash !== 'UNSIGNED-PAYLOAD' && bodyHash !== hashOf('sha256', call.body))
    throw new Refused(400, 'XAmzContentSHA256Mismatch');
  if (!headerNames(call, /^(host$|x-amz-)/).every((name) => names.includes(name)))
    throw new Refused(403, 'AccessDenied', 'There were headers present in the request which were not signed');
  const query = encodedQuery(call).map((pair) => pair.join('='));
  return [
    call.method,
    encodedPath(call.path),
    query.join('&'),
    headerLines(call, names),
    names.join(';'),
    bodyHash,
  ].join('\n');
}

function canonicalOss(call, resource) {
  const query = encodedQuery(call).map(([name, value]) => (value ? `${name}=${value}` : name));
  const headers = headerLines(call, headerNames(call, /^(content-md5$|content-type$|x-oss-)/));
  return [
    call.method,
    encodedPath(resource),
    query.join('&'),
    headers,
    '',
    call.headers['x-oss-content-sha256'],
  ].join('\n');
}

export const startObjectStore = (space, type) => new ObjectStore(type).listen(space);
