// AssemblyScript. Each function reads a window of `length` bytes at `input`, 16 at a time, so it may look (but never
// acts) up to 15 bytes past the end, and may scribble as far past what it writes.

const LF: u8 = 10;
const CR: u8 = 13;

const WINDOW_BYTES = 64 * 1024;
const OUTPUT_BYTES = 4 * WINDOW_BYTES;
const ARGUMENT_BYTES = 16 * 1024;

// The areas of memory. The caller may give any other address in place of the first two.
export const INPUT: usize = 0;
export const OUTPUT: usize = 3 * WINDOW_BYTES + 1024;
export const MARKS: usize = WINDOW_BYTES;
export const ARGUMENT: usize = 2 * WINDOW_BYTES;

/** How many bytes of the input the last `replaceLineFeeds` got through. */
export let consumed: usize = 0;

/** One bit for each of the 16 bytes that is `byte`. */
function positionsOf(block: v128, byte: u8): i32 {
  return i8x16.bitmask(i8x16.eq(block, i8x16.splat(byte)));
}

function copy(to: usize, from: usize, length: usize): void {
  for (let at: usize = 0; at < length; at += 16) v128.store(to + at, v128.load(from + at));
}

/** Copies up to the next LF or `end`, and returns how many bytes that was. */
function copyLine(to: usize, from: usize, end: usize): usize {
  for (let at: usize = 0; from + at < end; at += 16) {
    const block = v128.load(from + at);
    v128.store(to + at, block);
    const feeds = i8x16.eq(block, i8x16.splat(LF));
    if (v128.any_true(feeds)) return min(at + ctz(i8x16.bitmask(feeds)), end - from);
  }
  return end - from;
}

/** Bit 0 is set if there is a zero byte, and bit 1 if there is a CR. */
export function controlsIn(input: usize, length: usize): u32 {
  const end = input + length;
  const returns = i8x16.splat(CR);
  let least = i8x16.splat(-1);
  let nearest = least;
  let at = input;
  for (; at + 64 <= end; at += 64) {
    const a = v128.load(at);
    const b = v128.load(at, 16);
    const c = v128.load(at, 32);
    const d = v128.load(at, 48);
    least = i8x16.min_u(least, leastOf(a, b, c, d));
    nearest = i8x16.min_u(
      nearest,
      leastOf(v128.xor(a, returns), v128.xor(b, returns), v128.xor(c, returns), v128.xor(d, returns)),
    );
  }
  let found = u32(!i8x16.all_true(least)) | (u32(!i8x16.all_true(nearest)) << 1);
  for (; at < end; at++) found |= u32(load<u8>(at) == 0) | (u32(load<u8>(at) == CR) << 1);
  return found;
}

function leastOf(a: v128, b: v128, c: v128, d: v128): v128 {
  return i8x16.min_u(i8x16.min_u(a, b), i8x16.min_u(c, d));
}

/** Returns the length of the output. */
export function stripCarriageReturns(input: usize, length: usize, output: usize): usize {
  const end = input + length;
  let to = output;
  for (let from = input; from < end; from++) {
    const count = copyLine(to, from, end);
    from += count;
    to += count;
    if (from == end) break;
    if (count > 0 && load<u8>(from - 1) == CR) to--;
    store<u8>(to++, LF);
  }
  return to - output;
}

/**
 * Puts the argument in place of each LF, or of each whose place in `MARKS` is set, until the output is nearly full.
 * Returns the length of the output.
 */
export function replaceLineFeeds(
  input: usize,
  length: usize,
  output: usize,
  argumentLength: usize,
  onlyMarked: bool,
): usize {
  const end = input + length;
  const nearlyFull = output + OUTPUT_BYTES - WINDOW_BYTES - ARGUMENT_BYTES;
  let from = input;
  let to = output;
  while (from < end && to < nearlyFull) {
    const count = copyLine(to, from, end);
    from += count;
    to += count;
    if (from == end) break;
    if (onlyMarked && !load<u8>(MARKS + from - input)) to++;
    else {
      copy(to, ARGUMENT, argumentLength);
      to += argumentLength;
    }
    from++;
  }
  consumed = from - input;
  return to - output;
}

/** Writes an i32 for each line: the offset past its LF, negated unless the line is all ASCII. Returns how many. */
export function indexLines(input: usize, length: usize, output: usize): usize {
  const end = input + length;
  let to = output;
  let seen = i8x16.splat(0);
  for (let from = input; from < end;) {
    const block = v128.load(from);
    const feeds = i8x16.eq(block, i8x16.splat(LF));
    if (!v128.any_true(feeds)) {
      seen = v128.or(seen, block);
      from += 16;
      continue;
    }
    const count = ctz(i8x16.bitmask(feeds));
    from += count + 1;
    if (from > end) break;
    const high = i8x16.bitmask(seen) | (i8x16.bitmask(block) & ((1 << count) - 1));
    store<i32>(to, high ? input - from : from - input);
    to += 4;
    seen = i8x16.splat(0);
  }
  return (to - output) / 4;
}

// The argument of `selectLines` is a list of needles. Each is its length, room for where it next occurs, and its bytes.
const NEEDLE_HEAD: usize = 8;

/** Where the needle next occurs, or `end`. Compares its first and last byte before the rest. */
function find(needle: usize, from: usize, end: usize): usize {
  const length = load<usize>(needle);
  const bytes = needle + NEEDLE_HEAD;
  const first = v128.load8_splat(bytes);
  const last = v128.load8_splat(bytes + length - 1);
  for (; from + length <= end; from += 16) {
    const hits = v128.and(i8x16.eq(v128.load(from), first), i8x16.eq(v128.load(from + length - 1), last));
    if (!v128.any_true(hits)) continue;
    for (let bits = i8x16.bitmask(hits); bits; bits &= bits - 1) {
      const at = from + ctz(bits);
      if (at + length <= end && memory.compare(at, bytes, length) == 0) return at;
    }
  }
  return end;
}

/** Where any of the needles next occurs, or `end`. */
function findAny(argumentLength: usize, input: usize, from: usize, end: usize): usize {
  let nearest = end;
  for (
    let needle = ARGUMENT;
    needle < ARGUMENT + argumentLength;
    needle += NEEDLE_HEAD + load<usize>(needle)
  ) {
    if (from == input || load<usize>(needle, 4) < from) store<usize>(needle, find(needle, from, end), 4);
    nearest = min(nearest, load<usize>(needle, 4));
  }
  return nearest;
}

function startOfLine(at: usize, floor: usize): usize {
  for (; at >= floor + 16; at -= 16) {
    const bits = positionsOf(v128.load(at - 16), LF);
    if (bits) return at + 16 - clz(bits);
  }
  while (at > floor && load<u8>(at - 1) != LF) at--;
  return at;
}

/** Copies the lines that hold any of the needles, or else those that hold none. The input must end in LF. */
export function selectLines(
  input: usize,
  length: usize,
  output: usize,
  argumentLength: usize,
  holding: bool,
): usize {
  const end = input + length;
  let to = output;
  for (let from = input; from < end;) {
    const hit = findAny(argumentLength, input, from, end);
    const start = hit == end ? end : startOfLine(hit, from);
    if (!holding) {
      copy(to, from, start - from);
      to += start - from;
    }
    if (hit == end) break;
    const count = copyLine(to, start, end) + 1;
    if (holding) to += count;
    from = start + count;
  }
  return to - output;
}

/** A byte of a vector can count this many before it overflows. */
const COUNTED_BYTES: usize = 63 * 64;

export function countLines(input: usize, length: usize): u32 {
  const feeds = i8x16.splat(LF);
  const end = input + length;
  let count: u32 = 0;
  let at = input;
  while (at + 64 <= end) {
    let found = i8x16.splat(0);
    for (const stop = min(at + COUNTED_BYTES, end - 63); at < stop; at += 64) {
      const first = i8x16.add(i8x16.eq(v128.load(at), feeds), i8x16.eq(v128.load(at, 16), feeds));
      const second = i8x16.add(i8x16.eq(v128.load(at, 32), feeds), i8x16.eq(v128.load(at, 48), feeds));
      found = i8x16.sub(found, i8x16.add(first, second));
    }
    const sums = i32x4.extadd_pairwise_i16x8_u(i16x8.extadd_pairwise_i8x16_u(found));
    count +=
      i32x4.extract_lane(sums, 0) +
      i32x4.extract_lane(sums, 1) +
      i32x4.extract_lane(sums, 2) +
      i32x4.extract_lane(sums, 3);
  }
  for (; at < end; at++) count += u32(load<u8>(at) == LF);
  return count;
}
