import { createReadStream } from 'node:fs';
import { pipeline } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { type Content, HEAD_BYTES, type Fingerprint, fingerprintFrom, TAIL_BYTES } from './fingerprint.ts';
import { type Disk, readAt } from '../storage/disk.ts';
import { codeOf } from '../platform/errors.ts';

export interface Readable extends Content {
  /** Fills `into` from `position`, or gives what there is. */
  read(into: Buffer, position: number): Promise<Buffer>;
}

const CHUNK_BYTES = 256 * 1024;

/** `descriptor` is asked for at each read, because files are closed to stay within their budget. */
export function plainContent(disk: Disk, descriptor: () => number): Readable {
  return {
    bytesAt: async (position, length) => readAt(disk, descriptor(), position, length),
    read: async (into, position) => into.subarray(0, disk.read(descriptor(), into, position)),
  };
}

/** Serves what it can from bytes that were read in one go, and so are certain to be of one file at one moment. */
export function throughWindow(content: Content, window: Buffer, start: number): Content {
  return {
    bytesAt: async (position, length) =>
      position >= start && position + length <= start + window.length
        ? window.subarray(position - start, position - start + length)
        : content.bytesAt(position, length),
  };
}

/** A gzipped file's text. Reading forwards, or a little way back, is cheap; anything else starts again. */
export class GzipContent implements Readable {
  /** Whether the text ended in an error: the file is unfinished or damaged. */
  isBroken = false;
  readonly #open: () => number;
  #chunks: AsyncIterator<Buffer> | undefined;
  #held: Buffer[] = [];
  #heldStart = 0;
  #heldEnd = 0;

  /** `open` gives a descriptor that this then owns. */
  constructor(open: () => number) {
    this.#open = open;
  }

  bytesAt(position: number, length: number): Promise<Buffer> {
    return this.read(Buffer.allocUnsafe(length), position);
  }

  async read(into: Buffer, position: number): Promise<Buffer> {
    if (position < this.#heldStart) this.close();
    do {
      while (this.#held.length > 1 && this.#heldStart + this.#held[0]!.length <= position - TAIL_BYTES) {
        this.#heldStart += this.#held.shift()!.length;
      }
    } while (this.#heldEnd < position + into.length && (await this.#inflateMore()));
    let [at, filled] = [this.#heldStart, 0];
    for (const chunk of this.#held) {
      if (at + chunk.length > position) filled += chunk.copy(into, filled, Math.max(position - at, 0));
      at += chunk.length;
    }
    return into.subarray(0, filled);
  }

  /** Reads to the end, and gives a fingerprint of it all. */
  async measure(): Promise<Fingerprint> {
    const head = await this.bytesAt(0, HEAD_BYTES);
    while ((await this.bytesAt(this.#heldEnd, 1)).length > 0);
    const length = this.#heldEnd;
    return fingerprintFrom(head, await this.bytesAt(Math.max(length - TAIL_BYTES, 0), TAIL_BYTES), length);
  }

  close(): void {
    void this.#chunks?.return?.();
    this.#chunks = undefined;
    this.#held = [];
    this.#heldStart = this.#heldEnd = 0;
  }

  async #inflateMore(): Promise<boolean> {
    // An error of the pipeline also comes out of the iterator.
    this.#chunks ??= pipeline(
      createReadStream('', { fd: this.#open(), highWaterMark: CHUNK_BYTES / 4 }),
      createGunzip({ chunkSize: CHUNK_BYTES }),
      () => {},
    )[Symbol.asyncIterator]() as AsyncIterator<Buffer>;
    try {
      const next = await this.#chunks.next();
      if (next.done) return false;
      this.#held.push(next.value);
      this.#heldEnd += next.value.length;
      return true;
    } catch (error) {
      this.isBroken = codeOf(error)?.startsWith('Z_') ?? false;
      if (this.isBroken) return false;
      this.close();
      throw error;
    }
  }
}

export function usingGzip<T>(open: () => number, work: (content: GzipContent) => Promise<T>): Promise<T> {
  const content = new GzipContent(open);
  return work(content).finally(() => content.close());
}

const SIGNATURES = {
  gzip: '1f8b',
  zip: '504b0304',
  bzip2: '425a68',
  xz: 'fd377a585a00',
  zstd: '28b52ffd',
  lz4: '04224d18',
};

/** How a file is compressed, by its first bytes. `unsure` if they could still become a signature. */
export function compressionOf(head: Buffer): keyof typeof SIGNATURES | 'unsure' | undefined {
  const start = head.toString('hex', 0, 10);
  for (const [kind, signature] of Object.entries(SIGNATURES) as [keyof typeof SIGNATURES, string][]) {
    // The letters BZh could begin a line of text, so the block marker after them must be there too.
    if (start.startsWith(signature) && (kind !== 'bzip2' || start.startsWith('314159', 8))) return kind;
    if (signature.startsWith(start) && (head[0]! < 0x20 || head[0]! > 0x7e)) return 'unsure';
  }
  return undefined;
}
