import { type FileHandle, open } from 'node:fs/promises';
import { pipeline, type Transform } from 'node:stream';
import { createGunzip, createInflateRaw } from 'node:zlib';
import { adler32, EMPTY_CHECKSUM } from '../../../framing/kernel/adler32.ts';
import type { Checksum } from '../ledger.ts';
import type { Compression } from '../names/file-pattern.ts';
import { firstZipEntry, hasZipEnd, ZIP_END_BYTES, ZIP_HEADER_BYTES } from './containers.ts';

const CHUNK_BYTES = 256 * 1024;

/** The text of an archive. The caller closes the handle. */
export async function* unpack(handle: FileHandle, compression: Compression): AsyncGenerator<Buffer> {
  let inflater: Transform | undefined;
  let [start, end] = [0, Infinity];
  if (compression === '.gz') inflater = createGunzip({ chunkSize: CHUNK_BYTES });
  if (compression === '.zip') {
    const { buffer, bytesRead } = await handle.read(Buffer.alloc(ZIP_HEADER_BYTES), 0, ZIP_HEADER_BYTES, 0);
    const entry = firstZipEntry(buffer.subarray(0, bytesRead));
    start = entry.start;
    if (entry.storedLength === undefined) inflater = createInflateRaw({ chunkSize: CHUNK_BYTES });
    else end = start + entry.storedLength;
  }
  const bytes = readRange(handle, start, end);
  // Any error of the pipeline also ends the iteration with that error.
  yield* inflater ? pipeline(bytes, inflater, () => {}) : bytes;
}

export async function* readRange(handle: FileHandle, start: number, end: number): AsyncGenerator<Buffer> {
  for (let at = start; at < end;) {
    const length = Math.min(CHUNK_BYTES, end - at);
    const { buffer, bytesRead } = await handle.read(Buffer.allocUnsafe(length), 0, length, at);
    if (bytesRead === 0) return;
    at += bytesRead;
    yield buffer.subarray(0, bytesRead);
  }
}

/** A zip file that has lost its directory still inflates, but no other program opens it. */
async function checkZipEnd(handle: FileHandle): Promise<void> {
  const start = Math.max((await handle.stat()).size - ZIP_END_BYTES, 0);
  const { buffer, bytesRead } = await handle.read(Buffer.alloc(ZIP_END_BYTES), 0, ZIP_END_BYTES, start);
  if (!hasZipEnd(buffer.subarray(0, bytesRead))) throw new Error('it is cut short');
}

export async function checksumOf(handle: FileHandle, compression: Compression): Promise<Checksum> {
  let [checksum, length] = [EMPTY_CHECKSUM, 0];
  if (compression === '.zip') await checkZipEnd(handle);
  for await (const chunk of unpack(handle, compression))
    [checksum, length] = [adler32(chunk, checksum), length + chunk.length];
  return { checksum, length };
}

export async function checksumOfArchive(path: string, compression: Compression): Promise<Checksum> {
  const handle = await open(path);
  return checksumOf(handle, compression).finally(() => handle.close());
}
