// Which files of a folder are wanted. A filter is plain data, so that an agent can apply it on its own host.
import picomatch from 'picomatch';
import { isRotationOf, stemsOf } from '../rotation-names.ts';
import { DeadlineExceeded, withDeadline } from '../../platform/deadline.ts';

/** An empty list is no filter. Exclusions win, and ignore letter case. */
export interface Filter {
  readonly filesToInclude?: readonly string[];
  readonly filesToExclude?: readonly string[];
  /** A file in a subfolder is wanted if any folder on its way matches. The top folder's own files always are. */
  readonly directoriesToInclude?: readonly string[];
  readonly directoriesToExclude?: readonly string[];
  /** How many levels of subfolders to enter: 0 is the folder alone. Default: all. */
  readonly depth?: number;
  /** Only files changed within this time, by the host's clock (over SFTP, by ours). */
  readonly maxAgeMs?: number;
  /** Also what rotation makes of included files: `app.log.1` and `app.log-20240514.gz` for `*.log`. */
  readonly withRotations?: boolean;
  /** List a file under every name that links give it. Default: once, under its own name if that is listed. */
  readonly everyName?: boolean;
}

/** `path` is below the top folder, and ends with `name`. */
type Test = (name: string, path: string) => boolean;

/** What regular expressions have and wildcards do not. */
const REGEX_SIGNS = /[\\|]|^\^|\$$|[.\])]\+|\)\?|\([?.[]|\{\d+\}|^\.\*./;

/** Wildcards so simple that they match any name quickly. */
const HARMLESS = /^(?!regex:)(?:[\w .:?/-]*\*){0,2}[\w .:?/-]*$/;
const DEADLINE_MS = 2000;

/** Splits at the commas that are outside brackets: `*.log, a{1,2}` is two patterns. */
export function splitPatterns(text: string): string[] {
  const patterns = text.match(/(?:\\.|\{[^}]*\}|\[[^\]]*\]|\([^)]*\)|[^,])+/gs) ?? [];
  return patterns.map((pattern) => pattern.trim()).filter(Boolean);
}

function testOf(pattern: string, isExclusion: boolean): Test {
  const [, syntax, text = ''] = /^(?:(regex|glob):)?(.*)$/s.exec(pattern)!;
  const flags = isExclusion ? 'is' : 's';
  // Nobody includes only hidden files, or excludes everything.
  const looksLikeRegex = text === '.*' ? !isExclusion : REGEX_SIGNS.test(text);
  const regex =
    syntax === 'regex' || (!syntax && looksLikeRegex)
      ? new RegExp(`^(?:${new RegExp(text).source})$`, flags)
      : picomatch.makeRe(text.replaceAll(/[()|]/g, '\\$&').replace(/(?<=.)\/$/, ''), {
          dot: true,
          nonegate: true,
          flags,
        });
  const namesFolders = /\/./.test(text.replaceAll(/\[.*?\]/g, '?'));
  return namesFolders ? (_name, path) => regex.test(path) : (name) => regex.test(name);
}

/** Throws, with advice, if this is neither a wildcard nor a regular expression. */
export function checkPattern(pattern: string): void {
  try {
    testOf(pattern, false);
  } catch (cause) {
    throw new Error(
      `"${pattern}" is not a valid pattern (if it is meant as a wildcard, write "glob:${pattern}")`,
      {
        cause,
      },
    );
  }
}

function orRotated(test: Test): Test {
  return (name, path) =>
    test(name, path) ||
    stemsOf(path).some(
      (stem) => isRotationOf(path, stem) && test(stem.slice(path.length - name.length), stem),
    );
}

/** A filter, ready to use. */
export class FileFilter {
  readonly includesFolder: Test;
  readonly #excludesFolder: Test;
  readonly #includesFile: Test;
  readonly #excludesFile: Test;
  readonly #depth: number;
  readonly #maxAgeMs: number;
  #needsDeadline = false;

  constructor(filter: Filter = {}) {
    this.includesFolder = this.#anyOf(filter.directoriesToInclude, false);
    this.#excludesFolder = this.#anyOf(filter.directoriesToExclude, true);
    const includesFile = this.#anyOf(filter.filesToInclude, false);
    this.#includesFile = filter.withRotations ? orRotated(includesFile) : includesFile;
    this.#excludesFile = this.#anyOf(filter.filesToExclude, true);
    this.#depth = filter.depth ?? Infinity;
    this.#maxAgeMs = filter.maxAgeMs ?? Infinity;
  }

  /** `depth` is 1 for a folder directly in the top one. */
  enters(name: string, path: string, depth: number): boolean {
    return depth <= this.#depth && !this.#excludesFolder(name, path);
  }

  takesName(name: string, path: string): boolean {
    return this.#includesFile(name, path) && !this.#excludesFile(name, path);
  }

  takesAge(mtimeMs: number): boolean {
    return this.#maxAgeMs === Infinity || Date.now() - mtimeMs <= this.#maxAgeMs;
  }

  /** Whether a scan would list a file at this path, its age aside. */
  takesPath(path: string): boolean {
    const names = path.split('/');
    const folders = names
      .slice(0, -1)
      .map((name, at) => [name, names.slice(0, at + 1).join('/'), at + 1] as const);
    return (
      folders.every((folder) => this.enters(...folder)) &&
      (folders.length === 0 || folders.some(([name, folder]) => this.includesFolder(name, folder))) &&
      this.takesName(names.at(-1)!, path)
    );
  }

  /** Runs many tests under one deadline, as a regular expression can take for ever and each deadline has a cost. */
  inTime<T>(tests: () => T, triesLeft = 1): T {
    if (!this.#needsDeadline) return tests();
    this.#needsDeadline = false;
    try {
      return withDeadline(DEADLINE_MS, tests);
    } catch (error) {
      if (!(error instanceof DeadlineExceeded)) throw error;
      if (triesLeft === 0)
        throw new Error('A filter takes too long to match a name: simplify its pattern', { cause: error });
    } finally {
      this.#needsDeadline = true;
    }
    // The process may only have been suspended.
    return this.inTime(tests, triesLeft - 1);
  }

  #anyOf(patterns: readonly string[] | undefined, isExclusion: boolean): Test {
    if (!patterns?.length) return () => !isExclusion;
    const tests = patterns.map((pattern) => testOf(pattern, isExclusion));
    const anyOf: Test = (name, path) => tests.some((test) => test(name, path));
    if (patterns.every((pattern) => HARMLESS.test(pattern))) return anyOf;
    this.#needsDeadline = true;
    return (name, path) => this.inTime(() => anyOf(name, path));
  }
}
