import { randomUUID } from 'node:crypto';
import { type Mark, Progress } from '../../../pipeline/progress.ts';
import { Journal, type Model, peek, type StatePlace } from '../../../storage/journal.ts';
import type { DataFile, Written } from '../paimon/manifests.ts';

export interface Totals {
  readonly commits: number;
  readonly rows: number;
  readonly failedRows: number;
  readonly snapshotId?: number;
  readonly committedMs?: number;
}

/** In state format 1, the rows of `errors.jsonl` that had been sent again: up to an id, those named or all. */
interface Retried {
  readonly upTo: number;
  readonly ids?: readonly string[] | undefined;
}

/** What a commit makes final besides its rows. */
export interface CommitProgress {
  readonly marks: Mark[];
  readonly failedRows: number;
  readonly retried?: Retried | undefined;
}

/** A commit that may have happened. */
export interface Attempt extends CommitProgress {
  readonly files: readonly DataFile[];
  /** Present in a compaction, whose files take the place of these. */
  readonly replaces?: readonly DataFile[];
  /** Present if its files were committed before, in a snapshot of this id that was overwritten. */
  readonly restores?: number;
  readonly delta: Written;
  /** All the files that it made and needs, but for those of its base. */
  readonly paths: readonly string[];
  readonly basePaths: readonly string[];
  /** As JSON, since it may hold large integers. */
  readonly snapshot: string;
}

/** A commit that won, and that a writer who commits by renaming may yet overwrite. */
export interface RecentCommit {
  readonly id: number;
  readonly deltaManifestList: string;
  readonly timeMs: number;
  readonly files: readonly DataFile[];
}

type TableEntry =
  | { readonly user: string }
  | { readonly writing: string }
  | { readonly isStaging: true }
  | { readonly errorsFrom: number }
  | { readonly recent: readonly RecentCommit[] }
  | { readonly attempt: Attempt }
  | {
      readonly marks: Mark[];
      readonly totals: Totals;
      readonly retried?: Retried | undefined;
      readonly won?: RecentCommit | undefined;
      readonly restores?: number | undefined;
    };

const MOST_RECENT_COMMITS = 20;

export class TableStateModel implements Model<TableEntry> {
  readonly progress = new Progress();
  /** The `commitUser` of its snapshots. The first snapshot of the journal saves it. */
  user = `skidway-${randomUUID()}`;
  totals: Totals = { commits: 0, rows: 0, failedRows: 0 };
  recent: readonly RecentCommit[] = [];
  retried: Retried | undefined;
  /** The rest is what has happened since the last commit. */
  written: string[] = [];
  /** Whether failed rows have been staged. */
  isStaging = false;
  /** In state format 1, where those began in `errors.jsonl`. */
  errorsFrom: number | undefined;
  attempt: Attempt | undefined;

  apply(entry: TableEntry): void {
    if ('user' in entry) this.user = entry.user;
    else if ('writing' in entry) this.written.push(entry.writing);
    else if ('errorsFrom' in entry) this.errorsFrom = entry.errorsFrom;
    else if ('isStaging' in entry) this.isStaging = true;
    else if ('recent' in entry) this.recent = entry.recent;
    else if ('attempt' in entry) this.attempt = entry.attempt;
    else {
      this.progress.advance(entry.marks);
      [this.totals, this.retried] = [entry.totals, entry.retried];
      [this.written, this.isStaging, this.errorsFrom, this.attempt] = [[], false, undefined, undefined];
      const others = this.recent.filter(({ id }) => id !== entry.restores);
      this.recent = [...others, ...(entry.won ? [entry.won] : [])].slice(-MOST_RECENT_COMMITS);
    }
  }

  snapshot(): TableEntry[] {
    const { user, totals, retried, errorsFrom, attempt } = this;
    return [
      { user },
      { marks: this.progress.marks(), totals, retried },
      { recent: this.recent },
      ...(this.isStaging ? [{ isStaging: true } as const] : []),
      ...this.written.map((writing) => ({ writing })),
      ...(errorsFrom === undefined ? [] : [{ errorsFrom }]),
      ...(attempt ? [{ attempt }] : []),
    ];
  }
}

/** A table appender's state. Positions are kept here and not in snapshots, which another writer may expire. */
export class TableState extends TableStateModel {
  readonly journal: Journal<TableEntry>;

  constructor(place: StatePlace) {
    super();
    this.journal = new Journal(place, this);
  }

  record(entry: TableEntry): void {
    this.journal.record(entry);
  }

  save(entry: TableEntry): Promise<void> {
    this.record(entry);
    return this.journal.sync();
  }
}

export function savedTableState(stateDir: string): TableStateModel {
  return peek(stateDir, new TableStateModel());
}
