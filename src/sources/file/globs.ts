import { type Dirent, readdirSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import picomatch from 'picomatch';

/** Lists a folder, or gives nothing if it cannot. `isBase`: the pattern names this very folder. */
export type Lister = (folder: string, isBase: boolean) => readonly Dirent[];

/** Links can make folders nest for ever. */
const MOST_DEPTH = 32;

export function listFolder(folder: string): Dirent[] {
  return readdirSync(folder, { withFileTypes: true });
}

/** One pattern of paths. Only the part that the user wrote is a pattern: `baseDir` may hold any characters. */
export class Glob {
  readonly base: string;
  /** The path, if the pattern has no wildcard. */
  readonly literal: string | undefined;
  readonly #isMatch: (relative: string) => boolean;
  /** A test for the folder at each depth, up to the first `**`. */
  readonly #folders: ((name: string) => boolean)[];
  readonly #depth: number;

  constructor(pattern: string, baseDir: string) {
    const { base, glob, isGlob } = picomatch.scan(pattern, { unescape: true, nonegate: true });
    const path = resolve(baseDir, base);
    this.literal = isGlob ? undefined : path;
    this.base = isGlob ? path : dirname(path);
    this.#isMatch = isGlob ? picomatch(glob, { nonegate: true }) : (relative) => relative === basename(path);
    const segments = glob.split('/');
    const globstar = segments.findIndex((segment) => segment.includes('**'));
    const isSimple = !/\{[^}]*\//.test(glob);
    this.#folders = isSimple ? segments.slice(0, globstar).map((segment) => picomatch(segment || '.')) : [];
    this.#depth = globstar === -1 ? segments.length : MOST_DEPTH;
  }

  matches(path: string): boolean {
    const prefix = this.base === '/' ? '/' : `${this.base}/`;
    return path.startsWith(prefix) && this.#isMatch(path.slice(prefix.length));
  }

  /** The paths that match, other than plain folders. As in shells, `**` does not follow links to folders. */
  *walk(list: Lister, relative = '', depth = 0): Generator<string> {
    const folder = join(this.base, relative);
    const prefix = folder.endsWith('/') ? folder : `${folder}/`;
    for (const entry of list(folder, depth === 0)) {
      if (!entry.isDirectory() && this.#isMatch(relative + entry.name)) yield prefix + entry.name;
      if (entry.isFile() || depth + 1 >= this.#depth) continue;
      if (this.#folders[depth]?.(entry.name) ?? entry.isDirectory()) {
        yield* this.walk(list, `${relative}${entry.name}/`, depth + 1);
      }
    }
  }
}

/** A pattern with no slash is compared with the file's name, and one that starts with `**` applies anywhere. */
export function exclusionOf(patterns: readonly string[], baseDir: string): (path: string) => boolean {
  const tests = patterns.map((pattern): ((path: string) => boolean) => {
    const isMatch = picomatch(pattern, { dot: true, nonegate: true });
    if (!pattern.includes('/')) return (path) => isMatch(basename(path));
    if (pattern.startsWith('**')) return (path) => isMatch(path);
    const glob = new Glob(pattern, baseDir);
    return (path) =>
      glob.matches(path) || (glob.literal !== undefined && path.startsWith(`${glob.literal}/`));
  });
  return (path) => tests.some((test) => test(path));
}
