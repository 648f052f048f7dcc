import { type ColumnBlock, columnsOf, type ColumnValue, KIND } from '../../../layout/columns.ts';
import { readInstant } from '../../../platform/instant.ts';
import { timeZoneNamed } from '../../../platform/time-zone.ts';

const TIMESTAMP = 'TIMESTAMP(6) WITH LOCAL TIME ZONE';
const UTC = timeZoneNamed('UTC');
const WHOLE = /^(?:0|-?[1-9]\d{0,18})$/;
const FRACTIONAL = /^-?(?:0|[1-9]\d*)\.\d+$/;
const DATE_AND_TIME = /^\d{4}-\d\d-\d\d[T ]\d\d:\d\d/;

/** `LARGE` is a `BIGINT` that a double would round. */
type Guess = 'BOOLEAN' | 'BIGINT' | 'LARGE' | 'DOUBLE' | typeof TIMESTAMP | 'STRING';

function guessOf(value: ColumnValue, isTyped: boolean): Guess | undefined {
  if (value === null || value === '') return undefined;
  if (value instanceof Date) return TIMESTAMP;
  if (typeof value === 'boolean') return 'BOOLEAN';
  if (typeof value === 'number') return Number.isSafeInteger(value) ? 'BIGINT' : 'DOUBLE';
  if (typeof value === 'bigint') return BigInt.asIntN(64, value) === value ? 'LARGE' : 'STRING';
  if (typeof value !== 'string') return 'STRING';
  if (DATE_AND_TIME.test(value)) return readInstant(value, UTC) === undefined ? 'STRING' : TIMESTAMP;
  if (isTyped) return 'STRING';
  if (WHOLE.test(value)) return Number.isSafeInteger(Number(value)) ? 'BIGINT' : guessOf(BigInt(value), true);
  // A double keeps 15 digits, and more if they are how it is printed.
  if (FRACTIONAL.test(value) && (value.length <= 16 || String(Number(value)) === value)) return 'DOUBLE';
  return value === 'true' || value === 'false' ? 'BOOLEAN' : 'STRING';
}

function joined(a: Guess | undefined, b: Guess | undefined): Guess | undefined {
  if (a === undefined || b === undefined || a === b) return a ?? b;
  const other = a === 'BIGINT' ? b : b === 'BIGINT' ? a : undefined;
  return other === 'DOUBLE' || other === 'LARGE' ? other : 'STRING';
}

/** For each of these fields, the narrowest type that holds all of its values without loss. */
export function inferTypes(blocks: readonly ColumnBlock[], fields: readonly string[]): Map<string, string> {
  const guesses = new Map<string, Guess | undefined>(fields.map((field) => [field, undefined]));
  for (const block of fields.length > 0 ? blocks : []) {
    for (const [field, column] of columnsOf(block)) {
      let guess = guesses.get(field);
      if (!guesses.has(field) || guess === 'STRING') continue;
      if (column.allKinds === KIND.time) guess = joined(guess, TIMESTAMP);
      else for (const value of column.values()) guess = joined(guess, guessOf(value, block.isTyped));
      guesses.set(field, guess);
    }
  }
  return new Map(
    Array.from(guesses, ([field, guess = 'STRING']) => [field, guess === 'LARGE' ? 'BIGINT' : guess]),
  );
}
