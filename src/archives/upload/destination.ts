// Where archives are uploaded to. An address is a bucket's, such as `s3://logs/app/a.gz`, or a path.
import { createHash, type Hash } from 'node:crypto';
import { resolve } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Clock } from '../../platform/clock.ts';
import { UsageError } from '../../platform/errors.ts';
import type { ReadAt } from '../../platform/read-at.ts';
import { accountOf, type Accounts } from '../../remote/accounts/accounts.ts';
import { bucketFolderOf } from '../../remote/objects/address.ts';
import type { Disk } from '../../storage/disk.ts';
import type { OpenFile } from '../log-files.ts';
import type { UploadOptions } from './options.ts';

export interface Content {
  readonly read: ReadAt;
  readonly size: number;
  /** What is read is checked against this before the copy gets its name. */
  readonly sha256: string;
  /** The permissions of the original. */
  readonly mode: number;
}

/** `unknown`: something has that name, and the account may not look at it. */
export type PutOutcome = 'stored' | 'different' | 'unknown';

export interface Destination {
  /** Never overwrites. An equal copy that is already there counts as `stored`. */
  put(address: string, content: Content, signal: AbortSignal): Promise<PutOutcome>;
  open(address: string, size: number): Promise<OpenFile>;
  close(): Promise<void>;
}

export interface UploadContext {
  readonly baseDir: string;
  readonly accounts: Accounts;
  readonly disk: Disk;
  readonly clock: Clock;
}

/** It uses no network yet. */
export async function destinationOf(name: string | undefined, context: UploadContext): Promise<Destination> {
  if (name === undefined) return (await import('./folder-destination.ts')).folderDestination(context.disk);
  const account = accountOf(context.accounts, name, 's3', 'oss', 'sftp');
  return account.type === 'sftp'
    ? (await import('./sftp-destination.ts')).sftpDestination(account, context.baseDir)
    : new (await import('./bucket-destination.ts')).BucketDestination(account, context);
}

/** `to` in the form that addresses begin with. It throws if the account is of another kind. */
export function baseAddress(
  { account, to }: UploadOptions,
  { baseDir, accounts }: Pick<UploadContext, 'baseDir' | 'accounts'>,
): string {
  if (account === undefined) return resolve(baseDir, to);
  const { type } = accountOf(accounts, account, 's3', 'oss', 'sftp');
  const folder = bucketFolderOf(to);
  if ((folder?.type ?? 'sftp') !== type)
    throw new UsageError(
      `With the ${type} account "${account}", write ${type === 'sftp' ? 'the path of a folder' : `${type}://BUCKET/PREFIX`} in place of ${to}`,
    );
  return (folder ? `${folder.type}://${folder.bucket}/${folder.prefix}` : to).replace(/\/+$/, '');
}

/** The content in pieces. It throws before the last if the content has changed since it was hashed. */
export async function* checkedPieces(
  { read, size, sha256 }: Content,
  pieceBytes: number,
  signal: AbortSignal,
): AsyncGenerator<Buffer> {
  const sum = createHash('sha256');
  for (let at = 0; at < size || at === 0; at += pieceBytes) {
    signal.throwIfAborted();
    const piece = await read(at, Math.min(pieceBytes, size - at));
    await updateInSlices(sum, piece);
    if (at + pieceBytes >= size && sum.digest('hex') !== sha256)
      throw new Error('it has changed since it was made. Put the original back, or move it away');
    yield piece;
  }
}

const SLICE_BYTES = 256 * 1024;

/** Forwarding gets its turn between slices. */
export async function updateInSlices(sum: Hash, bytes: Buffer): Promise<Hash> {
  for (let at = 0; at < bytes.length; at += SLICE_BYTES) {
    sum.update(bytes.subarray(at, at + SLICE_BYTES));
    await nextTurn();
  }
  return sum;
}
