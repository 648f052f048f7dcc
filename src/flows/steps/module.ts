import { GIVEN, newFields, TEXT_SLOTS, textOf, type Entry } from '../../layout/entry.ts';
import { MAX_DEPTH } from '../../platform/json-value.ts';
import type { Fields, FieldValue, LogRecord } from '../../platform/record.ts';
import { loadFunction } from '../../platform/user-module.ts';
import { withinRange } from '../../platform/instant.ts';
import type { OptionsOf } from '../options.ts';
import type { Stage, StageContext } from '../stage.ts';
import type { StepFunction } from './module-contract.ts';

export async function moduleStage(
  { path, options }: OptionsOf<'module'>,
  { baseDir }: StageContext,
): Promise<Stage> {
  const run = (await loadFunction(path, baseDir)) as StepFunction;
  if (run.constructor.name === 'AsyncFunction') throw new Error(`The function of ${path} must not be async`);
  return {
    apply(entry) {
      const { message, timestamp, level, logger, thread } = entry;
      const fields = copyOf(entry.fields, 0) as Fields;
      const record = { message, timestamp, level, logger, thread, fields, origin: { ...entry.origin } };
      const result: unknown = run(record, options);
      if (result === null || result === false) return false;
      if (result instanceof Promise) {
        result.catch(() => {});
        throw new Error(`${path} returned a promise: a step must finish at once`);
      }
      if (result === undefined || result === true) adopt(entry, record);
      else if (typeof result === 'object' && !Array.isArray(result)) adopt(entry, { ...record, ...result });
      else
        throw new Error(
          `${path} returned something that is not a record: return the record, or null to leave it out`,
        );
      return true;
    },
    reads: 'all',
    guarded: true,
  };
}

/** Takes over what the user's function made of a record, which can be anything. */
function adopt(entry: Entry, record: Record<keyof LogRecord, unknown>): void {
  for (const slot of TEXT_SLOTS) entry[slot] = textOf(copyOf(record[slot], 0));
  // A slot that it left alone cannot be told from one that it set to the same text.
  entry.given = GIVEN.level | GIVEN.logger | GIVEN.thread;
  if (record.timestamp !== entry.timestamp) {
    const epochMs = withinRange(Math.floor(Number(record.timestamp ?? NaN)));
    if (epochMs === undefined)
      throw new Error('a module set a timestamp that is neither milliseconds nor a Date');
    entry.timestamp = epochMs;
    entry.writtenTime = undefined;
  }
  entry.fields = newFields();
  for (const [name, value] of Object.entries(record.fields ?? {})) {
    const copy = copyOf(value, 1);
    if (copy !== undefined) entry.fields[name] = copy;
  }
}

/** A deep copy with only what JSON could hold, and large integers. */
function copyOf(value: unknown, depth: number): FieldValue | undefined {
  if (typeof value === 'function' || typeof value === 'symbol') return undefined;
  if (typeof value !== 'object' || value === null) return value as FieldValue | undefined;
  if (depth > MAX_DEPTH) throw new Error(`a field holds itself, or is nested more than ${MAX_DEPTH} deep`);
  if (value instanceof Date) return value.toJSON();
  if (Array.isArray(value)) return Array.from(value, (item) => copyOf(item, depth + 1) ?? null);
  const copy: Fields = {};
  for (const name of Object.keys(value)) {
    const member = copyOf((value as Fields)[name], depth + 1);
    if (member === undefined) continue;
    if (name === '__proto__')
      Object.defineProperty(copy, name, {
        value: member,
        enumerable: true,
        writable: true,
        configurable: true,
      });
    else copy[name] = member;
  }
  return copy;
}
