// How steps put values into an entry by name, and take them out.
import { GIVEN, pathOf, textOf, valueAt, type Entry, type Names, type Path } from '../layout/entry.ts';
import { unrolled } from '../layout/unrolled.ts';
import type { Fields, FieldValue } from '../platform/record.ts';
import type { TimeZone } from '../platform/time-zone.ts';
import { readInstant } from '../platform/instant.ts';
import type { StageContext } from './stage.ts';

export type Writer = (entry: Entry, value: FieldValue) => void;

/** Gives nothing for a field. A slot takes the text of any value but `null`. */
function slotWriterOf(name: string, zone: TimeZone): Writer | undefined {
  switch (name) {
    case 'message':
      return (entry, value) => {
        if (value !== null) entry.message = textOf(value);
      };
    case 'level':
      return (entry, value) => {
        if (value === null) return;
        entry.level = textOf(value);
        entry.given |= GIVEN.level;
      };
    case 'logger':
      return (entry, value) => {
        if (value === null) return;
        entry.logger = textOf(value);
        entry.given |= GIVEN.logger;
      };
    case 'thread':
      return (entry, value) => {
        if (value === null) return;
        entry.thread = textOf(value);
        entry.given |= GIVEN.thread;
      };
    case 'timestamp':
      return (entry, value) => {
        const epochMs = readInstant(value, zone);
        if (epochMs !== undefined) setTime(entry, epochMs, value as Entry['writtenTime']);
        // A time that cannot be read stays a field, for a `timestamp` step to find.
        else if (value !== null) entry.fields['timestamp'] = value;
      };
    default:
      return undefined;
  }
}

export function setTime(entry: Entry, epochMs: number, written?: Entry['writtenTime']): void {
  entry.timestamp = epochMs;
  entry.writtenTime = written;
  if (entry.fields['timestamp'] !== undefined) delete entry.fields['timestamp'];
}

export function writerOf(name: string, zone: TimeZone): Writer {
  return slotWriterOf(name, zone) ?? ((entry, value) => void (entry.fields[name] = value));
}

/** Gives each writer the value at its index, unless either is missing. */
export function writingAll(
  writers: readonly (Writer | undefined)[],
): (entry: Entry, values: readonly (FieldValue | undefined)[]) => void {
  const termOf = (name: string, writer: Writer | undefined, index: number): string =>
    writer ? `extra[${index}] === undefined || ${name}(entry, extra[${index}])` : 'true';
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
  return (entry, value) => {
    if (valueAt(entry.fields, path) === undefined) write(entry, value);
    else edit(entry.fields, path, value);
  };
}

export function fieldRemoverOf(name: string): (entry: Entry) => void {
  const path = pathOf(name);
  return (entry) => edit(entry.fields, path, undefined);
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
