// Log4j's pattern converters.
import type { FieldValue } from '../platform/record.ts';
import { timeZoneNamed, type TimeZone } from '../platform/time-zone.ts';
import { abbreviator } from './abbreviation.ts';
import { compileDateFormat } from './date-format.ts';
import { allOf, readerOf, textOf, type FlowRecord, type Names } from './flow-record.ts';
import { escaper } from './escapes.ts';
import { unrolled } from './unrolled.ts';
import { replacementFor, userRegex } from '../regex/user-regex.ts';

/** Something that prints a record, or a part of one. */
export interface Printer {
  readonly print: (record: FlowRecord) => string;
  readonly reads: Names;
  /** Whether it runs a user's regex. */
  readonly guarded?: boolean;
  /** What it prints, if that is plain text of the pattern. */
  readonly literal?: string;
  /** The name whose value it prints, if it prints that as it is. */
  readonly name?: string;
}

export interface PatternContext {
  readonly zone: TimeZone;
  /** Compiles a pattern that stands inside a converter's braces. */
  readonly partsOf: (pattern: string) => Printer[];
}

interface Converter {
  readonly names: readonly string[];
  /** How it is written, with each option that it can take. */
  readonly usage: string;
  readonly requiredOptions?: number;
  compile(options: readonly string[], context: PatternContext): Printer;
}

export const MESSAGE: Printer = { print: (record) => record.message, reads: ['message'], name: 'message' };

export const CONVERTERS: readonly Converter[] = [
  { names: ['m', 'msg', 'message'], usage: '%m{nolookups}', compile: ([option]) => message(option) },
  { names: ['n'], usage: '%n', compile: () => literal('\n') },
  {
    names: ['d', 'date'],
    usage: '%d{pattern}{zone}',
    compile([pattern, zoneName], { zone }) {
      const date = compileDateFormat(pattern || 'DEFAULT', zoneName ? timeZoneNamed(zoneName) : zone);
      return { print: (record) => date.format(record.timestamp), reads: ['timestamp'] };
    },
  },
  {
    names: ['p', 'level'],
    usage: '%p{WARN=Warning, length=1, lowerCase=true}',
    compile([options]) {
      const level: Printer = { print: (record) => record.level, reads: ['level'], name: 'level' };
      return options ? mapped(level, remembered(levelLabeller(options))) : level;
    },
  },
  {
    names: ['c', 'logger'],
    usage: '%c{precision}',
    compile([precision]) {
      const logger: Printer = { print: (record) => record.logger, reads: ['logger'], name: 'logger' };
      return precision?.trim() ? mapped(logger, remembered(abbreviator(precision.trim()))) : logger;
    },
  },
  {
    names: ['t', 'tn', 'thread', 'threadName'],
    usage: '%t',
    compile: () => ({ print: (record) => record.thread, reads: ['thread'], name: 'thread' }),
  },
  { names: ['X', 'mdc', 'MDC', 'K', 'map', 'MAP'], usage: '%X{name}', compile: ([names]) => values(names) },
  {
    names: ['replace'],
    usage: '%replace{pattern}{regex}{replacement}',
    requiredOptions: 3,
    compile([pattern = '', source = '', replacement = ''], { partsOf }) {
      const regex = userRegex(source, 'g');
      const template = replacementFor(regex, replacement);
      return { ...mapped(joined(partsOf(pattern)), (text) => text.replace(regex, template)), guarded: true };
    },
  },
  {
    names: ['enc', 'encode'],
    usage: '%enc{pattern}{JSON}',
    requiredOptions: 1,
    compile: ([pattern = '', format = 'HTML'], { partsOf }) =>
      mapped(joined(partsOf(pattern)), escaper(format)),
  },
  {
    names: ['equals'],
    usage: '%equals{pattern}{test}{substitute}',
    requiredOptions: 3,
    compile: (options, context) => substitution(options, context, (text) => text),
  },
  {
    names: ['equalsIgnoreCase'],
    usage: '%equalsIgnoreCase{pattern}{test}{substitute}',
    requiredOptions: 3,
    compile: (options, context) => substitution(options, context, (text) => text.toLowerCase()),
  },
  {
    names: ['notEmpty', 'varsNotEmpty', 'variablesNotEmpty'],
    usage: '%notEmpty{pattern}',
    requiredOptions: 1,
    compile: ([pattern = ''], { partsOf }) => unlessEmpty(partsOf(pattern)),
  },
  {
    names: ['maxLen', 'maxLength'],
    usage: '%maxLen{pattern}{length}',
    requiredOptions: 2,
    compile([pattern = '', length = ''], { partsOf }) {
      const limit = wholeNumber(length);
      const ellipsis = limit > 20 ? '...' : '';
      return mapped(joined(partsOf(pattern)), (text) =>
        text.length > limit ? text.slice(0, limit) + ellipsis : text,
      );
    },
  },
  {
    names: ['repeat'],
    usage: '%repeat{text}{count}',
    requiredOptions: 2,
    compile: ([text = '', count = '']) => literal(text.repeat(wholeNumber(count, 65_536))),
  },
];

export function literal(text: string): Printer {
  return { print: () => text, reads: [], literal: text };
}

export function mapped({ print, reads, guarded }: Printer, change: (text: string) => string): Printer {
  return { print: (record) => change(print(record)), reads, guarded };
}

export function joined(parts: readonly Printer[]): Printer {
  const values = parts.map((part) => part.literal ?? part.print);
  const print = unrolled(
    values,
    (name, value) => (typeof value === 'string' ? name : `${name}(record)`),
    '+',
  );
  return { print: print as Printer['print'], ...needsOf(parts) };
}

function needsOf(parts: readonly Printer[]): Pick<Printer, 'reads' | 'guarded'> {
  return { reads: allOf(parts.map((part) => part.reads)), guarded: parts.some((part) => part.guarded) };
}

function message(option: string | undefined): Printer {
  if (option === undefined || /^(?:nolookups)?$/i.test(option)) return MESSAGE;
  throw new Error(`it has no option "${option}": a message is always printed as it is`);
}

function values(option = ''): Printer {
  const names = option.split(',').map((name) => name.trim());
  if (option.trim() === '') {
    const sorted = sorter();
    return {
      print: ({ fields }) => pairs(sorted(Object.keys(fields)), (name) => fields[name]),
      reads: 'all',
    };
  }
  const readers = names.map(readerOf);
  const [read] = readers;
  if (read && names.length === 1)
    return { print: (record) => textOf(read(record)), reads: names, name: names[0] };
  return { print: (record) => pairs(names, (_, index) => readers[index]?.(record)), reads: names };
}

/** Neighbouring records mostly have the same fields. */
function sorter(): (names: readonly string[]) => readonly string[] {
  let last: Record<'names' | 'sorted', readonly string[]> = { names: [], sorted: [] };
  return (names) => {
    const same = names.length === last.names.length && names.every((name, at) => name === last.names[at]);
    if (!same) last = { names, sorted: names.toSorted() };
    return last.sorted;
  };
}

function pairs(
  names: readonly string[],
  valueOf: (name: string, index: number) => FieldValue | undefined,
): string {
  let text = '';
  for (const [index, name] of names.entries()) {
    const value = valueOf(name, index);
    if (value !== undefined) text += `${text === '' ? '' : ', '}${name}=${textOf(value)}`;
  }
  return `{${text}}`;
}

function levelLabeller(options: string): (level: string) => string {
  const labels = new Map<string, string>();
  let length = Infinity;
  let lowerCase = false;
  for (const option of options.replaceAll(/\s/g, '').split(',')) {
    const [, key, value = ''] = /^([^=]+)=(.*)$/.exec(option) ?? [];
    if (key === undefined)
      throw new Error(`"${option}" is not an option: write LEVEL=label, length=1 or lowerCase=true`);
    if (key.toLowerCase() === 'length') length = wholeNumber(value);
    else if (key.toLowerCase() === 'lowercase') lowerCase = value.toLowerCase() === 'true';
    else labels.set(key.toUpperCase(), value);
  }
  return (level) =>
    labels.get(level.toUpperCase()) ?? (lowerCase ? level.toLowerCase() : level).slice(0, length);
}

function substitution(
  [pattern = '', test = '', substitute = '']: readonly string[],
  { partsOf }: PatternContext,
  normalise: (text: string) => string,
): Printer {
  const [usual, other] = [joined(partsOf(pattern)), joined(partsOf(substitute))];
  const expected = normalise(test);
  return {
    print(record) {
      const text = usual.print(record);
      return normalise(text) === expected ? other.print(record) : text;
    },
    ...needsOf([usual, other]),
  };
}

function unlessEmpty(parts: readonly Printer[]): Printer {
  return {
    print(record) {
      let text = '';
      let printed = false;
      for (const part of parts) {
        const piece = part.literal ?? part.print(record);
        printed ||= part.literal === undefined && piece !== '';
        text += piece;
      }
      return printed ? text : '';
    },
    ...needsOf(parts),
  };
}

function wholeNumber(text: string, limit = Infinity): number {
  if (!/^\s*\d+\s*$/.test(text)) throw new Error(`"${text}" is not a whole number`);
  if (Number(text) > limit) throw new Error(`${text} is above the limit of ${limit}`);
  return Number(text);
}

/** For levels and loggers, which have few distinct values. */
function remembered(compute: (text: string) => string): (text: string) => string {
  const results = new Map<string, string>();
  return (text) => {
    let result = results.get(text);
    if (result !== undefined) return result;
    if (text.length > 256) return compute(text);
    if (results.size >= 4096) results.clear();
    // A slice would keep the text of its whole batch alive.
    const own = text.split('').join('');
    results.set(own, (result = compute(own)));
    return result;
  };
}
