// The answer to one call, gathered into packets. It waits for each to leave, so a slow hub costs no memory.
import type { ServerResponse } from 'node:http';
import {
  type Call,
  DEFLATED,
  FAILED,
  headerOf,
  LAST,
  MEDIA_TYPE,
} from '../../remote/hosts/agent/protocol.ts';
import type { Compressor } from './compressor.ts';

/** A packet leaves once it holds this much, so a block of this size is done with when `add` returns. */
export const PACKET_BYTES = 64 * 1024;

export class Reply {
  /** Aborts when the hub has gone. */
  readonly signal: AbortSignal;
  readonly #response: ServerResponse;
  readonly #compressor: Compressor;
  readonly #call: Call;
  #items: string[] = [];
  #blocks: Buffer[] = [];
  #length = 0;
  #sentAt = performance.now();
  #onGone: (() => void) | undefined;

  constructor(response: ServerResponse, compressor: Compressor, call: Call) {
    const gone = new AbortController();
    this.signal = gone.signal;
    this.#response = response.writeHead(200, { 'content-type': MEDIA_TYPE });
    this.#compressor = compressor;
    this.#call = call;
    response.once('close', () => (gone.abort(), this.#onGone?.()));
  }

  async add(item: unknown, block?: Buffer): Promise<void> {
    const json = JSON.stringify(item);
    this.#items.push(json);
    if (block) this.#blocks.push(block);
    this.#length += json.length + (block?.length ?? 0);
    await (this.#length >= PACKET_BYTES ? this.flush() : this.progress());
  }

  /** A sign of life that only work under way gives, so that a hung disk shows as silence. */
  async progress(): Promise<void> {
    if (performance.now() - this.#sentAt >= this.#call.pulseMs) await this.flush();
  }

  /** Gives signs of life all through work that may have nothing to say for long. */
  async keepingAlive<T>(work: () => Promise<T>): Promise<T> {
    const timer = setInterval(() => {
      if (!this.#response.writableNeedDrain)
        this.#response.write(Buffer.concat([headerOf(0, 2, 2), Buffer.from('[]')]));
    }, this.#call.pulseMs);
    try {
      return await work();
    } finally {
      clearInterval(timer);
    }
  }

  async flush(flags = 0): Promise<void> {
    const json = Buffer.from(`[${this.#items.join()}]`);
    const plain = [json, ...this.#blocks];
    const plainLength = plain.reduce((sum, part) => sum + part.length, 0);
    [this.#items, this.#blocks, this.#length] = [[], [], 0];
    const packed = this.#compressor.compress(plain, plainLength, this.#call.compression);
    const length = packed?.length ?? plainLength;
    const header = headerOf(flags | (packed ? DEFLATED : 0), json.length, length);
    await this.#compressor.timing(length, () => this.#write([header, ...(packed ? [packed] : plain)], flags));
    this.#sentAt = performance.now();
  }

  end(): Promise<void> {
    return this.flush(LAST);
  }

  async fail(message: string): Promise<void> {
    [this.#items, this.#blocks] = [[JSON.stringify(message)], []];
    await this.flush(LAST | FAILED);
  }

  async #write(parts: Buffer[], flags: number): Promise<void> {
    this.signal.throwIfAborted();
    await new Promise<void>((resolve) => {
      this.#onGone = resolve;
      const last = parts.pop()!;
      // Writes made in one turn leave together.
      for (const part of parts) this.#response.write(part);
      if (flags & LAST) this.#response.end(last, resolve);
      else this.#response.write(last, () => resolve());
    });
  }
}
