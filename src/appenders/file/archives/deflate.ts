import { availableParallelism } from 'node:os';
import { promisify } from 'node:util';
import { constants, crc32, deflateRaw } from 'node:zlib';
import { Signal } from '../../../platform/async.ts';

/** Each block costs a new zlib stream. Blocks of 1 MB take 5% longer. */
const BLOCK_BYTES = 4 * 1024 * 1024;
const WINDOW_BYTES = 32 * 1024;
/** Half of Node's thread pool stays free for syncs and reads, and the buffers stay within 32 MB. */
const MOST_JOBS = Math.min(
  availableParallelism() + 1,
  Math.ceil(Number(process.env.UV_THREADPOOL_SIZE ?? 4) / 2),
  8,
);

const deflateBlock = promisify(deflateRaw);

/** The jobs of all appenders share the pool, and these buffers. */
const spareBuffers: Buffer[] = [];
const jobEnded = new Signal();
let jobs = 0;

export interface DeflateJob {
  readonly length: number;
  readonly level: number | undefined;
  /** Fills `into` from `position`. */
  readonly read: (into: Buffer, position: number) => void;
  readonly write: (bytes: Buffer) => void;
  readonly abort: AbortSignal;
}

/**
 * Compresses blocks side by side into one ordinary deflate stream. Each block is primed with the end of the one
 * before and ends on a byte boundary, so the pieces simply follow one another. Returns the text's CRC-32.
 */
export async function deflateInParallel({ length, level, read, write, abort }: DeflateJob): Promise<number> {
  let crc = 0;
  const start = async (position: number): Promise<Buffer> => {
    const buffer = spareBuffers.pop() ?? Buffer.allocUnsafeSlow(WINDOW_BYTES + BLOCK_BYTES);
    jobs += 1;
    try {
      const primed = Math.min(position, WINDOW_BYTES);
      const bytes = buffer.subarray(0, primed + Math.min(BLOCK_BYTES, length - position));
      read(bytes, position - primed);
      const block = bytes.subarray(primed);
      crc = crc32(block, crc);
      return await deflateBlock(block, {
        level,
        dictionary: bytes.subarray(0, primed),
        finishFlush: position + BLOCK_BYTES >= length ? constants.Z_FINISH : constants.Z_SYNC_FLUSH,
        chunkSize: Math.max(block.length >>> 2, 1024),
      });
    } finally {
      spareBuffers.push(buffer);
      jobs -= 1;
      jobEnded.notify();
    }
  };

  let written = Promise.resolve();
  let hasFailed = false;
  for (
    let position = 0;
    position < Math.max(length, 1) && !hasFailed && !abort.aborted;
    position += BLOCK_BYTES
  ) {
    while (jobs >= MOST_JOBS) await jobEnded.wait();
    written = Promise.all([start(position), written]).then(([bytes]) => write(bytes));
    written.catch(() => (hasFailed = true));
  }
  await written;
  abort.throwIfAborted();
  return crc;
}
