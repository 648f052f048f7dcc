import fs from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { codeOf } from '../platform/errors.ts';

/**
 * The calls that state and output depend on, passed in so that tests can fail each one. They block, which is twice as
 * fast as streams, so they stay off the main thread. Those that return a promise use the thread pool.
 */
export interface Disk {
  /** Changes when the machine restarts, after which whatever was not synced may be gone. */
  readonly bootId: string;
  readonly open: (path: string, flags: number, mode?: number) => number;
  readonly close: (fd: number) => void;
  readonly read: (fd: number, into: Uint8Array, position: number) => number;
  readonly readInBackground: (fd: number, into: Uint8Array, position: number) => Promise<number>;
  /** May write fewer bytes than it is given. */
  readonly write: (fd: number, bytes: Uint8Array, position: number) => number;
  readonly writeInBackground: (fd: number, parts: readonly Uint8Array[], position: number) => Promise<number>;
  readonly truncate: (fd: number, length: number) => void;
  readonly sync: (fd: number) => Promise<void>;
  readonly syncNow: (fd: number) => void;
  readonly rename: (from: string, to: string) => void;
  readonly unlink: (path: string) => void;
  readonly mkdir: (path: string, mode: number) => void;
  readonly rmdir: (path: string) => void;
}

export const { O_APPEND, O_CREAT, O_NONBLOCK, O_RDONLY, O_RDWR, O_TRUNC, O_WRONLY } = fs.constants;

const readAsync = promisify(fs.read);
const writeAsync = promisify(fs.writev);
const BOOT_ID_PATH = '/proc/sys/kernel/random/boot_id';

export const systemDisk: Disk = {
  // Where the system gives no boot id, every crash is treated as a power failure.
  bootId:
    process.platform === 'linux' ? fs.readFileSync(BOOT_ID_PATH, 'latin1').trim() : String(Math.random()),
  open: fs.openSync,
  close: fs.closeSync,
  read: (fd, into, position) => fs.readSync(fd, into, 0, into.length, position),
  readInBackground: async (fd, into, position) =>
    (await readAsync(fd, into, 0, into.length, position)).bytesRead,
  write: (fd, bytes, position) => fs.writeSync(fd, bytes, 0, bytes.length, position),
  writeInBackground: async (fd, parts, position) => (await writeAsync(fd, parts, position)).bytesWritten,
  truncate: fs.ftruncateSync,
  sync: promisify(fs.fdatasync),
  syncNow: fs.fsyncSync,
  rename: fs.renameSync,
  unlink: fs.unlinkSync,
  mkdir: (path, mode) => fs.mkdirSync(path, mode),
  rmdir: fs.rmdirSync,
};

export function writeFully(disk: Disk, fd: number, bytes: Uint8Array, position: number): void {
  let done = 0;
  while (done < bytes.length)
    done += disk.write(fd, done === 0 ? bytes : bytes.subarray(done), position + done);
}

/** Reads `length` bytes, or as many as there are. */
export function readAt(disk: Disk, fd: number, position: number, length: number): Buffer {
  const bytes = Buffer.allocUnsafe(length);
  let done = 0;
  while (done < length) {
    const count = disk.read(fd, bytes.subarray(done), position + done);
    if (count === 0) break;
    done += count;
  }
  return bytes.subarray(0, done);
}

export function usingFile<T>(disk: Disk, fd: number, work: (fd: number) => T): T {
  try {
    return work(fd);
  } finally {
    disk.close(fd);
  }
}

export async function holdingFile<T>(disk: Disk, fd: number, work: (fd: number) => Promise<T>): Promise<T> {
  try {
    return await work(fd);
  } finally {
    disk.close(fd);
  }
}

/** Makes a file's content, or a folder's list of names, durable. */
export function syncPath(disk: Disk, path: string): Promise<void> {
  return holdingFile(disk, disk.open(path, O_RDONLY), (fd) => disk.sync(fd));
}

export function syncPathNow(disk: Disk, path: string): void {
  usingFile(disk, disk.open(path, O_RDONLY), (fd) => disk.syncNow(fd));
}

const durableFolders = new WeakMap<Disk, Set<string>>();
const MOST_REMEMBERED_FOLDERS = 10_000;

/** Creates a folder and its parents, durably. One that exists is synced too, once: a crash may have come in between. */
export function makeFolder(disk: Disk, path: string, mode = 0o755): void {
  const durable = durableFolders.get(disk) ?? new Set();
  const exists = fs.existsSync(path);
  if (dirname(path) === path || (exists && durable.has(path))) return;
  makeFolder(disk, dirname(path));
  try {
    if (!exists) disk.mkdir(path, mode);
    syncPathNow(disk, dirname(path));
  } catch (error) {
    // Not every folder above ours can be opened, or synced.
    if (isDeviceFailure(error) || !fs.existsSync(path)) throw error;
  }
  if (durable.size >= MOST_REMEMBERED_FOLDERS) durable.clear();
  durableFolders.set(disk, durable.add(path));
}

/** Whether data may have been lost, as opposed to a call that is not allowed or not offered. */
export function isDeviceFailure(error: unknown): boolean {
  return ['EIO', 'ENOSPC', 'EDQUOT'].includes(codeOf(error) ?? '');
}

/** Writes a private file so that, whatever happens, the path holds either all the old bytes or all the new. */
export function replaceFile(disk: Disk, path: string, bytes: Uint8Array): void {
  const temporary = `${path}.tmp`;
  usingFile(disk, disk.open(temporary, O_WRONLY | O_CREAT | O_TRUNC, 0o600), (fd) => {
    writeFully(disk, fd, bytes, 0);
    disk.syncNow(fd);
  });
  disk.rename(temporary, path);
  syncPathNow(disk, dirname(path));
}

/** The result of `work`, or undefined if the path that it needs is not there. */
export function unlessMissing<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch (error) {
    if (codeOf(error) === 'ENOENT' || codeOf(error) === 'ENOTDIR') return undefined;
    throw error;
  }
}

const QUIETLY = { throwIfNoEntry: false } as const;

export function statOf(path: string): fs.Stats | undefined {
  return unlessMissing(() => fs.statSync(path, QUIETLY));
}

/** Whether anything has this name, even a broken link. */
export function isTaken(path: string): boolean {
  return unlessMissing(() => fs.lstatSync(path, QUIETLY)) !== undefined;
}

/** The path without links, as far as it exists. */
export function realPathOf(path: string): string {
  try {
    return fs.realpathSync.native(path);
  } catch {
    return dirname(path) === path ? path : join(realPathOf(dirname(path)), basename(path));
  }
}
