// Reads the time that a line of output states.
import { compileDateFormat } from '../../layout/date-format.ts';
import { compileDateParser, type DateParser } from '../../layout/dates/date-parser.ts';
import { readInstant } from '../../platform/instant.ts';
import { timeZoneNamed } from '../../platform/time-zone.ts';

/** How an appender's lines are dated, as plain data. */
export interface LineDating {
  /** The options of its layout's first `%d`, if it has one. */
  readonly date?: readonly string[] | undefined;
  readonly timeZone: string | undefined;
}

/** `nearMs` supplies the year that a line leaves out. */
export type TimeReader = (line: string, nearMs: number) => number | undefined;

const SEARCHED_LENGTH = 200;
const ISO = /(?<!\d)\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:[.,]\d{1,9})?(?:Z| ?[+-]\d\d:?\d\d(?!\d))?/;

export function compileTimeReader({ date, timeZone }: LineDating): TimeReader {
  const zone = timeZoneNamed(timeZone);
  const forms: [RegExp, DateParser][] = [
    [/^(?:<\d+>)?([A-Z][a-z]{2} [ \d]\d \d\d:\d\d:\d\d)/, compileDateParser('MMM d HH:mm:ss', zone)],
    [
      /\[(\d\d\/[A-Z][a-z]{2}\/\d{4}:\d\d:\d\d:\d\d [+-]\d{4})\]/,
      compileDateParser('dd/MMM/yyyy:HH:mm:ss Z', zone),
    ],
    [new RegExp(`(${ISO.source})`), (text) => readInstant(text, zone)],
    [/"(?:time|timestamp|ts)":(\d{10,19}(?:\.\d+)?)/, (text) => readInstant(text, zone)],
  ];
  if (date) {
    const [pattern = 'DEFAULT', own] = date;
    const ownZone = own === undefined ? zone : timeZoneNamed(own);
    try {
      forms.splice(0, 4, [
        new RegExp(`(${compileDateFormat(pattern || 'DEFAULT', ownZone).matcher})`),
        compileDateParser(pattern || 'DEFAULT', ownZone),
      ]);
    } catch {
      // Some patterns, such as those of weeks, can be written but not read. The usual forms are tried instead.
    }
  }
  return (line, nearMs) => {
    const start = line.slice(0, SEARCHED_LENGTH);
    for (const [regex, parse] of forms) {
      const found = regex.exec(start)?.[1];
      if (found !== undefined) return parse(found, nearMs);
    }
    return undefined;
  };
}
