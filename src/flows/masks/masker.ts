/** Hides one kind of sensitive text. It must take linear time, and leave a message that was JSON as JSON. */
export interface Masker {
  /** Returns the text with what it finds replaced by `cover`. */
  readonly mask: (text: string, cover: string) => string;
  /**
   * Texts or regexes, of which one is found in anything that `mask` would change, and in any line around that.
   * Records without them are passed on as bytes.
   */
  readonly hints?: readonly (string | RegExp)[] | undefined;
}

/** Where a secret lies in a text, and the quote to put around its cover if it took the place of a JSON value. */
export interface Finding {
  readonly start: number;
  readonly end: number;
  readonly quote?: string;
}

/** Replaces what `find` makes of each match of a global regex. The search goes on after the finding. */
export function covering(
  text: string,
  regex: RegExp,
  cover: string,
  find: (match: RegExpExecArray) => Finding | undefined,
): string {
  let masked = '';
  let shownFrom = 0;
  regex.lastIndex = 0;
  for (let match; (match = regex.exec(text));) {
    const found = find(match);
    if (found === undefined) continue;
    const { start, end, quote = '' } = found;
    masked += text.slice(shownFrom, start) + quote + cover + quote;
    shownFrom = end;
    regex.lastIndex = Math.max(end, regex.lastIndex);
  }
  return masked + text.slice(shownFrom);
}

export function backslashesBefore(text: string, at: number): number {
  let count = 0;
  while (text[at - count - 1] === '\\') count++;
  return count;
}
