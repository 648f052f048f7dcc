// Reads an agent's HTTP answer. `node:http` would give each 16 KB of it two buffers of its own, and collecting those
// costs more than decrypting them.
import { malformed } from './answers.ts';
import { WRONG_TOKEN } from './dial.ts';
import { MEDIA_TYPE } from './protocol.ts';

const NO_AGENT = 'it is no Skidway agent, or one of another version';
const REFUSALS: Record<string, string> = {
  401: WRONG_TOKEN,
  404: NO_AGENT,
  503: 'it is serving too many calls',
};
const MOST_TEXT_LENGTH = 16 * 1024;
const LF = 0x0a;

export class HttpAnswer {
  readonly #onBody: (bytes: Buffer, from: number, to: number) => void;
  #part: 'head' | 'chunks' | 'trailer' | 'over' = 'head';
  /** The head, or the line, so far. */
  #text = '';
  #leftInChunk = 0;

  constructor(onBody: (bytes: Buffer, from: number, to: number) => void) {
    this.#onBody = onBody;
  }

  get isOver(): boolean {
    return this.#part === 'over';
  }

  /** Keeps no hold on `bytes`. Throws if the answer is a refusal, or malformed. */
  take(bytes: Buffer): void {
    for (let from = 0, to = 0; from < bytes.length; from = to) {
      if (this.#leftInChunk > 0) {
        to = Math.min(from + this.#leftInChunk, bytes.length);
        this.#leftInChunk -= to - from;
        this.#onBody(bytes, from, to);
        continue;
      }
      to = bytes.indexOf(LF, from) + 1 || bytes.length;
      this.#text += bytes.toString('latin1', from, to);
      if (this.#text.length > MOST_TEXT_LENGTH || this.isOver) throw malformed();
      if (this.#text.endsWith(this.#part === 'head' ? '\r\n\r\n' : '\r\n')) this.#takeText();
    }
  }

  #takeText(): void {
    const text = this.#text.trim().toLowerCase();
    this.#text = '';
    if (this.#part === 'head') {
      checkHead(text);
      this.#part = 'chunks';
    } else if (this.#part === 'trailer') {
      this.#part = 'over';
    } else if (text !== '') {
      if (!/^[\da-f]{1,8}$/.test(text)) throw malformed();
      this.#leftInChunk = Number.parseInt(text, 16);
      if (this.#leftInChunk === 0) this.#part = 'trailer';
    }
  }
}

function checkHead(head: string): void {
  const status = /^http\/1\.1 (\d{3})/.exec(head)?.[1] ?? '404';
  if (status !== '200') throw new Error(REFUSALS[status] ?? `it answered ${status}`);
  if (!head.includes(MEDIA_TYPE) || !head.includes('chunked')) throw new Error(NO_AGENT);
}
