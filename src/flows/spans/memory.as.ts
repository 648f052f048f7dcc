// AssemblyScript. The areas that cutting and splicing share. Code may look, or scribble, up to 15 bytes past what it
// acts on, and the areas are padded for that.
//
// A span is three words: its start and end, as offsets in `input`, and its kind. The table has a row of spans for each
// line: the line itself, then one for each key, and then any that the caller fills.

const PADDING = 32;

export const INPUT_BYTES = 1024 * 1024;
export const OUTPUT_BYTES = 1024 * 1024;
export const TABLE_BYTES = 1024 * 1024;
export const PROGRAM_BYTES = 32 * 1024;
export const PIECES_BYTES = 4 * 1024;
export const SPAN_BYTES: usize = 12;

export const input = memory.data(INPUT_BYTES + PADDING, 16);
export const output = memory.data(OUTPUT_BYTES + PADDING, 16);
export const table = memory.data(TABLE_BYTES, 16);
export const ends = memory.data(TABLE_BYTES / 3 + PADDING, 16);
export const program = memory.data(PROGRAM_BYTES + PADDING, 16);
export const pieces = memory.data(PIECES_BYTES, 16);

// The kinds. Those without a comment are explained in `kernel.ts`.
export const MISSING = 0;
export const TEXT = 1;
/** A JSON string, with its quotes, whose escapes are all of one letter. */
export const ESCAPED = 2;
/** JSON that prints as it is written. */
export const LITERAL = 3;
export const OTHER = 4;
export const ASCII_LINE = 5;
export const UNICODE_LINE = 6;
export const ODD_LINE = 7;

export function setSpan(span: usize, start: usize, end: usize, kind: i32): void {
  store<usize>(span, start - input);
  store<usize>(span, end - input, 4);
  store<i32>(span, kind, 8);
}

export function kindOf(span: usize): i32 {
  return load<i32>(span, 8);
}

export function byteAt(at: usize): u32 {
  return load<u8>(at);
}

/** Four bits for each byte of a comparison's result. This is quicker than a bitmask on ARM. */
export function nibblesOf(hits: v128): u64 {
  const halves = v128.and(i16x8.shr_u(hits, 4), i16x8.splat(0xff));
  return i64x2.extract_lane(i8x16.narrow_i16x8_u(halves, halves), 0);
}
