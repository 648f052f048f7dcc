// Any file of output as numbered blocks of whole lines.
import { crc32 } from 'node:zlib';
import { type Block, readBlockTable } from '../../compression/block-table.ts';
import { CODECS } from '../../compression/codecs.ts';
import type { CompressedFormat, Compression } from '../../compression/suffix.ts';
import { unpack } from '../../compression/unpack.ts';
import { Mutex } from '../../platform/async.ts';
import type { ReadAt } from '../../platform/read-at.ts';
import { asBuffer } from '../../platform/rpc.ts';
import { formatSize } from '../../platform/units.ts';
import type { OpenFile } from '../log-files.ts';

const BLOCK_BYTES = 1024 * 1024;
const LINE_PROBE_BYTES = 16 * 1024;
const MAX_LINE_BYTES = 64 * BLOCK_BYTES;
/** An archive with no table can be read only from its start, so going backwards this much of its text is kept. */
const WINDOW_BYTES = 48 * BLOCK_BYTES;

/** A block as it is stored. Decompressing is left to whichever thread searches it. */
export interface StoredBlock {
  readonly bytes: Uint8Array;
  /** Where its text starts in the file's. */
  readonly offset: number;
  readonly packed?: (Block & { readonly format: CompressedFormat }) | undefined;
}

export interface TextBlocks {
  /** Undefined past the last. */
  read(index: number): Promise<StoredBlock | undefined>;
  count(): Promise<number>;
  /** A block at or before the one with the line that starts at this offset. */
  indexOf(offset: number): number;
}

/** The text ends in a line feed, unless it is empty. */
export function textOfBlock({ bytes, packed }: StoredBlock): Buffer {
  const text = packed ? CODECS[packed.format].decompress(bytes, packed.textLength) : asBuffer(bytes);
  if (packed && crc32(text, packed.crcBefore) !== packed.crc) throw new Error('it is damaged');
  return text.length === 0 || text.at(-1) === 10 ? text : Buffer.concat([text, Buffer.of(10)]);
}

function unpackingReader(read: ReadAt, compression: Compression, keptBytes: number): ReadAt {
  let chunks: AsyncGenerator<Buffer> | undefined;
  let [kept, start, end] = [[] as Buffer[], 0, 0];
  return async (position, length) => {
    if (!chunks || position < start) [chunks, kept, start, end] = [unpack(read, compression), [], 0, 0];
    for (let next; end < position + length && !(next = await chunks.next()).done;) {
      end += kept[kept.push(next.value) - 1]!.length;
      while (start + kept[0]!.length < Math.min(position, end) - keptBytes) start += kept.shift()!.length;
    }
    let at = start;
    return Buffer.concat(
      kept.map((chunk) =>
        chunk.subarray(
          Math.max(position - at, 0),
          Math.max(position + length - (at += chunk.length) + chunk.length, 0),
        ),
      ),
    );
  };
}

/** Block n is the lines that start in the nth megabyte. Of a file that can still grow, half a line at the end is left out. */
function blocksByOffset(read: ReadAt, size: number | undefined, isComplete: boolean): TextBlocks {
  const turns = new Mutex();
  const readBlock = async (index: number): Promise<StoredBlock | undefined> => {
    const [from, to] = [Math.max(index * BLOCK_BYTES - 1, 0), (index + 1) * BLOCK_BYTES - 1];
    const wanted = to - from + LINE_PROBE_BYTES;
    let bytes = await read(from, isComplete ? wanted : Math.max(Math.min(wanted, size! - from), 0));
    if (from + bytes.length <= index * BLOCK_BYTES) return undefined;
    const start = index === 0 ? 0 : bytes.indexOf(10) + 1;
    if (index > 0 && (start === 0 || start > BLOCK_BYTES))
      return { bytes: Buffer.alloc(0), offset: from + 1 };
    let end = bytes.indexOf(10, to - from) + 1;
    for (
      let more;
      end === 0 &&
      bytes.length >= wanted &&
      (more = await read(from + bytes.length, bytes.length)).length > 0;
    ) {
      if (bytes.length > MAX_LINE_BYTES)
        throw new Error(`it has a line longer than ${formatSize(MAX_LINE_BYTES)}`);
      bytes = Buffer.concat([bytes, more]);
      end = bytes.indexOf(10, to - from) + 1;
    }
    end ||= isComplete ? bytes.length : bytes.lastIndexOf(10) + 1;
    return { bytes: bytes.subarray(start, Math.max(start, end)), offset: from + start };
  };
  return {
    read: (index) => turns.run(() => readBlock(index)),
    async count() {
      let count = Math.ceil((size ?? 0) / BLOCK_BYTES);
      while (size === undefined && (await turns.run(() => read(count * BLOCK_BYTES, 1))).length > 0) count++;
      return count;
    },
    indexOf: (offset) => Math.floor(offset / BLOCK_BYTES),
  };
}

export async function textBlocksOf(
  { read, size }: Pick<OpenFile, 'read' | 'size'>,
  compression: Compression,
  { isComplete = true, goesBack = false } = {},
): Promise<TextBlocks> {
  if (!compression) return blocksByOffset(read, size, isComplete);
  const table = await readBlockTable(read, size, compression);
  if (!table)
    return blocksByOffset(
      unpackingReader(read, compression, goesBack ? WINDOW_BYTES : 12 * BLOCK_BYTES),
      undefined,
      true,
    );
  return {
    async read(index) {
      const block = table[index];
      return (
        block && {
          bytes: await read(block.storedOffset, block.storedLength),
          offset: block.textOffset,
          packed: { ...block, format: compression },
        }
      );
    },
    count: async () => table.length,
    indexOf: (offset) =>
      Math.max(
        table.findLastIndex(({ textOffset }) => textOffset <= offset),
        0,
      ),
  };
}
