import type { ByteSink } from './byte-sink.ts';
import { copyBytes } from './copy.ts';
import { type Global, instantiate, sharedMemory } from './wasm.ts';

type Exports = Record<'INPUT' | 'OUTPUT' | 'MARKS' | 'ARGUMENT' | 'consumed', Global> & {
  controlsIn(start: number, length: number): number;
  stripCarriageReturns(start: number, length: number, output: number): number;
  replaceLineFeeds(start: number, length: number, output: number, joint: number, onlyMarked: boolean): number;
  indexLines(start: number, length: number, output: number): number;
  countLines(start: number, length: number): number;
  selectLines(start: number, length: number, output: number, needles: number, holding: boolean): number;
};

/** The most that one call looks at. */
export const WINDOW_BYTES = 64 * 1024;
/** The most that one call writes, with what it may scribble after that. */
const OUTPUT_BYTES = 4 * WINDOW_BYTES + 64;
/** The kernel's own areas lie below this. */
const OWN_BYTES = 8 * WINDOW_BYTES;

/** The functions of `lines.as.ts`, with one memory. Bytes that lie in it are worked on where they are; others are copied. */
export class Kernel {
  readonly run: Exports;
  readonly output: Buffer;
  readonly marks: Buffer;
  readonly argument: Buffer;
  /** Memory that the functions themselves leave alone. */
  readonly spare: Buffer;
  readonly #input: Buffer;

  constructor(spareBytes: number) {
    // The functions may look a little past the end of what they are given.
    const memory = sharedMemory(OWN_BYTES + spareBytes + 1);
    const run = instantiate('lines.wasm', memory).exports as Exports;
    const area = (start: number, length: number): Buffer => Buffer.from(memory.buffer, start, length);
    this.run = run;
    this.output = area(run.OUTPUT.value, OUTPUT_BYTES);
    this.marks = area(run.MARKS.value, WINDOW_BYTES);
    this.argument = area(run.ARGUMENT.value, WINDOW_BYTES);
    this.spare = area(OWN_BYTES, spareBytes);
    this.#input = area(run.INPUT.value, WINDOW_BYTES);
  }

  /** Where the functions can read a window, until this is next called. */
  addressOf(bytes: Buffer, from: number, to: number): number {
    if (bytes.buffer === this.spare.buffer) return bytes.byteOffset + from;
    copyBytes(this.#input, 0, bytes, from, to);
    return this.#input.byteOffset;
  }

  /** `write` is given an address, and returns how many bytes it put there. */
  appendTo(sink: ByteSink, write: (address: number) => number): void {
    const { buffer, length } = sink;
    if (buffer.buffer === this.spare.buffer && buffer.length - length >= OUTPUT_BYTES)
      sink.length += write(buffer.byteOffset + length);
    else sink.append(this.output, 0, write(this.output.byteOffset));
  }
}

const kernels = new WeakMap<ArrayBufferLike, Kernel>();
let forOtherBytes: Kernel | undefined;

/** A buffer that threads can share, and that this one's kernels need not copy. Each may reserve 10 GB of addresses. */
export function kernelBuffer(length: number): Buffer {
  const kernel = new Kernel(length);
  kernels.set(kernel.spare.buffer, kernel);
  return kernel.spare;
}

export function kernelFor(bytes: Buffer): Kernel {
  return kernels.get(bytes.buffer) ?? (forOtherBytes ??= new Kernel(0));
}
