// A log is known by the bytes already seen of it. Paths and inodes only say where to look.
import { crc32 } from 'node:zlib';

/** A log's bytes, after any decompression. */
export interface Content {
  /** Gives fewer than `length` bytes only at the end. */
  bytesAt(position: number, length: number): Promise<Buffer>;
}

export interface Fingerprint {
  /** How far the log has been seen. */
  readonly offset: number;
  /** Checksums of ever longer heads, so that even a short file can be told from the log. */
  readonly heads: readonly number[];
  /** The checksum of the bytes just before `offset`. */
  readonly tail: number;
}

export const HEAD_BYTES = 1024;
export const TAIL_BYTES = 512;
export const SHORTEST_HEAD_BYTES = 16;
const HEAD_STEPS = [SHORTEST_HEAD_BYTES, 64, 256, HEAD_BYTES];

/** What a network share shows for bytes that have not reached it, and a truncation leaves before its writer. */
export const ZEROS = Buffer.alloc(4);

function headLengths(offset: number): number[] {
  return [...HEAD_STEPS.filter((length) => length < offset), ...(offset <= HEAD_BYTES ? [offset] : [])];
}

function tailBefore(content: Content, offset: number): Promise<Buffer> {
  return content.bytesAt(Math.max(offset - TAIL_BYTES, 0), Math.min(offset, TAIL_BYTES));
}

export function fingerprintFrom(head: Buffer, tail: Buffer, offset: number): Fingerprint {
  return {
    offset,
    heads: headLengths(offset).map((length) => crc32(head.subarray(0, length))),
    tail: crc32(tail),
  };
}

/** `earlier` is a fingerprint of the same log, whose head need not be read again. */
export async function fingerprintAt(
  content: Content,
  offset: number,
  earlier?: Fingerprint,
): Promise<Fingerprint> {
  if (earlier && Math.min(earlier.offset, offset) >= HEAD_BYTES) {
    return { offset, heads: earlier.heads, tail: crc32(await tailBefore(content, offset)) };
  }
  const head = await content.bytesAt(0, Math.min(offset, HEAD_BYTES));
  return fingerprintFrom(head, await tailBefore(content, offset), offset);
}

/** A fingerprint of as much of a new file as can be relied on, which leaves out zeros that may yet fill in. */
export function firstFingerprint(head: Buffer, tail: Buffer, size: number): Fingerprint {
  const isWhole = tail.length === Math.min(size, TAIL_BYTES);
  if (isWhole && !head.includes(ZEROS) && !tail.includes(ZEROS) && tail.at(-1) !== 0)
    return fingerprintFrom(head, tail, size);
  const offset = withoutFinalZeros(head.includes(ZEROS) ? head.subarray(0, head.indexOf(ZEROS)) : head);
  return fingerprintFrom(head, head.subarray(Math.max(offset - TAIL_BYTES, 0), offset), offset);
}

export function withoutFinalZeros(bytes: Buffer): number {
  let length = bytes.length;
  while (length > 0 && bytes[length - 1] === 0) length -= 1;
  return length;
}

/**
 * `shorter`: it agrees as far as it can be checked, but ends too soon. `blank`: it has zeros where the log had text.
 * Either can be a network share's passing error, or a truncation.
 */
export type Likeness = 'same' | 'shorter' | 'blank' | 'different';

export async function compare(fingerprint: Fingerprint, content: Content): Promise<Likeness> {
  const head = await content.bytesAt(0, Math.min(fingerprint.offset, HEAD_BYTES));
  for (const [step, length] of headLengths(fingerprint.offset).entries()) {
    if (head.length < length) return 'shorter';
    const part = head.subarray(0, length);
    if (crc32(part) !== fingerprint.heads[step]) return part.includes(ZEROS) ? 'blank' : 'different';
  }
  const tail = await tailBefore(content, fingerprint.offset);
  if (tail.length < Math.min(fingerprint.offset, TAIL_BYTES)) return 'shorter';
  return crc32(tail) === fingerprint.tail
    ? 'same'
    : tail.includes(ZEROS) || tail.at(-1) === 0
      ? 'blank'
      : 'different';
}
