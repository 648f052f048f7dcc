// AssemblyScript. Validates JSON held as UTF-16, so that offsets are those of the JavaScript string. Each `skip`
// function takes the address of something and returns the address after it, or 0 if it is not valid. A zero unit
// stands after the text, and stops them all.

export const MAX_UNITS = 64 * 1024;
export const MAX_KEYS = 64;
/** Each key is its length in bytes, then its units. */
export const KEY_BYTES = 256;
const SPAN_BYTES = 12;
const PADDING = 32;

export const input = memory.data(MAX_UNITS * 2 + PADDING, 16);
export const keys = memory.data(MAX_KEYS * KEY_BYTES + PADDING, 16);
export const spans = memory.data(MAX_KEYS * SPAN_BYTES, 16);

const INVALID = 0;
const OBJECT = 1;
const UNSURE = 2;

const QUOTE = 0x22;
const BACKSLASH = 0x5c;
const COMMA = 0x2c;
const COLON = 0x3a;
const MINUS = 0x2d;
const OPEN_OBJECT = 0x7b;
const CLOSE_OBJECT = 0x7d;
const OPEN_LIST = 0x5b;
const CLOSE_LIST = 0x5d;
// Four units each, as they lie in memory.
const TRUE: u64 = 0x0065_0075_0072_0074;
const NULL: u64 = 0x006c_006c_0075_006e;
const FALS: u64 = 0x0073_006c_0061_0066;

/** Whether the last string had an escape. */
let escaped = false;

function unitAt(at: usize): u32 {
  return load<u16>(at);
}

function skipSpace(at: usize): usize {
  for (let unit = unitAt(at); unit <= 0x20 && (unit == 0x20 || unit == 9 || unit == 10 || unit == 13);) {
    unit = unitAt((at += 2));
  }
  return at;
}

function skipEscape(at: usize): usize {
  const unit = unitAt(at + 2);
  // " \ / b f n r t
  if (unit == QUOTE || unit == BACKSLASH || unit == 0x2f || unit == 0x62 || unit == 0x66) return at + 4;
  if (unit == 0x6e || unit == 0x72 || unit == 0x74) return at + 4;
  if (unit != 0x75) return 0;
  for (let digit = at + 4; digit < at + 12; digit += 2) {
    if (unitAt(digit) - 0x30 > 9 && (unitAt(digit) | 0x20) - 0x61 > 5) return 0;
  }
  return at + 12;
}

function skipString(at: usize): usize {
  escaped = false;
  if (unitAt(at) != QUOTE) return 0;
  for (at += 2; at;) {
    const block = v128.load(at);
    const marks = v128.or(
      i16x8.eq(block, i16x8.splat(i16(QUOTE))),
      i16x8.eq(block, i16x8.splat(i16(BACKSLASH))),
    );
    const stops = v128.or(marks, i16x8.lt_u(block, i16x8.splat(0x20)));
    // One byte for each unit. This is quicker than a bitmask on ARM.
    const bytes = i64x2.extract_lane(i8x16.narrow_i16x8_s(stops, stops), 0);
    if (bytes == 0) {
      at += 16;
      continue;
    }
    at += usize(ctz(bytes)) >> 2;
    if (unitAt(at) == QUOTE) return at + 2;
    if (unitAt(at) != BACKSLASH) return 0;
    escaped = true;
    at = skipEscape(at);
  }
  return 0;
}

function skipDigits(start: usize): usize {
  let at = start;
  while (unitAt(at) - 0x30 <= 9) at += 2;
  return at > start ? at : 0;
}

function skipNumber(at: usize): usize {
  if (unitAt(at) == MINUS) at += 2;
  at = unitAt(at) == 0x30 ? at + 2 : skipDigits(at);
  if (at && unitAt(at) == 0x2e) at = skipDigits(at + 2);
  if (!at || (unitAt(at) | 0x20) != 0x65) return at;
  return skipDigits(unitAt(at + 2) == MINUS || unitAt(at + 2) == 0x2b ? at + 4 : at + 2);
}

/** From the end of a key to the start of its value. */
function skipColon(at: usize): usize {
  if (!at) return 0;
  at = inline.always(skipSpace(at));
  return unitAt(at) == COLON ? inline.always(skipSpace(at + 2)) : 0;
}

function skipCollection(at: usize, close: u32, depthLeft: i32): usize {
  if (depthLeft == 0) return 0;
  at = skipSpace(at + 2);
  if (unitAt(at) == close) return at + 2;
  while (true) {
    if (close == CLOSE_OBJECT) at = skipColon(skipString(at));
    if (!at || !(at = skipValue(at, depthLeft - 1))) return 0;
    at = skipSpace(at);
    if (unitAt(at) != COMMA) return unitAt(at) == close ? at + 2 : 0;
    at = skipSpace(at + 2);
  }
}

function skipValue(at: usize, depthLeft: i32): usize {
  const unit = unitAt(at);
  if (unit == QUOTE) return inline.always(skipString(at));
  if (unit == OPEN_OBJECT) return skipCollection(at, CLOSE_OBJECT, depthLeft);
  if (unit == OPEN_LIST) return skipCollection(at, CLOSE_LIST, depthLeft);
  const word = load<u64>(at);
  if (word == TRUE || word == NULL) return at + 8;
  if (word == FALS) return unitAt(at + 8) == 0x65 ? at + 10 : 0;
  return skipNumber(at);
}

/** The index of the key whose units are `length` bytes at `start`, or -1. */
function indexOfKey(start: usize, length: usize, keyCount: i32): i32 {
  for (let index = 0; index < keyCount; index++) {
    const key = keys + index * KEY_BYTES;
    if (load<usize>(key) != length) continue;
    let same: usize = 0;
    while (same < length && unitAt(key + 4 + same) == unitAt(start + same)) same += 2;
    if (same == length) return index;
  }
  return -1;
}

function noteSpan(index: i32, start: usize, end: usize): void {
  const plain = usize(unitAt(start) == QUOTE && !escaped);
  const span = spans + index * SPAN_BYTES;
  store<usize>(span, (start - input) / 2 + plain);
  store<usize>(span, (end - input) / 2 - plain, 4);
  store<usize>(span, plain, 8);
}

/** Fills in the span of each key that the object has. The others' spans end at 0. */
export function scanObject(length: usize, keyCount: i32, maxDepth: i32): i32 {
  const end = input + length * 2;
  store<u16>(end, 0);
  for (let index = 0; index < keyCount; index++) store<usize>(spans + index * SPAN_BYTES, 0, 4);
  let at = skipSpace(input);
  if (unitAt(at) != OPEN_OBJECT) return INVALID;
  at = skipSpace(at + 2);
  for (let more = unitAt(at) != CLOSE_OBJECT; more;) {
    const keyEnd = inline.always(skipString(at));
    const start = inline.always(skipColon(keyEnd));
    if (!start) return INVALID;
    if (escaped) return UNSURE;
    const index = indexOfKey(at + 2, keyEnd - at - 4, keyCount);
    if (!(at = skipValue(start, maxDepth - 1))) return INVALID;
    if (index >= 0) noteSpan(index, start, at);
    at = inline.always(skipSpace(at));
    more = unitAt(at) == COMMA;
    if (more) at = inline.always(skipSpace(at + 2));
  }
  return unitAt(at) == CLOSE_OBJECT && skipSpace(at + 2) == end ? OBJECT : INVALID;
}
