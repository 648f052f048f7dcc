// This machine's files, perhaps confined to some folders. Small calls block, as that is several times faster.
import * as fs from 'node:fs';
import { basename, dirname } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { promisify } from 'node:util';
import { fsPath, isWithin, nameFrom, pathIn } from './paths.ts';
import type { FileFacts } from './transport.ts';
import {
  type Entry,
  type FailedEntry,
  isMissing,
  kindOf,
  type OpenFile,
  pathError,
  type Select,
  type Tree,
} from './tree.ts';

const { O_RDONLY, O_NONBLOCK, O_NOCTTY, O_NOFOLLOW, O_DIRECTORY } = fs.constants;
const LONGEST_TURN_MS = 10;
const NAMES_AT_ONCE = 500;
const MOST_BLOCKING_BYTES = 128 * 1024;
const read = promisify(fs.read);

export interface Confinement {
  /** Real paths. Nothing outside them is listed, opened or even said to exist. */
  readonly roots?: readonly string[];
  /** Real paths that count as outside. */
  readonly hidden?: readonly string[];
  /** Files that count as outside under any name, each as `identityOf` gives it. */
  readonly secrets?: readonly string[];
  /** Lets it change the process's working folder for a moment, which halves the time that a listing takes. */
  readonly ownsProcess?: boolean;
}

type Allocate = (length: number) => Buffer;

function factsOf({ size, mtimeMs, ino }: fs.Stats): FileFacts {
  return { size, mtimeMs: Math.floor(mtimeMs), inode: ino };
}

function entryOf(name: string, { mode, size, mtimeMs, ino }: fs.Stats): Entry {
  return { name, kind: kindOf(mode), size, mtimeMs: Math.floor(mtimeMs), inode: ino, mode: mode & 0o777 };
}

export const identityOf = ({ dev, ino }: fs.Stats): string => `${dev}:${ino}`;

export const realPathOf = (path: string): string => nameFrom(fs.realpathSync.native(fsPath(path), 'buffer'));

/** The names of a folder's regular files, and of everything else. */
function namesIn(folder: string): Record<'files' | 'others', { name: string }[]> {
  const all = fs.readdirSync(fsPath(folder), { withFileTypes: true });
  if (!all.some(({ name }) => name.includes('\ufffd')))
    return { files: all.filter((entry) => entry.isFile()), others: all.filter((entry) => !entry.isFile()) };
  const exact = fs.readdirSync(fsPath(folder), { withFileTypes: true, encoding: 'buffer' });
  const named = (areFiles: boolean): { name: string }[] =>
    exact.filter((entry) => entry.isFile() === areFiles).map(({ name }) => ({ name: nameFrom(name) }));
  return { files: named(true), others: named(false) };
}

function entriesOf(prefix: string, names: { name: string }[]): (Entry | FailedEntry)[] {
  const entries: (Entry | FailedEntry)[] = [];
  for (const { name } of names) {
    try {
      entries.push(entryOf(name, fs.lstatSync(fsPath(prefix + name))));
    } catch (error) {
      if (!isMissing(error)) entries.push({ name, kind: 'failed', error });
    }
  }
  return entries;
}

export class LocalTree implements Tree {
  readonly width = 1;
  readonly #confinement: Confinement;
  readonly #allocate: Allocate;
  #turnEndsAt = performance.now() + LONGEST_TURN_MS;

  /** `allocate` gives a block its memory, for a consumer that is done with each before it asks for the next. */
  constructor(confinement: Confinement = {}, allocate: Allocate = (length) => Buffer.allocUnsafe(length)) {
    this.#confinement = confinement;
    this.#allocate = allocate;
  }

  async realPath(path: string): Promise<string> {
    await this.#giveWay();
    return this.#resolve(path);
  }

  async entry(realPath: string): Promise<Entry> {
    const name = basename(this.#confine(realPath));
    if (this.#confinement.roots?.includes(realPath)) return entryOf(name, fs.lstatSync(fsPath(realPath)));
    return this.#inFolder(dirname(realPath), (prefix) => entryOf(name, fs.lstatSync(fsPath(prefix + name))));
  }

  async *entries(realPath: string, select: Select): AsyncGenerator<(Entry | FailedEntry)[]> {
    const { files, others } = this.#inFolder(realPath, (prefix) => namesIn(`${prefix}.`));
    let wanted = select(files).concat(others);
    for (const path of this.#confinement.hidden ?? []) {
      if (dirname(path) === realPath) wanted = wanted.filter(({ name }) => name !== basename(path));
    }
    for (let at = 0; at < wanted.length; at += NAMES_AT_ONCE) {
      await this.#giveWay();
      yield this.#inFolder(realPath, (prefix) => entriesOf(prefix, wanted.slice(at, at + NAMES_AT_ONCE)));
    }
    await this.#giveWay();
  }

  async open(path: string): Promise<OpenFile> {
    await this.#giveWay();
    const realPath = this.#confinement.roots ? this.#resolve(path) : path;
    // Merely opening a pipe or a device can have effects.
    if (!fs.statSync(fsPath(realPath)).isFile()) throw pathError('IRREGULAR');
    const fd = this.#open(realPath, O_NONBLOCK | O_NOCTTY);
    try {
      const stats = fs.fstatSync(fd);
      if (!stats.isFile()) throw pathError('IRREGULAR');
      if (this.#confinement.secrets?.includes(identityOf(stats))) throw pathError('SECRET');
      return openFile(fd, factsOf(stats), this.#allocate);
    } catch (error) {
      fs.closeSync(fd);
      throw error;
    }
  }

  #confine(realPath: string): string {
    const { roots, hidden = [] } = this.#confinement;
    const holds = (folder: string): boolean => isWithin(folder, realPath);
    if (roots && (!roots.some(holds) || hidden.some(holds))) throw pathError('OUTSIDE');
    return realPath;
  }

  #resolve(path: string): string {
    let realPath: string;
    try {
      realPath = realPathOf(path);
    } catch (error) {
      // Why a path cannot be resolved is told only if the folder that it would be in may be seen.
      if (this.#confinement.roots?.includes(path) === false && dirname(path) !== path)
        this.#resolve(dirname(path));
      throw error;
    }
    return this.#confine(realPath);
  }

  /** A folder on the way can become a link at any moment, so what counts is where the open file turns out to be. */
  #open(realPath: string, flags: number): number {
    if (!this.#confinement.roots) return fs.openSync(fsPath(realPath), O_RDONLY | flags);
    const fd = fs.openSync(fsPath(realPath), O_RDONLY | O_NOFOLLOW | flags);
    try {
      this.#confine(whereIs(fd, realPath));
      return fd;
    } catch (error) {
      fs.closeSync(fd);
      throw error;
    }
  }

  /** Gives `work` what to put before a name in the folder, which no rename or link can lead outside. */
  #inFolder<T>(realPath: string, work: (prefix: string) => T): T {
    if (!this.#confinement.roots) return work(pathIn(realPath, ''));
    const fd = this.#open(realPath, O_DIRECTORY);
    try {
      if (process.platform === 'linux')
        return this.#confinement.ownsProcess
          ? standingIn(`/proc/self/fd/${fd}`, work)
          : work(`/proc/self/fd/${fd}/`);
      const result = work(pathIn(realPath, ''));
      this.#confine(whereIs(fd, realPath));
      return result;
    } finally {
      fs.closeSync(fd);
    }
  }

  async #giveWay(): Promise<void> {
    if (performance.now() < this.#turnEndsAt) return;
    await setImmediate();
    this.#turnEndsAt = performance.now() + LONGEST_TURN_MS;
  }
}

function standingIn<T>(folder: string, work: (prefix: string) => T): T {
  process.chdir(folder);
  try {
    return work('');
  } finally {
    process.chdir('/');
  }
}

/** Linux knows. Elsewhere the best that can be done is to see that the path still leads to this file. */
function whereIs(fd: number, path: string): string {
  if (process.platform === 'linux') return nameFrom(fs.readlinkSync(`/proc/self/fd/${fd}`, 'buffer'));
  const realPath = realPathOf(path);
  const [opened, named] = [fs.fstatSync(fd), fs.lstatSync(fsPath(realPath))];
  if (opened.ino !== named.ino || opened.dev !== named.dev) throw pathError('ENOENT');
  return realPath;
}

function openFile(fd: number, facts: FileFacts, allocate: Allocate): OpenFile {
  const fill = async (buffer: Buffer, position: number): Promise<Buffer> => {
    let filled = 0;
    while (filled < buffer.length) {
      const wanted = buffer.length - filled;
      const count =
        wanted <= MOST_BLOCKING_BYTES
          ? fs.readSync(fd, buffer, filled, wanted, position + filled)
          : (await read(fd, buffer, filled, wanted, position + filled)).bytesRead;
      if (count === 0) return buffer.subarray(0, filled);
      filled += count;
    }
    return buffer;
  };
  return {
    facts,
    bytesAt: (position, length) => fill(Buffer.allocUnsafe(length), position),
    block: (position, length) => fill(allocate(length), position),
    close: () => fs.closeSync(fd),
  };
}
