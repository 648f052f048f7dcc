import { getBOMEncoding, normalizeEncoding, TextDecoder } from '@exodus/bytes/encoding-lite.js';

/** The standard name of an encoding in which lines can be found without decoding. */
export function encodingNamed(label: string): string {
  const name = normalizeEncoding(label);
  if (name === null || name === 'replacement' || name === 'iso-2022-jp') {
    throw new Error(
      `"${label}" is not a supported encoding: try utf-8, utf-16le, utf-16be, windows-1252 or shift_jis`,
    );
  }
  return name;
}

/** The tables of the multi-byte encodings are large, so they are added to the decoder only when they may be needed. */
export async function loadEncoding(name: string): Promise<void> {
  if (!name.startsWith('utf-')) await import('@exodus/bytes/encoding.js');
}

export type RecordEnd = 'newline' | 'nul';

/**
 * Finds lines in a source's own bytes, so that positions count those. Every buffer starts at a whole character.
 * With `recordEnd: nul`, a "line" is whatever ends in NUL.
 */
export class TextEncoding {
  /** The length of the byte-order mark, which is no part of the first record. */
  readonly markLength: number;
  /** The size of a line feed. */
  readonly unit: number;
  readonly recordEnd: RecordEnd;
  readonly #name: string;
  readonly #endCode: number;
  readonly #wideLineFeed: Buffer | undefined;

  /** A byte-order mark in `head` overrules `name`. */
  constructor(name: string, head: Uint8Array = new Uint8Array(), recordEnd: RecordEnd = 'newline') {
    const marked = getBOMEncoding(head);
    this.#name = marked ?? name;
    this.recordEnd = recordEnd;
    this.#endCode = recordEnd === 'nul' ? 0 : 10;
    if (this.#name === 'utf-16le') this.#wideLineFeed = Buffer.of(this.#endCode, 0);
    if (this.#name === 'utf-16be') this.#wideLineFeed = Buffer.of(0, this.#endCode);
    this.unit = this.#wideLineFeed ? 2 : 1;
    this.markLength = marked === null ? 0 : marked === 'utf-8' ? 3 : 2;
  }

  /** The offset just past the last line feed that ends at or before `limit`, or 0. */
  lineEndBefore(bytes: Buffer, limit: number): number {
    if (limit < this.unit) return 0;
    if (!this.#wideLineFeed) return bytes.lastIndexOf(this.#endCode, limit - 1) + 1;
    let at = bytes.lastIndexOf(this.#wideLineFeed, limit - 2);
    while (at % 2 === 1) at = bytes.lastIndexOf(this.#wideLineFeed, at - 1);
    return at === -1 ? 0 : at + 2;
  }

  /** The length of the LF or CRLF at `offset`, or 0. */
  lineBreakAt(bytes: Buffer, offset: number): number {
    const codeAt = (at: number): number | undefined => {
      if (at + this.unit > bytes.length) return undefined;
      return this.unit === 1
        ? bytes[at]
        : this.#name === 'utf-16le'
          ? bytes.readUInt16LE(at)
          : bytes.readUInt16BE(at);
    };
    if (codeAt(offset) === this.#endCode) return this.unit;
    if (this.recordEnd === 'nul') return 0;
    return codeAt(offset) === 13 && codeAt(offset + this.unit) === 10 ? 2 * this.unit : 0;
  }

  /** Where to cut an overlong line: at `limit`, or just before if that is inside a character. */
  cutAt(line: Buffer, limit: number): number {
    const aligned = limit - (limit % this.unit);
    for (let cut = aligned; cut > aligned - 4; cut -= this.unit) {
      const isWhole =
        this.#name === 'utf-8'
          ? (line[cut]! & 0xc0) !== 0x80
          : !this.#decode(line.subarray(0, cut)).endsWith('\uFFFD');
      if (isWhole) return cut;
    }
    return aligned;
  }

  /** UTF-8 is passed as it is, valid or not. */
  toUtf8(bytes: Buffer): Buffer {
    return this.#name === 'utf-8' ? bytes : Buffer.from(this.#decode(bytes));
  }

  #decode(bytes: Buffer): string {
    return new TextDecoder(this.#name, { ignoreBOM: true }).decode(bytes);
  }
}
