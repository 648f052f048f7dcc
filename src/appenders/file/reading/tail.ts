import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { isComplete, type LogFile, type OpenFile } from '../../../archives/log-files.ts';
import { unpack } from '../../../compression/unpack.ts';
import { readRange } from '../../../platform/read-at.ts';
import { statOf } from '../../../storage/disk.ts';
import { JOURNAL_NAME } from '../../../storage/journal-format.ts';
import { OutputReader } from './log-files.ts';
import { routeSelector } from './routes.ts';

export interface TailOptions {
  /** How many of the last lines to begin with. `Infinity` is all. */
  readonly lines: number;
  readonly follow: boolean;
  /** Only the files of these routes, each its values joined with `/` or a glob. */
  readonly routes?: readonly string[] | undefined;
  /** Ends a `follow` that is waiting for more. */
  readonly signal?: AbortSignal | undefined;
}

export interface TailChunk {
  readonly route: string;
  readonly bytes: Buffer;
}

/** How far a file has been given out. It outlasts the handle, since a file may be compressed meanwhile. */
interface Cursor {
  offset: number;
  /** The bytes just before `offset`. If they are no longer there, the file has been emptied and the journal will say so. */
  last?: Buffer;
  open?: { readonly handle: OpenFile; readonly file: LogFile } | undefined;
}

const POLL_MS = 50;
const LAST_BYTES = 64;
const INVENTORY_MS = 400;
/** With thousands of archives an inventory is slow, so it is taken for at most this share of the time. */
const INVENTORY_SHARE = 0.1;
const BACKWARD_BYTES = 256 * 1024;
/** With many routes, the rest are opened anew each time that they are read. */
const MOST_KEPT_OPEN = 128;

/** Where the last `wanted` lines of a file begin, and how many of them it has. */
async function findLastLines(
  handle: OpenFile,
  file: LogFile,
  wanted: number,
): Promise<{ offset: number; found: number }> {
  if (wanted === 0) return { offset: handle.size, found: 0 };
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
  let length = file.compression ? await collect(unpack(handle.read, file.compression), 0) : handle.size;
  for (let span = BACKWARD_BYTES; !file.compression; span *= 4) {
    starts.length = 0;
    const from = Math.max(length - span, 0);
    length = await collect(readRange(handle.read, from, length), from);
    if (from === 0 || starts.length > wanted) break;
  }
  const lineStarts = [0, ...starts].filter((start) => start < length).slice(-wanted);
  return { offset: lineStarts[0] ?? 0, found: lineStarts.length };
}

async function isContinuous(handle: OpenFile, { offset, last }: Cursor): Promise<boolean> {
  if (!last) return true;
  return (await handle.read(offset - last.length, last.length)).equals(last);
}

async function* atMost(lines: number, chunks: AsyncIterable<TailChunk>): AsyncGenerator<TailChunk> {
  let left = lines;
  for await (const { route, bytes: chunk } of chunks) {
    let end = 0;
    for (let at; left > 0 && (at = chunk.indexOf(10, end)) !== -1; left--) end = at + 1;
    yield { route, bytes: left > 0 ? chunk : chunk.subarray(0, end) };
    if (left === 0) return;
  }
}

/** Gives an appender's output in order, across archives and rolls, without missing or repeating a line. */
export class Tail {
  readonly #reader: OutputReader;
  readonly #options: TailOptions;
  readonly #cursors = new Map<string, Cursor>();
  #done = new Set<string>();

  constructor(reader: OutputReader, options: TailOptions) {
    this.#reader = reader;
    this.#options = options;
  }

  [Symbol.asyncIterator](): AsyncGenerator<TailChunk> {
    const { lines, follow } = this.#options;
    // More lines may arrive between finding the last ones and reading them.
    return follow || lines === Infinity ? this.#chunks() : atMost(lines, this.#chunks());
  }

  async *#chunks(): AsyncGenerator<TailChunk> {
    try {
      while (!(await this.#skipToLastLines())) this.#done.clear();
      for (;;) {
        const journalTime = this.#journalTime();
        const beganMs = performance.now();
        const files = await this.#files();
        const restMs = Math.max(INVENTORY_MS, (performance.now() - beganMs) / INVENTORY_SHARE);
        if (!(yield* this.#readAll(files))) continue;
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
    const stats = statOf(join(this.#reader.stateDir ?? '', JOURNAL_NAME));
    return `${stats?.mtimeMs}:${stats?.size}`;
  }

  async #files(): Promise<LogFile[]> {
    const isWanted = routeSelector(this.#options.routes ?? []);
    return (await this.#reader.inventory()).files.filter(({ route }) => isWanted(route));
  }

  /** False if a roll got in the way. */
  async #skipToLastLines(): Promise<boolean> {
    let wanted = this.#options.lines;
    for (const file of wanted === Infinity ? [] : (await this.#files()).toReversed()) {
      if (wanted === 0 && isComplete(file)) {
        this.#done.add(file.key);
        continue;
      }
      const handle = await this.#reader.openListed(file);
      if (!handle) return false;
      const { offset, found } = await findLastLines(handle, file, wanted).finally(() => handle.close());
      this.#cursors.set(file.key, { offset });
      wanted -= found;
    }
    return true;
  }

  /** False if a file had moved, so that the rest must wait for a new inventory. */
  async *#readAll(files: readonly LogFile[]): AsyncGenerator<TailChunk, boolean> {
    const keys = new Set(files.map(({ key }) => key));
    // An archive's key changes when it is taken into the catalogue, so its file stands for it too.
    const namesOf = ({ key, state, inode, birthMs, modifiedMs }: LogFile): string[] =>
      state === 'archived' ? [key, `${inode}@${birthMs}@${modifiedMs}`] : [key];
    this.#done = new Set(
      files
        .map(namesOf)
        .filter((names) => names.some((name) => this.#done.has(name)))
        .flat(),
    );
    for (const [key, cursor] of this.#cursors) {
      if (keys.has(key)) continue;
      // Retention has taken it, or the appender has taken the same file anew.
      const heir = files.find(
        (file) => file.inode === cursor.open?.file.inode && !this.#cursors.has(file.key),
      );
      if (heir)
        this.#cursors.set(heir.key, { offset: Math.min(cursor.offset, heir.foundLength ?? cursor.offset) });
      else yield* this.#read(cursor, true);
      await this.#forget(key);
    }
    for (const file of files) {
      if (this.#done.has(file.key)) continue;
      const cursor = this.#cursors.get(file.key) ?? { offset: 0 };
      this.#cursors.set(file.key, cursor);
      if (!cursor.open) {
        const handle = await this.#reader.openListed(file);
        if (!handle) return false;
        cursor.open = { handle, file };
      }
      yield* this.#read(cursor, isComplete(file));
      if (isComplete(file)) {
        this.#done.add(file.key);
        await this.#forget(file.key);
      } else if (this.#cursors.size > MOST_KEPT_OPEN) {
        await cursor.open.handle.close();
        cursor.open = undefined;
      }
    }
    return true;
  }

  /** From a file that may be in the middle of a write, only whole lines are given. */
  async *#read(cursor: Cursor, isFinished: boolean): AsyncGenerator<TailChunk> {
    if (!cursor.open) return;
    const { handle, file } = cursor.open;
    if (!file.compression && !(await isContinuous(handle, cursor))) return;
    let skip = file.compression ? cursor.offset : 0;
    let held: Buffer[] = [];
    try {
      for await (const whole of file.compression
        ? unpack(handle.read, file.compression)
        : readRange(handle.read, cursor.offset, Infinity)) {
        const chunk = whole.subarray(skip);
        skip = Math.max(skip - whole.length, 0);
        const end =
          isFinished || !this.#reader.settings.writesLines ? chunk.length : chunk.lastIndexOf(10) + 1;
        for (const bytes of end > 0 ? [...held, chunk.subarray(0, end)] : []) {
          cursor.offset += bytes.length;
          if (bytes.length === 0) continue;
          cursor.last = Buffer.from(bytes.subarray(-LAST_BYTES));
          yield { route: file.route, bytes };
        }
        held = [...(end > 0 ? [] : held), chunk.subarray(end)];
      }
    } catch (cause) {
      throw new Error(`Cannot read ${file.path}`, { cause });
    }
  }

  async #forget(key: string): Promise<void> {
    await this.#cursors.get(key)?.open?.handle.close();
    this.#cursors.delete(key);
  }
}
