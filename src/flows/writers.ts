// How steps put values into a record by name, and take them out.
import {
  GIVEN,
  pathOf,
  textOf,
  valueAt,
  type FlowRecord,
  type Names,
  type Path,
} from '../layout/flow-record.ts';
import { unrolled } from '../layout/unrolled.ts';
import type { Fields, FieldValue } from '../platform/record.ts';
import type { TimeZone } from '../platform/time-zone.ts';
import { readInstant } from '../platform/instant.ts';
import type { StageContext } from './stage.ts';

export type Writer = (record: FlowRecord, value: FieldValue) => void;

/** Gives nothing for a field. A slot takes the text of any value but `null`. */
function slotWriterOf(name: string, zone: TimeZone): Writer | undefined {
  switch (name) {
    case 'message':
      return (record, value) => {
        if (value !== null) record.message = textOf(value);
      };
    case 'level':
      return (record, value) => {
        if (value === null) return;
        record.level = textOf(value);
        record.given |= GIVEN.level;
      };
    case 'logger':
      return (record, value) => {
        if (value === null) return;
        record.logger = textOf(value);
        record.given |= GIVEN.logger;
      };
    case 'thread':
      return (record, value) => {
        if (value === null) return;
        record.thread = textOf(value);
        record.given |= GIVEN.thread;
      };
    case 'timestamp':
      return timeWriter((value) => readInstant(value, zone));
    default:
      return undefined;
  }
}

/** A time that cannot be read stays a field, for a `timestamp` step to find. */
export function timeWriter(read: (value: FieldValue, nowMs: number) => number | undefined): Writer {
  return (record, value) => {
    const epochMs = read(value, record.timestamp);
    if (epochMs !== undefined) setTime(record, epochMs, value as FlowRecord['writtenTime']);
    else if (value !== null) record.fields['timestamp'] = value;
  };
}

export function setTime(record: FlowRecord, epochMs: number, written?: FlowRecord['writtenTime']): void {
  record.timestamp = epochMs;
  record.writtenTime = written;
  if (record.fields['timestamp'] !== undefined) delete record.fields['timestamp'];
}

export function writerOf(name: string, zone: TimeZone): Writer {
  return slotWriterOf(name, zone) ?? ((record, value) => void (record.fields[name] = value));
}

/** Gives each writer the value at its index, unless either is missing. */
export function writingAll(
  writers: readonly (Writer | undefined)[],
): (record: FlowRecord, values: readonly (FieldValue | undefined)[]) => void {
  const termOf = (name: string, writer: Writer | undefined, index: number): string =>
    writer ? `extra[${index}] === undefined || ${name}(record, extra[${index}])` : 'true';
  return unrolled(writers, termOf, ',') as ReturnType<typeof writingAll>;
}

/** The keys that a parser must set so that all of `names` can be read: `a.b` needs `a.b` and `a`. */
export function keysFor(names: Names): ReadonlySet<string> | 'all' {
  return names === 'all' ? 'all' : new Set(names.flatMap((name) => pathOf(name).map(({ key }) => key)));
}

/** Gives no writer for a key that nothing reads. */
export function wantedWriterOf(key: string, { wanted, zone }: StageContext): Writer | undefined {
  const keys = keysFor(wanted);
  return keys === 'all' || keys.has(key) ? writerOf(key, zone) : undefined;
}

/** For names that the user wrote: `a.b` replaces the `b` inside `a`, if there is one. */
export function replacerOf(name: string, zone: TimeZone): Writer {
  const write = writerOf(name, zone);
  if (!name.includes('.')) return write;
  const path = pathOf(name);
  return (record, value) => {
    if (valueAt(record.fields, path) === undefined) write(record, value);
    else edit(record.fields, path, value);
  };
}

export function fieldRemoverOf(name: string): (record: FlowRecord) => void {
  const path = pathOf(name);
  return (record) => edit(record.fields, path, undefined);
}

/** Replaces or removes every value that the path reaches. Nested values may be shared, so they are copied first. */
function edit(container: Fields, path: Path, value: FieldValue | undefined): void {
  for (const { key, rest } of path) {
    if (!Object.hasOwn(container, key)) continue;
    const inner = container[key];
    if (rest === undefined && value === undefined) delete container[key];
    else if (rest === undefined) container[key] = value ?? null;
    else if (valueAt(inner, rest) !== undefined) {
      const copy = Array.isArray(inner) ? [...inner] : { ...(inner as Fields) };
      edit(copy as Fields, rest, value);
      container[key] = Array.isArray(copy) ? copy.filter((item) => item !== undefined) : copy;
    }
  }
}
