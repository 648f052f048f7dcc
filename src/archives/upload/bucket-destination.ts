// Uploads to S3 or OSS. The server checks each request's Content-MD5. An ETag is never compared: under KMS it is no MD5.
import { createHash } from 'node:crypto';
import { inParallel } from '../../platform/async.ts';
import { codeOf } from '../../platform/errors.ts';
import type { ReadAt } from '../../platform/read-at.ts';
import { Semaphore } from '../../platform/semaphore.ts';
import type { Answer, Pairs } from '../../remote/cloud-request.ts';
import { ObjectClient } from '../../remote/objects/client.ts';
import { type ObjectAccount, type ObjectCall, textIn, xmlOf } from '../../remote/objects/request.ts';
import { Unreachable } from '../../remote/unreachable.ts';
import type { OpenFile } from '../log-files.ts';
import {
  checkedPieces,
  type Content,
  type Destination,
  type PutOutcome,
  updateInSlices,
  type UploadContext,
} from './destination.ts';

const PART_BYTES = 8 * 1024 * 1024;
const MOST_PARTS = 10_000;
/** Requests with a body, of all uploads of this thread together. Each holds a part in memory. */
const requests = new Semaphore(4);
const EXISTS = new Set(['PreconditionFailed', 'FileAlreadyExists']);

type Call = (call: ObjectCall) => Promise<Answer>;

const md5Of = async (bytes: Buffer): Promise<string> =>
  (await updateInSlices(createHash('md5'), bytes)).digest('base64');

export class BucketDestination implements Destination {
  readonly #client: ObjectClient;
  readonly #hashHeader: string;

  constructor(account: ObjectAccount, context: UploadContext) {
    this.#client = new ObjectClient(account, context);
    this.#hashHeader = `x-${account.type === 's3' ? 'amz' : 'oss'}-meta-sha256`;
  }

  async put(address: string, content: Content, signal: AbortSignal): Promise<PutOutcome> {
    const call = this.#callerFor(address);
    const headers = { [this.#hashHeader]: content.sha256 };
    try {
      await (content.size > PART_BYTES
        ? putInParts(call, headers, content, signal)
        : putWhole(call, headers, content, signal));
      return 'stored';
    } catch (error) {
      if (!EXISTS.has(codeOf(error) ?? '')) throw error;
    }
    try {
      const { header } = await call({ method: 'GET', headers: { range: 'bytes=0-0' } });
      return header(this.#hashHeader) === content.sha256 ? 'stored' : 'different';
    } catch (error) {
      if (codeOf(error) === 'AccessDenied') return 'unknown';
      if (codeOf(error) === 'InvalidRange') return 'different';
      throw error;
    }
  }

  async open(address: string, size: number): Promise<OpenFile> {
    const call = this.#callerFor(address);
    const read: ReadAt = async (position, length) => {
      const end = Math.min(position + length, size);
      if (end <= position) return Buffer.alloc(0);
      const { status, body, header } = await call({
        method: 'GET',
        headers: { range: `bytes=${position}-${end - 1}` },
      });
      const found = status === 206 ? Number(header('content-range')?.split('/')[1]) : body.length;
      if (found !== size) throw new Error(`${address} has ${found} bytes, not ${size}`);
      return status === 206 ? body : body.subarray(position, end);
    };
    return { read, size, close: async () => {} };
  }

  close(): Promise<void> {
    return this.#client.close();
  }

  #callerFor(address: string): Call {
    const [, bucket, key] = /^\w+:\/\/([^/]+)\/(.*)$/s.exec(address)!;
    return (call) => this.#client.call({ ...call, bucket, key });
  }
}

function putWhole(call: Call, headers: Pairs, content: Content, signal: AbortSignal): Promise<void> {
  return requests.run(async () => {
    const [body] = await Array.fromAsync(checkedPieces(content, PART_BYTES, signal));
    await call({
      method: 'PUT',
      headers,
      body,
      md5: await md5Of(body!),
      sha256: content.sha256,
      mustBeNew: true,
    });
  });
}

async function putInParts(call: Call, headers: Pairs, content: Content, signal: AbortSignal): Promise<void> {
  const uploadId = textIn(xmlOf(await call({ method: 'POST', query: { uploads: '' }, headers })), 'UploadId');
  if (!uploadId) throw new Unreachable('The server began no multipart upload');
  try {
    const partBytes = Math.max(PART_BYTES, Math.ceil(content.size / MOST_PARTS));
    const pieces = checkedPieces(content, partBytes, signal);
    const parts: string[] = [];
    let [count, hasFailed] = [0, false];
    const putNext = async (): Promise<void> => {
      const number = ++count;
      const next = hasFailed ? undefined : await pieces.next();
      if (!next || next.done) return;
      const body = next.value;
      const { header } = await call({
        method: 'PUT',
        query: { partNumber: String(number), uploadId },
        body,
        md5: await md5Of(body),
      });
      parts[number - 1] = `<Part><PartNumber>${number}</PartNumber><ETag>${header('etag')}</ETag></Part>`;
    };
    await inParallel(Array.from({ length: Math.ceil(content.size / partBytes) }), 4, () =>
      requests.run(putNext).catch((error: unknown) => {
        hasFailed = true;
        throw error;
      }),
    );
    const body = Buffer.from(`<CompleteMultipartUpload>${parts.join('')}</CompleteMultipartUpload>`);
    await call({
      method: 'POST',
      query: { uploadId },
      body,
      mustBeNew: true,
      expects: 'CompleteMultipartUploadResult',
    });
  } catch (error) {
    // The account may not be allowed to abort, and a lifecycle rule then clears the parts away.
    await call({ method: 'DELETE', query: { uploadId } }).catch(() => {});
    throw error;
  }
}
