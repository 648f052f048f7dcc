import { formatDuration } from '../../platform/units.ts';

const TICKS = 4;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/**
 * Notices a peer that stays silent while we wait for it. It counts ticks rather than time, so a spell in which this
 * process was itself busy or suspended is not held against the peer.
 */
export class Watchdog {
  readonly #timeoutMs: number;
  readonly #complaint: string;
  readonly #onSilence: (error: Error) => void;
  #waiting = 0;
  #ticks = 0;
  #timer: NodeJS.Timeout | undefined;

  /** `onSilence` must make whatever is being waited for fail. */
  constructor(timeoutMs: number, onSilence: (error: Error) => void, complaint = 'it was silent') {
    this.#complaint = complaint;
    this.#timeoutMs = timeoutMs;
    this.#onSilence = onSilence;
  }

  async during<T>(answer: Promise<T>): Promise<T> {
    this.#waiting += 1;
    this.#timer ??= setInterval(
      () => this.#tick(),
      Math.min(this.#timeoutMs / TICKS, LONGEST_TIMER_MS),
    ).unref();
    try {
      return await answer;
    } finally {
      this.#waiting -= 1;
      this.heard();
    }
  }

  heard(): void {
    this.#ticks = 0;
  }

  /** Lets go of its timer now, rather than at the next tick. */
  stop(): void {
    clearInterval(this.#timer);
    this.#timer = undefined;
  }

  #tick(): void {
    if (this.#waiting === 0) {
      this.stop();
    } else if (++this.#ticks > TICKS) {
      this.#onSilence(new Error(`${this.#complaint} for ${formatDuration(this.#timeoutMs)}`));
    }
  }
}
