import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { Serial } from '../../platform/async.ts';
import {
  type Disk,
  holdingFile,
  makeFolder,
  O_CREAT,
  O_TRUNC,
  O_WRONLY,
  statOf,
  syncPath,
  unlessMissing,
  writeFully,
} from '../../storage/disk.ts';
import { type FailureFile, fileNamed } from './files.ts';

/** Oldest first. Files that are not ours are left alone. */
export function listFailureFiles(path: string): FailureFile[] {
  const names = unlessMissing(() => readdirSync(path)) ?? [];
  return names.sort().flatMap((name) => fileNamed(name) ?? []);
}

/** A folder of failed records. The files are the truth: people may delete, edit or move them, and `scan` catches up. */
export class FailureFolder {
  readonly path: string;
  /** How many records it holds, going by the files' names. */
  count = 0;
  bytes = 0;
  readonly #disk: Disk;
  readonly #files = new Map<string, { readonly file: FailureFile; readonly bytes: number }>();
  readonly #syncs = new Serial(() => this.#sync());
  /** Numbers that no write under way has in the name of its temporary file. A crash leaves few such files. */
  readonly #spareNumbers: number[] = [];
  #numbers = 0;
  #hasChanged = false;

  constructor(path: string, disk: Disk) {
    this.path = path;
    this.#disk = disk;
  }

  scan(): void {
    const found = new Map(listFailureFiles(this.path).map((file) => [file.name, file]));
    for (const { file } of this.#files.values()) if (!found.delete(file.name)) this.#forget(file);
    for (const file of found.values()) this.#note(file);
  }

  /** Oldest first. */
  files(): FailureFile[] {
    return Array.from(this.#files.values(), ({ file }) => file).sort((a, b) => (a.name < b.name ? -1 : 1));
  }

  get(key: string): FailureFile | undefined {
    return this.#files.get(key)?.file;
  }

  pathOf({ name }: FailureFile): string {
    return join(this.path, name);
  }

  /** Replaces any file with the same key, in one step. The file is whole once it has its name, which `sync` makes durable. */
  async save(name: string, lines: readonly string[]): Promise<FailureFile> {
    const disk = this.#disk;
    const number = this.#spareNumbers.pop() ?? this.#numbers++;
    const temporary = join(this.path, `.incoming-${number}`);
    makeFolder(disk, this.path, 0o700);
    await holdingFile(disk, disk.open(temporary, O_WRONLY | O_CREAT | O_TRUNC, 0o600), (fd) => {
      writeFully(disk, fd, Buffer.from(`${lines.join('\n')}\n`), 0);
      return disk.sync(fd);
    });
    const file = fileNamed(name)!;
    this.#place(temporary, file);
    this.#spareNumbers.push(number);
    return file;
  }

  /** The two folders must be on one file system. */
  moveTo(other: FailureFolder, file: FailureFile): void {
    makeFolder(this.#disk, other.path, 0o700);
    unlessMissing(() => other.#place(this.pathOf(file), file));
    this.#forget(file);
    this.#hasChanged = true;
  }

  remove(file: FailureFile): void {
    unlessMissing(() => {
      this.#disk.unlink(this.pathOf(file));
      this.#hasChanged = true;
    });
    this.#forget(file);
  }

  sync(): Promise<void> {
    return this.#syncs.run();
  }

  async #sync(): Promise<void> {
    if (!this.#hasChanged) return;
    this.#hasChanged = false;
    await syncPath(this.#disk, this.path);
  }

  #place(from: string, file: FailureFile): void {
    const before = this.get(file.key) ?? file;
    this.#disk.rename(from, this.pathOf(before));
    if (before.name !== file.name) this.#disk.rename(this.pathOf(before), this.pathOf(file));
    this.#hasChanged = true;
    this.#note(file);
  }

  #note(file: FailureFile): void {
    this.#forget(file);
    const bytes = statOf(this.pathOf(file))?.size ?? 0;
    this.#files.set(file.key, { file, bytes });
    this.count += file.count;
    this.bytes += bytes;
  }

  #forget({ key }: FailureFile): void {
    const known = this.#files.get(key);
    if (!known) return;
    this.#files.delete(key);
    this.count -= known.file.count;
    this.bytes -= known.bytes;
  }
}
