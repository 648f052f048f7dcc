import { type Dirent, fstatSync, type Stats, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { isRotationOf, stemsOf } from '../../tailing/rotation-names.ts';
import { realPathOf } from '../../storage/disk.ts';
import { codeOf } from '../../platform/errors.ts';
import { listFolder } from './globs.ts';

/** A regular file, as one scan saw it. */
export interface Found {
  readonly path: string;
  readonly inode: string;
  readonly size: number;
  readonly mtimeMs: number;
  readonly ctimeMs: number;
  readonly birthMs: number;
  /** Why it was looked at: `paths` match it, `rotatedPaths` do, or it lies beside a log. */
  readonly via: 'paths' | 'rotatedPaths' | 'nearness';
  /** The log that it seems to be a generation of, if it lies under `rotatedPaths` or beside a link's target. */
  readonly family?: string | undefined;
}

/** Inode numbers can exceed 2^53, where a `number` would round two into one. */
export function inodeOf(stats: { dev: number; ino: number }, file: string | number): string {
  if (Number.isSafeInteger(stats.ino) && Number.isSafeInteger(stats.dev)) return `${stats.dev}:${stats.ino}`;
  const { dev, ino } =
    typeof file === 'string' ? statSync(file, { bigint: true }) : fstatSync(file, { bigint: true });
  return `${dev}:${ino}`;
}

const NOT_THERE = new Set(['ENOENT', 'ENOTDIR', 'ELOOP']);

/** File times come from a clock that ticks about this coarsely. */
const TICK_MS = 10;
const COARSEST_TICK_MS = 2000;
const MOST_SECOND_LOOKS = 20;
const QUIETLY = { throwIfNoEntry: false } as const;

type Stamp = Pick<Stats, 'ino' | 'size' | 'ctimeMs'>;

function stampOf(stats: Stats | undefined): Stamp | undefined {
  return stats && { ino: stats.ino, size: stats.size, ctimeMs: stats.ctimeMs };
}

/** One look at the disk. Several names for one file count once, by the first. */
export class Survey {
  readonly files = new Map<string, Found>();
  /** The paths that `paths` match, whether their files are empty or not. */
  readonly matched = new Set<string>();
  /** Those, and the ones that were there a moment ago: in the middle of a rotation a new log has no file by its name. */
  readonly names: Set<string>;
  readonly links = new Set<string>();
  readonly problems: Error[] = [];
  /** Folders and files that could not be looked at, so that nothing may be concluded about them. */
  readonly #obscured = new Set<string>();
  /** The names of logs whose rotated files were being renamed while we looked, so that one may have been missed. */
  readonly inFlux = new Set<string>();
  readonly #beganMs = Date.now();
  #secondLooks = 0;
  readonly #listings = new Map<string, Dirent[]>();
  readonly #realFolders = new Map<string, string>();
  /** The files and the folders that were looked at, and how they were. */
  readonly #examined = new Map<string, Stamp | undefined>();
  readonly #listed = new Map<string, Stamp | undefined>();
  readonly #beforeListing: (folder: string) => void;

  constructor(beforeListing: (folder: string) => void, lastNames: Iterable<string>) {
    this.#beforeListing = beforeListing;
    this.names = new Set(lastNames);
  }

  get folders(): Iterable<string> {
    return this.#listings.keys();
  }

  realPathOf(path: string): string {
    const folder = dirname(path);
    if (this.links.has(path) || !this.#listings.has(folder)) return realPathOf(path);
    if (!this.#realFolders.has(folder)) this.#realFolders.set(folder, realPathOf(folder).replace(/\/$/, ''));
    return this.#realFolders.get(folder)! + path.slice(path.lastIndexOf('/'));
  }

  /** Whether looking again would show the same. Asking costs one `stat` a file, a fraction of a new scan. */
  isCurrent(): boolean {
    try {
      return this.problems.length === 0 && this.#allHold(this.#listed) && this.#allHold(this.#examined);
    } catch {
      return false;
    }
  }

  #allHold(stamps: ReadonlyMap<string, Stamp | undefined>): boolean {
    for (const path of stamps.keys()) if (!this.#holds(path, stamps.get(path))) return false;
    return true;
  }

  #holds(path: string, then: Stamp | undefined): boolean {
    const now = statSync(path, QUIETLY);
    if (now?.ino !== then?.ino || now?.size !== then?.size || now?.ctimeMs !== then?.ctimeMs) return false;
    // Within one tick of a coarse file system's clock, a second change would leave the same time.
    return !then || Math.abs(this.#beganMs - then.ctimeMs) >= COARSEST_TICK_MS;
  }

  /** Whether a log has been rotated since we looked, so that its file may now hold a later generation than it seems. */
  hasRotatedSince(name: string): boolean {
    if (this.#holds(dirname(name), this.#listed.get(dirname(name)))) return false;
    // Each other answer costs a listing, so when thousands of logs rotate at once only the first are asked about.
    if (this.#secondLooks++ >= MOST_SECOND_LOOKS) return false;
    const paths = listFolder(dirname(name)).map((entry) => join(dirname(name), entry.name));
    return paths.some(
      (path) => isRotationOf(path, name) && statSync(path, QUIETLY)?.ino !== this.#examined.get(path)?.ino,
    );
  }

  isObscured(path: string): boolean {
    return this.#obscured.size > 0 && (this.#obscured.has(path) || this.#obscured.has(dirname(path)));
  }

  list(folder: string, mustExist: boolean): Dirent[] {
    const key = folder.length > 1 && folder.endsWith('/') ? folder.slice(0, -1) : folder;
    let entries = this.#listings.get(key);
    if (entries) return entries;
    this.#beforeListing(key);
    try {
      this.#listed.set(key, stampOf(statSync(key, QUIETLY)));
      entries = listFolder(key);
    } catch (cause) {
      entries = [];
      const isAbsent = NOT_THERE.has(codeOf(cause) ?? '');
      if (!isAbsent) this.#obscured.add(key);
      if (mustExist || !isAbsent) this.problems.push(new Error(`Cannot read the folder ${key}`, { cause }));
    }
    for (const entry of entries) if (entry.isSymbolicLink()) this.links.add(join(key, entry.name));
    this.#listings.set(key, entries);
    return entries;
  }

  examine(path: string, via: Found['via'], family?: string, isListed = true): void {
    if (this.#examined.has(path)) return;
    this.#examined.set(path, undefined);
    try {
      const stats = statSync(path, QUIETLY);
      this.#examined.set(path, stampOf(stats));
      const wasRenamed = stats
        ? stats.ctimeMs > stats.mtimeMs &&
          stats.ctimeMs > this.#beganMs - TICK_MS &&
          stats.ctimeMs <= Date.now()
        : isListed && !this.links.has(path);
      if (wasRenamed)
        for (const stem of stemsOf(path)) if (isRotationOf(path, stem)) this.inFlux.add(family ?? stem);
      // Opening a pipe or a device could block for ever.
      if (!stats?.isFile()) return;
      const inode = inodeOf(stats, path);
      const { size, mtimeMs, ctimeMs, birthtimeMs: birthMs } = stats;
      if (via === 'paths') for (const paths of [this.matched, this.names]) paths.add(path);
      if (!this.files.has(inode))
        this.files.set(inode, { path, inode, size, mtimeMs, ctimeMs, birthMs, via, family });
    } catch (cause) {
      if (NOT_THERE.has(codeOf(cause) ?? '')) return;
      this.#obscured.add(path);
      if (via === 'paths') this.problems.push(new Error(`Cannot read ${path}`, { cause }));
    }
  }

  /** Takes in the whole folder, for a log that may have been renamed to anything. */
  examineAllIn(folder: string): void {
    for (const { name } of this.list(folder, false)) this.examine(join(folder, name), 'nearness');
  }
}
