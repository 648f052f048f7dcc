// What is told of a task's runs. The package's public types include these, so this file imports nothing.

export type Force = 'all' | 'checksum-mismatch';

/** Something done to one file or, in a dry run, planned for it. */
export interface Action {
  readonly kind:
    'fetch' | 'upload' | 'create' | 'rename' | 'remove' | 'chown' | 'verified' | 'mismatch' | 'missing';
  readonly path: string;
  readonly bytes?: number;
  /** More for people, such as the new name. */
  readonly note?: string;
}

/** A file, folder or node. */
export interface Subject {
  readonly node?: string | undefined;
  readonly path?: string | undefined;
}

export interface Failure extends Subject {
  readonly message: string;
}

/** A run as `status --json` and the `sync` commands show it. */
export interface RunRecord {
  readonly id: string;
  /** `follow` is a stretch of a continuous task. */
  readonly kind: 'run' | 'follow' | 'verify';
  readonly cause: 'schedule' | 'request';
  readonly dryRun: boolean;
  readonly forced: readonly Force[];
  readonly startedAt: string;
  readonly durationMs: number;
  readonly outcome: 'running' | 'ok' | 'failed' | 'stopped';
  readonly expectedFiles: number;
  readonly expectedBytes: number;
  readonly bytes: number;
  readonly wireBytes: number;
  /** How many actions of each kind. */
  readonly counts: Partial<Record<Action['kind'], number>>;
  readonly failureCount: number;
  /** The first of them. */
  readonly failures: readonly Failure[];
}

/** Of every run that has ever ended. */
export interface Totals {
  readonly runs: number;
  readonly failedRuns: number;
  readonly bytes: number;
}

export interface RunReport extends RunRecord {
  /** The plan of a dry run, or what a verification found wrong: the first 100,000. */
  readonly actions: readonly Action[];
}

/** As opposed to failing only for some files or nodes. */
export function failedAsAWhole(run: RunRecord | undefined): boolean {
  return run?.failures.some(({ node, path }) => (node ?? path) === undefined) ?? false;
}
