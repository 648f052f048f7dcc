import { posix } from 'node:path';
import type { FileEntryWithStats, Stats } from 'ssh2';
import { codeOf } from '../../../platform/errors.ts';
import { isBelow, pathIn } from '../../../tailing/files/paths.ts';
import { MOST_ENTRIES } from '../../../tailing/files/scan.ts';
import {
  type Entry,
  type FailedEntry,
  isMissing,
  kindOf,
  type OpenFile,
  pathError,
  type Select,
  type Tree,
} from '../../../tailing/files/tree.ts';
import type { Session } from './session.ts';

/** OpenSSH gives up to 255 KB at a time. A server that gives less is asked again for the rest. */
const READ_BYTES = 128 * 1024;
const MOST_NAME_LENGTH = 255;

function entryOf(name: string, { mode, size = 0, mtime = 0 }: Partial<Stats>): Entry {
  return { name, kind: kindOf(mode ?? 0), size, mtimeMs: mtime * 1000, inode: 0, mode: mode && mode & 0o777 };
}

function unlessEnded(error: unknown): undefined {
  if (codeOf(error) !== 'EOF') throw error;
}

export class SftpTree implements Tree {
  readonly width = 16;
  readonly #session: Session;

  constructor(session: Session) {
    this.#session = session;
  }

  realPath(path: string): Promise<string> {
    return this.#session.ask((sftp, done) => sftp.realpath(path, done));
  }

  async entry(realPath: string): Promise<Entry> {
    return entryOf(posix.basename(realPath), await this.#stat(realPath));
  }

  async *entries(realPath: string, select: Select): AsyncGenerator<(Entry | FailedEntry)[]> {
    const all = await this.#readFolder(realPath);
    // OpenSSH leaves out what it may not look at, so a folder that cannot be entered seems empty.
    if (all.length === 0) await this.#stat(pathIn(realPath, '.'));
    const isFile = ({ kind }: Entry): boolean => kind === 'file';
    const wanted = [...select(all.filter(isFile)), ...all.filter((entry) => !isFile(entry))];
    const entries: (Entry | FailedEntry)[] = [];
    for (const entry of wanted) {
      const isPlain = isName(entry.name) && !entry.name.includes('\ufffd');
      entries.push(isPlain ? entry : await this.#doubt(realPath, entry));
    }
    yield entries;
  }

  async open(path: string): Promise<OpenFile> {
    // The server would wait for ever on opening a pipe.
    if (!(await this.#stat(path)).isFile()) throw pathError('IRREGULAR');
    const handle = await this.#session.ask<Buffer>((sftp, done) => sftp.open(path, 'r', done));
    const close = (): void => this.#close(handle);
    try {
      const { size, mtimeMs, inode } = entryOf(
        '',
        await this.#session.ask<Stats>((sftp, done) => sftp.fstat(handle, done)),
      );
      const bytesAt = (position: number, length: number): Promise<Buffer> =>
        this.#read(handle, position, length);
      return { facts: { size, mtimeMs, inode }, bytesAt, block: bytesAt, close };
    } catch (error) {
      close();
      throw error;
    }
  }

  #stat(path: string): Promise<Stats> {
    return this.#session.ask((sftp, done) => sftp.stat(path, done));
  }

  /** Nothing was written, so a failure to close loses nothing. */
  #close(handle: Buffer): void {
    this.#session.ask((sftp, done) => sftp.close(handle, done)).catch(() => {});
  }

  async #readFolder(path: string): Promise<Entry[]> {
    const handle = await this.#session.ask<Buffer>((sftp, done) => sftp.opendir(path, done));
    const entries: Entry[] = [];
    try {
      for (let rounds = 0; rounds < MOST_ENTRIES && entries.length <= MOST_ENTRIES; rounds++) {
        const some = await this.#session
          .ask<FileEntryWithStats[]>((sftp, done) => sftp.readdir(handle, done))
          .catch(unlessEnded);
        if (!some) return entries;
        for (const { filename, attrs } of some)
          entries.push(entryOf(filename.slice(0, MOST_NAME_LENGTH + 1), attrs));
      }
      throw pathError('LARGE', `it holds more than ${MOST_ENTRIES} names`);
    } finally {
      this.#close(handle);
    }
  }

  /** The library reads names as UTF-8, and a name that was not no longer leads to its file. */
  async #doubt(folder: string, entry: Entry): Promise<Entry | FailedEntry> {
    if (!isName(entry.name))
      return { name: encodeURIComponent(entry.name) || '?', kind: 'failed', error: pathError('UNSAFE') };
    try {
      await this.#stat(pathIn(folder, entry.name));
      return entry;
    } catch (error) {
      const advice = pathError('EILSEQ', 'its name is not UTF-8: rename it, or use an agent');
      return { name: entry.name, kind: 'failed', error: isMissing(error) ? advice : error };
    }
  }

  async #read(handle: Buffer, position: number, length: number): Promise<Buffer> {
    const buffer = Buffer.allocUnsafe(length);
    const fill = async (from: number, to: number): Promise<number> => {
      const count = await this.#session
        .ask<number>((sftp, done) => sftp.read(handle, buffer, from, to - from, position + from, done))
        .catch(unlessEnded);
      if (!count) return from;
      return from + count < to ? fill(from + count, to) : length;
    };
    const starts = Array.from({ length: Math.ceil(length / READ_BYTES) }, (_, at) => at * READ_BYTES);
    const ends = await Promise.all(starts.map((from) => fill(from, Math.min(from + READ_BYTES, length))));
    return buffer.subarray(0, Math.min(length, ...ends));
  }
}

function isName(name: string): boolean {
  return name.length <= MOST_NAME_LENGTH && !name.includes('/') && isBelow(name);
}
