// The shape of `status --json`, which is a contract with its readers.
import type { Details, Lag, RetryOutcome, Throughput } from '../pipeline/figures.ts';
import type { EventName } from '../platform/events.ts';
import type { Force, RunRecord, Totals } from '../sync/report.ts';

/** How often an event has happened, ever, and its latest occurrence. */
export interface Counter {
  readonly count: number;
  readonly lastAt: string;
  readonly lastMessage: string;
}

export interface ComponentStatus {
  readonly name: string;
  readonly type: string;
  readonly description?: string | undefined;
  /** What is failing now or, if the service is stopped, what was. */
  readonly errors: readonly string[];
  readonly events: Partial<Record<EventName, Counter>>;
  readonly details?: Details | undefined;
}

export interface TaskStatus extends ComponentStatus {
  readonly enabled: boolean;
  /** In words that complete "It runs ...". */
  readonly schedule: string;
  readonly nextRunAt: string | null;
  /** What `sync force` has asked of the next run. */
  readonly forced: readonly Force[];
  readonly current: RunRecord | null;
  /** Newest first. */
  readonly history: readonly RunRecord[];
  readonly totals: Totals;
}

export interface SourceStatus extends ComponentStatus {
  /** Bytes that are known to have gone before they were forwarded. */
  readonly bytesLost: number;
}

export interface FileLag extends Lag {
  readonly source: string;
}

export interface AppenderStatus extends ComponentStatus {
  readonly lastRollAt: string | null;
  readonly lagBytes: number;
  readonly lag: readonly FileLag[];
  /** Only from a running service. */
  readonly totals?: Throughput | undefined;
  /** Only from a running service, once it has been asked to retry failed records. */
  readonly lastRetry?: RetryOutcome | undefined;
}

export interface Status {
  readonly sources: readonly SourceStatus[];
  readonly appenders: readonly AppenderStatus[];
}

export interface ServiceStatus extends Status {
  readonly running: boolean;
  readonly tasks: readonly TaskStatus[];
  readonly pid?: number;
  /** Why the last reload was refused, if it was. */
  readonly reloadError?: string | undefined;
}

/** What a service has done since its start or last reload. */
export interface Summary {
  readonly bytesRead: number;
  readonly bytesWritten: number;
  readonly bytesWaiting: number;
  readonly rolls: number;
  readonly isHealthy: boolean;
}
