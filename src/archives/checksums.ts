import { createHash } from 'node:crypto';
import { open } from 'node:fs/promises';
import { crc32 } from 'node:zlib';
import type { Compression } from '../compression/suffix.ts';
import { checkZipEnd, unpack } from '../compression/unpack.ts';
import { readerOf, type ReadAt, readRange } from '../platform/read-at.ts';
import type { ArchiveRecord } from './catalogue-entries.ts';
import type { OpenFile } from './log-files.ts';

const ADLER_MODULUS = 65_521;
/** The sums stay exact for this many bytes. */
const ADLER_RUN = 1 << 20;
const HASHED_BYTES = 1024 * 1024;

/** The checksum that state format 1 has for output. */
export function adler32(bytes: Uint8Array, seed = 1): number {
  let [low, high] = [seed & 0xffff, seed >>> 16];
  for (let start = 0; start < bytes.length; start += ADLER_RUN) {
    for (let at = start, end = Math.min(start + ADLER_RUN, bytes.length); at < end; at++)
      high += low += bytes[at]!;
    [low, high] = [low % ADLER_MODULUS, high % ADLER_MODULUS];
  }
  return high * 0x1_0000 + low;
}

export interface Digest {
  /** Of the file as stored. */
  readonly sha256: string;
  readonly textBytes: number;
  readonly crc32: number;
  /** Only if asked for, as it is slow. */
  readonly adler32: number | undefined;
}

export async function sha256Of(read: ReadAt, signal?: AbortSignal): Promise<string> {
  const sum = createHash('sha256');
  for await (const chunk of readRange(read, 0, Infinity, HASHED_BYTES)) {
    signal?.throwIfAborted();
    sum.update(chunk);
  }
  return sum.digest('hex');
}

/** Reads an archive once. It throws if the archive cannot be unpacked. */
export async function digestOf(
  { read, size }: Pick<OpenFile, 'read' | 'size'>,
  compression: Compression,
  { wantsAdler = false, signal }: { wantsAdler?: boolean; signal?: AbortSignal } = {},
): Promise<Digest> {
  if (compression === '.zip') await checkZipEnd(read, size);
  const sum = createHash('sha256');
  let [textBytes, crc, adler] = [0, 0, wantsAdler ? 1 : undefined];
  for await (const chunk of unpack(read, compression)) {
    signal?.throwIfAborted();
    if (!compression) sum.update(chunk);
    [textBytes, crc] = [textBytes + chunk.length, crc32(chunk, crc)];
    if (adler !== undefined) adler = adler32(chunk, adler);
  }
  const sha256 = compression ? await sha256Of(read, signal) : sum.digest('hex');
  return { sha256, textBytes, crc32: crc, adler32: adler };
}

export async function digestOfPath(path: string, compression: Compression): Promise<Digest> {
  await using handle = await open(path);
  return await digestOf({ read: readerOf(handle), size: (await handle.stat()).size }, compression);
}

/** Why an archive's text is not what was written, if it is not. */
export function textMismatch(record: ArchiveRecord, found: Digest): string | undefined {
  const { textBytes = found.textBytes, crc32: crc = found.crc32, adler32: adler = found.adler32 } = record;
  if (textBytes !== found.textBytes) return `it holds ${found.textBytes} bytes, not ${textBytes}`;
  return crc === found.crc32 && adler === found.adler32 ? undefined : 'its checksum has changed';
}
