// Buffers belong to the thread, not to forwarders: a lane holds one only while it moves a batch.
import { kernelBuffer } from '../framing/kernel/instance.ts';
import { type Block, BLOCK_BYTES, LARGE_BLOCK_BYTES } from './batch.ts';

/** Pages that are never written cost nothing, so the scratch space can be generous. */
const SCRATCH_BYTES = 2 * LARGE_BLOCK_BYTES;
const MOST_LARGE_BLOCKS = 11;
const MOST_SPARES = 16;
/** Spares that go unused this long are given back, so that a backlog leaves no mark on memory. */
const IDLE_MS = 3000;

const spares = new Map([BLOCK_BYTES, LARGE_BLOCK_BYTES].map((size) => [size, [] as Block[]]));
const dropLargeSpares = setTimeout(() => spares.set(LARGE_BLOCK_BYTES, []), IDLE_MS).unref();
let largeInUse = 0;

/** A large block is a luxury: when many lanes are busy at once, they get ordinary ones. */
export function takeBlock(wantedBytes: number): Block {
  const isLarge = wantedBytes > BLOCK_BYTES && largeInUse < MOST_LARGE_BLOCKS;
  const size = isLarge ? LARGE_BLOCK_BYTES : BLOCK_BYTES;
  if (isLarge) {
    largeInUse += 1;
    dropLargeSpares.refresh();
  }
  const spare = spares.get(size)!.pop();
  if (spare) return spare;
  // Only large blocks are few enough to have a kernel each.
  const memory = isLarge ? kernelBuffer(size + SCRATCH_BYTES) : Buffer.from(new SharedArrayBuffer(9 * size));
  return { input: memory.subarray(0, size), scratch: memory.subarray(size) };
}

/** `isReusable` is false if another thread may still be using it. */
export function returnBlock(block: Block, isReusable = true): void {
  const pile = spares.get(block.input.length)!;
  if (block.input.length === LARGE_BLOCK_BYTES) largeInUse -= 1;
  if (isReusable && pile.length < MOST_SPARES) pile.push(block);
}

/** What is left of a block once it holds a batch and what that rendered to. Either may lie elsewhere. */
export function roomAfter({ input, scratch }: Block, read: Buffer, rendered: Buffer): Block {
  const after = (room: Buffer, used: Buffer): Buffer =>
    used.buffer === room.buffer
      ? room.subarray(Math.max(used.byteOffset + used.length - room.byteOffset, 0))
      : room;
  return { input: after(input, read), scratch: after(scratch, rendered) };
}
