import { give, newEntry, type Entry } from '../layout/entry.ts';
import type { Records } from '../pipeline/batch.ts';

/** A record as its first step sees it. Steps replace nested values and never change them, so those can be shared. */
export function entryAt(
  records: Records,
  index: number,
  message: string,
  arrivalMs: number,
  thread: string,
): Entry {
  const entry = newEntry(message, records.objectTimes?.[index] ?? arrivalMs, thread, records.origin);
  const details = records.details?.[index];
  if (details === undefined) return entry;
  entry.timestamp = details.timestamp ?? arrivalMs;
  if (details.level !== undefined) give(entry, 'level', details.level);
  if (details.logger !== undefined) give(entry, 'logger', details.logger);
  if (details.thread !== undefined) give(entry, 'thread', details.thread);
  Object.assign(entry.fields, details.fields);
  return entry;
}
