import { instantiate, type Global } from '../../framing/kernel/wasm.ts';
import type { FieldValue } from '../../platform/record.ts';

import { MAX_DEPTH, parseJson } from '../../platform/json-value.ts';

type Exports = Record<'input' | 'keys' | 'spans' | 'MAX_UNITS' | 'MAX_KEYS' | 'KEY_BYTES', Global> & {
  scanObject: (length: number, keyCount: number, maxDepth: number) => number;
};

const VERDICTS = ['invalid', 'object', 'unsure'] as const;

/** One thread's instance of `json.as.ts`. */
class Kernel {
  readonly scanObject: Exports['scanObject'];
  readonly input: Buffer;
  readonly keys: Buffer;
  readonly keyBytes: number;
  /** For each key: where its value starts and ends, and whether it is a string with no escapes, given without its quotes. */
  readonly spans: Int32Array;
  /** The scanner whose keys are loaded. */
  owner: JsonScanner | undefined;

  constructor() {
    const { exports, buffer } = instantiate('json.wasm');
    const { scanObject, input, keys, spans, MAX_UNITS, MAX_KEYS, KEY_BYTES } = exports as Exports;
    this.scanObject = scanObject;
    this.keyBytes = KEY_BYTES.value;
    this.input = Buffer.from(buffer, input.value, MAX_UNITS.value * 2);
    this.keys = Buffer.from(buffer, keys.value, MAX_KEYS.value * KEY_BYTES.value);
    this.spans = new Int32Array(buffer, spans.value, MAX_KEYS.value * 3);
  }
}

let shared: Kernel | undefined;

/** Checks that text is a JSON object, and finds the values of a few of its keys. */
export class JsonScanner {
  readonly keys: readonly string[];
  readonly #kernel: Kernel;

  private constructor(keys: readonly string[], kernel: Kernel) {
    this.keys = keys;
    this.#kernel = kernel;
  }

  /** Gives nothing for more or longer keys than the kernel holds. */
  static for(keys: readonly string[]): JsonScanner | undefined {
    const kernel = (shared ??= new Kernel());
    const fit =
      keys.length * kernel.keyBytes <= kernel.keys.length &&
      keys.every((key) => 4 + key.length * 2 <= kernel.keyBytes);
    return fit ? new JsonScanner(keys, kernel) : undefined;
  }

  /** `unsure` is for very long text, and for keys with escapes in them. */
  scan(text: string): (typeof VERDICTS)[number] {
    const kernel = this.#kernel;
    if (text.length * 2 > kernel.input.length) return 'unsure';
    if (kernel.owner !== this) this.#loadKeys();
    kernel.input.write(text, 'utf16le');
    return VERDICTS[kernel.scanObject(text.length, this.keys.length, MAX_DEPTH)]!;
  }

  /** The value of a key in the text that was just scanned. */
  valueAt(text: string, keyIndex: number): FieldValue | undefined {
    const { spans } = this.#kernel;
    const end = spans[keyIndex * 3 + 1]!;
    if (end === 0) return undefined;
    const source = text.slice(spans[keyIndex * 3], end);
    return spans[keyIndex * 3 + 2] === 1 ? source : parseJson(source);
  }

  #loadKeys(): void {
    const kernel = this.#kernel;
    // A deadline can stop this halfway.
    kernel.owner = undefined;
    for (const [index, key] of this.keys.entries()) {
      kernel.keys.write(key, kernel.keys.writeUInt32LE(key.length * 2, index * kernel.keyBytes), 'utf16le');
    }
    kernel.owner = this;
  }
}
