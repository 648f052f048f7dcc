// AssemblyScript. Cuts lines into spans, and splices spans into records.
import { cutObject, unescaped } from './json.as';
import {
  ASCII_LINE,
  byteAt,
  ends,
  ESCAPED,
  input,
  kindOf,
  MISSING,
  nibblesOf,
  ODD_LINE,
  OTHER,
  output,
  OUTPUT_BYTES,
  pieces,
  setSpan,
  SPAN_BYTES,
  table,
  TABLE_BYTES,
  TEXT,
  UNICODE_LINE,
} from './memory.as';
import { cutByMoves } from './regex.as';

export {
  ends,
  input,
  INPUT_BYTES,
  output,
  pieces,
  PIECES_BYTES,
  program,
  PROGRAM_BYTES,
  table,
} from './memory.as';

const LF: u8 = 10;
const BACKSLASH = 0x5c;
/**
 * A piece is a span, and then the offset in the row of the span that takes its place, or 0. Where the row lacks that
 * span, the piece's own is printed or, if that is missing too, the whole line.
 */
const PIECE_BYTES = SPAN_BYTES + 4;

function beginRow(row: usize, rowEnd: usize): void {
  for (let span = row; span < rowEnd; span += SPAN_BYTES) store<i32>(span, MISSING, 8);
}

/** Cuts one JSON text, in which an LF is only space, into the first row. */
export function cutText(length: usize, rowBytes: usize): bool {
  beginRow(table, table + rowBytes);
  return cutObject(input, input + length, table, table + rowBytes);
}

/**
 * Fills the first `keyedBytes` of a row for each line of the input, which must end in LF. The spans in its first
 * `splicedBytes` are to be printed as they stand. Returns how many rows there are, or -1 if they do not fit.
 */
export function cutLines(
  length: usize,
  isJson: bool,
  rowBytes: usize,
  keyedBytes: usize,
  splicedBytes: usize,
): i32 {
  let row = table;
  for (let start = input; start < input + length; row += rowBytes) {
    if (row + rowBytes > table + TABLE_BYTES) return -1;
    let end = start;
    let seen = i8x16.splat(0);
    let block = v128.load(end);
    for (; !v128.any_true(i8x16.eq(block, i8x16.splat(LF))); block = v128.load((end += 16)))
      seen = v128.or(seen, block);
    end += usize(ctz(nibblesOf(i8x16.eq(block, i8x16.splat(LF))))) >> 2;
    // This may take in the start of the next line, which only makes for a slower way to the same text.
    const isAscii = i8x16.all_true(i8x16.ge_s(v128.or(seen, block), i8x16.splat(0)));

    beginRow(row, row + keyedBytes);
    let isCut = isJson
      ? cutObject(start, end, row, row + keyedBytes)
      : cutByMoves(start, end, row, row + keyedBytes);
    for (let span = row + SPAN_BYTES; span < row + splicedBytes; span += SPAN_BYTES) {
      if (kindOf(span) == OTHER) isCut = false;
    }
    setSpan(row, start, end, !isCut ? ODD_LINE : isAscii ? ASCII_LINE : UNICODE_LINE);
    start = end + 1;
  }
  return i32((row - table) / rowBytes);
}

/** Returns where its text ends, or 0 if it does not fit. */
function put(to: usize, span: usize): usize {
  const from = input + load<usize>(span);
  const length = load<usize>(span, 4) - load<usize>(span);
  if (to + length > output + OUTPUT_BYTES) return 0;
  if (kindOf(span) == ESCAPED) return putUnescaped(to, from + 1, from + length - 1);
  let at: usize = 0;
  do v128.store(to + at, v128.load(from + at));
  while ((at += 16) < length);
  return to + length;
}

function putUnescaped(to: usize, from: usize, end: usize): usize {
  for (; from < end; from++)
    store<u8>(to++, byteAt(from) == BACKSLASH ? unescaped(byteAt(++from)) : byteAt(from));
  return to;
}

/** Makes a record of each row that has not been dropped, and notes its end. Returns how many, or -1 if they do not fit. */
export function splice(rowCount: usize, rowBytes: usize, pieceCount: usize): i32 {
  let to = output;
  let count = 0;
  for (let row = table; row < table + rowCount * rowBytes; row += rowBytes) {
    if (kindOf(row) == MISSING) continue;
    if (kindOf(row) == TEXT) to = put(to, row);
    else {
      for (let piece = pieces; to && piece < pieces + pieceCount * PIECE_BYTES; piece += PIECE_BYTES) {
        const offset = load<usize>(piece, SPAN_BYTES);
        const isFilled = offset != 0 && kindOf(row + offset) != MISSING;
        to = inline.always(put(to, isFilled ? row + offset : kindOf(piece) == MISSING ? row : piece));
      }
    }
    if (!to) return -1;
    store<usize>(ends + 4 * count++, to - output);
  }
  return count;
}
