import { BLOCK_BYTES } from './batch.ts';

/** Room for one batch and for what it renders to, in memory that helper threads can reach. */
export interface Block {
  readonly input: Buffer;
  readonly scratch: Buffer;
}

/** Pages that are never written cost nothing, so the scratch space can be generous. */
const SCRATCH_BYTES = 4 * BLOCK_BYTES;
const MOST_SPARES = 32;

/** Blocks belong to the thread, not to forwarders: a lane holds one only while it moves a batch. */
const spares: Block[] = [];

export function takeBlock(): Block {
  const spare = spares.pop();
  if (spare) return spare;
  const memory = Buffer.from(new SharedArrayBuffer(BLOCK_BYTES + SCRATCH_BYTES));
  return { input: memory.subarray(0, BLOCK_BYTES), scratch: memory.subarray(BLOCK_BYTES) };
}

export function returnBlock(block: Block): void {
  if (spares.length < MOST_SPARES) spares.push(block);
}
