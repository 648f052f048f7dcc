import { type Dirent, readdirSync } from 'node:fs';
import { join, normalize, resolve, sep } from 'node:path';
import { compileDateFormat, type DateFormat, type DateUnit } from '../../../layout/date-format.ts';
import { DATE_UNITS } from '../../../layout/date-letters.ts';
import { type ConverterNode, parsePattern } from '../../../layout/pattern-parser.ts';
import { codeOf } from '../../../platform/errors.ts';
import { type TimeZone, timeZoneNamed } from '../../../platform/time-zone.ts';

/** What tells one of a pattern's files from another. */
export interface FileName {
  /** The escaped values of the pattern's fields, in the order of their names, joined by `/`. */
  readonly route: string;
  /** The text of each `%d`. */
  readonly dates: readonly string[];
  /** From 1. A pattern with no `%i` shows 2 and up as a counter, so that no name is ever used twice. */
  readonly index: number;
}

export type Part =
  | { readonly kind: 'text'; readonly text: string }
  | { readonly kind: 'date'; readonly format: DateFormat; readonly zone: TimeZone }
  | { readonly kind: 'field'; readonly name: string }
  | { readonly kind: 'index'; readonly width: number }
  | { readonly kind: 'counter' };

/** Stands for a value that is missing, too long, or one too many. */
export const OTHER = '_other';

function partOf({ name, options: [option, zoneName], padding }: ConverterNode, defaultZone: TimeZone): Part {
  if (name === 'i' || name === 'index') {
    if (padding && !padding.zeros) throw new Error('pad an index with zeros, as in %03i');
    return { kind: 'index', width: padding?.minWidth ?? 0 };
  }
  if (padding) throw new Error(`only %i can have a width in a file name, so remove it from %${name}`);
  if (name === 'X') {
    if (!option || option.includes(',')) throw new Error('%X needs one name, as in %X{origin.file}');
    return { kind: 'field', name: option.trim() };
  }
  const zone = zoneName === undefined ? defaultZone : timeZoneNamed(zoneName);
  return { kind: 'date', format: compileDateFormat(option || 'yyyy-MM-dd', zone), zone };
}

export function parseParts(pattern: string, zone: TimeZone): Part[] {
  if (pattern.includes('\0') || /(^|\/)\.{0,2}$/.test(pattern))
    throw new Error(`"${pattern}" is not the name of a file`);
  return parsePattern(pattern, ['d', 'date', 'i', 'index', 'X']).map((node) =>
    node.kind === 'literal' ? { kind: 'text', text: node.text } : partOf(node, zone),
  );
}

/** Puts a counter before the extension, where globs such as `*.log` still find the file. */
export function withCounter(parts: readonly Part[]): Part[] {
  const last = parts.at(-1);
  const extension = last?.kind === 'text' ? /\.[a-z]\w*$/i.exec(last.text) : null;
  if (!extension) return [...parts, { kind: 'counter' }];
  const stem = extension.input.slice(0, extension.index);
  return [
    ...parts.slice(0, -1),
    { kind: 'text', text: stem },
    { kind: 'counter' },
    { kind: 'text', text: extension[0] },
  ];
}

/** Makes paths from names and reads them back. It knows nothing of compression suffixes. */
export class FilePattern {
  /** The deepest folder that holds all its files. */
  readonly root: string;
  readonly fields: readonly string[];
  readonly hasIndex: boolean;
  /** The finest unit among its dates, and the zone of the date that has it. */
  readonly calendar: { readonly unit: DateUnit; readonly zone: TimeZone } | undefined;
  readonly #parts: readonly Part[];
  readonly #variables: readonly Part[];
  readonly #regex: RegExp;
  readonly #depth: number;

  /** `valueMatcher` is a regex source for an escaped field value. */
  constructor(parts: readonly Part[], baseDir: string, valueMatcher: string) {
    const [first, ...rest] = parts;
    const lead = first?.kind === 'text' ? first.text : '';
    const cut = lead.lastIndexOf('/') + 1;
    this.root = resolve(baseDir, lead.slice(0, cut));
    this.#parts = lead === '' ? parts : [{ kind: 'text', text: lead.slice(cut) }, ...rest];
    this.#variables = parts.filter((part) => part.kind !== 'text');
    this.fields = [...new Set(parts.flatMap((part) => (part.kind === 'field' ? part.name : [])))].sort();
    this.hasIndex = parts.some((part) => part.kind === 'index');
    const dates = parts.filter((part) => part.kind === 'date');
    [this.calendar] = DATE_UNITS.flatMap((unit) =>
      dates.filter(({ format }) => format.unit === unit).map(({ zone }) => ({ unit, zone })),
    );
    this.#regex = new RegExp(`^${this.#parts.map((part) => matcherOf(part, valueMatcher)).join('')}$`);
    const sample = this.#relativePath(this.nameAt(0, ''));
    if (normalize(`/${sample}`) !== `/${sample}`)
      throw new Error('"..", "." and "//" cannot follow a %d or %X');
    this.#depth = sample.split('/').length;
  }

  nameAt(timeMs: number, route: string, index = 1): FileName {
    const dates = this.#parts.flatMap((part) => (part.kind === 'date' ? part.format.format(timeMs) : []));
    return { route, dates, index };
  }

  pathOf(name: FileName): string {
    return join(this.root, this.#relativePath(name));
  }

  /** The name of a path, only if the pattern would spell it just so. */
  nameOf(path: string): FileName | undefined {
    const prefix = this.root.endsWith(sep) ? this.root : this.root + sep;
    const match = path.startsWith(prefix) ? this.#regex.exec(path.slice(prefix.length)) : null;
    if (!match) return undefined;
    const dates: string[] = [];
    const values: string[] = [];
    let index = 1;
    for (const [at, part] of this.#variables.entries()) {
      const text = match[at + 1] ?? '';
      if (part.kind === 'date') dates.push(text);
      else if (part.kind === 'field') values[this.fields.indexOf(part.name)] = text;
      else index = part.kind === 'index' ? Number(text) : Number(text) + 1;
    }
    const name = { route: values.join('/'), dates, index };
    return index >= 1 && this.#relativePath(name) === match[0] ? name : undefined;
  }

  /** Everything on disk at the depth of its files, whether it matches or not. */
  *candidates(folder = this.root, depth = this.#depth): Generator<{ path: string; isFile: boolean }> {
    for (const entry of entriesOf(folder, folder === this.root)) {
      const path = join(folder, entry.name);
      if (depth === 1) yield { path, isFile: entry.isFile() };
      else if (!entry.isFile()) yield* this.candidates(path, depth - 1);
    }
  }

  #relativePath({ route, dates, index }: FileName): string {
    const values = route.split('/');
    let date = 0;
    let path = '';
    for (const part of this.#parts) {
      if (part.kind === 'text') path += part.text;
      else if (part.kind === 'date') path += dates[date++];
      else if (part.kind === 'field') path += values[this.fields.indexOf(part.name)] || OTHER;
      else if (part.kind === 'index') path += String(index).padStart(part.width, '0');
      else if (index > 1) path += `.${index - 1}`;
    }
    return path;
  }
}

function matcherOf(part: Part, valueMatcher: string): string {
  if (part.kind === 'text') return RegExp.escape(part.text);
  if (part.kind === 'date') return `(${part.format.matcher})`;
  if (part.kind === 'field') return `(${valueMatcher})`;
  return part.kind === 'index' ? String.raw`(\d{1,15})` : String.raw`(?:\.(\d{1,15}))?`;
}

function entriesOf(folder: string, isRoot: boolean): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch (error) {
    // Below the root there may be other people's folders, which we need not be able to read.
    if (['ENOENT', 'ENOTDIR', ...(isRoot ? [] : ['EACCES', 'ELOOP'])].includes(codeOf(error) ?? ''))
      return [];
    throw error;
  }
}
