import { dateTokens, type DateToken } from '../date-pattern.ts';
import { instantOf, type TimeZone } from '../../platform/time-zone.ts';
import { startOfDate, timeOfDayMs, withinRange } from '../../platform/instant.ts';
import { type DateWords, dateWords } from './date-words.ts';
import { offsetReader } from './zone-names.ts';

/** `nowMs` supplies the year, or the whole date, that a pattern leaves out. */
export type DateParser = (text: string, nowMs: number) => number | undefined;

const PARTS = [
  'year',
  'month',
  'day',
  'dayOfYear',
  'hour',
  'halfDay',
  'minute',
  'second',
  'ms',
  'offsetMs',
] as const;
type Part = (typeof PARTS)[number];

interface Piece {
  readonly source: string;
  readonly part?: Part;
  readonly read?: (text: string) => number | undefined;
}

const MAX_LENGTH = 256;
const DAY_MS = 86_400_000;
/** A time with no year may lie this far ahead before it is taken for last year's. */
const MAX_AHEAD_MS = 31 * DAY_MS;

/** Reads the whole text, in any letter case and with any run of spaces for a space. */
export function compileDateParser(pattern: string, zone: TimeZone, locale?: string): DateParser {
  if (pattern === 'UNIX' || pattern === 'UNIX_MILLIS') return epochParser(pattern === 'UNIX' ? 1000 : 1);
  const tokens = dateTokens(pattern.trim(), 'GyuMLDdEaHkKhmsSnzZXx');
  const words = dateWords(locale);
  const pieces = tokens.map((token, index) =>
    pieceOf(token, typeof tokens[index + 1] === 'object', words, zone),
  );
  const captures = pieces.filter((piece) => piece.part !== undefined);
  const has = (part: Part): boolean => captures.some((piece) => piece.part === part);
  if (captures.length === 0)
    throw new Error(`"${pattern}" has no date letters: write one such as yyyy-MM-dd HH:mm:ss`);
  if (tokens.some((token) => typeof token === 'object' && /[hK]/.test(token.letter)) && !has('halfDay')) {
    throw new Error(
      `"${pattern}" has a 12-hour clock but no AM or PM: write HH for hours, or add the letter a`,
    );
  }
  if (has('dayOfYear') && has('month')) {
    throw new Error(`D in "${pattern}" is the day of the year: write dd for the day of the month`);
  }
  const source = pieces.map((piece) => (piece.part ? `(${piece.source})` : `(?:${piece.source})`)).join('');
  const regex = new RegExp(`^${source}$`, 'i');
  const slots = captures.map(({ part, read = Number }) => ({ at: PARTS.indexOf(part!), read }));
  const dated = has('year') || has('month') || has('day') || has('dayOfYear');
  const [hasYear, hasOffset, hasHalfDay] = [has('year'), has('offsetMs'), has('halfDay')];

  return remembering((text, nowMs) => {
    const match = text.length > MAX_LENGTH ? null : regex.exec(text.trim());
    if (match === null) return undefined;
    const values = [0, 1, 1, 1, 0, 0, 0, 0, 0, 0] as [number, ...number[]];
    for (let index = 0; index < slots.length; index++) {
      const value = slots[index]!.read(match[index + 1]!);
      if (value === undefined) return undefined;
      values[slots[index]!.at] = value;
    }
    const [
      year,
      month = 1,
      day = 1,
      dayOfYear = 1,
      hour = 0,
      halfDay = 0,
      minute = 0,
      second = 0,
      ms = 0,
      offsetMs = 0,
    ] = values;
    const time = timeOfDayMs(hasHalfDay && hour <= 12 ? (hour % 12) + halfDay * 12 : hour, minute, second);
    if (time === undefined || dayOfYear < 1 || dayOfYear > 366) return undefined;
    let date: number | undefined;
    if (hasYear) date = startOfDate(year, month, day);
    else if (dated) date = latestDate(month, day, nowMs + MAX_AHEAD_MS - (dayOfYear - 1) * DAY_MS);
    else
      date = Math.round((nowMs + (hasOffset ? offsetMs : zone.offsetMsAt(nowMs)) - time) / DAY_MS) * DAY_MS;
    if (date === undefined) return undefined;
    const wallMs = date + (dayOfYear - 1) * DAY_MS + time + ms;
    return hasOffset ? wallMs - offsetMs : instantOf(wallMs, zone);
  });
}

/** Neighbouring records often bear the same time. */
export function remembering(parse: DateParser): DateParser {
  let last = { text: '', nowMs: NaN, epochMs: undefined as number | undefined };
  return (text, nowMs) => {
    if (text !== last.text || nowMs !== last.nowMs) last = { text, nowMs, epochMs: parse(text, nowMs) };
    return last.epochMs;
  };
}

function epochParser(unitMs: number): DateParser {
  return (text) =>
    /^\s*-?\d+(?:\.\d+)?\s*$/.test(text)
      ? withinRange(Math.floor(Math.round(Number(text) * unitMs * 1000) / 1000))
      : undefined;
}

/** The last such date up to `limitMs`. A 29 February can be eight years back. */
function latestDate(month: number, day: number, limitMs: number): number | undefined {
  const lastYear = new Date(limitMs).getUTCFullYear();
  for (let year = lastYear; year >= lastYear - 8; year--) {
    const date = startOfDate(year, month, day);
    if (date !== undefined && date <= limitMs) return date;
  }
  return undefined;
}

/** A number that another field follows directly has a fixed width. */
function pieceOf(token: DateToken, abutting: boolean, words: DateWords, zone: TimeZone): Piece {
  if (typeof token === 'string')
    return {
      source: token
        .split(/\s+/)
        .map((text) => RegExp.escape(text))
        .join(String.raw`\s+`),
    };
  const { letter, count } = token;
  const digits = (most: number): string => (abutting && count > 1 ? `\\d{${count}}` : `\\d{1,${most}}`);
  switch (letter) {
    case 'G':
      return { source: 'AD' };
    case 'E':
      return { source: words.weekdays.source };
    case 'y':
    case 'u':
      if (count !== 2) return { part: 'year', source: '\\d{4}' };
      return {
        part: 'year',
        source: '\\d\\d',
        read: (text) => Number(text) + (Number(text) < 70 ? 2000 : 1900),
      };
    case 'M':
    case 'L':
      if (count < 3) return { part: 'month', source: digits(2) };
      return { part: 'month', ...words.months };
    case 'D':
      return { part: 'dayOfYear', source: digits(3) };
    case 'd':
      return { part: 'day', source: digits(2) };
    case 'a':
      return { part: 'halfDay', ...words.halfDays };
    case 'H':
    case 'h':
    case 'K':
      return { part: 'hour', source: digits(2) };
    case 'k':
      return { part: 'hour', source: digits(2), read: (text) => (text === '24' ? 0 : Number(text)) };
    case 'm':
      return { part: 'minute', source: digits(2) };
    case 's':
      return { part: 'second', source: digits(2) };
    case 'S':
    case 'n':
      return { part: 'ms', source: digits(9), read: (text) => Number(text.slice(0, 3).padEnd(3, '0')) };
    default:
      return {
        part: 'offsetMs',
        source: String.raw`(?:GMT|UTC)?[+-]\d\d?(?::?\d\d)?|[A-Z]{1,5}`,
        read: offsetReader(zone),
      };
  }
}
