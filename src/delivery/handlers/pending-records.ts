// Records come as JSON Lines, the form in which any thread can hand them over.
import { pathOf, textOf, valueAt } from '../../layout/flow-record.ts';
import { parseJson } from '../../platform/json-value.ts';
import type { LogRecord } from '../../platform/record.ts';
import type { Delivery } from '../../pipeline/appender.ts';
import type { HandlerRecord } from './record.ts';

/** A record on its way to a handler. */
export interface PendingRecord {
  readonly id: string;
  /** What it is a version of, if anything. */
  readonly item: string | undefined;
  readonly record: HandlerRecord;
  /** Where its line of JSON lies. The handler may change `record`, and to keep the text too would cost a third more time. */
  readonly bytes: Buffer;
  readonly start: number;
  readonly end: number;
}

type Written = Omit<LogRecord, 'timestamp'> & { timestamp: string };

export function recordOf(id: string, json: string): HandlerRecord {
  const record = parseJson(json, Infinity) as unknown as Written;
  return Object.assign(record, { id, timestamp: Date.parse(record.timestamp) });
}

export function lineOf({ bytes, start, end }: PendingRecord): string {
  return bytes.toString('utf8', start, end).trimEnd();
}

/** The pending as it was before any handler had it. */
export function unmodified(pending: PendingRecord): PendingRecord {
  return { ...pending, record: recordOf(pending.id, lineOf(pending)) };
}

function itemReader(
  { records, provenance }: Delivery,
  chosenField: string | undefined,
): (record: LogRecord) => string | undefined {
  const field = chosenField ?? records.itemField;
  if (field === undefined) return () => undefined;
  const path = pathOf(field);
  return ({ fields }) => {
    const value = valueAt(fields, path);
    if (value === undefined && chosenField === undefined) {
      throw new Error(
        `The flow removes the field ${field}, by which the changes of one item are kept in order: keep it, or name another as itemField`,
      );
    }
    return textOf(value) === '' ? undefined : `${provenance.source} ${textOf(value)}`;
  };
}

/** The records of a batch from the one numbered `from`, `size` at a time. */
export function* pendingRecordsOf(
  delivery: Delivery,
  from: number,
  size: number,
  itemField: string | undefined,
): Generator<PendingRecord[], void> {
  const { provenance, rendered } = delivery;
  const { bytes } = rendered;
  const batchId = `${provenance.partition}:${provenance.from}:${provenance.arrivalMs}`;
  const itemOf = itemReader(delivery, itemField);
  let group: PendingRecord[] = [];
  for (let [start, end, index] = [0, 0, 0]; start < bytes.length; start = end, index++) {
    end = bytes.indexOf(10, start) + 1;
    if (index < from) continue;
    const record = recordOf(`${batchId}:${index}`, bytes.toString('utf8', start, end));
    group.push({ id: record.id, item: itemOf(record), record, bytes, start, end });
    if (group.length < size && end < bytes.length) continue;
    yield group;
    group = [];
  }
}
