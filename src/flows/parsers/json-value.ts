import type { Fields, FieldValue } from '../../platform/record.ts';
import { MAX_DEPTH } from '../writers.ts';
import { integerFrom } from './parser.ts';

const STRING_OR_NUMBER = /"[^"\\]*(?:\\[^][^"\\]*)*"|-?\d[\d.eE+-]*/g;
const LARGE_INTEGER = /^-?\d{16,}$/;

/** Like `JSON.parse`, but large integers keep their digits. Gives nothing for bad or too deeply nested text. */
export function parseJson(text: string): FieldValue | undefined {
  let value: FieldValue;
  try {
    value = JSON.parse(text) as FieldValue;
  } catch {
    return undefined;
  }
  const state = survey(value, 0);
  if (state !== 'rounded') return state === 'exact' ? value : undefined;
  // A second reading with those integers in quotes differs from the first exactly where they are.
  const quoted = text.replaceAll(STRING_OR_NUMBER, (token) =>
    LARGE_INTEGER.test(token) ? `"${token}"` : token,
  );
  return restored(value, JSON.parse(quoted) as FieldValue);
}

function survey(value: FieldValue | undefined, depth: number): 'exact' | 'rounded' | 'deep' {
  if (typeof value === 'number') return Math.abs(value) > Number.MAX_SAFE_INTEGER ? 'rounded' : 'exact';
  if (typeof value !== 'object' || value === null) return 'exact';
  if (depth >= MAX_DEPTH) return 'deep';
  let state: 'exact' | 'rounded' = 'exact';
  for (const member of Array.isArray(value) ? value : Object.values(value)) {
    const inner = typeof member === 'string' ? 'exact' : survey(member, depth + 1);
    if (inner === 'deep') return inner;
    if (inner === 'rounded') state = inner;
  }
  return state;
}

function restored(value: FieldValue, quoted: FieldValue): FieldValue {
  if (typeof value === 'number') return typeof quoted === 'string' ? integerFrom(quoted) : value;
  if (typeof value !== 'object' || value === null) return value;
  const members = value as Fields;
  for (const key of Object.keys(members)) members[key] = restored(members[key]!, (quoted as Fields)[key]!);
  return value;
}
