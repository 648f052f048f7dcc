// One request to S3 or OSS. Their calls are alike, but for addresses, signatures and how to forbid an overwrite.
import type { Dispatcher } from 'undici';
import { UsageError } from '../../platform/errors.ts';
import { parseXml, type XmlElement } from '../../platform/xml.ts';
import type { AccountOf } from '../accounts/accounts.ts';
import {
  type Answer,
  type CloudRequest,
  escapePath,
  isRetryableStatus,
  type Pairs,
  quoted,
  subdomain,
} from '../cloud-request.ts';
import { exchange, regionIn } from '../exchange.ts';
import { digest, signOss, signS3 } from '../signing.ts';
import { Unreachable } from '../unreachable.ts';
import { withKeys } from './aws-keys.ts';

export type ObjectAccount = AccountOf<'s3' | 'oss'>;

export interface ObjectCall {
  readonly method: CloudRequest['method'];
  /** Absent in a call to the service itself. */
  readonly bucket?: string;
  readonly key?: string;
  readonly query?: Pairs;
  readonly headers?: Pairs;
  readonly body?: Uint8Array | undefined;
  /** The body's digests, in base64 and hexadecimal, if they are known. With only the MD5, the signature covers that. */
  readonly md5?: string;
  readonly sha256?: string;
  readonly mustBeNew?: boolean;
  /** The root element of a good answer, for a call that can fail after it has sent status 200. */
  readonly expects?: string;
}

/** The service said no. Its `code` says why. */
export class ObjectRefusal extends Error {
  override readonly name = 'ObjectRefusal';
  readonly code: string;

  constructor(message: string, code: string) {
    super(message);
    this.code = code;
  }
}

/** These come with a status that would mean a refusal. */
const PASSING = new Set(['RequestTimeout', 'ConditionalRequestConflict', 'OperationAborted']);

const ADVICE = new Map([
  ['InvalidAccessKeyId', 'Check accessKeyId'],
  ['SignatureDoesNotMatch', "Check the key's secret"],
  ['RequestTimeTooSkewed', "Set this machine's clock"],
  ['NoSuchBucket', 'Create the bucket, or check its name'],
  ['PermanentRedirect', "Set the account's region to the bucket's"],
  ['AuthorizationHeaderMalformed', "Set the account's region to the bucket's"],
]);

function adviceFor(code: string, { method, key }: ObjectCall): string | undefined {
  if (code !== 'AccessDenied') return ADVICE.get(code);
  if (method !== 'GET')
    return `The key needs the permission ${method === 'DELETE' ? 'DeleteObject' : 'PutObject'}`;
  return `The key needs the permission ${key ? 'GetObject, and ListBucket to be told that an object is missing' : 'ListBucket'}`;
}

export async function callObjects(
  client: Dispatcher,
  configured: ObjectAccount,
  call: ObjectCall,
  nowMs: number,
): Promise<Answer> {
  const account = await withKeys(configured);
  const { origin, request } =
    account.type === 's3' ? forS3(account, call, nowMs) : forOss(account, call, nowMs);
  const answer = await exchange(client, origin, request);
  if (answer.status < 300 && (!call.expects || xmlOf(answer)?.name === call.expects)) return answer;

  const error = xmlOf(answer);
  const code =
    textIn(error, 'Code') ??
    (answer.status < 300 ? 'an answer that was cut short' : `status ${answer.status}`);
  const secrets =
    account.type === 's3'
      ? [account.secretAccessKey, account.sessionToken]
      : [account.accessKeySecret, account.securityToken];
  const words = quoted([code, textIn(error, 'Message')].filter(Boolean).join(': '), secrets).replace(
    /\.$/,
    '',
  );
  const what = call.bucket === undefined ? origin : `${account.type}://${call.bucket}/${call.key ?? ''}`;
  const message = [`${call.method} ${what} was answered with ${words}`, adviceFor(code, call)]
    .filter(Boolean)
    .join('. ');
  throw isRetryableStatus(answer.status) ||
    (answer.status < 300 && code !== 'PreconditionFailed') ||
    PASSING.has(code)
    ? new Unreachable(message)
    : new ObjectRefusal(message, code);
}

/** Gives nothing for a body that is not XML, such as a proxy's page. */
export function xmlOf({ body }: Answer): XmlElement | undefined {
  try {
    return parseXml(body.toString().trim());
  } catch {
    return undefined;
  }
}

export function textIn(element: XmlElement | undefined, name: string): string | undefined {
  return element?.children.find((child) => child.name === name)?.text;
}

export function ossRegionOf({ region, endpoint }: AccountOf<'oss'>): string {
  const found = region ?? regionIn(endpoint);
  if (!found) throw new UsageError(`${endpoint} names no region: give the oss account a region`);
  return found;
}

type Addressed = { origin: string; request: CloudRequest };

function forS3(account: AccountOf<'s3'>, call: ObjectCall, nowMs: number): Addressed {
  const { method, bucket, key = '', query, body, mustBeNew } = call;
  const { region, endpoint = `https://s3.${region}.amazonaws.com${region.startsWith('cn-') ? '.cn' : ''}` } =
    account;
  // Amazon's certificates do not cover a bucket with a dot in its name.
  const { pathStyle = !/\.amazonaws\.com(\.cn)?$/.test(endpoint) || bucket?.includes('.') } = account;
  const { origin, host } = placeOf(endpoint, pathStyle ? undefined : bucket);
  const path = escapePath(pathStyle && bucket ? `/${bucket}/${key}` : `/${key}`);
  const headers = {
    ...call.headers,
    host,
    ...(call.md5 && { 'content-md5': call.md5, 'x-amz-content-sha256': call.sha256 ?? 'UNSIGNED-PAYLOAD' }),
    ...(mustBeNew && { 'if-none-match': '*' }),
  };
  const keys = { id: account.accessKeyId!, secret: account.secretAccessKey!, token: account.sessionToken };
  return { origin, request: signS3({ method, path, query, headers, body }, { keys, region, nowMs }) };
}

function forOss(account: AccountOf<'oss'>, call: ObjectCall, nowMs: number): Addressed {
  const { method, bucket, key = '', query, body, mustBeNew } = call;
  const { origin, host } = placeOf(account.endpoint, bucket);
  const headers = {
    ...call.headers,
    host,
    // The signature does not cover the body.
    ...(body && { 'content-md5': call.md5 ?? digest('md5', body, 'base64') }),
    ...(mustBeNew && { 'x-oss-forbid-overwrite': 'true' }),
  };
  const keys = { id: account.accessKeyId, secret: account.accessKeySecret, token: account.securityToken };
  const request = { method, path: escapePath(`/${key}`), query, headers, body };
  return { origin, request: signOss(request, { keys, region: ossRegionOf(account), nowMs }, bucket) };
}

function placeOf(endpoint: string, bucket: string | undefined): { origin: string; host: string } {
  return bucket === undefined
    ? { origin: endpoint, host: new URL(endpoint).host }
    : subdomain(endpoint, bucket);
}
