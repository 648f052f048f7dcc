import type { Mark } from '../../pipeline/progress.ts';

/** A batch, compressed. It has no pieces if it only moves a position. */
export interface Item {
  readonly partition: number;
  readonly mark: Mark;
  readonly pieces: readonly Buffer[];
}

/** What goes to one partition in one round. */
export interface Load {
  readonly pieces: Buffer[];
  /** After its records. A message that arrives late must not carry positions that have since moved on without it. */
  readonly positions: Map<string, Mark>;
  /** After its empty batches too. */
  readonly marks: Map<string, Mark>;
  bytes: number;
  markBytes: number;
}

const MOST_BYTES = 2 * 1024 * 1024;
const MOST_ITEMS = 4096;
/** A server stores no header of more than 64 KB. */
const MOST_MARK_BYTES = 32 * 1024;
/** For the headers that every message has. */
export const HEADER_BYTES = 1024;

const sizeOf = ({ pieces }: Item): number => pieces.reduce((sum, { length }) => sum + length, 0);

/** The batches that wait for the next round. Those of one partition then share a message. */
export class Outbox {
  readonly #items: Item[] = [];
  #bytes = 0;

  get isEmpty(): boolean {
    return this.#items.length === 0;
  }

  get isFull(): boolean {
    return this.#bytes >= MOST_BYTES || this.#items.length >= MOST_ITEMS;
  }

  add(item: Item): void {
    this.#items.push(item);
    this.#bytes += sizeOf(item);
  }

  /**
   * The oldest batches, by partition. Any of a round's messages may be stored without the others, so all that it
   * takes of one source's partition goes in one of them.
   */
  take(payloadBytes: number): Map<number, Load> {
    const loads = new Map<number, Load>();
    const routes = new Map<string, number>();
    let count = 0;
    for (const item of this.#items) {
      const key = JSON.stringify(item.mark.slice(0, 2));
      if ((routes.get(key) ?? item.partition) !== item.partition) break;
      const load: Load = loads.get(item.partition) ?? {
        pieces: [],
        positions: new Map(),
        marks: new Map(),
        bytes: 0,
        markBytes: 0,
      };
      const bytes = load.bytes + sizeOf(item);
      // A later position in the same file may be a little longer.
      const markBytes =
        load.markBytes + (load.marks.has(key) ? 0 : Buffer.byteLength(JSON.stringify(item.mark)) + 16);
      const isTooMuch =
        bytes + markBytes + HEADER_BYTES > payloadBytes ||
        markBytes > Math.min(MOST_MARK_BYTES, payloadBytes / 4);
      if (load.marks.size > 0 && isTooMuch) break;
      load.pieces.push(...item.pieces);
      load.marks.set(key, item.mark);
      if (item.pieces.length > 0) load.positions.set(key, item.mark);
      loads.set(item.partition, Object.assign(load, { bytes, markBytes }));
      routes.set(key, item.partition);
      this.#bytes -= sizeOf(item);
      count += 1;
    }
    this.#items.splice(0, count);
    return loads;
  }
}
