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
const DIGIT_GROUPS = /\d[\d -]{11,}\d/g;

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
  const pieces = found.split(/([ -])/);
  const hidden = new Set<number>();
  for (let first = 0; first < pieces.length; first += 2) {
    let digits = pieces[first]!;
    // A card's first group has at least four digits.
    for (
      let last = first;
      digits.length >= 4 && digits.length <= 19 && pieces[last];
      digits += pieces[(last += 2)] ?? ''
    ) {
      if (isCardNumber(digits)) for (let at = first; at <= last; at++) hidden.add(at);
    }
  }
  return pieces.map((piece, at) => (hidden.has(at) ? (hidden.has(at - 1) ? '' : cover) : piece)).join('');
}

function isCardNumber(digits: string): boolean {
  if (!/^[2-6]\d{12,18}$/.test(digits)) return false;
  let sum = 0;
  for (let at = 0; at < digits.length; at++) {
    const weighted = (digits.charCodeAt(digits.length - 1 - at) - 48) * (at % 2 === 0 ? 1 : 2);
    sum += weighted > 9 ? weighted - 9 : weighted;
  }
  return sum % 10 === 0;
}
