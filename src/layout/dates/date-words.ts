// The words in written times: months, weekdays, AM and PM, in English and in one other language.
import { MONTHS, WEEKDAYS } from '../date-pattern.ts';

interface Vocabulary {
  /** A regex for any of the words, to be used with the `i` flag. */
  readonly source: string;
  readonly read: (word: string) => number | undefined;
}

export type DateWords = Record<'months' | 'weekdays' | 'halfDays', Vocabulary>;

/** Each word with the number that it stands for. */
type Words = (readonly [word: string, number: number])[];

const numbered = (words: readonly string[], first: number): Words =>
  words.map((word, at) => [word, first + at]);

/** Throws for a locale that is not known. `de_DE.UTF-8`, as systems write it, is `de-DE`. */
export function dateWords(locale?: string): DateWords {
  const tag = locale === undefined ? undefined : languageTag(locale);
  const local = (part: 'month' | 'weekday' | 'dayPeriod', times: number[], first: number): Words =>
    tag === undefined ? [] : formatsOf(tag, part).flatMap((format) => numbered(times.map(format), first));
  const months = MONTHS.map((_, month) => Date.UTC(2023, month, 15));
  const days = WEEKDAYS.map((_, day) => Date.UTC(2023, 0, 1 + day));
  const halves = [9, 21].map((hour) => Date.UTC(2023, 0, 1, hour));
  return {
    months: vocabulary([numbered(MONTHS, 1), local('month', months, 1)], 3),
    weekdays: vocabulary([numbered(WEEKDAYS, 0), local('weekday', days, 0)], 2),
    halfDays: vocabulary([numbered(['AM', 'PM'], 0), local('dayPeriod', halves, 0)], Infinity),
  };
}

function languageTag(locale: string): string {
  const tag = locale
    .trim()
    .replace(/[.@].*/, '')
    .replaceAll('_', '-');
  try {
    if (Intl.DateTimeFormat.supportedLocalesOf(tag).length > 0) return tag;
  } catch {
    // A malformed tag gets the same advice as an unknown one.
  }
  throw new Error(`"${locale}" is not a known locale: write one such as de, fr or pt-BR`);
}

/** Many languages inflect a name, or shorten it otherwise, when it stands beside a day's number. */
function formatsOf(tag: string, part: 'month' | 'weekday' | 'dayPeriod'): ((epochMs: number) => string)[] {
  const styles: Intl.DateTimeFormatOptions[] =
    part === 'dayPeriod'
      ? [{ hour: 'numeric', hour12: true }]
      : ['long', 'short'].flatMap((width) => [{ [part]: width }, { [part]: width, day: 'numeric' as const }]);
  return styles.map((style) => {
    const format = new Intl.DateTimeFormat(tag, { ...style, calendar: 'gregory', timeZone: 'UTC' });
    if (Object.keys(style).length === 1) return (epochMs) => format.format(epochMs);
    return (epochMs) => format.formatToParts(epochMs).find(({ type }) => type === part)?.value ?? '';
  });
}

const plain = (word: string): string => word.toLowerCase().replaceAll(/[.\s]/g, '');

/**
 * Java, the C library and ICU shorten names differently, so any start of a name counts that has `shortest` letters
 * and fits no other. Later languages win over earlier ones.
 */
function vocabulary(languages: readonly Words[], shortest: number): Vocabulary {
  const numbers = new Map<string, number | undefined>();
  const spellings = new Set<string>();
  for (const words of languages) {
    const starts = words.flatMap(([word, number]) =>
      Array.from(word, (_, at) => [word.slice(0, at + 1), number] as const).slice(shortest - 1),
    );
    for (const [key, fitting] of Map.groupBy(starts, ([start]) => plain(start)))
      numbers.set(key, fitting.every(([, number]) => number === fitting[0]![1]) ? fitting[0]![1] : undefined);
    for (const [word, number] of words) numbers.set(plain(word), number);
    for (const [word] of [...starts, ...words]) spellings.add(word.replace(/\.$/, ''));
  }
  spellings.delete('');
  const choices = [...spellings]
    .sort((a, b) => b.length - a.length)
    .map((word) =>
      word
        .split(/\s/)
        .map((text) => RegExp.escape(text))
        .join(String.raw`\s?`),
    );
  return {
    source: String.raw`(?:${choices.join('|')})\.?`,
    read: (word) => numbers.get(word.toLowerCase()) ?? numbers.get(plain(word)),
  };
}
