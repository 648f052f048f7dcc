// The archives' names and facts as the folder has them.
import { lstatSync } from 'node:fs';
import { unlessMissing } from '../../../storage/disk.ts';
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
