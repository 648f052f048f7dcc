import { pipeline, type Transform } from 'node:stream';
import { createGunzip, createInflateRaw, createZstdDecompress } from 'node:zlib';
import { type ReadAt, readRange } from '../platform/read-at.ts';
import { firstZipEntry, hasZipEnd, ZIP_END_BYTES, ZIP_HEADER_BYTES } from './containers.ts';
import type { Compression } from './suffix.ts';

const OPTIONS = { chunkSize: 256 * 1024 };

/** The text of an archive, from its start. */
export async function* unpack(read: ReadAt, compression: Compression): AsyncGenerator<Buffer> {
  let decompressor: Transform | undefined;
  let [start, end] = [0, Infinity];
  if (compression === '.gz') decompressor = createGunzip(OPTIONS);
  if (compression === '.zst') decompressor = createZstdDecompress(OPTIONS);
  if (compression === '.zip') {
    const entry = firstZipEntry(await read(0, ZIP_HEADER_BYTES));
    start = entry.start;
    if (entry.storedLength === undefined) decompressor = createInflateRaw(OPTIONS);
    else end = start + entry.storedLength;
  }
  const bytes = readRange(read, start, end);
  // Any error of the pipeline also ends the iteration with that error.
  yield* decompressor ? pipeline(bytes, decompressor, () => {}) : bytes;
}

/** A zip file that has lost its directory still inflates, but no other program opens it. */
export async function checkZipEnd(read: ReadAt, size: number): Promise<void> {
  if (!hasZipEnd(await read(Math.max(size - ZIP_END_BYTES, 0), ZIP_END_BYTES)))
    throw new Error('it is cut short');
}
