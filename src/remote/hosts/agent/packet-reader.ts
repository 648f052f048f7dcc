// Gathers the small pieces that TLS gives straight into each packet's own memory.
import type { Socket } from 'node:net';
import { inflateRawSync } from 'node:zlib';
import { Signal } from '../../../platform/async.ts';
import type { Watchdog } from '../watchdog.ts';
import { malformed, textOf } from './answers.ts';
import { HttpAnswer } from './http-answer.ts';
import { DEFLATED, FAILED, HEADER_BYTES, LAST, MOST_PACKET_BYTES, type Packet } from './protocol.ts';

const READ_AHEAD_PACKETS = 8;
/** Holds any packet of an agent's blocks. */
const SPARE_BYTES = 200 * 1024;

interface Frame {
  readonly flags: number;
  readonly jsonLength: number;
  readonly payload: Buffer;
}

/** The answer to one call. */
export class PacketReader {
  readonly #socket: Socket;
  readonly #watchdog: Watchdog;
  readonly #http = new HttpAnswer((bytes, from, to) => this.#takeBody(bytes, from, to));
  readonly #changed = new Signal();
  readonly #ready: Frame[] = [];
  readonly #header = Buffer.alloc(HEADER_BYTES);
  readonly #spares: ArrayBufferLike[] | undefined;
  #filling: Buffer = this.#header;
  #filled = 0;
  #failure: Error | undefined;
  hasBegun = false;

  constructor(socket: Socket, watchdog: Watchdog, reusesBytes: boolean) {
    this.#socket = socket;
    this.#watchdog = watchdog;
    this.#spares = reusesBytes ? [] : undefined;
  }

  /** Whether the connection is fit for another call. */
  get isOver(): boolean {
    return this.#http.isOver && this.#failure === undefined;
  }

  take(bytes: Buffer): void {
    this.hasBegun = true;
    this.#watchdog.heard();
    try {
      if (this.#failure === undefined) this.#http.take(bytes);
      if (this.#http.isOver) this.#changed.notify();
    } catch (error) {
      this.fail(error);
    }
  }

  fail(error: unknown): void {
    this.#failure ??= error as Error;
    this.#socket.destroy();
    this.#changed.notify();
  }

  /** Waits for a packet, or for the answer's end. */
  async wait(): Promise<void> {
    if (this.#ready.length <= READ_AHEAD_PACKETS / 2 && this.#socket.isPaused()) this.#socket.resume();
    if (this.#ready.length > 0) return;
    const hasNews = (): boolean => this.#ready.length > 0 || this.#failure !== undefined || this.#http.isOver;
    await this.#watchdog.during(this.#changed.until(hasNews));
  }

  async *packets(): AsyncGenerator<Packet> {
    for (let isLast = false; !isLast;) {
      await this.wait();
      const frame = this.#ready.shift();
      if (!frame) throw this.#failure ?? new Error('the connection was cut');
      const { flags, jsonLength, payload } = frame;
      const plain =
        flags & DEFLATED
          ? inflateRawSync(payload, { maxOutputLength: MOST_PACKET_BYTES, chunkSize: SPARE_BYTES })
          : payload;
      const items: unknown = JSON.parse(plain.toString('utf8', 0, jsonLength));
      if (!Array.isArray(items)) throw malformed();
      if (flags & FAILED) throw new Error(textOf(items[0]));
      if (items.length > 0) yield { items, bytes: plain.subarray(jsonLength) };
      if (payload.buffer.byteLength === SPARE_BYTES) this.#spares?.push(payload.buffer);
      isLast = (flags & LAST) !== 0;
    }
    await this.wait();
  }

  #takeBody(bytes: Buffer, from: number, to: number): void {
    for (let at = from; at < to;) {
      const count = bytes.copy(this.#filling, this.#filled, at, to);
      at += count;
      this.#filled += count;
      if (this.#filled === this.#filling.length) this.#advance();
    }
  }

  #advance(): void {
    const header = this.#header;
    this.#filled = 0;
    if (this.#filling === header) {
      this.#filling = this.#allocate(header.readUInt32BE(5));
      return;
    }
    this.#ready.push({ flags: header[0]!, jsonLength: header.readUInt32BE(1), payload: this.#filling });
    this.#filling = header;
    if (this.#ready.length >= READ_AHEAD_PACKETS) this.#socket.pause();
    this.#changed.notify();
  }

  #allocate(length: number): Buffer {
    if (length === 0 || length > MOST_PACKET_BYTES) throw malformed();
    if (!this.#spares || length > SPARE_BYTES) return Buffer.allocUnsafe(length);
    return Buffer.from(this.#spares.pop() ?? Buffer.allocUnsafeSlow(SPARE_BYTES).buffer, 0, length);
  }
}
