import { randomBytes } from 'node:crypto';
import { basename, dirname, join } from 'node:path';
import { crc32 } from 'node:zlib';
import { type Compression, compressionOf } from '../../../compression/suffix.ts';
import { timeZoneNamed } from '../../../platform/time-zone.ts';
import { isTaken } from '../../../storage/disk.ts';
import { isInOutputFolder } from '../../../storage/output-folder.ts';
import { type FileName, FilePattern, OTHER, parseParts, type Part, withCounter } from './file-pattern.ts';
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
  /** The routes that have files. Only these are recognised in the plain spelling, which other programs' files can have. */
  readonly routesInUse = new Set<string>();
  readonly #plain: { readonly active: FilePattern | undefined; readonly archive: FilePattern } | undefined;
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
    const plainly = (parts: readonly Part[]): FilePattern =>
      new FilePattern(parts, baseDir, this.#values.plainMatcher);
    if (this.routeBy.length > 0)
      this.#plain = { active: active && plainly(active), archive: plainly(archive) };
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
    const strict = spelled(this.archiveName(this.activePath(spelled(false)) ?? '') !== undefined);
    const plain = values.map((value) => this.#values.escapePlainly(value)).join('/');
    const route = plain !== strict && this.#maySpellPlainly(plain, strict) ? plain : strict;
    if (route === plain && route !== strict) this.routesInUse.add(route);
    const paths = `${this.activePath(route) ?? ''}/${this.archivePath(this.archive.nameAt(0, route))}`;
    return paths.split('/').some((name) => Buffer.byteLength(name) > LONGEST_NAME_BYTES)
      ? this.otherRoute
      : route;
  }

  /** A route keeps the spelling that its files have. A new one is spelled plainly if its names can only be its own. */
  #maySpellPlainly(plain: string, strict: string): boolean {
    if (this.routesInUse.has(plain)) return true;
    const { active, archive } = this.#plain!;
    const names = [1, 2].map((index) => archive.nameAt(Date.now(), plain, index));
    const activePath = this.activePath(plain);
    const readsBack =
      names.every(
        (name) =>
          archive.nameOf(archive.pathOf(name))?.route === plain && !this.archive.nameOf(archive.pathOf(name)),
      ) &&
      (!active ||
        (active.nameOf(activePath!)?.route === plain && !this.#archiveNameIn(archive, activePath!)));
    const firstPaths = (route: string): string[] => [
      this.activePath(route) ?? this.archive.pathOf({ ...names[0]!, route }),
      this.archivePath({ ...names[0]!, route }),
    ];
    return readsBack && !this.routesInUse.has(strict) && ![plain, strict].flatMap(firstPaths).some(isTaken);
  }

  #inUse(name: FileName | undefined): FileName | undefined {
    return name && this.routesInUse.has(name.route) ? name : undefined;
  }

  activeName(path: string): FileName | undefined {
    return this.active?.nameOf(path) ?? this.#inUse(this.#plain?.active?.nameOf(path));
  }

  /** The name of a file that is written straight to the pattern. */
  directName(path: string): FileName | undefined {
    return this.archive.nameOf(path) ?? this.#inUse(this.#plain?.archive.nameOf(path));
  }

  activePath(route: string): string | undefined {
    return this.active?.pathOf({ route, dates: [], index: 1 });
  }

  archivePath(name: FileName): string {
    return this.archive.pathOf(name) + this.#suffix;
  }

  /** The name of a finished archive, or of a file that is written straight to the pattern and not yet compressed. */
  archiveName(path: string): FileName | undefined {
    return (
      this.#archiveNameIn(this.archive, path) ??
      (this.#plain && this.#inUse(this.#archiveNameIn(this.#plain.archive, path)))
    );
  }

  #archiveNameIn(pattern: FilePattern, path: string): FileName | undefined {
    const finished = path.endsWith(this.#suffix)
      ? pattern.nameOf(path.slice(0, path.length - this.#suffix.length))
      : undefined;
    return finished ?? (this.active ? undefined : pattern.nameOf(path));
  }

  owns(path: string): boolean {
    if (WORKING_FILE.test(path) || isInOutputFolder(path) || this.activeName(path)) return true;
    return this.#rolls && this.archiveName(path) !== undefined;
  }
}
