// Which log a file is a generation of, going by names; and so whether it is wanted.
import { basename } from 'node:path/posix';
import { isRotationOf, oldestFirst, stemsOf } from '../../tailing/rotation-names.ts';
import { type Generation, isHeld } from '../../repository/generation.ts';
import type { ListedFile } from '../../tailing/files/transport.ts';

export const withoutGz = (path: string): string => path.replace(/\.gz$/i, '');

/** Whether a path could be an archive of the log `name`, as `old/app-1.log` could of `app.log`. */
export function isKin(path: string, name: string): boolean {
  return basename(path).startsWith(basename(name).replace(/(?<=.)\.[^.]*$/, ''));
}

export function groupBy<T, Key>(items: Iterable<T>, keyOf: (item: T) => Key): Map<Key, T[]> {
  const groups = new Map<Key, T[]>();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return groups;
}

export class Families {
  readonly #members: Map<string, Generation[]>;
  readonly #namesByPath: Map<string, string>;
  readonly #files: ReadonlyMap<string, ListedFile>;

  constructor(known: readonly Generation[], files: ReadonlyMap<string, ListedFile>) {
    this.#members = groupBy(known, ({ name }) => name);
    this.#namesByPath = new Map(known.map(({ path, name }) => [path, name]));
    this.#files = files;
  }

  members(name: string): readonly Generation[] {
    return this.#members.get(name) ?? [];
  }

  nameOf(path: string): string {
    const plain = withoutGz(path);
    const isLog = (stem: string): boolean =>
      isRotationOf(path, stem) && (this.#members.has(stem) || this.#files.has(stem));
    return (plain === path ? undefined : this.#namesByPath.get(plain)) ?? stemsOf(path).find(isLog) ?? plain;
  }

  /** Whether it was rotated out of a log that was being mirrored by then. */
  continues({ path, mtimeMs }: ListedFile): boolean {
    const [member] = this.members(this.nameOf(path));
    return member !== undefined && member.name !== path && mtimeMs > (member.sinceMs ?? -Infinity);
  }

  /** Files in the order of their generations, to follow all that are not held. `leftOut` are those not wanted. */
  *arrange(
    files: readonly ListedFile[],
    leftOut: readonly ListedFile[],
    fileOf: (known: Generation) => ListedFile | undefined,
  ): Generator<{ file: ListedFile; name: string; sinceMs: number | undefined }> {
    const older = groupBy(leftOut, ({ path }) => this.nameOf(path));
    for (const [name, kin] of groupBy(files, ({ path }) => this.nameOf(path))) {
      const members = this.members(name).toSorted((a, b) => b.order - a.order);
      const newest = members.find((each) => !isHeld(each));
      const sinceMs = members[0]
        ? members[0].sinceMs
        : older.get(name)?.reduce((latest, { mtimeMs }) => Math.max(latest, mtimeMs), -Infinity);
      const candidates = kin.map((file) => ({ file }));
      for (const { file } of oldestFirst(candidates, name, newest && fileOf(newest)?.path))
        yield { file, name, sinceMs };
    }
  }
}
