import type { TextEncoding } from './encoding.ts';

const SAMPLE_BYTES = 4096;
/** Four characters of UTF-16 from the start of Unicode, as a single-byte encoding shows them. */
const WIDE_STARTS = { 'utf-16le': /^(?:[^\0]\0){4}/, 'utf-16be': /^(?:\0[^\0]){4}/ };
/** A single NUL after some text. A longer run is a hole, or room that its writer has set aside. */
const NUL_AFTER_TEXT = /(?<=[^\0]{4})\0(?!\0)/g;

/**
 * Why a text that starts with these bytes will not be split into the lines that its writer meant, as the rest of a
 * sentence about it. It is only said: to act on a guess would garble the texts that it is wrong about.
 */
export function misreadingOf(start: Buffer, encoding: TextEncoding): string | undefined {
  const first = start.toString('latin1', 0, 8);
  const [wide] = Object.entries(WIDE_STARTS).find(([, pattern]) => pattern.test(first)) ?? [];
  if (wide && encoding.unit === 1)
    return `looks like ${wide} but is not read so, which garbles its lines. Convert it to UTF-8, or read it from a file with \`encoding: ${wide}\`.`;
  const text = encoding.toUtf8(start.subarray(0, SAMPLE_BYTES));
  const countOf = (pattern: RegExp): number => text.toString('latin1').match(pattern)?.length ?? 0;
  if (encoding.recordEnd === 'nul') {
    if (start.includes(0) || countOf(/\n/g) < 2) return undefined;
    return 'has lines but no NUL, so they are read as one record. Remove `recordEnd: nul`.';
  }
  if (countOf(NUL_AFTER_TEXT) >= Math.max(countOf(/\n/g), 1))
    return 'seems to end its records with NUL, so they are read as one line. Set `recordEnd: nul`.';
  if (text.includes('\n') || text.indexOf('\r') === text.lastIndexOf('\r')) return undefined;
  return "seems to end its lines with CR alone, so they are read as one. Have them end in LF or CRLF, as `tr '\\r' '\\n'` does.";
}

/** Control characters that text has no use for. Others separate fields, or colour a terminal. */
// oxlint-disable-next-line no-control-regex -- they are what is sought
const NOT_TEXT = /\0{2,}|[\x04-\x06\x10-\x1a]/g;
const LEAST_SIGNS_OF_BINARY = 4;
/** About 5% of random bytes are signs, and more of a program's. A log with a few stray bytes has far fewer. */
const LEAST_SHARE_OF_SIGNS = 0.015;

export function isBinary(head: Buffer, encoding: TextEncoding): boolean {
  const signs = encoding.toUtf8(head).toString('latin1').match(NOT_TEXT) ?? [];
  return signs.length >= LEAST_SIGNS_OF_BINARY && signs.join('').length >= head.length * LEAST_SHARE_OF_SIGNS;
}
