// The names that rotation gives: `app.log.1`, `app.log.2.gz`, `app.log-20240514`.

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

export interface Generation {
  readonly path: string;
  readonly mtimeMs: number;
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
  files: readonly T[],
  name: string,
  newestKnown: string | undefined,
): T[] {
  const rotated = files.filter((file) => file.path !== name);
  const ordinals = rotated.map((file) => ordinalOf(file.path, name));
  const anchor = ordinalOf(newestKnown ?? '', name);
  const countsUp = ordinals.every((ordinal) => ordinal >= LEAST_DATE || ordinal > anchor);
  const isKnown = countsUp || ordinals.every((ordinal) => ordinal < anchor);
  const byNumber = (a: T, b: T): number => {
    if (!countsUp) return ordinalOf(b.path, name) - ordinalOf(a.path, name);
    const padded = ({ path }: T): string =>
      path.replace(/\.gz$/i, '').replaceAll(/\d+/g, (digits) => digits.padStart(20, '0'));
    return padded(a) < padded(b) ? -1 : 1;
  };
  rotated.sort((a, b) => (isKnown ? 0 : a.mtimeMs - b.mtimeMs) || byNumber(a, b) || 0);
  return [...rotated, ...files.filter((file) => file.path === name)];
}
