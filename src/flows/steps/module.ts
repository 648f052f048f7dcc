import { GIVEN, newFields, TEXT_SLOTS, textOf, type FlowRecord } from '../../layout/flow-record.ts';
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
    apply(record) {
      const { message, timestamp, level, logger, thread } = record;
      const fields = copyOf(record.fields, 0) as Fields;
      const copy = { message, timestamp, level, logger, thread, fields, origin: { ...record.origin } };
      const result: unknown = run(copy, options);
      if (result === null || result === false) return false;
      if (result instanceof Promise) {
        result.catch(() => {});
        throw new Error(`${path} returned a promise: a step must finish at once`);
      }
      if (result === undefined || result === true) adopt(record, copy);
      else if (typeof result === 'object' && !Array.isArray(result)) adopt(record, { ...copy, ...result });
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
function adopt(record: FlowRecord, result: Record<keyof LogRecord, unknown>): void {
  for (const slot of TEXT_SLOTS) record[slot] = textOf(copyOf(result[slot], 0));
  // A slot that it left alone cannot be told from one that it set to the same text.
  record.given = GIVEN.level | GIVEN.logger | GIVEN.thread;
  if (result.timestamp !== record.timestamp) {
    const epochMs = withinRange(Math.floor(Number(result.timestamp ?? NaN)));
    if (epochMs === undefined)
      throw new Error('a module set a timestamp that is neither milliseconds nor a Date');
    record.timestamp = epochMs;
    record.writtenTime = undefined;
  }
  record.fields = newFields();
  for (const [name, value] of Object.entries(result.fields ?? {})) {
    const copy = copyOf(value, 1);
    if (copy !== undefined) record.fields[name] = copy;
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
