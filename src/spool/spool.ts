import { randomBytes } from 'node:crypto';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import {
  type Disk,
  makeFolder,
  O_CREAT,
  O_RDONLY,
  O_RDWR,
  statOf,
  syncPath,
  unlessMissing,
  usingFile,
  writeFully,
} from '../storage/disk.ts';

/** One file of the spool, and one partition. It starts at the start of a line. */
export interface Segment {
  /** Ids sort in the order of the input. The random part keeps a new segment from inheriting an old one's positions. */
  readonly id: string;
  length: number;
  isFinished: boolean;
}

const SEGMENT_BYTES = 16 * 1024 * 1024;
const EXTENSION = '.spool';

/** Input that cannot be read twice, kept on disk until every appender has committed it. */
export class Spool {
  readonly segments: Segment[] = [];
  readonly #disk: Disk;
  readonly #folder: string;
  readonly #unsynced = new Set<Segment>();
  #writing: { segment: Segment; fd: number } | undefined;
  #hasNewNames = true;

  /** What an earlier run left is finished: its last line will get no end from this run's input. */
  constructor(disk: Disk, folder: string) {
    this.#disk = disk;
    this.#folder = folder;
    const names = unlessMissing(() => readdirSync(folder))?.filter((name) => name.endsWith(EXTENSION)) ?? [];
    for (const name of names.sort()) {
      const segment = {
        id: name.slice(0, -EXTENSION.length),
        length: statOf(join(folder, name))?.size ?? 0,
        isFinished: true,
      };
      this.segments.push(segment);
      this.#unsynced.add(segment);
    }
  }

  get bytes(): number {
    return this.segments.reduce((sum, { length }) => sum + length, 0);
  }

  find(id: string): Segment | undefined {
    return this.segments.find((segment) => segment.id === id);
  }

  /** Saves some of `chunk`, and returns the rest. If it throws, none of it counts as saved. */
  append(chunk: Buffer): Buffer {
    const { segment, fd } = (this.#writing ??= this.#begin());
    const lineEnd = segment.length >= SEGMENT_BYTES ? chunk.indexOf(10) + 1 : 0;
    const length = lineEnd || (segment.length >= 4 * SEGMENT_BYTES ? 0 : chunk.length);
    writeFully(this.#disk, fd, chunk.subarray(0, length), segment.length);
    segment.length += length;
    this.#unsynced.add(segment);
    if (lineEnd > 0 || length === 0) this.finish();
    return chunk.subarray(length);
  }

  /** Ends the segment being written, if there is one, and returns its id. */
  finish(): string | undefined {
    const writing = this.#writing;
    this.#writing = undefined;
    if (!writing) return undefined;
    writing.segment.isFinished = true;
    this.#disk.close(writing.fd);
    return writing.segment.id;
  }

  resume(id: string | undefined): void {
    const segment = this.segments.at(-1);
    if (!segment || segment.id !== id) return;
    this.#writing = { segment, fd: this.#disk.open(this.#pathOf(segment), O_RDWR) };
    segment.isFinished = false;
  }

  read(segment: Segment, into: Buffer, position: number): Buffer {
    const wanted = into.subarray(0, Math.max(segment.length - position, 0));
    const read = (fd: number): Buffer => into.subarray(0, this.#disk.read(fd, wanted, position));
    if (segment === this.#writing?.segment) return read(this.#writing.fd);
    return usingFile(this.#disk, this.#disk.open(this.#pathOf(segment), O_RDONLY), read);
  }

  async sync(): Promise<void> {
    if (this.#unsynced.size === 0) return;
    for (const segment of this.segments.filter((each) => this.#unsynced.has(each))) {
      if (this.#unsynced.delete(segment)) await syncPath(this.#disk, this.#pathOf(segment));
    }
    if (!this.#hasNewNames) return;
    this.#hasNewNames = false;
    await syncPath(this.#disk, this.#folder).catch((error: unknown) => {
      this.#hasNewNames = true;
      throw error;
    });
  }

  /** Disowns all that lies past these lengths. A segment that has none is left empty, for `discard` to delete. */
  cutBack(lengths: ReadonlyMap<string, number>): void {
    this.finish();
    for (const segment of this.segments)
      segment.length = Math.min(segment.length, lengths.get(segment.id) ?? 0);
  }

  /** Deletes the oldest finished segments for which `isDelivered` holds. */
  discard(isDelivered: (segment: Segment) => boolean): void {
    for (let [oldest] = this.segments; oldest?.isFinished && isDelivered(oldest); [oldest] = this.segments) {
      this.#disk.unlink(this.#pathOf(oldest));
      this.#unsynced.delete(oldest);
      this.segments.shift();
    }
  }

  #begin(): { segment: Segment; fd: number } {
    const number = Number.parseInt(this.segments.at(-1)?.id ?? '0', 10) + 1;
    const segment = {
      id: `${String(number).padStart(12, '0')}-${randomBytes(4).toString('hex')}`,
      length: 0,
      isFinished: false,
    };
    makeFolder(this.#disk, this.#folder, 0o700);
    const fd = this.#disk.open(this.#pathOf(segment), O_RDWR | O_CREAT, 0o600);
    this.segments.push(segment);
    this.#hasNewNames = true;
    return { segment, fd };
  }

  #pathOf({ id }: Segment): string {
    return join(this.#folder, id + EXTENSION);
  }
}
