// Turns the protobuf of a pull into one JSON object for each log, byte by byte, with no string made on the way.
//
//   LogGroupList  1 groups          LogGroup      1 logs, 3 topic, 4 source, 6 tags
//   Log           1 seconds, 2 contents, 4 nanoseconds          Content, Tag  1 key, 2 value
import { ByteSink } from '../../framing/kernel/byte-sink.ts';
import { formatSize } from '../../platform/units.ts';

export interface JsonLines {
  readonly bytes: Buffer;
  /** The time of each log, in milliseconds. */
  readonly objectTimes: Float64Array;
}

/** A group's tags are repeated in each of its logs, so the lines can be far larger than the pull. */
const MOST_BYTES = 256 * 1024 * 1024;

const [VARINT, FIXED64, SIZED, FIXED32] = [0, 1, 2, 5];
const tagOf = (field: number, type: number): number => (field << 3) | type;
const GROUP = tagOf(1, SIZED);
const [LOG, TOPIC, SOURCE, TAG] = [tagOf(1, SIZED), tagOf(3, SIZED), tagOf(4, SIZED), tagOf(6, SIZED)];
const [SECONDS, CONTENT, NANOSECONDS] = [tagOf(1, VARINT), tagOf(2, SIZED), tagOf(4, FIXED32)];
const [KEY, VALUE] = [tagOf(1, SIZED), tagOf(2, SIZED)];

const [QUOTE, BACKSLASH, COMMA, COLON, BRACE] = [0x22, 0x5c, 0x2c, 0x3a, 0x7b];
const ESCAPES = Array.from({ length: 256 }, (_, byte) =>
  byte < 0x20 || byte === QUOTE || byte === BACKSLASH
    ? Buffer.from(JSON.stringify(String.fromCharCode(byte)).slice(1, -1))
    : undefined,
);
/** No byte of a log becomes more than this many: `\u0000`. */
const MOST_GROWTH = 6;
const NOTHING = Buffer.alloc(0);

/** The lines are a view of `block` if they fit. */
export function jsonLinesOf(protobuf: Buffer, block: Buffer): JsonLines {
  return new Transcoder(protobuf, block).run();
}

class Transcoder {
  readonly #input: Buffer;
  readonly #inputView: DataView;
  readonly #sink: ByteSink;
  #outputView: DataView;
  readonly #times: number[] = [];
  #at = 0;
  /** Of the field that was read last: its number, or where its bytes start. They end at `#at`. */
  #value = 0;
  #second = { value: NaN, member: NOTHING };

  constructor(input: Buffer, block: Buffer) {
    this.#input = input;
    this.#inputView = viewOf(input);
    this.#sink = new ByteSink(block);
    this.#outputView = viewOf(block);
  }

  run(): JsonLines {
    const { length } = this.#input;
    while (this.#at < length) if (this.#field(length) === GROUP) this.#group(this.#value, this.#at);
    return { bytes: this.#sink.bytes(), objectTimes: new Float64Array(this.#times) };
  }

  #group(start: number, end: number): void {
    const ending = this.#ending(start, end);
    for (this.#at = start; this.#at < end;)
      if (this.#field(end) === LOG) this.#log(this.#value, this.#at, ending);
  }

  /** What all the logs of a group share. It comes last in each, so that no key of theirs can override it. */
  #ending(start: number, end: number): Buffer {
    const [sink, tags] = [this.#sink, [] as [number, number][]];
    let [source, topic]: [number, number][] = [
      [0, 0],
      [0, 0],
    ];
    for (this.#at = start; this.#at < end;) {
      const tag = this.#field(end);
      if (tag === SOURCE) source = [this.#value, this.#at];
      else if (tag === TOPIC) topic = [this.#value, this.#at];
      else if (tag === TAG) tags.push([this.#value, this.#at]);
    }
    // It is written where the next line will be, and copied from there.
    const mark = sink.length;
    for (const [opening, [from, to]] of [
      ['"__source__":"', source!],
      ['","__topic__":"', topic!],
    ] as const) {
      this.#reserve(opening.length + (to - from) * MOST_GROWTH + 2);
      sink.write(opening);
      sink.length = this.#escape(from, to, sink.length);
    }
    sink.write('",');
    for (const [from, to] of tags) {
      this.#reserve((to - from) * MOST_GROWTH + 16);
      sink.write('"__tag__:');
      sink.length = this.#member(from, to, sink.length);
    }
    const ending = Buffer.concat([sink.buffer.subarray(mark, sink.length - 1), Buffer.from('}\n')]);
    sink.length = mark;
    return ending;
  }

  #log(start: number, end: number, ending: Buffer): void {
    const sink = this.#sink;
    this.#reserve((end - start) * MOST_GROWTH + ending.length + 64);
    const output = sink.buffer;
    let [length, seconds, nanoseconds] = [sink.length, 0, -1];
    output[length++] = BRACE;
    for (this.#at = start; this.#at < end;) {
      const tag = this.#field(end);
      if (tag === CONTENT) {
        output[length++] = QUOTE;
        length = this.#member(this.#value, this.#at, length);
      } else if (tag === SECONDS) seconds = this.#value >>> 0;
      else if (tag === NANOSECONDS) nanoseconds = this.#value;
    }
    if (seconds !== this.#second.value)
      this.#second = { value: seconds, member: Buffer.from(`"__time__":"${seconds}",`) };
    output.set(this.#second.member, length);
    length += this.#second.member.length;
    if (nanoseconds >= 0) length += output.write(`"__time_ns_part__":"${nanoseconds}",`, length, 'latin1');
    output.set(ending, length);
    sink.length = length + ending.length;
    this.#times.push(seconds * 1000 + Math.floor(Math.max(nanoseconds, 0) / 1e6));
  }

  /** Writes `key":"value",` at `length`, and returns the length after it. */
  #member(start: number, end: number, length: number): number {
    const output = this.#sink.buffer;
    let [keyStart, keyEnd, valueStart, valueEnd] = [0, 0, 0, 0];
    for (this.#at = start; this.#at < end;) {
      const tag = this.#field(end);
      if (tag === KEY) {
        keyStart = this.#value;
        keyEnd = this.#at;
      } else if (tag === VALUE) {
        valueStart = this.#value;
        valueEnd = this.#at;
      }
    }
    length = this.#escape(keyStart, keyEnd, length);
    output[length] = output[length + 2] = QUOTE;
    output[length + 1] = COLON;
    length = this.#escape(valueStart, valueEnd, length + 3);
    output[length] = QUOTE;
    output[length + 1] = COMMA;
    return length + 2;
  }

  /** Bytes that are not UTF-8 pass as they are, as those of a file do. */
  #escape(from: number, to: number, length: number): number {
    const input = this.#input;
    const output = this.#sink.buffer;
    const inputView = this.#inputView;
    const outputView = this.#outputView;
    while (from < to) {
      for (; from + 4 <= to; from += 4, length += 4) {
        const word = inputView.getInt32(from, true);
        if (mayNeedEscape(word)) break;
        outputView.setInt32(length, word, true);
      }
      for (const stop = Math.min(from + 4, to); from < stop; from++) {
        const escape = ESCAPES[input[from]!];
        if (escape === undefined) output[length++] = input[from]!;
        else for (let index = 0; index < escape.length; index++) output[length++] = escape[index]!;
      }
    }
    return length;
  }

  /** Moves past one field of a message that ends at `end`, and returns its tag. */
  #field(end: number): number {
    const tag = this.#varint();
    const type = tag & 7;
    if (type === SIZED) {
      const size = this.#varint();
      this.#value = this.#at;
      this.#at += size;
    } else if (type === VARINT) this.#value = this.#varint();
    else this.#at += type === FIXED32 ? 4 : type === FIXED64 ? 8 : end;
    if (this.#at > end) throw new Error('The logs are not valid protobuf');
    if (type === FIXED32) this.#value = this.#inputView.getUint32(this.#at - 4, true);
    return tag;
  }

  #varint(): number {
    let byte = this.#input[this.#at++] ?? 0;
    let value = byte & 0x7f;
    for (let scale = 0x80; byte >= 0x80; scale *= 0x80) {
      if (scale > 2 ** 63) throw new Error('The logs are not valid protobuf');
      byte = this.#input[this.#at++] ?? 0;
      value += (byte & 0x7f) * scale;
    }
    return value;
  }

  #reserve(count: number): void {
    const sink = this.#sink;
    if (sink.length + count <= sink.buffer.length) return;
    if (sink.length > MOST_BYTES)
      throw new Error(`The logs take more than ${formatSize(MOST_BYTES)} as JSON`);
    sink.reserve(count);
    this.#outputView = viewOf(sink.buffer);
  }
}

function viewOf(bytes: Buffer): DataView {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
}

/** Whether any of four bytes is a control character, a quote or a backslash. */
function mayNeedEscape(word: number): boolean {
  const quotes = word ^ 0x22222222;
  const backslashes = word ^ 0x5c5c5c5c;
  return (
    (((word - 0x20202020) | (quotes - 0x01010101) | (backslashes - 0x01010101)) & ~word & 0x80808080) !== 0
  );
}
