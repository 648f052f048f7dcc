// The folder is the truth about which archives exist. The ledger only adds their order and checksums.
import { lstatSync } from 'node:fs';
import { unlessMissing } from '../../../storage/disk.ts';
import type { ArchiveRecord, Ledger } from '../ledger.ts';
import type { FileName } from '../names/file-pattern.ts';
import type { Naming } from '../names/naming.ts';

export interface NamedFile {
  readonly path: string;
  readonly name: FileName;
  /** A folder or link with an archive's name takes up that name, but is never moved or deleted. */
  readonly isFile: boolean;
}

export interface Facts {
  readonly size: number;
  readonly lastWriteMs: number;
  /** Tells this file from another that has since taken its name. */
  readonly stamp: string;
}

export interface Archive extends NamedFile, Facts {
  /** Absent if we did not make it. */
  readonly record: ArchiveRecord | undefined;
}

/** The series within which indexes count: one route and one date text. */
export function groupOf({ route, dates }: FileName): string {
  return [route, ...dates].join('\0');
}

export function* namesOnDisk(naming: Naming): Generator<NamedFile> {
  for (const { path, isFile } of naming.archive.candidates()) {
    const name = naming.archiveName(path);
    if (name) yield { path, name, isFile };
  }
}

export function factsOf(path: string): Facts | undefined {
  const stats = unlessMissing(() => lstatSync(path, { bigint: true }));
  if (!stats) return undefined;
  const stamp = `${stats.ino}:${stats.size}:${stats.mtimeNs}`;
  return { size: Number(stats.size), lastWriteMs: Number(stats.mtimeMs), stamp };
}

export function grouped<T>(items: Iterable<T>, keyOf: (item: T) => string): Map<string, T[]> {
  const groups = new Map<string, T[]>();
  for (const item of items) {
    const key = keyOf(item);
    (groups.get(key) ?? groups.set(key, []).get(key)!).push(item);
  }
  return groups;
}

/** The finished archives among `files`, oldest first. `newestIsFirst` is for `fileIndex: min`. */
export function oldestFirst(files: readonly NamedFile[], ledger: Ledger, newestIsFirst: boolean): Archive[] {
  const unfinished = new Set([...ledger.files.values()].map((file) => file.path));
  const archives = files.flatMap((file) => {
    const facts = file.isFile && !unfinished.has(file.path) ? factsOf(file.path) : undefined;
    return facts ? { ...file, ...facts, record: ledger.archives.get(file.path) } : [];
  });
  const recorded = archives
    .filter(({ record }) => record)
    .sort(({ record: a }, { record: b }) => (a!.dateMs ?? 0) - (b!.dateMs ?? 0) || a!.id - b!.id);

  // The others were there before ours. Times place their series, but copying disturbs times, so indexes rule within one.
  const others = archives
    .filter(({ record }) => !record)
    .sort((a, b) => a.lastWriteMs - b.lastWriteMs || (a.path < b.path ? -1 : 1));
  const series = grouped(others, (archive) => groupOf(archive.name));
  for (const members of series.values()) {
    members.sort((a, b) => (newestIsFirst ? a.name.index - b.name.index : b.name.index - a.name.index));
  }
  return [...others.map((archive) => series.get(groupOf(archive.name))!.pop()!), ...recorded];
}
