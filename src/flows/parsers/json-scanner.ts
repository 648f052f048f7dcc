import type { FieldValue } from '../../platform/record.ts';
import { jsonCutter } from '../spans/cutter.ts';
import { type Kernel, MISSING, newKernel, SPAN_BYTES, SPAN_WORDS, valueOf } from '../spans/kernel.ts';

/** Not the splicer's, which is in use while the lines that it gave up on are parsed. */
let shared: Kernel | undefined;
let loaded: Buffer | undefined;

/** Checks that text is a JSON object, and finds the values of a few of its keys. */
export class JsonScanner {
  readonly keys: readonly string[];
  readonly #kernel: Kernel;
  readonly #program: Buffer;
  #isAscii = true;

  private constructor(keys: readonly string[], kernel: Kernel, program: Buffer) {
    this.keys = keys;
    this.#kernel = kernel;
    this.#program = program;
  }

  /** Gives nothing for more or longer keys than the kernel holds. */
  static for(keys: readonly string[]): JsonScanner | undefined {
    const kernel = (shared ??= newKernel());
    const program = jsonCutter.programFor(keys);
    return program.length <= kernel.program.length ? new JsonScanner(keys, kernel, program) : undefined;
  }

  /** False also for an object that is very long, is not all Unicode, or has keys with escapes in them. */
  scan(text: string): boolean {
    const { run, input } = this.#kernel;
    if (text.length * 3 > input.length) return false;
    if (loaded !== this.#program) this.#loadKeys();
    const length = input.write(text);
    this.#isAscii = length === text.length;
    return (
      (this.#isAscii || text.isWellFormed()) && run.cutText(length, SPAN_BYTES * (1 + this.keys.length)) !== 0
    );
  }

  /** The value of a key in the text that was just scanned. */
  valueAt(text: string, keyIndex: number): FieldValue | undefined {
    const { table, input } = this.#kernel;
    const span = SPAN_WORDS * (1 + keyIndex);
    const kind = table[span + 2]!;
    if (kind === MISSING) return undefined;
    const start = table[span];
    const end = table[span + 1];
    return valueOf(this.#isAscii ? text.slice(start, end) : input.toString('utf8', start, end), kind);
  }

  #loadKeys(): void {
    // A deadline can stop this halfway.
    loaded = undefined;
    this.#program.copy(this.#kernel.program);
    loaded = this.#program;
  }
}
