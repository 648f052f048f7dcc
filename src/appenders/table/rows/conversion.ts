// How a value becomes a cell of each type. Nothing is rounded to fit, but for fractions finer than the type keeps.
import { type ColumnValue, Nested } from '../../../layout/columns.ts';
import { nanosPastMs, readInstant, timeOfDayMs } from '../../../platform/instant.ts';
import { type TimeZone, timeZoneNamed } from '../../../platform/time-zone.ts';
import { type DataType, parseDataType, isText, UNLIMITED } from '../paimon/data-types.ts';

/** Text or bytes as text; a date as days, a time of day as ms, a timestamp in its unit, and a decimal unscaled. */
export type Cell = string | number | bigint | boolean;

type Value = NonNullable<ColumnValue>;
/** Gives nothing for a value that the type cannot hold. */
export type Conversion = (value: Value) => Cell | undefined;

const DAY_MS = 86_400_000;
const UTC = timeZoneNamed('UTC');
const INTEGER_BITS = { TINYINT: 8, SMALLINT: 16, INT: 32, BIGINT: 64 };
const NUMERAL = /^([+-]?)(?=\.?\d)(\d{0,400})(?:\.(\d{0,400}))?(?:e([+-]?\d{1,3}))?$/i;
const SHORT_INTEGER = /^-?\d{1,15}$/;
const LONG_INTEGER = /^\s*[+-]?\d{16,400}\s*$/;
const PADDED = /^\s*[+-]?0\d/;
const WALL_TIME = /^\s*\d{4}-\d\d-\d\d(?:[T ][\d:.,]+)?\s*$/i;
const TIME_OF_DAY = /^(\d\d):(\d\d)(?::([0-5]\d)(?:[.,](\d{1,3})\d{0,6})?)?$/;
const TRUTHS = new Map([
  ['true', true],
  ['1', true],
  ['false', false],
  ['0', false],
]);

export function textOfValue(value: Value): string {
  if (value instanceof Nested) return value.json;
  return value instanceof Date ? value.toISOString() : String(value);
}

export function holdsText(type: DataType): boolean {
  return isText(type) || type.root === 'BYTES' || type.root.endsWith('BINARY');
}

/** How many digits of a second a timestamp's unit has. */
export function unitDigitsOf({ size }: DataType): 3 | 6 | 9 {
  return size <= 3 ? 3 : size <= 6 ? 6 : 9;
}

export function conversionTo(type: DataType, zone: TimeZone): Conversion {
  switch (type.root) {
    case 'BOOLEAN':
      return (value) =>
        typeof value === 'boolean' ? value : TRUTHS.get(textOfValue(value).trim().toLowerCase());
    case 'TINYINT':
    case 'SMALLINT':
    case 'INT':
    case 'BIGINT':
      return toInteger(2 ** (INTEGER_BITS[type.root] - 1));
    case 'FLOAT':
      return (value) => finite(Math.fround(numberOf(value)));
    case 'DOUBLE':
      return toDouble;
    case 'DECIMAL':
      return toDecimal(type);
    case 'DATE':
      return (value) => finite(Math.floor(wallMsOf(value, zone) / DAY_MS));
    case 'TIME':
      return (value) => finite(cut(timeMsOf(value, zone), 3 - type.size));
    case 'TIMESTAMP':
      return toTimestamp(type, zone);
    default:
      return toText(type);
  }
}

/** For a column that is only guessed to hold numbers: a code such as `01234` would lose its zero there. */
export function unlessPadded(convert: Conversion): Conversion {
  return (value) => (typeof value === 'string' && PADDED.test(value) ? undefined : convert(value));
}

function finite(number: number): number | undefined {
  return Number.isFinite(number) ? number : undefined;
}

/** Makes the last few digits zero. */
function cut(count: number, digits: number): number {
  return digits > 0 ? Math.floor(count / 10 ** digits) * 10 ** digits : count;
}

function numberOf(value: Value): number {
  if (typeof value === 'string') return NUMERAL.test(value.trim()) ? Number(value) : NaN;
  return typeof value === 'number' || typeof value === 'bigint' ? Number(value) : NaN;
}

/** A long whole number is most likely an id, so it is taken only if it is a double or is how one is printed. */
function toDouble(value: Value): number | undefined {
  const number = finite(numberOf(value));
  if (number === undefined || typeof value === 'number' || Math.abs(number) <= Number.MAX_SAFE_INTEGER)
    return number;
  const text = textOfValue(value);
  if (!LONG_INTEGER.test(text)) return number;
  const whole = BigInt(text);
  return whole === BigInt(number) || whole === scaled(number, 0)?.units ? number : undefined;
}

/** A number times ten to the `scale`, rounded half away from zero. */
function scaled(value: Value, scale: number): { units: bigint; isExact: boolean } | undefined {
  const [, sign, whole, fraction = '', exponent = 0] = NUMERAL.exec(textOfValue(value).trim()) ?? [];
  if (whole === undefined) return undefined;
  const shift = Number(exponent) + scale - fraction.length;
  const digits = BigInt(whole + fraction) * 10n ** BigInt(Math.max(shift, 0));
  const divisor = 10n ** BigInt(Math.max(-shift, 0));
  const units = (digits + divisor / 2n) / divisor;
  return { units: sign === '-' ? -units : units, isExact: digits % divisor === 0n };
}

function toInteger(limit: number): Conversion {
  const whole = (value: Value): number | bigint | undefined => {
    if (typeof value === 'number') return Number.isSafeInteger(value) ? value : undefined;
    if (value instanceof Date) return value.getTime();
    if (typeof value === 'string' && SHORT_INTEGER.test(value)) return Number(value);
    const number = scaled(value, 0);
    return number?.isExact ? number.units : undefined;
  };
  return (value) => {
    const number = whole(value);
    return number !== undefined && number >= -limit && number < limit ? number : undefined;
  };
}

function toDecimal({ size, scale }: DataType): Conversion {
  const limit = 10n ** BigInt(size);
  return (value) => {
    const units = scaled(value, scale)?.units;
    return units !== undefined && units > -limit && units < limit ? units : undefined;
  };
}

function toText(type: DataType): Conversion {
  if (type.size === UNLIMITED) return textOfValue;
  const lengthOf = (text: string): number =>
    isText(type) ? text.replaceAll(/[\udc00-\udfff]/g, '').length : Buffer.byteLength(text);
  return (value) => {
    const text = textOfValue(value);
    return lengthOf(text) <= type.size ? text : undefined;
  };
}

function instantMsOf(value: Value, zone: TimeZone): number {
  if (value instanceof Date) return value.getTime();
  // Numbers such as 20250304 and 20250304050607 would pass for epochs, in 1970 and 2611.
  if (typeof value === 'number' && ((value >= 1e7 && value < 1e8) || (value >= 1e13 && value < 1e14)))
    return NaN;
  return value instanceof Nested ? NaN : (readInstant(value, zone) ?? NaN);
}

/** What the clocks of `zone` show, counted as if it were UTC. Text with no zone of its own is that already. */
function wallMsOf(value: Value, zone: TimeZone): number {
  if (typeof value === 'string' && WALL_TIME.test(value)) return instantMsOf(value, UTC);
  const ms = instantMsOf(value, zone);
  return Number.isNaN(ms) ? ms : ms + zone.offsetMsAt(ms);
}

function timeMsOf(value: Value, zone: TimeZone): number {
  const [, hour, minute, second = 0, fraction = ''] = TIME_OF_DAY.exec(textOfValue(value).trim()) ?? [];
  if (hour === undefined) return ((wallMsOf(value, zone) % DAY_MS) + DAY_MS) % DAY_MS;
  return (timeOfDayMs(Number(hour), Number(minute), Number(second)) ?? NaN) + Number(fraction.padEnd(3, '0'));
}

function toTimestamp(type: DataType, zone: TimeZone): Conversion {
  const msOf = type.isZoned ? instantMsOf : wallMsOf;
  const perMs = 10 ** (unitDigitsOf(type) - 3);
  return (value) => {
    const ms = cut(msOf(value, zone), 3 - type.size);
    if (Number.isNaN(ms)) return undefined;
    const nanos = typeof value === 'object' ? 0 : cut(nanosPastMs(value), 9 - type.size);
    const rest = (nanos * perMs) / 1e6;
    const units = ms * perMs + rest;
    return Number.isSafeInteger(units) ? units : BigInt(ms) * BigInt(perMs) + BigInt(rest);
  };
}

/** A cell as people write it. */
export function showCell(cell: Cell, type: DataType): string | number | boolean {
  if (type.root === 'DATE') return new Date(Number(cell) * DAY_MS).toISOString().slice(0, 10);
  if (type.root === 'TIME') return new Date(Number(cell)).toISOString().slice(11, -1);
  if (type.root === 'TIMESTAMP') {
    const digits = unitDigitsOf(type);
    const perSecond = 10n ** BigInt(digits);
    const fraction = ((BigInt(cell) % perSecond) + perSecond) % perSecond;
    const second = new Date(Number((BigInt(cell) - fraction) / perSecond) * 1000).toISOString().slice(0, -5);
    return `${second}.${String(fraction).padStart(digits, '0')}${type.isZoned ? 'Z' : ''}`;
  }
  if (type.root === 'DECIMAL' && type.scale > 0) {
    const [, sign, digits = ''] = /(-?)(\d+)/.exec(String(cell))!;
    const padded = digits.padStart(type.scale + 1, '0');
    return `${sign}${padded.slice(0, -type.scale)}.${padded.slice(-type.scale)}`;
  }
  if (typeof cell !== 'bigint') return cell;
  return Number.isSafeInteger(Number(cell)) ? Number(cell) : String(cell);
}

/** A time as the text of its day, such as `2026-03-02`. */
export function conversionToDay(zone: TimeZone): Conversion {
  const type = parseDataType('DATE');
  const toDate = conversionTo(type, zone);
  let last = { date: undefined as Cell | undefined, text: '' };
  return (value) => {
    const date = toDate(value);
    if (date === undefined) return undefined;
    if (date !== last.date) last = { date, text: String(showCell(date, type)) };
    return last.text;
  };
}
