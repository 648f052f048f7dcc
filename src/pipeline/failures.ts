// What appenders know of the store of failed records, which is in delivery/failures.
import type { LogRecord, Origin } from '../platform/record.ts';
import type { Records } from './batch.ts';

/** Failed records that are sent again come as batches of a source with this id. */
export const REPLAY_SOURCE = 'failed-records';

/** As much of a record as it takes to send it again. A table's row has only fields. */
export interface StoredRecord extends Partial<Omit<LogRecord, 'origin'>> {
  readonly origin: Origin;
  /** Present if its message is a JSON object of its fields. */
  readonly isObject?: true | undefined;
  readonly itemField?: Records['itemField'];
  readonly header?: Records['header'];
}

export interface Failure {
  readonly reason: string;
  readonly record: StoredRecord;
}

/** A failure as the console lists it. */
export interface FailedRecord {
  readonly id: string;
  /** When it last failed, in ISO 8601. */
  readonly time: string;
  readonly reason: string;
  readonly message: string;
  /** False if it is tried again without being asked. */
  readonly isPermanent: boolean;
}

/** Where an appender keeps the records that its destination refuses for good. */
export interface RefusedRecords {
  readonly folder: string;
  /**
   * Saves failures durably, but out of sight until `confirm`. Staging the same key again replaces them. `isRetry` says
   * that they came from `REPLAY_SOURCE`.
   */
  stage(key: string, failures: readonly Failure[], isRetry: boolean): Promise<void>;
  /** Keeps all that is staged, by this run or an earlier one. */
  confirm(): Promise<void>;
  /** Drops all that is staged, because those records will be read again. */
  discard(): Promise<void>;
  /** Takes over the first `length` bytes of a JSON Lines file of an earlier release, and deletes the file. */
  migrate(path: string, convert: LegacyConverter, length?: number): Promise<void>;
  /** For an appender that has `retryFailures`: one of the requested records has been tried. */
  noteRetried(outcome: 'delivered' | 'failed'): void;
}

/** Gives the record of a parsed line, or undefined for one that is no longer wanted. */
export type LegacyConverter = (line: Record<string, unknown>) => StoredRecord | undefined;
