import type { LogRecord } from '../../platform/record.ts';

export interface HandlerRecord extends LogRecord {
  /** A record that is sent again after a crash or a failure has the same id, so repeats can be dropped. */
  readonly id: string;
}
