import { type Dirent, fstatSync, type Stats, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { isRotationOf, stemsOf, StrayFamilies } from '../../identity/rotation.ts';
import { realPathOf, statOf } from '../../platform/disk.ts';
import { codeOf } from '../../platform/errors.ts';
import { exclusionOf, Glob, listFolder } from './globs.ts';
import type { FileSourceOptions } from './options.ts';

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
export function inodeOf(stats: Stats, file: string | number): string {
  if (Number.isSafeInteger(stats.ino) && Number.isSafeInteger(stats.dev)) return `${stats.dev}:${stats.ino}`;
  const { dev, ino } =
    typeof file === 'string' ? statSync(file, { bigint: true }) : fstatSync(file, { bigint: true });
  return `${dev}:${ino}`;
}

const NOT_THERE = new Set(['ENOENT', 'ENOTDIR', 'ELOOP']);

/** File times come from a clock that ticks about this coarsely. */
const TICK_MS = 10;

/** One look at the disk. Several names for one file count once, by the first. */
export class Survey {
  readonly files = new Map<string, Found>();
  /** The paths that `paths` match, whether their files are empty or not. */
  readonly matched = new Set<string>();
  readonly links = new Set<string>();
  readonly problems: Error[] = [];
  /** Folders and files that could not be looked at, so that nothing may be concluded about them. */
  readonly #obscured = new Set<string>();
  /** The names of logs whose rotated files were being renamed while we looked, so that one may have been missed. */
  readonly inFlux = new Set<string>();
  readonly #beganMs = Date.now();
  readonly #listings = new Map<string, Dirent[]>();
  readonly #examined = new Set<string>();
  readonly #beforeListing: (folder: string) => void;

  constructor(beforeListing: (folder: string) => void) {
    this.#beforeListing = beforeListing;
  }

  get folders(): Iterable<string> {
    return this.#listings.keys();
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
    this.#examined.add(path);
    try {
      const stats = statSync(path, { throwIfNoEntry: false });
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
      if (via === 'paths') this.matched.add(path);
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

/** Finds the files that are, or could be, a source's logs. */
export class Finder {
  readonly isExcluded: (path: string) => boolean;
  readonly #paths: Glob[];
  readonly #rotatedPaths: Glob[];

  constructor({ paths, rotatedPaths, exclude }: FileSourceOptions, baseDir: string) {
    this.#paths = paths.map((pattern) => new Glob(pattern, baseDir));
    this.#rotatedPaths = rotatedPaths.map((pattern) => new Glob(pattern, baseDir));
    this.isExcluded = exclusionOf(exclude, baseDir);
  }

  matches(path: string): boolean {
    return this.#paths.some((glob) => glob.matches(path)) && !this.isExcluded(path);
  }

  /** `isName` says whether a known log has this name; `known` are those logs. */
  search(
    survey: Survey,
    isName: (path: string) => boolean,
    known: readonly { name: string; path: string }[],
  ): void {
    for (const glob of this.#paths) {
      const paths = [...glob.walk((folder, isBase) => survey.list(folder, isBase))].filter(
        (path) => !this.isExcluded(path),
      );
      // A file with a name of its own goes by that, not by a link that may later point elsewhere.
      for (const path of paths) if (!survey.links.has(path)) survey.examine(path, 'paths');
      for (const path of paths) if (survey.links.has(path)) survey.examine(path, 'paths');
      if (
        glob.literal !== undefined &&
        !survey.matched.has(glob.literal) &&
        !survey.isObscured(glob.literal) &&
        statOf(glob.literal)?.isFile() === false
      ) {
        survey.problems.push(
          new Error(
            `${glob.literal} is not a regular file. For a folder, write ${glob.literal}/*.log; for a pipe, use a stdin source`,
          ),
        );
      }
    }
    const strays = this.#rotatedPaths.flatMap((glob) => [
      ...glob.walk((folder) => survey.list(folder, false)),
    ]);
    const families = new StrayFamilies(
      strays.length > 0 ? [...survey.matched, ...known.map(({ name }) => name)] : [],
    );
    for (const path of strays) survey.examine(path, 'rotatedPaths', families.of(path));
    const isAnyName = (stem: string): boolean => survey.matched.has(stem) || isName(stem);
    for (const folder of survey.folders) {
      const prefix = folder === '/' ? folder : `${folder}/`;
      for (const { name } of survey.list(folder, false)) {
        const path = prefix + name;
        if (!survey.matched.has(path) && stemsOf(path).some(isAnyName)) survey.examine(path, 'nearness');
      }
    }
    for (const link of [...survey.links].filter(isAnyName)) {
      const target = realPathOf(link);
      for (const { name } of survey.list(dirname(target), false)) {
        const path = join(dirname(target), name);
        if (isRotationOf(path, target)) survey.examine(path, 'nearness', link);
      }
    }
    for (const { path } of known) survey.examine(path, 'nearness', undefined, false);
  }
}
