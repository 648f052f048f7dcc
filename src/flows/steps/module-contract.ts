import type { LogRecord } from '../../platform/record.ts';

/** Changes the record or returns another. `null` or `false` leaves it out. The same record must give the same result. */
export type StepFunction = (
  record: LogRecord,
  options: Record<string, unknown>,
) => Partial<LogRecord> | boolean | null | void;
