import type { LogRecord } from '../../platform/record.ts';
import type { ComponentContext } from '../../pipeline/component.ts';
import type { PendingRecord } from './pending-records.ts';

type Version = Pick<LogRecord, 'origin' | 'timestamp'>;

/** Of two records of one item, whether the one that came later is newer: in one log always, and otherwise by its time. */
export function supersedes(later: Version, earlier: Version): boolean {
  return later.origin.path === earlier.origin.path || later.timestamp > earlier.timestamp;
}

export function reportSuperseded({ report }: ComponentContext, fate: string, count: number): void {
  report('record-superseded', `${fate}, since their items have newer versions: ${count}.`, count);
}

/** Is shown records in their order, and finds those of which a newer version follows. */
export class Versions {
  readonly superseded = new Set<string>();
  /** For each item, at most one from each log. */
  readonly #standing = new Map<string, (Version & { id: string })[]>();

  add({ id, item, record: { origin, timestamp } }: PendingRecord): void {
    if (item === undefined) return;
    const version = { id, origin, timestamp };
    const standing = [version];
    for (const earlier of this.#standing.get(item) ?? []) {
      if (supersedes(version, earlier)) this.superseded.add(earlier.id);
      else standing.push(earlier);
    }
    this.#standing.set(item, standing);
  }
}
