// Reading times that describe themselves: ISO 8601 and epoch numbers.
import type { FieldValue } from './record.ts';
import { instantOf, parseOffset, type TimeZone } from './time-zone.ts';

const DAY_MS = 86_400_000;
const END_OF_YEAR_9999 = 253_402_300_800_000;
const ISO =
  /^\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:[.,]\d{1,12})?)?(?: ?(?:Z|UTC|GMT|[+-]\d\d(?::?\d\d)?))?)?$/i;
/** Only the lengths of present-day epochs, so that `20240305070809` is not taken for one. */
const EPOCH = /^\d{9,10}(?:\d{3}){0,3}(?:\.\d{1,12})?$/;

/** Milliseconds since the epoch. An epoch number's size tells whether it counts seconds, or ms, µs or ns. */
export function readInstant(value: FieldValue | undefined, zone: TimeZone): number | undefined {
  if (typeof value === 'number' || typeof value === 'bigint') return readEpoch(value);
  if (typeof value !== 'string') return undefined;
  if (ISO.test(value)) return readIso(value, zone);
  if (EPOCH.test(value))
    return readEpoch(value.length > 15 && !value.includes('.') ? BigInt(value) : Number(value));
  return value === value.trim() ? undefined : readInstant(value.trim(), zone);
}

/** The start of a date, counted as if it were UTC, unless there is no such date. Months count from 1. */
export function startOfDate(year: number, month: number, day: number): number | undefined {
  if (year < 100 || month < 1 || month > 12 || day < 1) return undefined;
  const key = (year * 16 + month) * 128 + day;
  if (key !== lastDate.key) {
    const start = Date.UTC(year, month - 1, day);
    lastDate = { key, start: start + DAY_MS <= Date.UTC(year, month) ? start : undefined };
  }
  return lastDate.start;
}

let lastDate: { key: number; start: number | undefined } = { key: 0, start: undefined };

/** Second 60 is a leap second. */
export function timeOfDayMs(hour: number, minute: number, second: number): number | undefined {
  return hour > 23 || minute > 59 || second > 60 ? undefined : ((hour * 60 + minute) * 60 + second) * 1000;
}

/** Keeps a time only if every layout can print it. */
export function withinRange(epochMs: number): number | undefined {
  return Math.abs(epochMs) < END_OF_YEAR_9999 ? epochMs : undefined;
}

const offsets = new Map<string, number | undefined>();

/** For text that a regex has limited to a sign and a few digits. */
export function offsetMsOf(text: string): number | undefined {
  if (!offsets.has(text)) offsets.set(text, parseOffset(text));
  return offsets.get(text);
}

function readEpoch(value: number | bigint): number | undefined {
  if (value < 0) return undefined;
  if (value >= 1e17)
    return withinRange(typeof value === 'bigint' ? Number(value / 1_000_000n) : Math.floor(value / 1e6));
  const count = Number(value);
  // Rounding to microseconds first undoes the error in a fraction such as .123.
  if (count < 1e11) return Math.floor(Math.round(count * 1e6) / 1000);
  return withinRange(Math.floor(count < 1e14 ? count : count / 1000));
}

function readIso(text: string, zone: TimeZone): number | undefined {
  const date = startOfDate(pairAt(text, 0) * 100 + pairAt(text, 2), pairAt(text, 5), pairAt(text, 8));
  if (date === undefined) return undefined;
  if (text.length === 10) return instantOf(date, zone);
  const hasSeconds = text[16] === ':';
  const time = timeOfDayMs(pairAt(text, 11), pairAt(text, 14), hasSeconds ? pairAt(text, 17) : 0);
  if (time === undefined) return undefined;
  let wallMs = date + time;
  let at = hasSeconds ? 19 : 16;
  if (text[at] === '.' || text[at] === ',') {
    for (let weight = 100; ++at < text.length && isDigit(text, at); weight = (weight / 10) | 0) {
      wallMs += (text.charCodeAt(at) - 48) * weight;
    }
  }
  if (at === text.length) return instantOf(wallMs, zone);
  if (text[at] === ' ') at++;
  const offsetMs = text[at] === '+' || text[at] === '-' ? offsetMsOf(text.slice(at)) : 0;
  return offsetMs === undefined ? undefined : wallMs - offsetMs;
}

function pairAt(text: string, at: number): number {
  return (text.charCodeAt(at) - 48) * 10 + text.charCodeAt(at + 1) - 48;
}

function isDigit(text: string, at: number): boolean {
  return text.charCodeAt(at) >= 48 && text.charCodeAt(at) <= 57;
}

const CLOCK_FRACTION = /:\d\d[.,]\d{3}(\d+)/;

/** The nanoseconds past its millisecond of a time that `readInstant` has read. */
export function nanosPastMs(value: FieldValue | undefined): number {
  if (typeof value === 'number' && value < 1e14 && Number.isInteger(value)) return 0;
  if (typeof value === 'object' || value === undefined) return 0;
  const text = String(value).trim();
  let digits = CLOCK_FRACTION.exec(text)?.[1];
  if (text[4] !== '-') {
    const [whole = '', fraction = ''] = text.split('.');
    const unitDigits = whole.length <= 11 ? 0 : whole.length <= 14 ? 3 : whole.length <= 17 ? 6 : 9;
    digits = (whole + fraction).slice(whole.length - unitDigits + 3);
  }
  return digits ? Number(digits.padEnd(6, '0').slice(0, 6)) : 0;
}
