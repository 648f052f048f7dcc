import { createHash } from 'node:crypto';
import type { Disk } from '../../storage/disk.ts';
import type { Algorithm } from '../../tailing/files/transport.ts';

const BLOCK_BYTES = 1024 ** 2;

/** The checksum of a file's first bytes, as a transport gives it. */
export async function digestOf(
  disk: Disk,
  fd: number,
  length: number,
  algorithm: Algorithm,
  signal: AbortSignal,
): Promise<string> {
  const hash = createHash(algorithm);
  const block = Buffer.allocUnsafe(Math.min(length, BLOCK_BYTES));
  for (let at = 0, count = 1; at < length && count > 0; at += count) {
    signal.throwIfAborted();
    count = await disk.readInBackground(fd, block.subarray(0, length - at), at);
    hash.update(block.subarray(0, count));
  }
  return hash.digest('hex');
}
