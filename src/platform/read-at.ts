import type { FileHandle } from 'node:fs/promises';

/** Reads `length` bytes of a local or remote file, or fewer if the file ends sooner. */
export type ReadAt = (position: number, length: number) => Promise<Buffer>;

const CHUNK_BYTES = 256 * 1024;

export function readerOf(handle: FileHandle): ReadAt {
  return async (position, length) => {
    const { buffer, bytesRead } = await handle.read(Buffer.allocUnsafeSlow(length), 0, length, position);
    return buffer.subarray(0, bytesRead);
  };
}

export async function* readRange(
  read: ReadAt,
  start: number,
  end: number,
  chunkBytes = CHUNK_BYTES,
): AsyncGenerator<Buffer> {
  for (let at = start; at < end;) {
    const bytes = await read(at, Math.min(chunkBytes, end - at));
    if (bytes.length === 0) return;
    at += bytes.length;
    yield bytes;
  }
}
