import { deflateRawSync } from 'node:zlib';
import type { Compression } from '../../remote/hosts/agent/protocol.ts';

/** About what one core deflates. A link that is faster gains nothing. */
const BYTES_PER_MS = 100_000;
const CREDIT_MS = { least: -2000, most: 1000, atFirst: 100, onLoopback: -500 };
const LEAST_BYTES = 512;
const PACKETS_SKIPPED = 16;

/** One is enough, as deflating blocks. */
let scratch = Buffer.alloc(0);

/**
 * Decides, for one hub, when compression helps. Time spent idle for a slow link earns credit, compressing spends it,
 * and a fast link runs up a debt, so that a hub's short pause does not pass for a slow link.
 */
export class Compressor {
  readonly #idleMs: () => number;
  #creditMs: number;
  #countedUntilMs = 0;
  #skips = 0;

  /** The system's buffers hide the speed of a link at first, and only loopback is likely to be fast. */
  constructor(isLoopback: boolean, idleMs = (): number => performance.nodeTiming.idleTime) {
    this.#creditMs = isLoopback ? CREDIT_MS.onLoopback : CREDIT_MS.atFirst;
    this.#idleMs = idleMs;
  }

  /** The deflated bytes, if that is worth it. It blocks for a millisecond or so, and so keeps to one core. */
  compress(parts: readonly Buffer[], length: number, mode: Compression): Buffer | undefined {
    if (mode === 'never' || length < LEAST_BYTES) return undefined;
    if (mode === 'auto' && (this.#creditMs <= 0 || this.#skips-- > 0)) return undefined;
    if (scratch.length < length) scratch = Buffer.allocUnsafeSlow(2 * length);
    let at = 0;
    for (const part of parts) at += part.copy(scratch, at);
    const packed = deflateRawSync(scratch.subarray(0, length), { level: 1, chunkSize: 32 * 1024 });
    this.#earn(-length / BYTES_PER_MS);
    if (packed.length < length * 0.9) return packed;
    this.#skips = PACKETS_SKIPPED;
    return undefined;
  }

  /** Learns from how long a write takes. Writes that wait together share the link, so their wait counts once. */
  async timing(length: number, write: () => Promise<void>): Promise<void> {
    const fromMs = this.#idleMs();
    await write();
    const untilMs = this.#idleMs();
    this.#earn(untilMs - Math.max(fromMs, this.#countedUntilMs) - length / BYTES_PER_MS);
    this.#countedUntilMs = untilMs;
  }

  #earn(ms: number): void {
    this.#creditMs = Math.min(Math.max(this.#creditMs + ms, CREDIT_MS.least), CREDIT_MS.most);
  }
}
