// How one block is compressed and decompressed. Blocks that follow one another make one ordinary stream.
import { promisify } from 'node:util';
import { constants, deflateRaw, inflateRawSync, zstdCompress, zstdDecompressSync } from 'node:zlib';
import type { CompressedFormat } from './suffix.ts';

export interface Codec {
  compress(text: Buffer, level: number | undefined, isLast: boolean): Promise<Buffer>;
  /** Throws if the block holds more than `textLength` bytes. */
  decompress(stored: Uint8Array, textLength: number): Buffer;
}

const deflateInPool = promisify(deflateRaw);
const zstdInPool = promisify(zstdCompress);

/** Logs nearly always compress to less than this, so a block is one job for the thread pool. */
const outputBytesFor = (text: Buffer): number => Math.max(text.length >>> 2, 1024);

/** With a byte to spare, the output fits one buffer and is not copied. */
const limitsFor = (textLength: number): { chunkSize: number; maxOutputLength: number } => ({
  chunkSize: Math.max(textLength + 1, constants.Z_MIN_CHUNK),
  maxOutputLength: textLength + 1,
});

const deflate: Codec = {
  compress: (text, level, isLast) =>
    deflateInPool(text, {
      level,
      finishFlush: isLast ? constants.Z_FINISH : constants.Z_SYNC_FLUSH,
      chunkSize: outputBytesFor(text),
    }),
  decompress: (stored, textLength) =>
    inflateRawSync(stored, { ...limitsFor(textLength), finishFlush: constants.Z_SYNC_FLUSH }),
};

/** A block is a frame. */
const zstd: Codec = {
  compress: (text, level = constants.ZSTD_CLEVEL_DEFAULT) =>
    zstdInPool(text, {
      params: { [constants.ZSTD_c_compressionLevel]: level, [constants.ZSTD_c_checksumFlag]: 1 },
      pledgedSrcSize: text.length,
      chunkSize: outputBytesFor(text),
    }),
  decompress: (stored, textLength) => zstdDecompressSync(stored, limitsFor(textLength)),
};

export const CODECS: Record<CompressedFormat, Codec> = { '.gz': deflate, '.zip': deflate, '.zst': zstd };
