// A record on its way through a flow and a layout, and how names reach its values.
import type { Fields, FieldValue, LogRecord, Origin } from '../platform/record.ts';

export interface FlowRecord extends LogRecord {
  /** The timestamp as the record wrote it, if it did. */
  writtenTime: string | number | bigint | undefined;
  /** Whether a `parse` or `timestamp` step could not read it. */
  unparsed: boolean;
  /** The JSON that its source gave as both its message and its fields. */
  objectText: string | undefined;
  /** Which of `GIVEN` its source or a step has set. The others only have their defaults. */
  given: number;
}

export type Reader = (record: FlowRecord) => FieldValue | undefined;

/** The names that something reads, or `all`. */
export type Names = readonly string[] | 'all';

export const TEXT_SLOTS = ['message', 'level', 'logger', 'thread'] as const;
export const GIVEN = { level: 1, logger: 2, thread: 4 } as const;
export const ORIGIN_NAMES = ['origin.source', 'origin.host', 'origin.path', 'origin.file'];

/** Inherits nothing, as `Object.create(null)` would, but keeps V8's fast property layout. */
class Bag {
  [name: string]: FieldValue;
}
Object.setPrototypeOf(Bag.prototype, null);
Reflect.deleteProperty(Bag.prototype, 'constructor');

/** A record's fields always come from here, so any name from data can be read and assigned directly. */
export function newFields(): Fields {
  return new Bag();
}

export function newRecord(message: string, timestamp: number, thread: string, origin: Origin): FlowRecord {
  return {
    message,
    timestamp,
    level: 'INFO',
    logger: origin.source,
    thread,
    fields: newFields(),
    origin,
    writtenTime: undefined,
    unparsed: false,
    objectText: undefined,
    given: 0,
  };
}

export function give(record: FlowRecord, slot: keyof typeof GIVEN, text: string): void {
  record[slot] = text;
  record.given |= GIVEN[slot];
}

/** Whether a parser found a time that nothing could read, so that the record is still dated by its arrival. */
export function hasUnreadTime(record: FlowRecord): boolean {
  return record.fields['timestamp'] !== undefined;
}

export function allOf(lists: readonly Names[]): Names {
  return lists.includes('all') ? 'all' : lists.flat();
}

/** Reads a slot, a part of the origin, or a field. */
export function readerOf(name: string): Reader {
  switch (name) {
    case 'message':
      return (record) => record.message;
    case 'level':
      return (record) => record.level;
    case 'logger':
      return (record) => record.logger;
    case 'thread':
      return (record) => record.thread;
    case 'timestamp':
      return (record) => record.fields['timestamp'] ?? record.writtenTime ?? isoTime(record.timestamp);
  }
  if (!ORIGIN_NAMES.includes(name)) return fieldReaderOf(name);
  const part = name.slice('origin.'.length) as keyof Origin;
  return (record) => record.origin[part];
}

/** `a.b` is the field of that very name or, failing that, `b` inside `a`. */
export function fieldReaderOf(name: string): Reader {
  if (!name.includes('.')) return (record) => record.fields[name];
  const path = pathOf(name);
  return (record) => valueAt(record.fields, path);
}

/** The ways to split a dotted name into a key and the rest, whole name first. */
export type Path = readonly { readonly key: string; readonly rest: Path | undefined }[];

export function pathOf(name: string): Path {
  const parts = name.split('.');
  const paths: Path[] = [];
  for (let start = parts.length - 1; start >= 0; start--) {
    paths[start] = parts.slice(start).map((_, dropped) => {
      const end = parts.length - dropped;
      return { key: parts.slice(start, end).join('.'), rest: paths[end] };
    });
  }
  return paths[0] ?? [];
}

export function valueAt(container: FieldValue | undefined, path: Path): FieldValue | undefined {
  if (typeof container !== 'object' || container === null) return undefined;
  for (const { key, rest } of path) {
    if (!Object.hasOwn(container, key)) continue;
    const inner = (container as Fields)[key];
    const value = rest === undefined ? inner : valueAt(inner, rest);
    if (value !== undefined) return value;
  }
  return undefined;
}

/** Missing values and `null` are empty; lists and objects are JSON. */
export function textOf(value: FieldValue | undefined): string {
  if (typeof value === 'string') return value;
  if (value === undefined || value === null) return '';
  return typeof value === 'object' ? jsonOf(value) : String(value);
}

// oxlint-disable-next-line no-control-regex
const NEEDS_ESCAPE = /["\\\0-\x1f\ud800-\udfff]/;

/** Like `JSON.stringify`, but large integers keep their digits. */
export function jsonOf(value: FieldValue): string {
  if (typeof value === 'string') return NEEDS_ESCAPE.test(value) ? JSON.stringify(value) : `"${value}"`;
  if (typeof value === 'number') return Number.isFinite(value) ? String(value) : 'null';
  if (typeof value !== 'object' || value === null) return String(value);
  if (Array.isArray(value)) return `[${value.map(jsonOf).join(',')}]`;
  let members = '';
  for (const key in value)
    members += (members === '' ? labelOf(key) : `,${labelOf(key)}`) + jsonOf(value[key] ?? null);
  return `{${members}}`;
}

const labels = new Map<string, string>();

/** Keys repeat from record to record, so the short ones are quoted once. */
function labelOf(key: string): string {
  let label = labels.get(key);
  if (label === undefined) {
    label = `${JSON.stringify(key)}:`;
    if (labels.size >= 4096) labels.clear();
    if (key.length <= 128) labels.set(key, label);
  }
  return label;
}

let lastSecond = { start: NaN, text: '' };

/** ISO 8601 in UTC, with milliseconds. */
export function isoTime(epochMs: number): string {
  const start = Math.floor(epochMs / 1000) * 1000;
  if (start !== lastSecond.start) lastSecond = { start, text: new Date(start).toISOString().slice(0, -4) };
  return `${lastSecond.text}${String(Math.floor(epochMs - start)).padStart(3, '0')}Z`;
}
