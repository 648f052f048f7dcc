// Each file appender has a hidden folder beside its output, for the facts that must travel with the files: the
// output's id, how far each log has been written into it, the archive catalogue and the search indexes.
import { randomBytes } from 'node:crypto';
import { chmodSync, chownSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { crc32 } from 'node:zlib';
import {
  type Disk,
  isTaken,
  makeFolder,
  O_TRUNC,
  O_WRONLY,
  unlessMissing,
  usingFile,
  writeFully,
} from './disk.ts';
import { openOrCreate, type Permissions } from './permissions.ts';

const SUFFIX = '.skidway';
const ID_FILE = 'id';
const LONGEST_NAME = 60;

/**
 * `root` is the deepest folder that holds all the files being written, and `name` is the rest of their configured name.
 * `out` and `app.log` give `out/.app.log.skidway`. A name with `%` or `/` is simplified and gets a checksum, so that
 * no two appenders in one folder share a hidden folder.
 */
export function outputFolderPath(root: string, name: string): string {
  const simple = name.replace(/[^\w.-]+/g, '_').slice(0, LONGEST_NAME);
  return join(root, `.${simple === name ? name : `${simple}.${crc32(name).toString(16)}`}${SUFFIX}`);
}

/** Whether this is the hidden folder of any output, or lies in one. */
export function isInOutputFolder(path: string): boolean {
  return /\/\.[^/]+\.skidway(?:\/|$)/.test(path);
}

export function newOutputId(): string {
  return randomBytes(8).toString('hex');
}

/** Undefined if the folder does not exist, or its id was lost in a power failure. */
export function readOutputId(folder: string): string | undefined {
  const text = unlessMissing(() => readFileSync(join(folder, ID_FILE), 'latin1'));
  return /^[\da-f]{16}$/m.exec(text ?? '')?.[0];
}

/** Creates the folder with its id, unless both are there. Only those who may read the output may enter it. */
export function createOutputFolder(disk: Disk, folder: string, id: string, permissions: Permissions): void {
  if (readOutputId(folder) === id) return;
  if (!isTaken(folder)) {
    const readers = permissions.mode & 0o044;
    const mode = 0o700 | readers | (readers >> 2);
    makeFolder(disk, dirname(folder));
    makeFolder(disk, folder, mode);
    try {
      if (permissions.groupId !== undefined) chownSync(folder, -1, permissions.groupId);
      chmodSync(folder, mode);
    } catch {
      // Some network shares have one fixed mode. A wrong group is reported when the id file is created.
    }
  }
  // The state holds the id too, so this needs no sync.
  usingFile(disk, openOrCreate(disk, join(folder, ID_FILE), O_WRONLY | O_TRUNC, permissions), (fd) =>
    writeFully(disk, fd, Buffer.from(`${id}\n`), 0),
  );
}
