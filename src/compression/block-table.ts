// An archive is compressed in independent blocks of whole lines. It lists them in a field that other programs skip,
// so that we can decompress any block alone.
import { crc32 } from 'node:zlib';
import type { ReadAt } from '../platform/read-at.ts';
import type { CompressedFormat } from './suffix.ts';

export interface BlockSizes {
  readonly storedLength: number;
  readonly textLength: number;
  /** The CRC-32 of the archive's text from its start to the end of this block. */
  readonly crc: number;
}

export interface Block extends BlockSizes {
  readonly storedOffset: number;
  readonly textOffset: number;
  /** The CRC-32 of the text before this block. */
  readonly crcBefore: number;
}

export interface BlockTable {
  readonly firstOffset: number;
  /** The size of the whole archive. A file of another size was joined to another or cut, so the table does not cover it. */
  readonly archiveSize: number;
  readonly blocks: readonly BlockSizes[];
}

/** Gzip and zip give an extra field at most 64 KB. */
export const MAX_TABLE_BLOCKS = 5000;

const MAGIC = Buffer.from('SKWBLK01');
/** The magic, the first block's offset, the archive's size and the number of blocks. */
const HEAD_BYTES = MAGIC.length + 4 + 6 + 2;
const ENTRY_BYTES = 12;
const CRC_BYTES = 4;
/** The largest table, and the rest of a header or trailer around it. */
const SEARCHED_BYTES = 64 * 1024;

export function tableLength(blockCount: number): number {
  return HEAD_BYTES + blockCount * ENTRY_BYTES + CRC_BYTES;
}

export function encodeTable({ firstOffset, archiveSize, blocks }: BlockTable): Buffer {
  const table = Buffer.alloc(tableLength(blocks.length));
  let at = MAGIC.copy(table);
  at = table.writeUInt32LE(firstOffset, at);
  at = table.writeUIntLE(archiveSize, at, 6);
  at = table.writeUInt16LE(blocks.length, at);
  for (const { storedLength, textLength, crc } of blocks) {
    for (const value of [storedLength, textLength, crc]) at = table.writeUInt32LE(value, at);
  }
  table.writeUInt32LE(crc32(table.subarray(0, at)), at);
  return table;
}

/** Undefined if the archive has no sound table. It can then be read only from its start. */
export async function readBlockTable(
  read: ReadAt,
  size: number,
  format: CompressedFormat,
): Promise<Block[] | undefined> {
  const length = Math.min(SEARCHED_BYTES, size);
  const bytes = await read(format === '.gz' ? 0 : size - length, length);
  const start = format === '.gz' ? bytes.indexOf(MAGIC) : bytes.lastIndexOf(MAGIC);
  if (start === -1 || start + HEAD_BYTES > bytes.length) return undefined;
  const table = bytes.subarray(start);
  const end = tableLength(table.readUInt16LE(HEAD_BYTES - 2)) - CRC_BYTES;
  const isSound =
    end + CRC_BYTES <= table.length &&
    table.readUInt32LE(end) === crc32(table.subarray(0, end)) &&
    table.readUIntLE(MAGIC.length + 4, 6) === size;
  if (!isSound) return undefined;

  const blocks: Block[] = [];
  let [storedOffset, textOffset, crcBefore] = [table.readUInt32LE(MAGIC.length), 0, 0];
  for (let at = HEAD_BYTES; at < end; at += ENTRY_BYTES) {
    const storedLength = table.readUInt32LE(at);
    const textLength = table.readUInt32LE(at + 4);
    const crc = table.readUInt32LE(at + 8);
    blocks.push({ storedOffset, storedLength, textOffset, textLength, crcBefore, crc });
    storedOffset += storedLength;
    textOffset += textLength;
    crcBefore = crc;
  }
  return blocks;
}
