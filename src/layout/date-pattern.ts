// The syntax of Java date patterns, shared by formatting and parsing.

/** A run of one pattern letter, or text. */
export type DateToken = { readonly letter: string; readonly count: number } | string;

export const MONTHS =
  'January February March April May June July August September October November December'.split(' ');
export const WEEKDAYS = 'Sunday Monday Tuesday Wednesday Thursday Friday Saturday'.split(' ');

const NAMED_FORMATS = new Map(
  Object.entries({
    ABSOLUTE: 'HH:mm:ss,SSS',
    ABSOLUTE_MICROS: 'HH:mm:ss,SSSSSS',
    ABSOLUTE_NANOS: 'HH:mm:ss,SSSSSSSSS',
    ABSOLUTE_PERIOD: 'HH:mm:ss.SSS',
    COMPACT: 'yyyyMMddHHmmssSSS',
    DATE: 'dd MMM yyyy HH:mm:ss,SSS',
    DATE_PERIOD: 'dd MMM yyyy HH:mm:ss.SSS',
    DEFAULT: 'yyyy-MM-dd HH:mm:ss,SSS',
    DEFAULT_MICROS: 'yyyy-MM-dd HH:mm:ss,SSSSSS',
    DEFAULT_NANOS: 'yyyy-MM-dd HH:mm:ss,SSSSSSSSS',
    DEFAULT_PERIOD: 'yyyy-MM-dd HH:mm:ss.SSS',
    ISO8601: "yyyy-MM-dd'T'HH:mm:ss,SSS",
    ISO8601_BASIC: "yyyyMMdd'T'HHmmss,SSS",
    ISO8601_BASIC_PERIOD: "yyyyMMdd'T'HHmmss.SSS",
    ISO8601_OFFSET_DATE_TIME_HH: "yyyy-MM-dd'T'HH:mm:ss,SSSx",
    ISO8601_OFFSET_DATE_TIME_HHMM: "yyyy-MM-dd'T'HH:mm:ss,SSSxx",
    ISO8601_OFFSET_DATE_TIME_HHCMM: "yyyy-MM-dd'T'HH:mm:ss,SSSxxx",
    ISO8601_PERIOD: "yyyy-MM-dd'T'HH:mm:ss.SSS",
    ISO8601_PERIOD_MICROS: "yyyy-MM-dd'T'HH:mm:ss.SSSSSS",
  }),
);

/** Splits a pattern, or one of Log4j's named formats, and refuses letters outside `letters`. */
export function dateTokens(pattern: string, letters: string): DateToken[] {
  const source = NAMED_FORMATS.get(pattern) ?? pattern;
  return Array.from(source.matchAll(/([a-zA-Z])\1*|''|'((?:[^']|'')+)'|'|[^a-zA-Z']+/g), (match) => {
    const [text, letter, quoted] = match;
    if (text === "'") throw new Error(`the date pattern "${pattern}" opens a quote that it never closes`);
    if (letter === undefined) return (quoted ?? text).replaceAll("''", "'");
    if (letters.includes(letter)) return { letter, count: text.length };
    throw new Error(
      `"${letter}" in "${pattern}" is not a date letter: ${adviceFor(pattern, letter, letters)}`,
    );
  });
}

function adviceFor(pattern: string, letter: string, letters: string): string {
  if (letter === 'Y') return 'it is the year of the week, so write yyyy';
  const start = pattern.toUpperCase().replaceAll(/[^A-Z\d]/g, '');
  const names = [...NAMED_FORMATS.keys(), 'UNIX', 'UNIX_MILLIS'];
  const meant =
    names.find((name) => name.replaceAll('_', '') === start) ??
    names.find((name) => name.startsWith(start.slice(0, 3)) && start.length > 3);
  if (meant !== undefined) return `did you mean the named format ${meant}?`;
  return `put text in single quotes ('${letter}'), or use one of ${letters.split('').join(' ')}`;
}
