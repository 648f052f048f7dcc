import type { SeriesIndex } from './catalogue-entries.ts';

/** The highest index that each series of names has had. Past its limit, it forgets the series used longest ago. */
export class HighestIndexes {
  readonly #indexes = new Map<string, number>();
  readonly #maxSeries: number;

  constructor(maxSeries: number) {
    this.#maxSeries = maxSeries;
  }

  /** 0 for a series that has had no name. */
  of(series: string): number {
    return this.#indexes.get(series) ?? 0;
  }

  raise([series, index]: SeriesIndex): void {
    const highest = Math.max(this.of(series), index);
    this.#indexes.delete(series);
    this.#indexes.set(series, highest);
    if (this.#indexes.size > this.#maxSeries) this.#indexes.delete(this.#indexes.keys().next().value!);
  }

  list(): SeriesIndex[] {
    return [...this.#indexes];
  }
}
