import type { TimeZone } from '../platform/time-zone.ts';
import { DATE_LETTERS, DATE_UNITS, type DateField, type DateUnit } from './date-letters.ts';
import { dateTokens } from './date-pattern.ts';

export type { DateUnit };

export interface DateFormat {
  readonly format: (epochMs: number) => string;
  /** The unit of the finest letter outside quotes. */
  readonly unit: DateUnit | undefined;
  /** The source of a regex, with no capture groups, for the texts that `format` can produce. */
  readonly matcher: string;
}

const EPOCH_FORMATS = new Map<string, DateFormat>([
  ['UNIX', { unit: 'second', matcher: String.raw`\d{9,11}`, format: (ms) => String(Math.floor(ms / 1000)) }],
  ['UNIX_MILLIS', { unit: 'millisecond', matcher: String.raw`\d{12,14}`, format: String }],
]);

/** Compiles a Java date pattern or one of Log4j's named formats. */
export function compileDateFormat(pattern: string, zone: TimeZone): DateFormat {
  const epochFormat = EPOCH_FORMATS.get(pattern);
  if (epochFormat) return epochFormat;
  const fields = dateTokens(pattern, Object.keys(DATE_LETTERS).join('')).map((token): DateField =>
    typeof token === 'string'
      ? { matcher: RegExp.escape(token), print: () => token }
      : DATE_LETTERS[token.letter]!(token.count, zone),
  );
  return {
    format: formatterOf(fields, zone),
    unit: DATE_UNITS.find((unit) => fields.some((field) => field.unit === unit)),
    matcher: fields.map((field) => field.matcher).join(''),
  };
}

/** Neighbouring records mostly share a minute, so only seconds and fractions are printed for each. */
function formatterOf(fields: readonly DateField[], zone: TimeZone): (epochMs: number) => string {
  const fine: DateField[] = [];
  const coarseRuns: DateField[][] = [[]];
  for (const field of fields) {
    if (field.unit === 'second' || field.unit === 'millisecond') {
      fine.push(field);
      coarseRuns.push([]);
    } else coarseRuns.at(-1)?.push(field);
  }
  let minute = { index: NaN, offsetMs: NaN, texts: [''] };
  let last = { epochMs: NaN, text: '' };
  return (epochMs) => {
    if (epochMs === last.epochMs) return last.text;
    const offsetMs = zone.offsetMsAt(epochMs);
    const wallMs = Math.floor(epochMs + offsetMs);
    const index = Math.floor(wallMs / 60_000);
    if (index !== minute.index || offsetMs !== minute.offsetMs) {
      const texts = coarseRuns.map((run) => run.map((field) => field.print(wallMs, offsetMs)).join(''));
      minute = { index, offsetMs, texts };
    }
    let text = minute.texts[0]!;
    for (let at = 0; at < fine.length; at++)
      text += fine[at]!.print(wallMs, offsetMs) + minute.texts[at + 1]!;
    last = { epochMs, text };
    return text;
  };
}
