import type { Batch, Positions } from '../pipeline/batch.ts';
import type { Reader, SourceContext } from '../pipeline/source.ts';
import type { Segment, Spool } from './spool.ts';

/** What a spool's source knows of it. */
export interface SpoolOwner {
  /** What `status` calls the backlog. */
  readonly name: string;
  /** Whether somebody who has no reader now will want all of it. */
  readonly keepsAll?: boolean | undefined;
  /** The next records of a segment, or undefined if there is not yet a whole one. */
  read(segment: Segment, from: number, block: Buffer): Batch | undefined;
  hasEnded(): boolean;
  /** The spool may have shrunk. */
  onRelease(): void;
}

interface Cursor {
  positions: Positions;
  readonly released: Positions;
  readonly wake: () => void;
}

const offsetIn = (positions: Positions, { id }: Segment): number => Number(positions.get(id) ?? 0);

/** Each appender's place in a spool. A segment is deleted once all of them have committed it. */
export class SpoolReaders {
  readonly #spool: Spool;
  readonly #context: SourceContext;
  readonly #owner: SpoolOwner;
  readonly #cursors: Cursor[] = [];

  constructor(spool: Spool, context: SourceContext, owner: SpoolOwner) {
    this.#spool = spool;
    this.#context = context;
    this.#owner = owner;
  }

  add(wake: () => void): Reader {
    const cursor: Cursor = { positions: new Map(), released: new Map(), wake };
    const { segments } = this.#spool;
    const unread = (segment: Segment): number =>
      Math.max(segment.length - offsetIn(cursor.positions, segment), 0);
    this.#cursors.push(cursor);
    return {
      seek: (positions) => {
        cursor.positions = new Map(positions);
        this.#release(cursor, positions);
      },
      read: async (block) => {
        const segment = segments.find(unread);
        const batch = segment && this.#owner.read(segment, offsetIn(cursor.positions, segment), block);
        if (batch) cursor.positions.set(batch.partition, batch.to);
        return batch;
      },
      hasEnded: () => this.#owner.hasEnded(),
      release: (positions) => this.#release(cursor, positions),
      lag: () => [
        { name: this.#owner.name, bytes: segments.reduce((sum, segment) => sum + unread(segment), 0) },
      ],
    };
  }

  /** How much some appender has yet to commit. */
  get owedBytes(): number {
    return this.#spool.segments.reduce((sum, segment) => sum + this.#owedIn(segment), 0);
  }

  wakeAll(): void {
    for (const { wake } of this.#cursors) wake();
  }

  discard(): void {
    if (!this.#context.readOnly) this.#spool.discard((segment) => this.#owedIn(segment) === 0);
  }

  #owedIn(segment: Segment): number {
    if (this.#owner.keepsAll) return segment.length;
    return Math.max(0, ...this.#cursors.map(({ released }) => segment.length - offsetIn(released, segment)));
  }

  #release(cursor: Cursor, positions: Positions): void {
    for (const [id, position] of positions) cursor.released.set(id, position);
    this.discard();
    for (const id of cursor.released.keys())
      if (!this.#spool.find(id) && cursor.released.delete(id)) cursor.positions.delete(id);
    this.#owner.onRelease();
  }
}
