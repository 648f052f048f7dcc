// How steps put values into an entry by name, and take them out.
import { pathOf, textOf, valueAt, type Entry, type Names, type Path } from '../layout/entry.ts';
import type { Fields, FieldValue } from '../platform/record.ts';
import type { TimeZone } from '../platform/time-zone.ts';
import { readInstant } from './instant.ts';
import type { StageContext } from './stage.ts';

export type Writer = (entry: Entry, value: FieldValue) => void;

/** Lists and objects may nest this deep. */
export const MAX_DEPTH = 100;

/** A slot takes the text of any value but `null`. A timestamp that cannot be read stays a field. */
export function put(entry: Entry, name: string, value: FieldValue, zone: TimeZone): void {
  const writeSlot = SLOT_WRITERS.get(name);
  if (writeSlot === undefined) entry.fields[name] = value;
  else if (value !== null) writeSlot(entry, value, zone);
}

const SLOT_WRITERS = new Map<string, (entry: Entry, value: FieldValue, zone: TimeZone) => void>([
  ['message', (entry, value) => void (entry.message = textOf(value))],
  ['level', (entry, value) => void (entry.level = textOf(value))],
  ['logger', (entry, value) => void (entry.logger = textOf(value))],
  ['thread', (entry, value) => void (entry.thread = textOf(value))],
  [
    'timestamp',
    (entry, value, zone) => {
      const epochMs = readInstant(value, zone);
      if (epochMs === undefined) entry.fields['timestamp'] = value;
      else setTime(entry, epochMs, value as Entry['writtenTime']);
    },
  ],
]);

export function setTime(entry: Entry, epochMs: number, written?: Entry['writtenTime']): void {
  entry.timestamp = epochMs;
  entry.writtenTime = written;
  if (entry.fields['timestamp'] !== undefined) delete entry.fields['timestamp'];
}

/** Does what `put` does, for a name that is known beforehand. */
export function writerOf(name: string, zone: TimeZone): Writer {
  const writeSlot = SLOT_WRITERS.get(name);
  if (writeSlot === undefined) return (entry, value) => void (entry.fields[name] = value);
  return (entry, value) => void (value !== null && writeSlot(entry, value, zone));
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
