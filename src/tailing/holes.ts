// Runs of zero bytes. A network share shows them for text that has yet to arrive, some writers keep them ahead of
// their text, and one that keeps its position after a truncation leaves a hole of them behind.
import { setImmediate as nextTurn } from 'node:timers/promises';
import { type Content, ZEROS } from './fingerprint.ts';

/** A shorter run is part of its line, unless it begins the file. */
const LEAST_HOLE_BYTES = 64;
const BLOCK_BYTES = 256 * 1024;
const BLANK_BLOCK = Buffer.alloc(BLOCK_BYTES);

export interface ZeroRun {
  readonly start: number;
  /** Where text resumes, or undefined if none does. */
  readonly end: number | undefined;
}

function firstText(bytes: Buffer, from: number): number {
  let at = from;
  while (at < bytes.length && bytes[at] === 0) at += 1;
  return at;
}

async function endOfZeros(content: Content, from: number): Promise<number | undefined> {
  for (let at = from; ; at += BLOCK_BYTES) {
    const bytes = await content.bytesAt(at, BLOCK_BYTES);
    if (!bytes.equals(BLANK_BLOCK.subarray(0, bytes.length))) return at + firstText(bytes, 0);
    if (bytes.length < BLOCK_BYTES) return undefined;
    await nextTurn();
  }
}

export function hasZeros(bytes: Buffer, unit: number): boolean {
  if (unit === 1 || bytes.length < ZEROS.length) return bytes.includes(ZEROS);
  // A search by bytes stops at every zero, which in UTF-16 is every other byte.
  const skew = bytes.byteOffset % 2;
  const pairs = new Uint16Array(bytes.buffer, bytes.byteOffset + skew, (bytes.length - skew) >> 1);
  return pairs.includes(0) && bytes.includes(ZEROS);
}

/** The runs that begin in `bytes`, which were read at `offset`. Positions are the file's, on whole units. */
export async function* zeroRuns(
  content: Content,
  bytes: Buffer,
  offset: number,
  unit: number,
): AsyncGenerator<ZeroRun> {
  for (let at = bytes.indexOf(ZEROS); at !== -1;) {
    const next = firstText(bytes, at);
    const end = next < bytes.length ? offset + next : await endOfZeros(content, offset + next);
    yield {
      start: offset + at + (at % unit),
      end: end === undefined ? undefined : end - ((end - offset) % unit),
    };
    at = bytes.indexOf(ZEROS, next);
  }
}

export function isHole(start: number, end: number): boolean {
  return start === 0 || end - start >= LEAST_HOLE_BYTES;
}
