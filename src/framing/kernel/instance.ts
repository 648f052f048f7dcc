import { instantiate, type Global } from './wasm.ts';

type Exports = Record<'input' | 'output' | 'marks' | 'argument' | 'consumed' | 'lineFeeds', Global> &
  Record<'INPUT_BYTES' | 'OUTPUT_BYTES' | 'ARGUMENT_BYTES', Global> & {
    stripCarriageReturns(length: number): number;
    replaceLineFeeds(length: number, argumentLength: number, onlyMarked: boolean): number;
    indexLines(length: number): number;
    adler32(length: number, seed: number): number;
    selectLines(length: number, argumentLength: number, holding: boolean): number;
  };

/** The functions of `lines.as.ts`, and the areas of its memory that they work on. */
export interface Kernel {
  readonly run: Exports;
  readonly input: Buffer;
  readonly output: Buffer;
  readonly outputWords: Int32Array;
  readonly marks: Buffer;
  readonly argument: Buffer;
}

let instance: Kernel | undefined;

/** This thread's kernel, loaded at its first use. */
export function kernel(): Kernel {
  return (instance ??= load());
}

function load(): Kernel {
  const { exports, buffer } = instantiate('lines.wasm');
  const run = exports as Exports;
  return {
    run,
    input: Buffer.from(buffer, run.input.value, run.INPUT_BYTES.value),
    output: Buffer.from(buffer, run.output.value, run.OUTPUT_BYTES.value),
    outputWords: new Int32Array(buffer, run.output.value, run.OUTPUT_BYTES.value / 4),
    marks: Buffer.from(buffer, run.marks.value, run.INPUT_BYTES.value),
    argument: Buffer.from(buffer, run.argument.value, run.ARGUMENT_BYTES.value),
  };
}
