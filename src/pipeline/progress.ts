import type { Position, Positions } from './batch.ts';

/** A position in the form in which it is saved. */
export type Mark = readonly [source: string, partition: string, position: Position];

/** An appender's positions in all its sources. */
export class Progress {
  readonly #sources = new Map<string, Positions>();
  #size = 0;
  #sweepAt = 0;

  constructor(marks: Iterable<Mark> = []) {
    this.advance(marks);
  }

  advance(marks: Iterable<Mark>): void {
    for (const [source, partition, position] of marks) {
      const positions = this.#sources.get(source) ?? new Map<string, Position>();
      if (!positions.has(partition)) this.#size += 1;
      this.#sources.set(source, positions.set(partition, position));
    }
  }

  of(source: string): Positions {
    return this.#sources.get(source) ?? new Map();
  }

  marks(): Mark[] {
    return [...this.#sources].flatMap(([source, positions]) =>
      [...positions].map(([partition, position]): Mark => [source, partition, position]),
    );
  }

  /** Drops the positions of forgotten partitions. It looks only when their number has doubled, so it is cheap to call. */
  sweep(isKnown: (source: string, partition: string) => boolean): void {
    if (this.#size < this.#sweepAt) return;
    for (const [source, positions] of this.#sources) {
      for (const partition of positions.keys()) {
        if (!isKnown(source, partition) && positions.delete(partition)) this.#size -= 1;
      }
    }
    this.#sweepAt = 2 * this.#size + 100;
  }
}
