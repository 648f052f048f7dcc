// An appender's files as its readers see them: `tail`, `search`, `verify` and the console.
import { type Stats, statSync } from 'node:fs';
import { type FileHandle, open } from 'node:fs/promises';
import { unescape } from 'node:querystring';
import type { Compression } from '../compression/suffix.ts';
import { codeOf } from '../platform/errors.ts';
import { type ReadAt, readerOf } from '../platform/read-at.ts';
import type { ArchiveRecord } from './catalogue-entries.ts';

/** One file of output, wherever it is in its life. It is plain data. */
export interface LogFile {
  /** Stays the same when the file is rolled, compressed, renumbered or uploaded. */
  readonly key: string;
  /** The escaped values of the route, joined by `/`. It is empty without routing. */
  readonly route: string;
  /**
   * `writing` and `rolled` files can still grow, and may end in half a line. A `queued` one is complete, and waits to
   * be archived. An `uploaded` one is an archive that has no local file.
   */
  readonly state: 'writing' | 'rolled' | 'queued' | 'archived' | 'uploaded';
  /** Where it was when it was listed: a local path or, if it is `uploaded`, an address. */
  readonly path: string;
  readonly compression: Compression;
  /** As stored. */
  readonly size: number;
  readonly modifiedMs: number;
  readonly inode: number;
  /** A deleted file's inode goes to the next one made, so that alone does not say which file this is. */
  readonly birthMs: number;
  /** Present once it is in the catalogue. */
  readonly record?: ArchiveRecord | undefined;
  /** What it held when the appender took it on, if it is not yet archived. */
  readonly foundLength?: number;
}

/** It stays readable through any roll, renumbering or local deletion. */
export interface OpenFile {
  readonly read: ReadAt;
  /** At the time of opening. `read` also gives what is appended later. */
  readonly size: number;
  /** Only of a local file. */
  readonly handle?: FileHandle;
  close(): Promise<void>;
}

export const isComplete = ({ state }: LogFile): boolean => state !== 'writing' && state !== 'rolled';
export const isArchive = ({ state }: LogFile): boolean => state === 'archived' || state === 'uploaded';

// Without `statx`, Node gives the change time instead, which every write moves. A new file's two times may be equal
// anywhere, so an old folder is asked.
const root = statSync('/');
const birthOf = (stats: Stats): number => (root.birthtimeMs === root.ctimeMs ? 0 : stats.birthtimeMs);

export function identityOf(stats: Stats): Pick<LogFile, 'size' | 'modifiedMs' | 'inode' | 'birthMs'> {
  return { size: stats.size, modifiedMs: stats.mtimeMs, inode: stats.ino, birthMs: birthOf(stats) };
}

/** Undefined if there is no such file, or `isMeant` says that another has taken its name. */
export async function openLocal(
  path: string,
  isMeant: (stats: Stats) => boolean,
): Promise<OpenFile | undefined> {
  try {
    const handle = await open(path);
    const stats = await handle.stat();
    if (isMeant(stats))
      return { read: readerOf(handle), size: stats.size, handle, close: () => handle.close() };
    await handle.close();
    return undefined;
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return undefined;
    throw error;
  }
}

/** Undefined if the file has moved since it was listed. */
export function openListed({
  path,
  inode,
  birthMs,
  modifiedMs,
  state,
}: LogFile): Promise<OpenFile | undefined> {
  return openLocal(
    path,
    (stats) =>
      stats.ino === inode &&
      birthOf(stats) === birthMs &&
      (state !== 'archived' || stats.mtimeMs === modifiedMs),
  );
}

/** The values of a route, as the records had them. */
export function routeName(route: string): string {
  return unescape(route);
}
