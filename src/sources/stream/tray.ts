import { Signal } from '../../platform/async.ts';
import type { Track } from './place.ts';
import type { Piece } from './unpacker.ts';

const MOST_BYTES = 6 * 1024 * 1024;
const MOST_PIECES = 20_000;
/** How many partitions fetch a backlog at once. */
const MOST_RESERVATIONS = 3;

/** What a reader's fetchers have brought and it has not read yet, still compressed. */
export class Tray {
  readonly changed = new Signal();
  readonly #wake: () => void;
  #waiting: { readonly track: Track; readonly piece: Piece }[] = [];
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

  /** A track with nothing in the tray may always wait for one message, so a backlog in others does not starve it. */
  roomFor(track: Track): Promise<void> {
    return this.changed.until(() => this.#hasRoom() || this.bytesOf(track) === 0);
  }

  /** Waits for a turn to fetch in bulk, and gives the function that ends it. */
  async reserve(): Promise<() => void> {
    while (!this.#isClosed && (!this.#hasRoom() || this.#reservations >= MOST_RESERVATIONS))
      await this.changed.wait();
    this.#reservations += 1;
    return () => {
      this.#reservations -= 1;
      this.changed.notify();
    };
  }

  add(track: Track, pieces: readonly Piece[]): void {
    for (const piece of pieces) {
      this.#waiting.push({ track, piece });
      this.#count(track, piece.storedBytes + 1);
    }
    this.announce();
  }

  take(): { readonly track: Track; readonly piece: Piece } | undefined {
    const first = this.#waiting.shift();
    if (!first) return undefined;
    this.#count(first.track, -first.piece.storedBytes - 1);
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
    return this.#isClosed || (this.#bytes < MOST_BYTES && this.#waiting.length < MOST_PIECES);
  }

  #count(track: Track, bytes: number): void {
    this.#bytes += bytes;
    this.#bytesByTrack.set(track.name, this.bytesOf(track) + bytes);
  }
}
