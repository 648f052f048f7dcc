// Payment card numbers: 13 to 19 digits, perhaps in groups, that start with 2 to 6 and pass the Luhn check.
import { covering, type Finding, type Masker } from './masker.ts';

const raw = String.raw;

/** A space or hyphen, as typed, pasted from a page, or encoded in a URL or in JSON. */
const SEPARATOR = raw`(?: - |[ +_\u00a0\u202f\u2010-\u2013-]|%20|%2520|%2[dDbB]|%[cC]2%[aA]0|&nbsp;|\\u00[aA]0)`;
const GROUP = new RegExp(raw`(\d+)(?:${SEPARATOR}|\.)?`, 'y');
/** Dots part too many other numbers, so they count only between groups of a card's own sizes. */
const CANDIDATE = new RegExp(
  raw`[2-6](?:(?<!\d\d)|(?<=%[\da-fA-F]{2}.|\\u[\da-fA-F]{4}.))\d{3}(?=(?:${SEPARATOR}?\d){9}|\.\d{4,6}\.\d{4,5})`,
  'g',
);
const JSON_NUMBER_BEFORE = /(\\*")\s*:\s*(?:\[(?:(?:[\d.-]+|\\*"[^"]*")\s*,\s*)*)?(-?(?:\d+\.)?)$/;
const JSON_NUMBER_AFTER = /(?:\.\d+)?(?=\s*[,}\]])/y;

export const card: Masker = {
  hints: [new RegExp(raw`\d{4}(?:(?:${SEPARATOR}|\.)?\d){9}`)],
  mask(text, cover) {
    if (text.length < 13) return text;
    return covering(text, CANDIDATE, cover, ({ index }) => {
      let end = endOfCard(text, index);
      // Two readings of the same digits may overlap, and both are hidden.
      for (let next = index + 4; next < end; next++)
        if (!isDigit(text, next - 1) && isDigit(text, next)) end = Math.max(end, endOfCard(text, next));
      return end === 0 ? undefined : (asJsonNumber(text, index, end) ?? { start: index, end });
    });
  },
};

/** The end of the longest card number that begins at `start` and takes whole groups, or 0. */
function endOfCard(text: string, start: number): number {
  let [digits, end] = ['', 0];
  GROUP.lastIndex = start;
  for (let group; digits.length < 19 && (group = GROUP.exec(text));) {
    if (digits === '' && !/^[2-6]\d{3}/.test(group[1]!)) break;
    digits += group[1];
    if (digits.length >= 13 && digits.length <= 19 && passesLuhn(digits))
      end = group.index + group[1]!.length;
  }
  return end;
}

function passesLuhn(digits: string): boolean {
  let sum = 0;
  for (let at = 0; at < digits.length; at++) {
    const digit = digits.charCodeAt(digits.length - 1 - at) - 48;
    sum += at % 2 === 0 ? digit : digit * 2 - (digit > 4 ? 9 : 0);
  }
  return sum % 10 === 0;
}

function isDigit(text: string, at: number): boolean {
  return text.charCodeAt(at) >= 48 && text.charCodeAt(at) <= 57;
}

/** A bare number in JSON is hidden whole, by a string. */
function asJsonNumber(text: string, start: number, end: number): Finding | undefined {
  JSON_NUMBER_AFTER.lastIndex = end;
  if (!JSON_NUMBER_AFTER.test(text)) return undefined;
  const [, quote, lead = ''] = JSON_NUMBER_BEFORE.exec(text.slice(Math.max(start - 256, 0), start)) ?? [];
  return quote === undefined
    ? undefined
    : { start: start - lead.length, end: JSON_NUMBER_AFTER.lastIndex, quote };
}
