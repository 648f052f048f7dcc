import { Signal } from '../../platform/async.ts';
import type { Track } from './positions.ts';
import type { PackedBatch } from './unpacker.ts';

const MAX_BYTES = 6 * 1024 * 1024;
const MAX_PIECES = 20_000;
/** How many partitions fetch a backlog at once. */
const MAX_RESERVATIONS = 3;

/** What a reader's fetchers have brought and it has not read yet, still compressed. */
export class PrefetchBuffer {
  readonly changed = new Signal();
  readonly #wake: () => void;
  #waiting: { readonly track: Track; readonly batch: PackedBatch }[] = [];
  readonly #bytesByTrack = new Map<string, number>();
  #bytes = 0;
  #reservations = 0;
  #isClosed = false;

  constructor(wake: () => void) {
    this.#wake = wake;
  }

  /** Tells the reader that a fetcher has brought something, or has come to rest. */
  announce(): void {
    this.changed.notify();
    this.#wake();
  }

  get isEmpty(): boolean {
    return this.#waiting.length === 0;
  }

  bytesOf({ name }: Track): number {
    return this.#bytesByTrack.get(name) ?? 0;
  }

  /** A track with nothing in the buffer may always wait for one message, so a backlog in others does not starve it. */
  roomFor(track: Track): Promise<void> {
    return this.changed.until(() => this.#hasRoom() || this.bytesOf(track) === 0);
  }

  /** Waits for a turn to fetch in bulk, and gives the function that ends it. */
  async reserve(): Promise<() => void> {
    while (!this.#isClosed && (!this.#hasRoom() || this.#reservations >= MAX_RESERVATIONS))
      await this.changed.wait();
    this.#reservations += 1;
    return () => {
      this.#reservations -= 1;
      this.changed.notify();
    };
  }

  add(track: Track, batches: readonly PackedBatch[]): void {
    for (const batch of batches) {
      this.#waiting.push({ track, batch });
      this.#count(track, batch.storedBytes + 1);
    }
    this.announce();
  }

  take(): { readonly track: Track; readonly batch: PackedBatch } | undefined {
    const first = this.#waiting.shift();
    if (!first) return undefined;
    this.#count(first.track, -first.batch.storedBytes - 1);
    this.changed.notify();
    return first;
  }

  /** Empties it, and lets all who wait for room go. */
  close(): void {
    this.#isClosed = true;
    this.#waiting = [];
    this.changed.notify();
  }

  #hasRoom(): boolean {
    return this.#isClosed || (this.#bytes < MAX_BYTES && this.#waiting.length < MAX_PIECES);
  }

  #count(track: Track, bytes: number): void {
    this.#bytes += bytes;
    this.#bytesByTrack.set(track.name, this.bytesOf(track) + bytes);
  }
}
