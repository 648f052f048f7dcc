import { randomUUID } from 'node:crypto';
import { linkSync, readdirSync, readFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import {
  type Disk,
  holdingFile,
  makeFolder,
  O_CREAT,
  O_WRONLY,
  syncPath,
  unlessMissing,
} from '../../storage/disk.ts';
import { codeOf } from '../../platform/errors.ts';
import type { Listed, Storage } from './storage.ts';

const FILE_MODE = 0o640;

const UNFINISHED = /(?<=\/)\.([^/]+)\.[\da-f-]{36}\.tmp$/;

/** The path that a file was to have, if it is one that was never finished. */
export function finishedPathOf(path: string): string | undefined {
  return UNFINISHED.test(path) ? path.replace(UNFINISHED, '$1') : undefined;
}

/** A folder on this machine. Each file is finished under a hidden name, which Paimon's readers pass over. */
export class LocalStorage implements Storage {
  readonly location: string;
  readonly #disk: Disk;

  constructor(folder: string, disk: Disk) {
    this.location = folder;
    this.#disk = disk;
  }

  async read(path: string): Promise<Buffer | undefined> {
    return unlessMissing(() => readFileSync(join(this.location, path)));
  }

  write(path: string, bytes: Uint8Array): Promise<void> {
    return this.#place(path, bytes, this.#disk.rename);
  }

  async create(path: string, bytes: Uint8Array): Promise<boolean> {
    try {
      // A rename would overwrite.
      await this.#place(path, bytes, linkSync);
      return true;
    } catch (error) {
      if (codeOf(error) === 'EEXIST') return false;
      throw error;
    }
  }

  async list(folder: string): Promise<Listed[]> {
    const entries = unlessMissing(() => readdirSync(join(this.location, folder), { withFileTypes: true }));
    return (entries ?? []).map((entry) => ({ name: entry.name, isFolder: !entry.isFile() }));
  }

  async delete(path: string): Promise<void> {
    unlessMissing(() => this.#disk.unlink(join(this.location, path)));
  }

  async #place(path: string, bytes: Uint8Array, name: (from: string, to: string) => void): Promise<void> {
    const disk = this.#disk;
    const target = join(this.location, path);
    const temporary = join(dirname(target), `.${basename(target)}.${randomUUID()}.tmp`);
    makeFolder(disk, dirname(target));
    try {
      await holdingFile(disk, disk.open(temporary, O_WRONLY | O_CREAT, FILE_MODE), async (fd) => {
        for (let done = 0; done < bytes.length;)
          done += await disk.writeInBackground(fd, [bytes.subarray(done)], done);
        await disk.sync(fd);
      });
      name(temporary, target);
    } finally {
      unlessMissing(() => disk.unlink(temporary));
    }
    await syncPath(disk, dirname(target));
  }
}
