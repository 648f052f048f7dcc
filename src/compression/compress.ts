import { availableParallelism } from 'node:os';
import { crc32 } from 'node:zlib';
import { Signal } from '../platform/async.ts';
import { type BlockSizes, encodeTable, MAX_TABLE_BLOCKS, tableLength } from './block-table.ts';
import { CODECS } from './codecs.ts';
import { CONTAINERS } from './containers.ts';
import type { CompressedFormat } from './suffix.ts';

/** Smaller blocks would make a search read less, and the archive larger. This size costs it about 0.6%. */
const BLOCK_BYTES = 1024 * 1024;
/** Blocks grow up to this, so that a very large file's table still fits. A file that is larger still has no table. */
const MAX_BLOCK_BYTES = 8 * BLOCK_BYTES;
/** Half of Node's thread pool stays free for syncs and reads. */
const MAX_JOBS = Math.min(
  availableParallelism() + 2,
  Math.ceil(Number(process.env.UV_THREADPOOL_SIZE ?? 4) / 2),
  8,
);

/** The jobs of all appenders share the pool, and these buffers. */
const spareBuffers: Buffer[] = [];
const jobEnded = new Signal();
let jobs = 0;

export interface CompressionJob {
  readonly format: CompressedFormat;
  readonly level: number | undefined;
  /** The name, time and length of the text file, which some formats record. */
  readonly name: string;
  readonly modified: Date;
  readonly length: number;
  /** Fills `into` from `position` of the text. */
  readonly read: (into: Buffer, position: number) => void;
  /** Writes at `position` of the archive. The header is written last. */
  readonly write: (bytes: Buffer, position: number) => void;
  readonly abort: AbortSignal;
}

/** Makes an archive, with its blocks compressed side by side in the thread pool. */
export async function compressFile(job: CompressionJob): Promise<void> {
  const { name, modified, length, write } = job;
  const container = CONTAINERS[job.format];
  const blockBytes = Math.min(Math.max(Math.ceil(length / MAX_TABLE_BLOCKS), BLOCK_BYTES), MAX_BLOCK_BYTES);
  const count = Math.max(Math.ceil(length / blockBytes), 1);
  const hasTable = count > 1 && count <= MAX_TABLE_BLOCKS;
  const table = Buffer.alloc(hasTable ? tableLength(count) : 0);
  const member = { name, modified, length, table, crc: 0, compressedLength: 0 };
  const firstOffset = container.header(member).length;

  const { blocks, areWholeLines } = await compressBlocks(job, count, blockBytes, (bytes) => {
    job.abort.throwIfAborted();
    write(bytes, firstOffset + member.compressedLength);
    member.compressedLength += bytes.length;
  });
  member.crc = blocks.at(-1)!.crc;
  const trailerOffset = firstOffset + member.compressedLength;
  const archiveSize = trailerOffset + container.trailer(member).length;
  // Readers rely on a listed block holding whole lines. Otherwise the table's place stays blank.
  if (hasTable && areWholeLines) encodeTable({ firstOffset, archiveSize, blocks }).copy(table);
  write(container.trailer(member), trailerOffset);
  write(container.header(member), 0);
}

/** Block n ends at the last line end before n times `blockBytes`, so the number of blocks is known beforehand. */
async function compressBlocks(
  { format, level, length, read, abort }: CompressionJob,
  count: number,
  blockBytes: number,
  append: (bytes: Buffer) => void,
): Promise<{ blocks: BlockSizes[]; areWholeLines: boolean }> {
  const blocks: BlockSizes[] = [];
  let [position, textCrc, areWholeLines] = [0, 0, true];
  const compressNext = async (number: number): Promise<{ stored: Buffer; sizes: BlockSizes }> => {
    const wanted = Math.min(number * blockBytes, length) - position;
    const spare = spareBuffers.pop();
    const buffer = spare && spare.length >= wanted ? spare : Buffer.allocUnsafeSlow(2 * blockBytes);
    jobs += 1;
    try {
      const bytes = buffer.subarray(0, wanted);
      read(bytes, position);
      const isLast = number === count;
      const linesEnd = isLast ? wanted : bytes.lastIndexOf(10) + 1;
      if (linesEnd === 0) areWholeLines = false;
      const text = bytes.subarray(0, linesEnd || wanted);
      position += text.length;
      const crc = (textCrc = crc32(text, textCrc));
      const stored = await CODECS[format].compress(text, level, isLast);
      return { stored, sizes: { storedLength: stored.length, textLength: text.length, crc } };
    } finally {
      spareBuffers.push(buffer);
      jobs -= 1;
      jobEnded.notify();
    }
  };

  let written = Promise.resolve();
  let hasFailed = false;
  for (let number = 1; number <= count && !hasFailed && !abort.aborted; number++) {
    while (jobs >= MAX_JOBS) await jobEnded.wait();
    written = Promise.all([compressNext(number), written]).then(([{ stored, sizes }]) => {
      append(stored);
      blocks.push(sizes);
    });
    written.catch(() => (hasFailed = true));
  }
  await written;
  abort.throwIfAborted();
  return { blocks, areWholeLines };
}
