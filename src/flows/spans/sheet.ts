import { copyBytes } from '../../framing/kernel/copy.ts';
import type { FlowRecord } from '../../layout/flow-record.ts';
import type { Cutter } from './cutter.ts';
import { type Kernel, MISSING, newKernel, SPAN_BYTES, SPAN_WORDS, TEXT } from './kernel.ts';
import type { Template } from './template.ts';

/** A piece is a span, and then the offset in the row of the span that takes its place. */
const PIECE_WORDS = SPAN_WORDS + 1;

let shared: Kernel | undefined;

/**
 * One slice in the kernel. Each line has a row of spans: the line, one for each key, and one for each computed piece.
 * Rows and spans go by the index of their first word. Text that is not in the slice is put after it.
 */
export class Sheet {
  readonly rowWords: number;
  rowCount = 0;
  readonly #kernel: Kernel;
  readonly #table: Int32Array;
  readonly #template: Template;
  readonly #program: Buffer;
  readonly #isJson: boolean;
  #usedBytes = 0;

  private constructor(kernel: Kernel, template: Template, program: Buffer, isJson: boolean) {
    const computed = template.pieces.filter(({ kind }) => kind === 'computed');
    this.rowWords = SPAN_WORDS * (1 + template.keys.length + computed.length);
    this.#kernel = kernel;
    this.#table = kernel.table;
    this.#template = template;
    this.#program = program;
    this.#isJson = isJson;
  }

  /** Gives nothing for more than the kernel holds. */
  static for(cutter: Cutter, template: Template): Sheet | undefined {
    const kernel = (shared ??= newKernel());
    const program = cutter.programFor(template.keys);
    const fits =
      program.length <= kernel.program.length && template.pieces.length * PIECE_WORDS <= kernel.pieces.length;
    return fits ? new Sheet(kernel, template, program, cutter.isJson) : undefined;
  }

  /** Begins with a slice. False if it does not fit, as for the other methods. */
  cut(lines: Buffer): boolean {
    const { run, input, program } = this.#kernel;
    const { keys, splicedKeys } = this.#template;
    if (lines.length > input.length) return false;
    this.#program.copy(program);
    this.#usedBytes = copyBytes(input, 0, lines);
    const [keyedBytes, splicedBytes] = [SPAN_BYTES * (1 + keys.length), SPAN_BYTES * (1 + splicedKeys)];
    this.rowCount = run.cutLines(lines.length, this.#isJson, 4 * this.rowWords, keyedBytes, splicedBytes);
    return this.rowCount >= 0;
  }

  /** `blank` shows what is printed for a value that a line lacks. For the message, that is the line. */
  setPieces(blank: FlowRecord): boolean {
    const { input, pieces } = this.#kernel;
    for (const [index, { kind, printer, span }] of this.#template.pieces.entries()) {
      const text = kind === 'computed' ? '' : printer.print(blank);
      const start = this.#usedBytes;
      if (start + text.length * 3 > input.length || !text.isWellFormed()) return false;
      this.#usedBytes += input.write(text, start);
      const isMessage = kind === 'spliced' && printer.name === 'message';
      pieces.set(
        [start, this.#usedBytes, isMessage ? MISSING : TEXT, span * SPAN_BYTES],
        index * PIECE_WORDS,
      );
    }
    return true;
  }

  startOf(span: number): number {
    return this.#table[span]!;
  }

  endOf(span: number): number {
    return this.#table[span + 1]!;
  }

  kindOf(span: number): number {
    return this.#table[span + 2]!;
  }

  setKind(span: number, kind: number): void {
    this.#table[span + 2] = kind;
  }

  rowsOf(kind: number): number[] {
    const rows = [];
    for (let row = 0; row < this.rowCount * this.rowWords; row += this.rowWords)
      if (this.kindOf(row) === kind) rows.push(row);
    return rows;
  }

  room(): Buffer {
    return this.#kernel.input.subarray(this.#usedBytes);
  }

  /** Makes each span stand for one of the texts that were written to `room`. */
  place({ bytes, ends }: { bytes: Buffer; ends?: ArrayLike<number> }, spans: readonly number[]): boolean {
    if (bytes.buffer !== this.#kernel.input.buffer) return false;
    const [table, base] = [this.#table, this.#usedBytes];
    for (let index = 0, start = base; index < spans.length; index++) {
      const span = spans[index]!;
      table[span] = start;
      table[span + 1] = start = base + ends![index]!;
      table[span + 2] = TEXT;
    }
    this.#usedBytes += bytes.length;
    return true;
  }

  /** The result is valid until the kernel's next use. */
  splice(): { bytes: Buffer; ends: Uint32Array } | undefined {
    const { run, output, ends } = this.#kernel;
    const count = run.splice(this.rowCount, 4 * this.rowWords, this.#template.pieces.length);
    return count < 0
      ? undefined
      : { bytes: output.subarray(0, ends[count - 1] ?? 0), ends: ends.subarray(0, count) };
  }
}
