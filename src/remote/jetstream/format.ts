// What Skidway's messages hold. docs/scaling.md describes it, and a stream keeps it, so it changes only with its version.
import { compress, compressSync, uncompress, uncompressSync } from 'lz4-napi';
import {
  blocksOf,
  decodeSection,
  encodeSection,
  type Section,
  type StoredSection,
} from '../../wire/sections.ts';

export const FORMAT_VERSION = '1';

export const HEADERS = {
  /** A message without it is somebody else's: one plain record. */
  format: 'Skidway-Format',
  /** The publisher's name for the attempt that sent it. */
  round: 'Skidway-Round',
  /** The publisher's source positions after it, as JSON. */
  positions: 'Skidway-Positions',
  /** The sequence number of the message before it on its subject, or 0. */
  previous: 'Skidway-Previous',
  /** The sequence number of the message whose bytes go before its own. */
  continues: 'Skidway-Continues',
} as const;

/** No byte of LZ4 stands for more than this. A block that says so is damaged, and gets no memory. */
const MAX_GROWTH = 255;

/**
 * An ordinary batch takes a few milliseconds, like a write. Only larger ones go to the thread pool, as the library is
 * slow to give back memory from there: a backlog would take a gigabyte.
 */
const MAX_BYTES_IN_PLACE = 8 * 1024 * 1024;

async function compressed(bytes: Buffer): Promise<Buffer> {
  if (bytes.length === 0) return Buffer.alloc(0);
  return bytes.length > MAX_BYTES_IN_PLACE ? compress(bytes) : compressSync(bytes);
}

async function uncompressed(block: Buffer): Promise<Buffer> {
  if (block.length === 0) return block;
  const length = block.readUInt32LE();
  if (length > block.length * MAX_GROWTH) throw new Error('A block gives an impossible size');
  return length > MAX_BYTES_IN_PLACE ? uncompress(block) : uncompressSync(block);
}

/** A message holds any number of sections, each with its blocks in LZ4. The pieces share no memory with the section. */
export async function pack(section: Section): Promise<Buffer[]> {
  return encodeSection(section, await Promise.all(blocksOf(section).map(compressed)));
}

export async function unpack({ label, blocks }: StoredSection): Promise<Section> {
  return decodeSection({ label, blocks: await Promise.all(blocks.map(uncompressed)) });
}
