// The checksum of output. It is taken of every byte as it is written, which zlib's CRC-32 is too slow for.
import { kernelFor, WINDOW_BYTES } from './instance.ts';

const MODULUS = 65_521;

/** The checksum of no bytes. */
export const EMPTY_CHECKSUM = 1;

export function adler32(bytes: Buffer, seed = EMPTY_CHECKSUM): number {
  return checksumAndLines(bytes, seed).checksum;
}

/** Counting lines in the same pass costs a fraction of what a pass of its own would. */
export function checksumAndLines(bytes: Buffer, seed = EMPTY_CHECKSUM): { checksum: number; lines: number } {
  const kernel = kernelFor(bytes);
  let [checksum, lines] = [seed, 0];
  for (let from = 0; from < bytes.length; from += WINDOW_BYTES) {
    const to = Math.min(from + WINDOW_BYTES, bytes.length);
    checksum = kernel.run.adler32(kernel.addressOf(bytes, from, to), to - from, checksum);
    lines += kernel.run.lineFeeds.value;
  }
  return { checksum: checksum >>> 0, lines };
}

/** The checksum of two texts, one after the other. */
export function joinChecksums(first: number, second: number, secondLength: number): number {
  const firstSum = (first & 0xffff) + MODULUS - 1;
  const low = (firstSum + (second & 0xffff)) % MODULUS;
  const high = ((first >>> 16) + (second >>> 16) + firstSum * (secondLength % MODULUS)) % MODULUS;
  return high * 0x1_0000 + low;
}
