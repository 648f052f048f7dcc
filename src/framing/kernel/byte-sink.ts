import { copyBytes } from './copy.ts';

/** Gathers bytes in a borrowed buffer, and moves to one of its own if that is too small. */
export class ByteSink {
  buffer: Buffer;
  length = 0;

  constructor(borrowed: Buffer) {
    this.buffer = borrowed;
  }

  /** Makes room for `count` more bytes. */
  reserve(count: number): void {
    const needed = this.length + count;
    if (needed <= this.buffer.length) return;
    const larger = Buffer.allocUnsafeSlow(Math.max(needed, this.buffer.length * 2));
    copyBytes(larger, 0, this.buffer, 0, this.length);
    this.buffer = larger;
  }

  append(source: Buffer, start = 0, end = source.length): void {
    this.reserve(end - start);
    this.length += copyBytes(this.buffer, this.length, source, start, end);
  }

  /** Appends text as UTF-8, and returns how many bytes that took. */
  write(text: string): number {
    // Measuring costs as much as writing, so it is done only when the worst case might not fit.
    if (this.length + text.length * 3 > this.buffer.length) this.reserve(Buffer.byteLength(text));
    const count = this.buffer.write(text, this.length);
    this.length += count;
    return count;
  }

  /** The unused end of the buffer. Whoever writes there adds to `length`. */
  room(): Buffer {
    return this.buffer.subarray(this.length);
  }

  bytes(): Buffer {
    return this.buffer.subarray(0, this.length);
  }
}
