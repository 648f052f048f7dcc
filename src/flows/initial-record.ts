import { give, newRecord, type FlowRecord } from '../layout/flow-record.ts';
import type { Records } from '../pipeline/batch.ts';

/** A record as its first step sees it. Steps replace nested values and never change them, so those can be shared. */
export function initialRecord(
  records: Records,
  index: number,
  message: string,
  arrivalMs: number,
  thread: string,
): FlowRecord {
  const record = newRecord(message, records.objectTimes?.[index] ?? arrivalMs, thread, records.origin);
  const details = records.details?.[index];
  if (details === undefined) return record;
  record.timestamp = details.timestamp ?? arrivalMs;
  if (details.level !== undefined) give(record, 'level', details.level);
  if (details.logger !== undefined) give(record, 'logger', details.logger);
  if (details.thread !== undefined) give(record, 'thread', details.thread);
  Object.assign(record.fields, details.fields);
  return record;
}
