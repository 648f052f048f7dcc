// AssemblyScript. Walks a line by the moves of `regex-cutter.ts`, never going back.
//
// The program is the number of moves; then the moves; then, for each key, the moves before which it starts and ends.
// A move is the least and the most bytes that it takes, and then a table of the bytes that it may take. No table has
// the LF that ends the line. One with more than ASCII takes all the rest, and one that takes nothing must be at the end.
import { byteAt, program, setSpan, SPAN_BYTES, TEXT } from './memory.as';

const MOVE_BYTES = 8 + 256;
const MOST_MOVES = 128;

/** Where each move began, and the last one ended. */
const places = memory.data((MOST_MOVES + 1) * 4, 4);

/** False unless all the moves can be made. */
export function cutByMoves(at: usize, end: usize, row: usize, rowEnd: usize): bool {
  const movesEnd = program + 4 + load<usize>(program) * MOVE_BYTES;
  let place = places;
  for (let move = program + 4; move < movesEnd; move += MOVE_BYTES, place += 4) {
    const start = at;
    const most = load<usize>(move, 4);
    store<usize>(place, at);
    if (most == 1) {
      if (load<u8>(move + byteAt(at), 8)) at++;
      else if (load<usize>(move) || byteAt(at) >= 0x80) return false;
      continue;
    }
    if (most == 0 && at < end) return false;
    if (load<u8>(move + 0x80, 8)) at = end;
    else while (load<u8>(move + byteAt(at), 8) && at - start < most) at++;
    if (at - start < load<usize>(move)) return false;
    // The regex might take a character that is not ASCII, or might not.
    if (byteAt(at) >= 0x80 && at - start < most) return false;
  }
  store<usize>(place, at);
  for (let span = row + SPAN_BYTES, key = movesEnd; span < rowEnd; span += SPAN_BYTES, key += 8) {
    setSpan(
      span,
      load<usize>(places + 4 * load<usize>(key)),
      load<usize>(places + 4 * load<usize>(key, 4)),
      TEXT,
    );
  }
  return true;
}
