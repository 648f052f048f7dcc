// Finds where a secret's value ends. Where that is in doubt, it takes more.
import { backslashesBefore, type Finding } from './masker.ts';

const raw = String.raw;

/** A quote, perhaps escaped by each string that the text lies in, or encoded for HTML, a URL or an access log. */
export const QUOTE = raw`(?:\\{0,15}["'\x60]|&quot;|&#3[49];|&#x27;|&apos;|%2[27]|\\x2[27]|\\u002[27])`;

/** Python and SQL put letters before some strings. */
const OPENING = new RegExp(raw`(?:[bruen]{1,2}(?=\\*["']))?(${QUOTE})`, 'iy');
/** What follows a quote that closes a string. */
const AFTER_STRING = /[\s,;:&)\]}>/|.\\<"']|$/y;
const BARE_STOP = /[\s"'\\&(]/g;
const NEXT_PARAMETER = /&(?:amp;)?[\w.%[\]-]{1,64}=|&(?:\s|$)/y;
const LINE_STOP = /[\r\n"'\\]/g;
const BRACKET_STOP = /[[\]{}()"']/g;

function isAt(regex: RegExp, text: string, at: number): boolean {
  regex.lastIndex = at;
  return regex.test(text);
}

/** The place of the next match of a global regex of one character, or the end of the text. */
function nextStop(regex: RegExp, text: string, from: number): number {
  return isAt(regex, text, from) ? regex.lastIndex - 1 : text.length;
}

/** What stands inside the quotes that open at `at`, if any do. */
export function quotedAt(text: string, at: number): Finding | undefined {
  OPENING.lastIndex = at;
  const quote = OPENING.exec(text)?.[1];
  if (quote === undefined) return undefined;
  const start = OPENING.lastIndex;
  if (/["'`]$/.test(quote)) return { start, end: closingQuote(text, start, quote) };
  const end = text.indexOf(quote, start);
  return { start, end: end < 0 ? text.length : end };
}

/** Steps over escaped quotes, doubled ones as in SQL, and those that more text follows directly. */
function closingQuote(text: string, start: number, quote: string): number {
  const [mark, depth] = [quote.at(-1)!, quote.length - 1];
  for (let at = text.indexOf(mark, start); at >= 0; at = text.indexOf(mark, at + 1)) {
    const backslashes = Math.min(backslashesBefore(text, at), at - start);
    // The string that holds this one has ended.
    if (backslashes < depth) return at - backslashes;
    // JSON doubles the backslash before a single quote but adds none, so there any backslash may escape it.
    if (mark !== '"' && depth === 0 && backslashes > 0) continue;
    if (backslashes % (2 * depth + 2) !== depth) continue;
    if (depth === 0 && text[at + 1] === mark) at++;
    else if (isAt(AFTER_STRING, text, at + 1)) return at - depth;
  }
  return text.length;
}

/** The end of the list or object that opens at `start`. */
export function endOfBrackets(text: string, start: number): number {
  for (let at = start, depth = 0; (at = nextStop(BRACKET_STOP, text, at)) < text.length; at++) {
    if ('[{('.includes(text[at]!)) depth++;
    else if (!'"\''.includes(text[at]!)) {
      if (--depth === 0) return at + 1;
    } else at = afterString(text, at) - 1;
  }
  return text.length;
}

function afterString(text: string, markAt: number): number {
  const quote = text.slice(markAt - backslashesBefore(text, markAt), markAt + 1);
  return Math.min(closingQuote(text, markAt + 1, quote) + quote.length, text.length);
}

/**
 * The end of a value with no quotes: a space, the next parameter of a query, or the end of a string that it lies in.
 * With `isWholeLine`, as for a header, only a line end or the end of that string.
 */
export function endOfBare(text: string, start: number, isWholeLine = false): number {
  const stops = isWholeLine ? LINE_STOP : BARE_STOP;
  for (let at = start; (at = nextStop(stops, text, at)) < text.length;) {
    let markAt = at;
    while (text[markAt] === '\\') markAt++;
    const mark = text[markAt];
    if (mark === '"' || mark === "'") {
      if (at > start && text[at - 1] === '=' && !isAt(AFTER_STRING, text, markAt + 1))
        at = afterString(text, markAt);
      // Pairs of backslashes before the quote belong to the value.
      else if (isAt(AFTER_STRING, text, markAt + 1)) return (markAt - at) % 2 === 0 ? markAt : at;
      else at = markAt + 1;
    } else if (markAt > at) {
      if (isWholeLine && (markAt - at) % 2 === 1 && (mark === 'r' || mark === 'n')) return markAt - 1;
      at = markAt;
    } else if (mark === '(') at = isAt(OPENING, text, at + 1) ? endOfBrackets(text, at) : at + 1;
    else if (mark === '&' && !isAt(NEXT_PARAMETER, text, at)) at++;
    else return at;
  }
  return text.length;
}
