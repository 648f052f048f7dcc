import { copyBytes } from '../../../framing/kernel/copy.ts';
import type { ColumnBlock } from '../../../layout/columns.ts';

const CHUNK_BYTES = 8 * 1024 * 1024;
/** Every column of the table takes room for every row, even where it is NULL. */
const MAX_CELLS = 4 * 1024 * 1024;

/** The blocks of one row group, in memory that a worker can reach. */
export class Chunk {
  readonly blocks: ColumnBlock[] = [];
  readonly #names = new Set<string>();
  #buffer: Buffer = Buffer.alloc(0);
  #length = 0;
  #rows = 0;

  /** `width` is how many columns the table has. An empty chunk has room for any block. */
  hasRoomFor({ bytes, rows }: ColumnBlock, width: number): boolean {
    const cells = (this.#rows + rows) * Math.max(width, this.#names.size);
    return this.#length === 0 || (this.#length + bytes.length <= CHUNK_BYTES && cells <= MAX_CELLS);
  }

  add(block: ColumnBlock): void {
    const start = this.#length;
    if (this.#buffer.length < block.bytes.length)
      this.#buffer = Buffer.from(new SharedArrayBuffer(Math.max(block.bytes.length, CHUNK_BYTES)));
    this.#length += copyBytes(this.#buffer, start, block.bytes);
    this.#rows += block.rows;
    this.blocks.push({ ...block, bytes: this.#buffer.subarray(start, this.#length) });
    for (const [name] of block.columns) this.#names.add(name);
  }

  bytes(): Buffer {
    return this.#buffer.subarray(0, this.#length);
  }

  clear(): void {
    this.blocks.length = this.#length = this.#rows = 0;
    this.#names.clear();
  }
}
