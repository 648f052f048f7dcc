// The way to `spans.as.ts`, whose memory `memory.as.ts` lays out.
import { type Global, instantiate } from '../../framing/kernel/wasm.ts';
import { parseJson } from '../../platform/json-value.ts';
import type { FieldValue } from '../../platform/record.ts';

/** A span is its start, its end and its kind. */
export const SPAN_WORDS = 3;
export const SPAN_BYTES = 4 * SPAN_WORDS;

/** A key that the line lacks, or a line that is dropped. */
export const MISSING = 0;
/** Bytes that are their own text. A line of this kind is a finished record. The other kinds of value are JSON. */
export const TEXT = 1;
/** A line that was cut, and is all ASCII. */
export const ASCII_LINE = 5;
/** A line that could not be cut, or has a value that the kernel cannot print. */
export const ODD_LINE = 7;

type Exports = Record<'input' | 'output' | 'table' | 'ends' | 'program' | 'pieces', Global> &
  Record<'INPUT_BYTES' | 'PROGRAM_BYTES' | 'PIECES_BYTES', Global> & {
    cutText(length: number, rowBytes: number): number;
    cutLines(
      length: number,
      isJson: boolean,
      rowBytes: number,
      keyedBytes: number,
      splicedBytes: number,
    ): number;
    splice(rowCount: number, rowBytes: number, pieceCount: number): number;
  };

export interface Kernel {
  readonly run: Exports;
  readonly input: Buffer;
  readonly output: Buffer;
  readonly program: Buffer;
  readonly pieces: Int32Array;
  readonly table: Int32Array;
  readonly ends: Uint32Array;
}

export function newKernel(): Kernel {
  const { exports, buffer } = instantiate('spans.wasm');
  const run = exports as Exports;
  return {
    run,
    input: Buffer.from(buffer, run.input.value, run.INPUT_BYTES.value),
    output: Buffer.from(buffer, run.output.value),
    program: Buffer.from(buffer, run.program.value, run.PROGRAM_BYTES.value),
    pieces: new Int32Array(buffer, run.pieces.value, run.PIECES_BYTES.value / 4),
    table: new Int32Array(buffer, run.table.value),
    ends: new Uint32Array(buffer, run.ends.value),
  };
}

export function words(...values: number[]): Buffer {
  return Buffer.from(Uint32Array.from(values).buffer);
}

export function valueOf(source: string, kind: number): FieldValue | undefined {
  return kind === TEXT ? source : parseJson(source);
}
