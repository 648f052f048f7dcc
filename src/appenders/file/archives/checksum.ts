import { type FileHandle, open } from 'node:fs/promises';
import type { Compression } from '../../../compression/suffix.ts';
import { checkZipEnd, unpack } from '../../../compression/unpack.ts';
import { adler32, EMPTY_CHECKSUM } from '../../../framing/kernel/adler32.ts';
import { readerOf } from '../../../platform/read-at.ts';
import type { Checksum } from '../ledger.ts';

export async function checksumOf(handle: FileHandle, compression: Compression): Promise<Checksum> {
  let [checksum, length] = [EMPTY_CHECKSUM, 0];
  if (compression === '.zip') await checkZipEnd(readerOf(handle), (await handle.stat()).size);
  for await (const chunk of unpack(readerOf(handle), compression))
    [checksum, length] = [adler32(chunk, checksum), length + chunk.length];
  return { checksum, length };
}

export async function checksumOfArchive(path: string, compression: Compression): Promise<Checksum> {
  await using handle = await open(path);
  return await checksumOf(handle, compression);
}
