// An archive's index is a table of bits, with a row for each gram and a column for each block, so that a query reads
// only its own rows. It is stored in pages that each have a checksum. The first says which archive it is of.
import { constants, lchownSync, mkdirSync, rmSync, type Stats, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { crc32 } from 'node:zlib';
import { O_RDONLY, O_WRONLY, readAt, systemDisk, usingFile, writeFully } from '../../storage/disk.ts';
import { openOrCreate, restrictedTo } from '../../storage/permissions.ts';
import { GRAM_BITS, gramsOfBlock } from './grams.ts';
import { type TextBlocks, textOfBlock } from './text-blocks.ts';

const FORMAT = 1;
const PAGE_BYTES = 1024;
const CONTENT_BYTES = PAGE_BYTES - 4;
const MOST_SHARE = 0.0098;
const MOST_BLOCKS = 5000;
/** A smaller archive is searched as quickly as its index is read. */
export const LEAST_INDEXED_BYTES = 16 * 1024;

/** An index is believed only for a file of the size and time that it was made from. */
export interface IndexedArchive {
  readonly size: number;
  readonly modifiedMs: number;
}

interface Header {
  readonly stamp: string;
  readonly blocks: number;
  /** How many grams share a row, which keeps the index of short blocks small. */
  readonly fold: number;
  /** Each page's checksum carries on from this, so that no page passes in another index or place. */
  readonly seed: number;
}

const stampOf = ({ size, modifiedMs }: IndexedArchive): string =>
  `${FORMAT} ${process.versions['unicode']} ${size} ${Math.floor(modifiedMs)}`;

/** An archive with too many blocks gets an index that lists none, and is always scanned. */
export async function buildIndex(blocks: TextBlocks, archive: IndexedArchive): Promise<Buffer> {
  const columns: Uint8Array[] = [];
  let textBytes = 0;
  for (let block; columns.length <= MOST_BLOCKS && (block = await blocks.read(columns.length));) {
    const [text, column] = [textOfBlock(block), new Uint8Array(GRAM_BITS / 8)];
    gramsOfBlock(text, (bit) => void (column[bit >> 3]! |= 1 << (bit & 7)));
    columns.push(column);
    textBytes += text.length;
  }
  if (columns.length > MOST_BLOCKS) columns.length = 0;
  const count = columns.length;
  const fold = Math.max(Math.ceil((count * GRAM_BITS) / 8 / Math.max(textBytes * MOST_SHARE, 1)), 1);
  const table = Buffer.alloc(Math.ceil((Math.ceil(GRAM_BITS / fold) * count) / 8));
  for (const [block, column] of columns.entries()) {
    for (let bit = 0; bit < GRAM_BITS; bit++) {
      const place = Math.floor(bit / fold) * count + block;
      table[place >>> 3]! |= ((column[bit >> 3]! >> (bit & 7)) & 1) << (place & 7);
    }
  }
  const header: Header = { stamp: stampOf(archive), blocks: count, fold, seed: crc32(table) >>> 1 };
  const pages = Buffer.alloc(PAGE_BYTES * (1 + Math.ceil(table.length / CONTENT_BYTES)));
  for (let page = 0; page * PAGE_BYTES < pages.length; page++) {
    const content = pages.subarray(page * PAGE_BYTES, page * PAGE_BYTES + CONTENT_BYTES);
    if (page === 0) content.fill(' ').write(JSON.stringify(header));
    else table.copy(content, 0, (page - 1) * CONTENT_BYTES);
    pages.writeUInt32LE(crc32(content, page && header.seed + page), page * PAGE_BYTES + CONTENT_BYTES);
  }
  return pages;
}

/** It is no more readable than its archive, and belongs to the same user. It needs no sync, as damage only costs a scan. */
export function saveIndex(path: string, bytes: Buffer, archive: Stats): void {
  const folder = dirname(path);
  const giveAway = (target: string): void => {
    if (process.getuid?.() === 0) lchownSync(target, archive.uid, archive.gid);
  };
  if (mkdirSync(folder, { recursive: true, mode: statSync(dirname(folder)).mode & 0o777 })) giveAway(folder);
  rmSync(path, { force: true });
  const permissions = restrictedTo({ mode: 0o644, groupId: undefined, isModeFixed: false }, archive);
  usingFile(systemDisk, openOrCreate(systemDisk, path, O_WRONLY | constants.O_NOFOLLOW, permissions), (fd) =>
    writeFully(systemDisk, fd, bytes, 0),
  );
  giveAway(path);
}

/**
 * The blocks that may hold all the grams of any one of the lists. `all` if the index cannot tell, and undefined if it is
 * missing, stale or damaged.
 */
export function candidateBlocks(
  path: string,
  archive: IndexedArchive,
  gramLists: readonly (readonly number[])[],
): number[] | 'all' | undefined {
  try {
    return usingFile(systemDisk, systemDisk.open(path, O_RDONLY), (fd) => {
      const readPage = (page: number, seed: number): Buffer => {
        const bytes = readAt(systemDisk, fd, page * PAGE_BYTES, PAGE_BYTES);
        const content = bytes.subarray(0, CONTENT_BYTES);
        if (bytes.readUInt32LE(CONTENT_BYTES) !== crc32(content, seed)) throw new Error('damaged');
        return content;
      };
      const { stamp, blocks, fold, seed } = JSON.parse(readPage(0, 0).toString()) as Header;
      if (stamp !== stampOf(archive)) return undefined;
      if (blocks === 0) return 'all';
      let last = { page: 0, content: Buffer.alloc(0) as Buffer };
      const isSet = (place: number): boolean => {
        const page = 1 + Math.floor((place >>> 3) / CONTENT_BYTES);
        if (page !== last.page) last = { page, content: readPage(page, seed + page) };
        return (last.content[(place >>> 3) % CONTENT_BYTES]! & (1 << (place & 7))) !== 0;
      };
      const all = Array.from({ length: blocks }, (_, block) => block);
      const found = gramLists.flatMap((grams) =>
        grams.reduce(
          (left, gram) => left.filter((block) => isSet(Math.floor(gram / fold) * blocks + block)),
          all,
        ),
      );
      return [...new Set(found)].sort((a, b) => a - b);
    });
  } catch {
    return undefined;
  }
}
