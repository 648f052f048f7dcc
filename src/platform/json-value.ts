import type { Fields, FieldValue } from './record.ts';

/** Lists and objects in fields may nest this deep. */
export const MAX_DEPTH = 100;
/** More digits than this stay text: turning them into a `bigint` and back takes more than linear time. */
const MAX_DIGITS = 1000;
/** Each value takes up to about 180 bytes of memory, however short it is as text. */
const MAX_VALUES = 500_000;
const STRING_OR_SEPARATOR = /"[^"\\]*(?:\\[^][^"\\]*)*"?|([,[{])/g;
const STRING_OR_NUMBER = /"[^"\\]*(?:\\[^][^"\\]*)*"|-?\d[\d.eE+-]*/g;
const LARGE_INTEGER = /^-?\d{16,}$/;

/** An integer with all of its digits. */
export function integerFrom(digits: string): FieldValue {
  const number = Number(digits);
  if (Number.isSafeInteger(number)) return number;
  return digits.length <= MAX_DIGITS ? BigInt(digits) : digits;
}

/** Like `JSON.parse`, but large integers keep their digits. Gives nothing for bad text, or text past the limits. */
export function parseJson(text: string, maxDepth = MAX_DEPTH): FieldValue | undefined {
  let value: FieldValue;
  try {
    if (text.length > MAX_VALUES && hasTooManyValues(text)) return undefined;
    value = JSON.parse(text) as FieldValue;
  } catch {
    return undefined;
  }
  const state = survey(value, maxDepth);
  if (state !== 'rounded') return state === 'exact' ? value : undefined;
  // A second reading with those integers in quotes differs from the first exactly where they are.
  const quoted = text.replaceAll(STRING_OR_NUMBER, (token) =>
    LARGE_INTEGER.test(token) ? `"${token}"` : token,
  );
  return restored(value, JSON.parse(quoted) as FieldValue);
}

function hasTooManyValues(text: string): boolean {
  let count = 0;
  return text.matchAll(STRING_OR_SEPARATOR).some(([, separator]) => separator && ++count > MAX_VALUES);
}

function survey(value: FieldValue | undefined, depthLeft: number): 'exact' | 'rounded' | 'deep' {
  if (typeof value === 'number') return Math.abs(value) > Number.MAX_SAFE_INTEGER ? 'rounded' : 'exact';
  if (typeof value !== 'object' || value === null) return 'exact';
  if (depthLeft === 0) return 'deep';
  let state: 'exact' | 'rounded' = 'exact';
  for (const member of Array.isArray(value) ? value : Object.values(value)) {
    const inner = typeof member === 'string' ? 'exact' : survey(member, depthLeft - 1);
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
