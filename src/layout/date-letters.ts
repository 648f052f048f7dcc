// What each letter of a Java date pattern prints, in the en-US calendar: weeks start on Sunday, and week 1 holds day 1.
import { formatOffset, type TimeZone } from '../platform/time-zone.ts';
import { MONTHS, WEEKDAYS } from './date-pattern.ts';

export const DATE_UNITS = [
  'millisecond',
  'second',
  'minute',
  'hour',
  'halfDay',
  'day',
  'week',
  'month',
  'year',
] as const;

export type DateUnit = (typeof DATE_UNITS)[number];

export interface DateField {
  readonly unit?: DateUnit;
  /** A regex for all that it can print, with no capture groups. */
  readonly matcher: string;
  /** `wallMs` is the local date and time, counted as if it were UTC. */
  print(wallMs: number, offsetMs: number): string;
}

type Letter = (count: number, zone: TimeZone) => DateField;

const DAY_MS = 86_400_000;

const modulo = (value: number, divisor: number): number => value - Math.floor(value / divisor) * divisor;
const yearOf = (ms: number): number => new Date(ms).getUTCFullYear();
const monthOf = (ms: number): number => new Date(ms).getUTCMonth();
const dayOf = (ms: number): number => new Date(ms).getUTCDate();
const weekdayOf = (ms: number): number => new Date(ms).getUTCDay();
const hourOf = (ms: number): number => modulo(Math.floor(ms / 3_600_000), 24);
const dayOfYear = (ms: number): number => (ms - new Date(ms).setUTCMonth(0, 1)) / DAY_MS + 1;
/** A week belongs to the year of its Saturday. */
const saturdayOf = (ms: number): number => ms + (6 - weekdayOf(ms)) * DAY_MS;

function numeric(unit: DateUnit, min: number, max: number, read: (wallMs: number) => number): Letter {
  return (count) => {
    const texts = Array.from({ length: max + 1 }, (_, value) => String(value).padStart(count, '0'));
    return { unit, matcher: anyNumber(texts.slice(min)), print: (ms) => texts[read(ms)] ?? '' };
  };
}

/** Groups the numbers by all but their last digit: 01 to 12 gives `(?:1[0-2]|0[1-9])`. */
function anyNumber(texts: readonly string[]): string {
  const heads = [...new Set(texts.map((text) => text.slice(0, -1)))];
  const choices = heads.map((head) => {
    const group = texts.filter((text) => text.slice(0, -1) === head);
    return `${head}[${group[0]?.at(-1)}-${group.at(-1)?.at(-1)}]`;
  });
  return `(?:${choices.reverse().join('|')})`;
}

function named(unit: DateUnit, names: readonly string[], read: (wallMs: number) => number): Letter {
  return (count) => {
    const texts = count >= 4 ? names : names.map((name) => name.slice(0, 3));
    return { unit, matcher: `(?:${texts.join('|')})`, print: (ms) => texts[read(ms)] ?? '' };
  };
}

function year(read: (wallMs: number) => number): Letter {
  return (count) => ({
    unit: 'year',
    matcher: String.raw`\d{${count === 2 ? 2 : Math.max(count, 4)}}`,
    print: (ms) => String(count === 2 ? modulo(read(ms), 100) : read(ms)).padStart(count, '0'),
  });
}

const month: Letter = (count, zone) =>
  (count >= 3 ? named('month', MONTHS, monthOf) : numeric('month', 1, 12, (ms) => monthOf(ms) + 1))(
    count,
    zone,
  );

const fraction: Letter = (count) => {
  const texts: string[] = [];
  const digits = (ms: number): string => String(ms).padStart(3, '0').padEnd(count, '0').slice(0, count);
  return {
    unit: 'millisecond',
    matcher: String.raw`\d{${count}}`,
    print: (ms) => (texts[modulo(ms, 1000)] ??= digits(modulo(ms, 1000))),
  };
};

/** One letter is `+05` (`+0530` if it must be), two are `+0530` and three `+05:30`. */
function offset(count: number, zero?: string): DateField {
  const separator = count >= 3 ? ':' : '';
  const digits = String.raw`[+-][01]\d(?:${separator}[0-5]\d)${count === 1 ? '?' : ''}`;
  return {
    matcher: zero === undefined ? digits : `(?:${zero}|${digits})`,
    print(_, offsetMs) {
      if (offsetMs === 0 && zero !== undefined) return zero;
      const text = formatOffset(offsetMs, separator);
      return count === 1 ? text.replace(/00$/, '') : text;
    },
  };
}

const zoneName: Letter = (count, { id }) => {
  if (id.startsWith('GMT')) return { matcher: id.replace('+', String.raw`\+`), print: () => id };
  const timeZoneName = count >= 4 ? 'long' : 'short';
  // Each English locale abbreviates only the zones near it, and writes the others as `GMT+2`.
  const formats = ['en-US', 'en-GB', 'en-AU', 'en-IN'].map(
    (locale) => new Intl.DateTimeFormat(locale, { timeZone: id === 'local' ? undefined : id, timeZoneName }),
  );
  const nameAt = (epochMs: number): string | undefined => {
    for (const format of formats) {
      const name = format.formatToParts(epochMs).find((part) => part.type === 'timeZoneName')?.value;
      if (name !== undefined && !/\d/.test(name)) return name;
    }
    return undefined;
  };
  return {
    matcher: String.raw`(?:GMT[+-]\d\d:\d\d|${count >= 4 ? '[A-Z][^/]+ Time' : '[A-Z][A-Za-z]{1,4}'})`,
    print: (ms, offsetMs) => nameAt(ms - offsetMs) ?? `GMT${formatOffset(offsetMs, ':')}`,
  };
};

export const DATE_LETTERS: Readonly<Record<string, Letter>> = {
  G: () => ({ matcher: 'AD', print: () => 'AD' }),
  y: year(yearOf),
  u: year(yearOf),
  Y: year((ms) => yearOf(saturdayOf(ms))),
  M: month,
  L: month,
  w: numeric('week', 1, 53, (ms) => Math.ceil(dayOfYear(saturdayOf(ms)) / 7)),
  W: numeric('week', 1, 6, (ms) => Math.ceil((dayOf(ms) + 6 - weekdayOf(ms)) / 7)),
  D: numeric('day', 1, 366, dayOfYear),
  d: numeric('day', 1, 31, dayOf),
  F: numeric('day', 1, 5, (ms) => Math.ceil(dayOf(ms) / 7)),
  E: named('day', WEEKDAYS, weekdayOf),
  a: named('halfDay', ['AM', 'PM'], (ms) => Math.floor(hourOf(ms) / 12)),
  H: numeric('hour', 0, 23, hourOf),
  k: numeric('hour', 1, 24, (ms) => hourOf(ms) || 24),
  K: numeric('hour', 0, 11, (ms) => hourOf(ms) % 12),
  h: numeric('hour', 1, 12, (ms) => hourOf(ms) % 12 || 12),
  m: numeric('minute', 0, 59, (ms) => modulo(Math.floor(ms / 60_000), 60)),
  s: numeric('second', 0, 59, (ms) => modulo(Math.floor(ms / 1000), 60)),
  S: fraction,
  n: fraction,
  z: zoneName,
  Z: (count) => (count >= 5 ? offset(3, 'Z') : offset(2)),
  X: (count) => offset(count, 'Z'),
  x: (count) => offset(count),
};
