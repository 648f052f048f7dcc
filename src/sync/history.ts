import type { Model } from '../storage/journal.ts';
import type { Force, RunRecord, Totals } from './report.ts';

export type HistoryEntry = { run: RunRecord } | { forced: readonly Force[] } | { totals: Totals };

const MOST_RUNS = 50;

/** What a task's runner remembers. */
export class History implements Model<HistoryEntry> {
  /** Newest first. */
  readonly runs: RunRecord[] = [];
  /** What is asked of the next run. */
  forced: readonly Force[] = [];
  totals: Totals = { runs: 0, failedRuns: 0, bytes: 0 };

  apply(entry: HistoryEntry): void {
    if ('forced' in entry) this.forced = entry.forced;
    else if ('totals' in entry) this.totals = entry.totals;
    else this.#add(entry.run);
  }

  snapshot(): HistoryEntry[] {
    return [
      ...this.runs.toReversed().map((run) => ({ run })),
      { forced: this.forced },
      { totals: this.totals },
    ];
  }

  #add(run: RunRecord): void {
    const { runs, failedRuns, bytes } = this.totals;
    this.runs.unshift(run);
    this.runs.splice(MOST_RUNS);
    if (run.kind === 'verify') return;
    this.totals = {
      runs: runs + 1,
      failedRuns: failedRuns + Number(run.outcome === 'failed'),
      bytes: bytes + run.bytes,
    };
  }
}
