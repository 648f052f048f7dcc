// The kinds of text that `mask` knows. Each regex has bounded repeats or cannot start again inside a run, so time is linear.
import { isIPv6 } from 'node:net';

/** Returns the text with what it finds replaced by `cover`. */
export type Masker = (text: string, cover: string) => string;

const LETTER = String.raw`a-zA-Z0-9\u00c0-\u1fff`;
const EMAIL = new RegExp(
  String.raw`(?<![${LETTER}_.%+-])[${LETTER}_.%+-]+(?:@|%40|\\u0040)(?:[${LETTER}-]{1,63}\.){1,8}[${LETTER}]{2,63}`,
  'g',
);
const OCTET = String.raw`(?:25[0-5]|2[0-4]\d|[01]?\d?\d)`;
const IPV4 = new RegExp(String.raw`(?<!\d|\d\.)${OCTET}(?:\.${OCTET}){3}(?!\d|\.\d)`, 'g');
const IPV6 = /(?<![\w.])(?:[\da-f]{0,4}:){2,8}(?:(?:\d{1,3}\.){3}\d{1,3}|[\da-f]{1,4})?(?!\w)/gi;
/** Digits in groups, as far as they go: a card may have an expiry date or another card beside it. */
const DIGIT_GROUPS = /[2-6](?<!\d\d)\d{3}[\d -]{8,}\d/g;

const SECRET_WORDS =
  'password|passwd|passphrase|pwd|secret|token|(?:api|access|private|secret)[_-]?key|authorization';
const SECRET_VALUE = String.raw`\\"[^\\]*(?:\\[^"][^\\]*)*|"[^"\\]*(?:\\.[^"\\]*)*|'[^']*|(?:(?:bearer|basic) )?[^\s"'&]+`;
const SECRET = new RegExp(
  String.raw`((?:${SECRET_WORDS})\\?["']?\s{0,4}[=:]\s{0,4}|\bbearer )(${SECRET_VALUE})`,
  'gi',
);
const URL_PASSWORD = /(:\/\/[^\s:/@]{0,256}:)[^\s/@]{1,256}(?=@)/g;

/** A field with such a name is hidden whole. */
export const SECRET_NAME = new RegExp(`(?:${SECRET_WORDS})$`, 'i');

export const MASKERS = {
  email: (text, cover) => (/@|%40|\\u0040/.test(text) ? text.replace(EMAIL, () => cover) : text),
  ipv4: (text, cover) => text.replace(IPV4, () => cover),
  ipv6: (text, cover) => text.replace(IPV6, (found) => withoutIpv6(found, cover)),
  card: (text, cover) =>
    text.length < 13 ? text : text.replace(DIGIT_GROUPS, (found) => withoutCards(found, cover)),
  secret: (text, cover) =>
    text
      .replace(
        SECRET,
        (_, name: string, value: string) => name + (/^(?:\\?"|')/.exec(value)?.[0] ?? '') + cover,
      )
      .replace(URL_PASSWORD, (_, start: string) => start + cover),
} satisfies Record<string, Masker>;

/** What was found may have a colon before the address, or a colon or port after it. */
function withoutIpv6(found: string, cover: string): string {
  const trimmed = found.replace(/^:(?!:)/, '');
  const address = [trimmed, trimmed.replace(/:\d*$/, '')].find((text) => /\w/.test(text) && isIPv6(text));
  return address === undefined ? found : found.replace(address, () => cover);
}

/** Hides each run of whole groups that has 13 to 19 digits, starts as cards do, and passes the Luhn check. */
function withoutCards(found: string, cover: string): string {
  let masked = '';
  let shownFrom = 0;
  for (let start = 0; start < found.length; start++) {
    const end = digitAt(found, start - 1) === undefined ? endOfCard(found, start) : 0;
    if (end <= shownFrom) continue;
    // Two readings of the same digits may overlap, and both are hidden.
    if (start >= shownFrom) masked += found.slice(shownFrom, start) + cover;
    shownFrom = end;
  }
  return masked + found.slice(shownFrom);
}

/** The end of the longest card number at `start`, or 0. Its first group has at least four digits. */
function endOfCard(text: string, start: number): number {
  const first = digitAt(text, start) ?? 0;
  if (first < 2 || first > 6) return 0;
  // Luhn doubles every second digit from the end, which is not known yet, so both sums are kept.
  let [sum, otherSum, end] = [0, 0, 0];
  for (let at = start, count = 1; count <= 19; at++, count++) {
    if (count > 4 && digitAt(text, at) === undefined) at++;
    const digit = digitAt(text, at);
    if (digit === undefined) break;
    const next = otherSum + digit;
    otherSum = sum + (digit > 4 ? digit * 2 - 9 : digit * 2);
    sum = next;
    if (count >= 13 && sum % 10 === 0 && digitAt(text, at + 1) === undefined) end = at + 1;
  }
  return end;
}

function digitAt(text: string, at: number): number | undefined {
  const digit = at >= 0 && at < text.length ? text.charCodeAt(at) - 48 : -1;
  return digit >= 0 && digit <= 9 ? digit : undefined;
}
