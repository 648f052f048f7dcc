import { OTHER, type Part } from './file-pattern.ts';

const PUNCTUATION = ['-', '.', '_'];
const LONGEST_VALUE = 128;
const FIELD = '\0';
/** Where names ignore letter case, `Web` and `web` would be one file. */
const LETTERS = process.platform === 'linux' ? 'A-Za-z' : 'a-z';

/** A sample of the pattern's path segments, with a mark for each field. */
function segmentsOf(parts: readonly Part[]): string[] {
  const sample = (part: Part): string => {
    if (part.kind === 'text') return part.text;
    if (part.kind === 'date') return part.format.format(0);
    return { field: FIELD, index: '1', counter: '.1' }[part.kind];
  };
  return parts.map(sample).join('').split('/');
}

function percentEncode(text: string): string {
  return Buffer.from(text).toString('hex').toUpperCase().replaceAll(/../g, '%$&');
}

/**
 * Turns values from records into parts of file names, reversibly, by percent-encoding. In the strict spelling a
 * value never holds the punctuation that the patterns use around it, so no two routes can spell the same path.
 */
export class RouteValues {
  /** Regex sources for any value in the strict spelling, and in the plain one. */
  readonly matcher: string;
  readonly plainMatcher = `${OTHER}|(?![-._])(?:[${LETTERS}0-9_.-]|%[0-9A-F]{2})+?`;
  readonly #unsafe: RegExp;
  /** The patterns' own words. A value that equalled one could make a route's file pass for an archive of another. */
  readonly #words: ReadonlySet<string>;

  constructor(patterns: readonly (readonly Part[])[]) {
    const segments = patterns.flatMap(segmentsOf);
    const beside = segments.filter((segment) => segment.includes(FIELD)).join('/');
    if (new RegExp(`[A-Za-z0-9%${FIELD}]${FIELD}|${FIELD}[A-Za-z0-9%]`).test(beside)) {
      throw new Error('set %X{...} apart from the text around it with "/", "-", "." or "_"');
    }
    const free = PUNCTUATION.filter((mark) => !beside.includes(mark));
    const safe = `${LETTERS}0-9${free.toReversed().join('')}`;
    this.matcher = `${OTHER}|(?![-._])(?:[${safe}]|%[0-9A-F]{2})+`;
    this.#unsafe = new RegExp(`^[-._]|[^${safe}]`, 'gu');
    const folders = patterns.flatMap((parts) => segmentsOf(parts).slice(0, -1));
    this.#words = new Set(folders);
  }

  /** Leaves all of `-`, `.` and `_`, so the caller must check that no other route could be meant. */
  escapePlainly(value: string): string {
    return this.escape(value).replaceAll(/(?<!^)%(?:2D|2E|5F)/g, decodeURIComponent);
  }

  /** `disguised` also encodes the first character, for a value that would otherwise spell an archive's name. */
  escape(value: string, disguised = false): string {
    if (value === '' || value.length > LONGEST_VALUE || !value.isWellFormed()) return OTHER;
    let escaped = value.replace(this.#unsafe, percentEncode);
    if (disguised || this.#words.has(escaped)) escaped = escaped.replace(/^[^%]/, percentEncode);
    return escaped.length > LONGEST_VALUE ? OTHER : escaped;
  }
}
