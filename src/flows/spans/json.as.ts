// AssemblyScript. Validates JSON, and finds the values of some keys. Each `skip` function takes the address of
// something and returns the address after it, or 0 if it is not valid. A zero stands after the text, and stops them all.
//
// The program is the greatest depth, and then each key as its length and its bytes.
import { byteAt, ESCAPED, LITERAL, nibblesOf, OTHER, program, setSpan, SPAN_BYTES, TEXT } from './memory.as';

const QUOTE = 0x22;
const BACKSLASH = 0x5c;
const COMMA = 0x2c;
const COLON = 0x3a;
const MINUS = 0x2d;
const ZERO = 0x30;
const OPEN_OBJECT = 0x7b;
const CLOSE_OBJECT = 0x7d;
const OPEN_LIST = 0x5b;
const CLOSE_LIST = 0x5d;
// Four bytes each, as they lie in memory.
const TRUE: u32 = 0x65757274;
const NULL: u32 = 0x6c6c756e;
const FALS: u32 = 0x736c6166;

/** The kind of the value that was last skipped. */
let kind = TEXT;

/** What a backslash and this letter stand for, or 0. */
export function unescaped(letter: u32): u32 {
  if (letter == QUOTE || letter == BACKSLASH || letter == 0x2f) return letter;
  // n r t b f
  return letter == 0x6e
    ? 10
    : letter == 0x72
      ? 13
      : letter == 0x74
        ? 9
        : letter == 0x62
          ? 8
          : letter == 0x66
            ? 12
            : 0;
}

function skipSpace(at: usize): usize {
  for (let byte = byteAt(at); byte <= 0x20 && (byte == 0x20 || byte == 9 || byte == 10 || byte == 13);) {
    byte = byteAt(++at);
  }
  return at;
}

function skipEscape(at: usize): usize {
  if (kind == TEXT) kind = ESCAPED;
  if (unescaped(byteAt(at + 1))) return at + 2;
  if (byteAt(at + 1) != 0x75) return 0;
  kind = OTHER;
  for (let digit = at + 2; digit < at + 6; digit++) {
    if (byteAt(digit) - ZERO > 9 && (byteAt(digit) | 0x20) - 0x61 > 5) return 0;
  }
  return at + 6;
}

function skipString(at: usize): usize {
  kind = TEXT;
  if (byteAt(at) != QUOTE) return 0;
  for (at++; at;) {
    const block = v128.load(at);
    const marks = v128.or(
      i8x16.eq(block, i8x16.splat(i8(QUOTE))),
      i8x16.eq(block, i8x16.splat(i8(BACKSLASH))),
    );
    const stops = inline.always(nibblesOf(v128.or(marks, i8x16.lt_u(block, i8x16.splat(0x20)))));
    if (stops == 0) {
      at += 16;
      continue;
    }
    at += usize(ctz(stops)) >> 2;
    if (byteAt(at) == QUOTE) return at + 1;
    if (byteAt(at) != BACKSLASH) return 0;
    at = skipEscape(at);
  }
  return 0;
}

function skipDigits(start: usize): usize {
  let at = start;
  while (byteAt(at) - ZERO <= 9) at++;
  return at > start ? at : 0;
}

function skipNumber(at: usize): usize {
  const isNegative = byteAt(at) == MINUS;
  if (isNegative) at++;
  // Only an integer prints as it is written, and not even that if it is -0.
  if (isNegative && byteAt(at) == ZERO) kind = OTHER;
  at = byteAt(at) == ZERO ? at + 1 : skipDigits(at);
  if (at && byteAt(at) == 0x2e) {
    kind = OTHER;
    at = skipDigits(at + 1);
  }
  if (!at || (byteAt(at) | 0x20) != 0x65) return at;
  kind = OTHER;
  return skipDigits(byteAt(at + 1) == MINUS || byteAt(at + 1) == 0x2b ? at + 2 : at + 1);
}

/** From the end of a key to the start of its value. */
function skipColon(at: usize): usize {
  if (!at) return 0;
  at = inline.always(skipSpace(at));
  return byteAt(at) == COLON ? inline.always(skipSpace(at + 1)) : 0;
}

function skipCollection(at: usize, close: u32, depthLeft: i32): usize {
  if (depthLeft == 0) return 0;
  at = skipSpace(at + 1);
  if (byteAt(at) == close) return at + 1;
  while (true) {
    if (close == CLOSE_OBJECT) at = skipColon(skipString(at));
    if (!at || !(at = skipValue(at, depthLeft - 1))) return 0;
    at = skipSpace(at);
    if (byteAt(at) != COMMA) return byteAt(at) == close ? at + 1 : 0;
    at = skipSpace(at + 1);
  }
}

function skipValue(at: usize, depthLeft: i32): usize {
  const byte = byteAt(at);
  if (byte == QUOTE) return skipString(at);
  if (byte == OPEN_OBJECT || byte == OPEN_LIST) {
    at = skipCollection(at, byte == OPEN_OBJECT ? CLOSE_OBJECT : CLOSE_LIST, depthLeft);
    kind = OTHER;
    return at;
  }
  const word = load<u32>(at);
  kind = word == NULL ? OTHER : LITERAL;
  if (word == TRUE || word == NULL) return at + 4;
  if (word == FALS) return byteAt(at + 4) == 0x65 ? at + 5 : 0;
  return skipNumber(at);
}

/** The span, in the row, of the key that is `length` bytes at `start`; or 0 if it is not sought. */
function spanOfKey(start: usize, length: usize, row: usize, rowEnd: usize): usize {
  for (let span = row + SPAN_BYTES, key = program + 4; span < rowEnd; span += SPAN_BYTES) {
    const keyLength = load<usize>(key);
    key += 4;
    if (keyLength == length) {
      let same: usize = 0;
      while (same + 4 <= length && load<u32>(key + same) == load<u32>(start + same)) same += 4;
      while (same < length && byteAt(key + same) == byteAt(start + same)) same++;
      if (same == length) return span;
    }
    key += keyLength;
  }
  return 0;
}

/** Fills in the span of each key that the object has. False if it is not valid, or has a key with an escape. */
export function cutObject(at: usize, end: usize, row: usize, rowEnd: usize): bool {
  store<u8>(end, 0);
  at = skipSpace(at);
  if (byteAt(at) != OPEN_OBJECT) return false;
  at = skipSpace(at + 1);
  for (let more = byteAt(at) != CLOSE_OBJECT; more;) {
    const keyEnd = inline.always(skipString(at));
    const start = inline.always(skipColon(keyEnd));
    if (!start || kind != TEXT) return false;
    const span = inline.always(spanOfKey(at + 1, keyEnd - at - 2, row, rowEnd));
    at = byteAt(start) == QUOTE ? inline.always(skipString(start)) : skipValue(start, load<i32>(program) - 1);
    if (!at) return false;
    if (span) setSpan(span, start + usize(kind == TEXT), at - usize(kind == TEXT), kind);
    at = inline.always(skipSpace(at));
    more = byteAt(at) == COMMA;
    if (more) at = inline.always(skipSpace(at + 1));
  }
  return byteAt(at) == CLOSE_OBJECT && skipSpace(at + 1) == end;
}
