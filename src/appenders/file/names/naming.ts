import { randomBytes } from 'node:crypto';
import { basename, dirname, join } from 'node:path';
import { type Compression, compressionOf } from '../../../compression/suffix.ts';
import { crc32 } from 'node:zlib';
import { timeZoneNamed } from '../../../platform/time-zone.ts';
import { isInOutputFolder } from '../../../storage/output-folder.ts';
import { type FileName, FilePattern, OTHER, parseParts, withCounter } from './file-pattern.ts';
import { RouteValues } from './route-values.ts';

export interface NamingOptions {
  readonly fileName?: string | undefined;
  readonly filePattern?: string | undefined;
}

/** File systems allow 255. The rest is left for a longer index or date. */
const LONGEST_NAME_BYTES = 225;
const MOST_CACHED_ROUTES = 10_000;

/** Our files in an output folder that are neither output nor archive. None is left after a clean stop. */
const WORKING_FILE = /\/\.[^/]*\.skidway-(?:rolled|tmp|lock)$/;

function workingPath(beside: string, tag: string, kind: 'rolled' | 'tmp' | 'lock'): string {
  return join(dirname(beside), `.${basename(beside).slice(0, 50)}.${tag}.skidway-${kind}`);
}

/** Where a rolled file waits to be archived. */
export function stagedPathFor(path: string): string {
  return workingPath(path, randomBytes(6).toString('hex'), 'rolled');
}

export function temporaryPathFor(archivePath: string): string {
  return workingPath(archivePath, crc32(archivePath).toString(16), 'tmp');
}

/** All the names of one file appender. */
export class Naming {
  /** The file being written. Without it, records go straight to the archive's name, less any compression suffix. */
  readonly active: FilePattern | undefined;
  readonly archive: FilePattern;
  readonly compression: Compression;
  /** The compression suffix as the pattern spells it. */
  readonly #suffix: string;
  readonly #values: RouteValues;
  readonly #rolls: boolean;
  readonly #routes = new Map<string, string>();

  constructor({ fileName, filePattern }: NamingOptions, baseDir: string, timeZone: string | undefined) {
    const zone = timeZoneNamed(timeZone);
    // Files rolled under an earlier configuration need somewhere to go even when this one has no pattern.
    const pattern = filePattern ?? `${fileName}.%i`;
    this.#rolls = filePattern !== undefined;
    this.compression = compressionOf(pattern);
    this.#suffix = pattern.slice(pattern.length - this.compression.length);
    const written = parseParts(pattern.slice(0, pattern.length - this.compression.length), zone);
    const archive = written.some((part) => part.kind === 'index') ? written : withCounter(written);
    const active = fileName === undefined ? undefined : parseParts(fileName, zone);
    this.#values = new RouteValues(active ? [archive, active] : [archive]);
    this.archive = new FilePattern(archive, baseDir, this.#values.matcher);
    this.active = active && new FilePattern(active, baseDir, this.#values.matcher);
  }

  /** The names whose values choose a route. With none, there is one route: the empty text. */
  get routeBy(): readonly string[] {
    return this.archive.fields;
  }

  get otherRoute(): string {
    return this.routeBy.map(() => OTHER).join('/');
  }

  /** The same for any two appenders that write the same file or the same series of archives. */
  get lockPaths(): string[] {
    const patterns = [this.active, this.#rolls ? this.archive : undefined].filter(
      (pattern) => pattern !== undefined,
    );
    const paths = patterns.map((pattern) => {
      const sample = pattern.pathOf(pattern.nameAt(0, '')).slice(pattern.root.length);
      return workingPath(join(pattern.root, 'output'), crc32(sample).toString(16), 'lock');
    });
    return [...new Set(paths)];
  }

  routeOf(values: readonly string[]): string {
    const key = JSON.stringify(values);
    if (this.#routes.size >= MOST_CACHED_ROUTES) this.#routes.clear();
    if (!this.#routes.has(key)) this.#routes.set(key, this.#spell(values));
    return this.#routes.get(key)!;
  }

  #spell(values: readonly string[]): string {
    const spelled = (disguised: boolean): string =>
      values.map((value) => this.#values.escape(value, disguised)).join('/');
    const route = spelled(this.archiveName(this.activePath(spelled(false)) ?? '') !== undefined);
    const paths = `${this.activePath(route) ?? ''}/${this.archivePath(this.archive.nameAt(0, route))}`;
    return paths.split('/').some((name) => Buffer.byteLength(name) > LONGEST_NAME_BYTES)
      ? this.otherRoute
      : route;
  }

  activePath(route: string): string | undefined {
    return this.active?.pathOf({ route, dates: [], index: 1 });
  }

  archivePath(name: FileName): string {
    return this.archive.pathOf(name) + this.#suffix;
  }

  /** The name of a finished archive, or of a file that is written straight to the pattern and not yet compressed. */
  archiveName(path: string): FileName | undefined {
    const finished = path.endsWith(this.#suffix)
      ? this.archive.nameOf(path.slice(0, path.length - this.#suffix.length))
      : undefined;
    return finished ?? (this.active ? undefined : this.archive.nameOf(path));
  }

  owns(path: string): boolean {
    if (WORKING_FILE.test(path) || isInOutputFolder(path) || this.active?.nameOf(path)) return true;
    return this.#rolls && this.archiveName(path) !== undefined;
  }
}
