import type { FileHandle } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { unpack } from '../../../compression/unpack.ts';
import { statOf } from '../../../storage/disk.ts';
import { JOURNAL_NAME } from '../../../storage/journal-format.ts';
import { readerOf, readRange } from '../../../platform/read-at.ts';
import type { Settings } from '../settings.ts';
import { openPiece, type Piece, takeInventory } from './inventory.ts';

export interface TailOptions {
  /** How many of the last lines to begin with. `Infinity` is all. */
  readonly lines: number;
  readonly follow: boolean;
  /** Only this route's files, by its values joined with `/`. */
  readonly route?: string | undefined;
  /** Ends a `follow` that is waiting for more. */
  readonly signal?: AbortSignal | undefined;
}

/** How far a piece has been given out. It outlasts the handle, since a piece may be compressed meanwhile. */
interface Cursor {
  offset: number;
  /** The bytes just before `offset`. If they are no longer there, the file has been emptied and the journal will say so. */
  last?: Buffer;
  open?: { readonly handle: FileHandle; readonly piece: Piece } | undefined;
}

const POLL_MS = 50;
const LAST_BYTES = 64;
const INVENTORY_MS = 400;
/** With thousands of archives an inventory is slow, so it is taken for at most this share of the time. */
const INVENTORY_SHARE = 0.1;
const BACKWARD_BYTES = 256 * 1024;
/** With many routes, the rest are opened anew each time that they are read. */
const MOST_KEPT_OPEN = 128;

/** Where the last `wanted` lines of a piece begin, and how many of them it has. */
async function findLastLines(
  handle: FileHandle,
  piece: Piece,
  wanted: number,
): Promise<{ offset: number; found: number }> {
  if (wanted === 0) return { offset: (await handle.stat()).size, found: 0 };
  const starts: number[] = [];
  const collect = async (chunks: AsyncIterable<Buffer>, from: number): Promise<number> => {
    let at = from;
    for await (const chunk of chunks) {
      for (let end = chunk.indexOf(10); end !== -1; end = chunk.indexOf(10, end + 1))
        starts.push(at + end + 1);
      if (starts.length > 2 * wanted + 1000) starts.splice(0, starts.length - wanted - 1);
      at += chunk.length;
    }
    return at;
  };
  let length = piece.compression
    ? await collect(unpack(readerOf(handle), piece.compression), 0)
    : (await handle.stat()).size;
  for (let span = BACKWARD_BYTES; !piece.compression; span *= 4) {
    starts.length = 0;
    const from = Math.max(length - span, 0);
    length = await collect(readRange(readerOf(handle), from, length), from);
    if (from === 0 || starts.length > wanted) break;
  }
  const lineStarts = [0, ...starts].filter((start) => start < length).slice(-wanted);
  return { offset: lineStarts[0] ?? 0, found: lineStarts.length };
}

async function isContinuous(handle: FileHandle, { offset, last }: Cursor): Promise<boolean> {
  if (!last) return true;
  const { buffer, bytesRead } = await handle.read(
    Buffer.alloc(last.length),
    0,
    last.length,
    offset - last.length,
  );
  return bytesRead === last.length && buffer.equals(last);
}

async function* atMost(lines: number, chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let left = lines;
  for await (const chunk of chunks) {
    let end = 0;
    for (let at; left > 0 && (at = chunk.indexOf(10, end)) !== -1; left--) end = at + 1;
    yield left > 0 ? chunk : chunk.subarray(0, end);
    if (left === 0) return;
  }
}

/** Gives an appender's output in order, across archives and rolls, without missing or repeating a line. */
export class Tail {
  readonly #settings: Settings;
  readonly #stateDir: string;
  readonly #options: TailOptions;
  readonly #cursors = new Map<string, Cursor>();
  #done = new Set<string>();

  constructor(settings: Settings, stateDir: string, options: TailOptions) {
    this.#settings = settings;
    this.#stateDir = stateDir;
    this.#options = options;
  }

  [Symbol.asyncIterator](): AsyncGenerator<Buffer> {
    const { lines, follow } = this.#options;
    // More lines may arrive between finding the last ones and reading them.
    return follow || lines === Infinity ? this.#chunks() : atMost(lines, this.#chunks());
  }

  async *#chunks(): AsyncGenerator<Buffer> {
    try {
      while (!(await this.#skipToLastLines())) this.#done.clear();
      for (;;) {
        const journalTime = this.#journalTime();
        const beganMs = performance.now();
        const pieces = await this.#pieces();
        const restMs = Math.max(INVENTORY_MS, (performance.now() - beganMs) / INVENTORY_SHARE);
        if (!(yield* this.#readAll(pieces))) continue;
        if (!this.#options.follow) return;
        // Open files are cheap to follow; the journal is read again only when it has changed, and not too often.
        for (
          let waitedMs = 0;
          waitedMs < restMs || this.#journalTime() === journalTime;
          waitedMs += POLL_MS
        ) {
          await sleep(POLL_MS);
          if (this.#options.signal?.aborted) return;
          for (const cursor of this.#cursors.values()) yield* this.#read(cursor, false);
        }
      }
    } finally {
      for (const { open } of this.#cursors.values()) await open?.handle.close();
    }
  }

  #journalTime(): string {
    const stats = statOf(join(this.#stateDir, JOURNAL_NAME));
    return `${stats?.mtimeMs}:${stats?.size}`;
  }

  async #pieces(): Promise<Piece[]> {
    const { route } = this.#options;
    const wanted = route === undefined ? undefined : this.#settings.naming.routeOf(route.split('/'));
    const { pieces } = await takeInventory(this.#settings, this.#stateDir);
    return pieces.filter((piece) => wanted === undefined || piece.route === wanted || piece.route === route);
  }

  /** False if a roll got in the way. */
  async #skipToLastLines(): Promise<boolean> {
    let wanted = this.#options.lines;
    for (const piece of wanted === Infinity ? [] : (await this.#pieces()).toReversed()) {
      if (wanted === 0 && piece.state === 'finished') {
        this.#done.add(piece.key);
        continue;
      }
      const handle = await openPiece(piece);
      if (!handle) return false;
      const { offset, found } = await findLastLines(handle, piece, wanted).finally(() => handle.close());
      this.#cursors.set(piece.key, { offset });
      wanted -= found;
    }
    return true;
  }

  /** False if a piece had moved, so that the rest must wait for a new inventory. */
  async *#readAll(pieces: readonly Piece[]): AsyncGenerator<Buffer, boolean> {
    const keys = new Set(pieces.map(({ key }) => key));
    // An archive's key changes when it is too old to stay on record, so its file stands for it too.
    const namesOf = ({ key, inode, birthMs, mtimeMs }: Piece): string[] =>
      mtimeMs === undefined ? [key] : [key, `${inode}@${birthMs}@${mtimeMs}`];
    this.#done = new Set(
      pieces
        .map(namesOf)
        .filter((names) => names.some((name) => this.#done.has(name)))
        .flat(),
    );
    for (const [key, cursor] of this.#cursors) {
      if (keys.has(key)) continue;
      // Retention has taken it, or the appender has taken the same file anew.
      const heir = pieces.find(
        (piece) => piece.inode === cursor.open?.piece.inode && !this.#cursors.has(piece.key),
      );
      if (heir)
        this.#cursors.set(heir.key, { offset: Math.min(cursor.offset, heir.foundLength ?? cursor.offset) });
      else yield* this.#read(cursor, true);
      await this.#forget(key);
    }
    for (const piece of pieces) {
      if (this.#done.has(piece.key)) continue;
      const cursor = this.#cursors.get(piece.key) ?? { offset: 0 };
      this.#cursors.set(piece.key, cursor);
      if (!cursor.open) {
        const handle = await openPiece(piece);
        if (!handle) return false;
        cursor.open = { handle, piece };
      }
      yield* this.#read(cursor, piece.state === 'finished');
      if (piece.state === 'finished') {
        this.#done.add(piece.key);
        await this.#forget(piece.key);
      } else if (this.#cursors.size > MOST_KEPT_OPEN) {
        await cursor.open.handle.close();
        cursor.open = undefined;
      }
    }
    return true;
  }

  /** From a file that may be in the middle of a write, only whole lines are given. */
  async *#read(cursor: Cursor, isFinished: boolean): AsyncGenerator<Buffer> {
    if (!cursor.open) return;
    const { handle, piece } = cursor.open;
    if (!piece.compression && !(await isContinuous(handle, cursor))) return;
    let skip = piece.compression ? cursor.offset : 0;
    let held: Buffer[] = [];
    try {
      for await (const whole of piece.compression
        ? unpack(readerOf(handle), piece.compression)
        : readRange(readerOf(handle), cursor.offset, Infinity)) {
        const chunk = whole.subarray(skip);
        skip = Math.max(skip - whole.length, 0);
        const end = isFinished || !this.#settings.writesLines ? chunk.length : chunk.lastIndexOf(10) + 1;
        for (const bytes of end > 0 ? [...held, chunk.subarray(0, end)] : []) {
          cursor.offset += bytes.length;
          if (bytes.length > 0) cursor.last = Buffer.from(bytes.subarray(-LAST_BYTES));
          yield bytes;
        }
        held = [...(end > 0 ? [] : held), chunk.subarray(end)];
      }
    } catch (cause) {
      throw new Error(`Cannot read ${piece.path}`, { cause });
    }
  }

  async #forget(key: string): Promise<void> {
    await this.#cursors.get(key)?.open?.handle.close();
    this.#cursors.delete(key);
  }
}
