import type { Mark } from '../../pipeline/progress.ts';

/** A batch, compressed. It has no pieces if it only moves a position. */
export interface QueuedBatch {
  readonly partition: number;
  readonly mark: Mark;
  readonly pieces: readonly Buffer[];
}

/** What goes to one partition in one round. */
export interface OutgoingMessage {
  readonly pieces: Buffer[];
  /** After its records. A message that arrives late must not carry positions that have since moved on without it. */
  readonly positions: Map<string, Mark>;
  /** After its empty batches too. */
  readonly marks: Map<string, Mark>;
  bytes: number;
  markBytes: number;
}

const MAX_BYTES = 2 * 1024 * 1024;
const MAX_BATCHES = 4096;
/** A server stores no header of more than 64 KB. */
const MAX_MARK_BYTES = 32 * 1024;
/** For the headers that every message has. */
export const HEADER_BYTES = 1024;

const sizeOf = ({ pieces }: QueuedBatch): number => pieces.reduce((sum, { length }) => sum + length, 0);

/** The batches that wait for the next round. Those of one partition then share a message. */
export class Outbox {
  readonly #batches: QueuedBatch[] = [];
  #bytes = 0;

  get isEmpty(): boolean {
    return this.#batches.length === 0;
  }

  get isFull(): boolean {
    return this.#bytes >= MAX_BYTES || this.#batches.length >= MAX_BATCHES;
  }

  add(batch: QueuedBatch): void {
    this.#batches.push(batch);
    this.#bytes += sizeOf(batch);
  }

  /**
   * The oldest batches, by partition. Any of a round's messages may be stored without the others, so all that it
   * takes of one source's partition goes in one of them.
   */
  take(payloadBytes: number): Map<number, OutgoingMessage> {
    const messages = new Map<number, OutgoingMessage>();
    const routes = new Map<string, number>();
    let count = 0;
    for (const batch of this.#batches) {
      const key = JSON.stringify(batch.mark.slice(0, 2));
      if ((routes.get(key) ?? batch.partition) !== batch.partition) break;
      const outgoing: OutgoingMessage = messages.get(batch.partition) ?? {
        pieces: [],
        positions: new Map(),
        marks: new Map(),
        bytes: 0,
        markBytes: 0,
      };
      const bytes = outgoing.bytes + sizeOf(batch);
      // A later position in the same file may be a little longer.
      const markBytes =
        outgoing.markBytes +
        (outgoing.marks.has(key) ? 0 : Buffer.byteLength(JSON.stringify(batch.mark)) + 16);
      const isTooMuch =
        bytes + markBytes + HEADER_BYTES > payloadBytes ||
        markBytes > Math.min(MAX_MARK_BYTES, payloadBytes / 4);
      if (outgoing.marks.size > 0 && isTooMuch) break;
      outgoing.pieces.push(...batch.pieces);
      outgoing.marks.set(key, batch.mark);
      if (batch.pieces.length > 0) outgoing.positions.set(key, batch.mark);
      messages.set(batch.partition, Object.assign(outgoing, { bytes, markBytes }));
      routes.set(key, batch.partition);
      this.#bytes -= sizeOf(batch);
      count += 1;
    }
    this.#batches.splice(0, count);
    return messages;
  }
}
