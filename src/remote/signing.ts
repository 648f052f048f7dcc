// The request signatures of Amazon S3 and of Alibaba Cloud's SLS, OSS and DLF. There are two families: a keyed hash
// of a few lines, and "version 4", which hashes a canonical request with a key derived for one day and region.
import { createHash, createHmac, randomUUID } from 'node:crypto';
import { type CloudRequest, escape, type Pairs } from './cloud-request.ts';

export interface Keys {
  readonly id: string;
  readonly secret: string;
  /** It comes with a temporary key. */
  readonly token?: string | undefined;
}

export interface Signing {
  readonly keys: Keys;
  readonly nowMs: number;
}

export interface RegionalSigning extends Signing {
  readonly region: string;
}

const UNSIGNED = 'UNSIGNED-PAYLOAD';

export function signSlsV1(request: CloudRequest, { keys, nowMs }: Signing): CloudRequest {
  const headers = present({
    date: new Date(nowMs).toUTCString(),
    ...request.headers,
    'content-md5': request.body && digest('md5', request.body, 'hex').toUpperCase(),
    'x-log-signaturemethod': 'hmac-sha1',
    'x-acs-security-token': keys.token,
  });
  const signature = signLines(
    keys,
    request,
    headers,
    ['content-md5', 'content-type', 'date'],
    /^x-(log|acs)-/,
  );
  return authorized(request, headers, `LOG ${keys.id}:${signature}`);
}

export function signDlfOpenApi(request: CloudRequest, { keys, nowMs }: Signing): CloudRequest {
  const headers = present({
    ...request.headers,
    accept: 'application/json',
    date: new Date(nowMs).toUTCString(),
    'content-md5': request.body && digest('md5', request.body, 'base64'),
    'x-acs-signature-method': 'HMAC-SHA1',
    'x-acs-signature-nonce': randomUUID(),
    'x-acs-signature-version': '1.0',
    'x-acs-version': '2026-01-18',
    'x-acs-security-token': keys.token,
  });
  const signature = signLines(
    keys,
    request,
    headers,
    ['accept', 'content-md5', 'content-type', 'date'],
    /^x-acs-/,
  );
  return authorized(request, headers, `acs ${keys.id}:${signature}`);
}

export function signSlsV4(request: CloudRequest, signing: RegionalSigning): CloudRequest {
  const bodyHash = digest('sha256', request.body ?? '', 'hex');
  const headers = present({
    ...request.headers,
    'x-log-date': timestampOf(signing),
    'x-log-content-sha256': bodyHash,
    'x-acs-security-token': signing.keys.token,
  });
  const names = namesOf(headers, /^(host|content-type)$|^x-(log|acs)-/);
  const query = queryLine(request, (name, value) => orBare(name, escape(value)));
  const lines = [
    request.method,
    request.path,
    query,
    ...linesOf(headers, names),
    '',
    names.join(';'),
    bodyHash,
  ];
  return authorized(request, headers, signV4(alibaba('SLS4', 'sls'), signing, lines));
}

/** The bucket is signed as the first part of the path, although it is sent in the host. */
export function signOss(request: CloudRequest, signing: RegionalSigning, bucket?: string): CloudRequest {
  const headers = present({
    ...request.headers,
    'x-oss-date': timestampOf(signing),
    'x-oss-content-sha256': UNSIGNED,
    'x-oss-security-token': signing.keys.token,
  });
  const names = namesOf(headers, /^content-(md5|type)$|^x-oss-/);
  const path = bucket === undefined ? request.path : `/${bucket}${request.path}`;
  const query = queryLine(request, (name, value) => orBare(escape(name), escape(value)), escape);
  const lines = [request.method, path, query, ...linesOf(headers, names), '', '', UNSIGNED];
  return authorized(request, headers, signV4(alibaba('OSS4', 'oss'), signing, lines));
}

export function signDlf4(request: CloudRequest, signing: RegionalSigning): CloudRequest {
  const headers = present({
    ...request.headers,
    'content-md5': request.body && digest('md5', request.body, 'base64'),
    'x-dlf-date': timestampOf(signing),
    'x-dlf-version': 'v1',
    'x-dlf-content-sha256': UNSIGNED,
    'x-dlf-security-token': signing.keys.token,
  });
  const names = namesOf(headers, /^content-(md5|type)$|^x-dlf-(date|version|content-sha256|security-token)$/);
  const query = queryLine(request, (name, value) => orBare(name, escape(value)));
  const lines = [request.method, request.path, query, ...linesOf(headers, names), UNSIGNED];
  return authorized(request, headers, signV4(alibaba('DLF4', 'DlfNext'), signing, lines));
}

const S3: Scheme = { family: 'AWS4', service: 's3', salt: 'AWS4', ending: 'aws4_request' };

export function signS3(request: CloudRequest, signing: RegionalSigning): CloudRequest {
  const bodyHash = request.headers['x-amz-content-sha256'] ?? digest('sha256', request.body ?? '', 'hex');
  const headers = present({
    ...request.headers,
    'x-amz-date': timestampOf(signing),
    'x-amz-content-sha256': bodyHash,
    'x-amz-security-token': signing.keys.token,
  });
  const names = Object.keys(headers).sort();
  const query = queryLine(request, (name, value) => `${escape(name)}=${escape(value)}`, escape);
  const lines = [
    request.method,
    request.path,
    query,
    ...linesOf(headers, names),
    '',
    names.join(';'),
    bodyHash,
  ];
  return authorized(request, headers, signV4(S3, signing, lines, `SignedHeaders=${names.join(';')}`));
}

export function digest(algorithm: string, data: Uint8Array | string, encoding: 'hex' | 'base64'): string {
  return createHash(algorithm).update(data).digest(encoding);
}

/** The older family: the values of some headers, others with their names, and the path and query unescaped. */
function signLines(keys: Keys, request: CloudRequest, headers: Pairs, bare: string[], named: RegExp): string {
  const query = queryLine(request, (name, value) => `${name}=${value}`);
  const lines = [
    request.method,
    ...bare.map((name) => headers[name] ?? ''),
    ...linesOf(headers, namesOf(headers, named)),
    decodeURIComponent(request.path) + (query && `?${query}`),
  ];
  return createHmac('sha1', keys.secret).update(lines.join('\n')).digest('base64');
}

interface Scheme {
  readonly family: string;
  readonly service: string;
  readonly salt: string;
  readonly ending: string;
}

function alibaba(family: string, service: string): Scheme {
  return { family, service, salt: 'aliyun_v4', ending: 'aliyun_v4_request' };
}

function signV4(scheme: Scheme, signing: RegionalSigning, canonical: string[], ...notes: string[]): string {
  const algorithm = `${scheme.family}-HMAC-SHA256`;
  const timestamp = timestampOf(signing);
  const scope = [timestamp.slice(0, 8), signing.region, scheme.service, scheme.ending];
  const text = [algorithm, timestamp, scope.join('/'), digest('sha256', canonical.join('\n'), 'hex')].join(
    '\n',
  );
  const signature = [...scope, text].reduce<Buffer>(
    (key, part) => createHmac('sha256', key).update(part).digest(),
    Buffer.from(scheme.salt + signing.keys.secret),
  );
  const credential = `Credential=${signing.keys.id}/${scope.join('/')}`;
  return `${algorithm} ${[credential, ...notes, `Signature=${signature.toString('hex')}`].join(',')}`;
}

function timestampOf({ nowMs }: Signing): string {
  return new Date(nowMs).toISOString().replaceAll(/[-:]|\.\d+/g, '');
}

function queryLine(
  { query = {} }: CloudRequest,
  pair: (name: string, value: string) => string,
  sortKey = (name: string): string => name,
): string {
  return Object.entries(query)
    .sort(([a], [b]) => (sortKey(a) < sortKey(b) ? -1 : 1))
    .map(([name, value]) => pair(name, value))
    .join('&');
}

function orBare(name: string, value: string): string {
  return value === '' ? name : `${name}=${value}`;
}

function namesOf(headers: Pairs, signed: RegExp): string[] {
  return Object.keys(headers)
    .filter((name) => signed.test(name))
    .sort();
}

function linesOf(headers: Pairs, names: string[]): string[] {
  return names.map((name) => `${name}:${headers[name]!.trim()}`);
}

function present(headers: Record<string, string | undefined>): Pairs {
  return Object.fromEntries(Object.entries(headers).filter(([, value]) => value !== undefined)) as Pairs;
}

function authorized(request: CloudRequest, headers: Pairs, authorization: string): CloudRequest {
  return { ...request, headers: { ...headers, authorization } };
}
