// Records as blocks of columns, for appenders that write tables. A block describes itself and is plain bytes, so it
// passes between threads without an object being made. It holds the offsets of its header and its end; then for
// each column one kind per row, its numbers as doubles, and its texts, each after its length; and last a JSON header.
import type { ByteSink } from '../framing/kernel/byte-sink.ts';
import { jsonOf } from './flow-record.ts';
import type { FieldValue, Origin } from '../platform/record.ts';

/** Each is a bit, so that a column's kinds add up to a set. `nested` is a list or an object, as JSON. */
export const KIND = {
  null: 0,
  false: 1,
  true: 2,
  number: 4,
  time: 8,
  text: 16,
  bigint: 32,
  nested: 64,
} as const;

/** A list or an object. */
export class Nested {
  readonly json: string;

  constructor(json: string) {
    this.json = json;
  }
}

export type ColumnValue = string | number | bigint | boolean | Date | Nested | null;

export interface BlockHeader {
  readonly rows: number;
  readonly origin: Origin;
  /** Whether the records' format has numbers of its own, so that text which looks like one is meant as text. */
  readonly isTyped: boolean;
  /** Only those that have a value in some row. */
  readonly columns: readonly (readonly [name: string, kinds: number, numbers: number, textBytes: number])[];
}

export interface ColumnBlock extends BlockHeader {
  readonly bytes: Buffer;
}

const MOST_ROWS = 1024;
/** Records that share no names would otherwise take room by the square of their number. */
const MOST_CELLS = 32 * 1024;
const LENGTH_ROOM = '\0\0\0\0';

class ColumnWriter {
  readonly kinds = Buffer.alloc(MOST_ROWS);
  readonly numbers: number[] = [];
  readonly texts: string[] = [];
  allKinds = 0;

  /** Texts are encoded in one go, and measured one by one only until all that is not ASCII is accounted for. */
  writeTexts(sink: ByteSink): void {
    const { texts } = this;
    if (texts.length === 0) return;
    const joined = LENGTH_ROOM + texts.join(LENGTH_ROOM);
    let at = sink.length;
    let surplus = sink.write(joined) - joined.length;
    const { buffer } = sink;
    for (const text of texts) {
      const length = surplus > 0 ? Buffer.byteLength(text) : text.length;
      surplus -= length - text.length;
      at = buffer.writeUInt32LE(length, at) + length;
    }
  }
}

/** Takes rows a value at a time, and writes them to a sink as blocks. */
export class BlockWriter {
  /** The offset just past each block. */
  readonly ends: number[] = [];
  readonly #sink: ByteSink;
  readonly #about: Pick<BlockHeader, 'origin' | 'isTyped'>;
  readonly #columns = new Map<string, ColumnWriter>();
  #rows = 0;

  constructor(sink: ByteSink, about: Pick<BlockHeader, 'origin' | 'isTyped'>) {
    this.#sink = sink;
    this.#about = about;
  }

  /** At most once for each name in a row. */
  set(name: string, value: FieldValue | undefined): void {
    if (value === undefined || value === null) return;
    if (typeof value === 'string') this.#column(name, KIND.text).texts.push(value);
    else if (typeof value === 'number') this.#column(name, KIND.number).numbers.push(value);
    else if (typeof value === 'boolean') this.#column(name, value ? KIND.true : KIND.false);
    else this.#column(name, typeof value === 'bigint' ? KIND.bigint : KIND.nested).texts.push(jsonOf(value));
  }

  setTime(name: string, epochMs: number): void {
    this.#column(name, KIND.time).numbers.push(epochMs);
  }

  endRow(): void {
    this.#rows += 1;
    if (this.#rows === MOST_ROWS || this.#rows * this.#columns.size >= MOST_CELLS) this.endBlock();
  }

  endBlock(): void {
    const [sink, rows] = [this.#sink, this.#rows];
    if (rows === 0) return;
    const start = sink.length;
    sink.reserve(8);
    sink.length += 8;
    const columns = Array.from(this.#columns, ([name, column]) => {
      sink.append(column.kinds, 0, rows);
      sink.append(Buffer.from(new Float64Array(column.numbers).buffer));
      const textsAt = sink.length;
      column.writeTexts(sink);
      return [name, column.allKinds, column.numbers.length, sink.length - textsAt] as const;
    });
    sink.buffer.writeUInt32LE(sink.length - start, start);
    sink.write(JSON.stringify({ rows, ...this.#about, columns } satisfies BlockHeader));
    sink.buffer.writeUInt32LE(sink.length - start, start + 4);
    this.ends.push(sink.length);
    this.#columns.clear();
    this.#rows = 0;
  }

  #column(name: string, kind: number): ColumnWriter {
    let column = this.#columns.get(name);
    if (column === undefined) this.#columns.set(name, (column = new ColumnWriter()));
    column.kinds[this.#rows] = kind;
    column.allKinds |= kind;
    return column;
  }
}

export function* blocksIn(bytes: Buffer): Generator<ColumnBlock> {
  for (let at = 0; at < bytes.length;) {
    const [headerAt, end] = [at + bytes.readUInt32LE(at), at + bytes.readUInt32LE(at + 4)];
    const header = JSON.parse(bytes.toString('utf8', headerAt, end)) as BlockHeader;
    yield { ...header, bytes: bytes.subarray(at, end) };
    at = end;
  }
}

/** One column of one block. */
export class BlockColumn {
  readonly allKinds: number;
  readonly kinds: Buffer;
  /** Each after its length, as Parquet's plain encoding has them. */
  readonly texts: Buffer;
  readonly #numbers: DataView;

  constructor(allKinds: number, kinds: Buffer, numbers: Buffer, texts: Buffer) {
    this.allKinds = allKinds;
    this.kinds = kinds;
    this.texts = texts;
    this.#numbers = new DataView(numbers.buffer, numbers.byteOffset, numbers.length);
  }

  everyNumber(passes: (number: number) => boolean): boolean {
    const numbers = this.#numbers;
    for (let at = 0, end = numbers.byteLength; at < end; at += 8)
      if (!passes(numbers.getFloat64(at, true))) return false;
    return true;
  }

  values(): ColumnValue[] {
    const { kinds, texts } = this;
    const values: ColumnValue[] = [];
    for (let row = 0, numberAt = 0, textAt = 0; row < kinds.length; row++) {
      const kind = kinds[row]!;
      if (kind >= KIND.text) {
        const text = texts.toString('utf8', textAt + 4, (textAt += 4 + texts.readUInt32LE(textAt)));
        values.push(kind === KIND.text ? text : kind === KIND.bigint ? BigInt(text) : new Nested(text));
      } else if (kind >= KIND.number) {
        const number = this.#numbers.getFloat64(numberAt, true);
        numberAt += 8;
        values.push(kind === KIND.time ? new Date(number) : number);
      } else values.push(kind === KIND.null ? null : kind === KIND.true);
    }
    return values;
  }
}

export function columnsOf({ bytes, rows, columns }: ColumnBlock): Map<string, BlockColumn> {
  let at = 8;
  const take = (length: number): Buffer => bytes.subarray(at, (at += length));
  return new Map(
    columns.map(([name, kinds, numbers, textBytes]) => [
      name,
      new BlockColumn(kinds, take(rows), take(numbers * 8), take(textBytes)),
    ]),
  );
}

export function jsonOfValue(value: ColumnValue): string {
  return value instanceof Nested ? value.json : jsonOf(value instanceof Date ? value.toISOString() : value);
}

/** Each row as a JSON object of those of its values whose names are wanted, or nothing if it has none. */
export function rowsAsJson(block: ColumnBlock, isWanted: (name: string) => boolean): (string | undefined)[] {
  const members = Array.from({ length: block.rows }, (): string[] => []);
  for (const [name, column] of columnsOf(block)) {
    if (!isWanted(name)) continue;
    const label = jsonOf(name);
    for (const [row, value] of column.values().entries())
      if (value !== null) members[row]!.push(`${label}:${jsonOfValue(value)}`);
  }
  return members.map((each) => (each.length > 0 ? `{${each.join(',')}}` : undefined));
}
