// The names that rotation gives: `app.log.1`, `app.log.2.gz`, `app.log-20240514`.
import { basename, dirname } from 'node:path';

const ROTATION_SUFFIX = /^(?:[.-](?:\d[\d._:T+Z-]*|old))?(?:\.gz)?$/i;

/** Every NAME for which the path is `NAME.*` or `NAME-*`, shortest first. */
export function stemsOf(path: string): string[] {
  const stems: string[] = [];
  for (let at = path.lastIndexOf('/') + 2; at < path.length - 1; at++) {
    if (path[at] === '.' || path[at] === '-') stems.push(path.slice(0, at));
  }
  return stems;
}

export function isBeside(path: string, name: string): boolean {
  return path.startsWith(name) && /^[.-][^/]+$/.test(path.slice(name.length));
}

/** Whether the path is a name that rotation would give, and not `app.log.lock` or `app.log.bak`. */
export function isRotationOf(path: string, name: string): boolean {
  return isBeside(path, name) && ROTATION_SUFFIX.test(path.slice(name.length));
}

export function isEditorBackup(path: string, name: string): boolean {
  return path === `${name}~`;
}

/** The logs of which this could be an archive as Log4j and Logback name them: `app.log` for `app-2027-01-04-1.log.gz`. */
export function namesBeforeIndex(path: string): string[] {
  const [, stem, extension] = /^(.*\d)(\.[a-z]\w*)$/is.exec(path.replace(/\.gz$/i, '')) ?? [];
  const names: string[] = [];
  for (let at = (stem?.length ?? 0) - 1; at > 0 && /[\d._T-]/.test(stem![at]!); at--) {
    if (/^[._-]\d/.test(stem!.slice(at, at + 2))) names.push(stem!.slice(0, at) + extension!);
  }
  return names;
}

/** The same for the archives of one pattern, compressed yet or not. */
export function shapeOf(path: string): string {
  return path.replace(/\.gz$/i, '').replaceAll(/\d+/g, '0');
}

/** Says which log a rotated file in another folder belongs to: `old/app-1.log.gz` goes with the nearest `app.log`. */
export class StrayFamilies {
  /** By folder and name less its extension. A folder with several such logs below it holds no answer. */
  readonly #names = new Map<string, string | undefined>();

  constructor(names: Iterable<string>) {
    for (const name of new Set(names)) {
      const stem = basename(name).replace(/\.[^.]*$/, '');
      for (const folder of foldersAbove(name)) {
        const key = `${folder}\0${stem}`;
        this.#names.set(key, this.#names.has(key) ? undefined : name);
      }
    }
  }

  of(path: string): string | undefined {
    const keys = stemsOf(basename(path))
      .toReversed()
      .flatMap((stem) => foldersAbove(path).map((folder) => `${folder}\0${stem}`));
    return this.#names.get(keys.find((key) => this.#names.has(key)) ?? '');
  }
}

function foldersAbove(path: string): string[] {
  const folder = dirname(path);
  return folder === path ? [] : [folder, ...foldersAbove(folder)];
}

interface Generation {
  readonly file: { readonly path: string; readonly mtimeMs: number };
}

/** The digits of a rotation suffix as a number. */
function ordinalOf(path: string, name: string): number {
  return isRotationOf(path, name)
    ? Number.parseInt(path.slice(name.length).replaceAll(/\D/g, ''), 10)
    : Number.NaN;
}

/** Numbers below this are counters; above it, dates. */
const LEAST_DATE = 100_000;

/**
 * Orders the new generations of the log `name`, oldest first. Compressing a file can change its time, so numbers
 * decide where their direction is known: dates count up, and counters count away from the newest known generation.
 */
export function oldestFirst<T extends Generation>(
  generations: readonly T[],
  name: string,
  newestKnown: string | undefined,
): T[] {
  const rotated = generations.filter(({ file }) => file.path !== name);
  const ordinal = ({ file }: T): number => ordinalOf(file.path, name);
  const anchor = ordinalOf(newestKnown ?? '', name);
  const countsUp = rotated.every((each) => ordinal(each) >= LEAST_DATE || ordinal(each) > anchor);
  const isDirectionKnown = countsUp || rotated.every((each) => ordinal(each) < anchor);
  const padded = ({ file }: T): string =>
    file.path.replace(/\.gz$/i, '').replaceAll(/\d+/g, (digits) => digits.padStart(20, '0'));
  const byNumber = (a: T, b: T): number =>
    countsUp ? (padded(a) < padded(b) ? -1 : 1) : ordinal(b) - ordinal(a) || 0;
  rotated.sort((a, b) => (isDirectionKnown ? 0 : a.file.mtimeMs - b.file.mtimeMs) || byNumber(a, b));
  return [...rotated, ...generations.filter(({ file }) => file.path === name)];
}
