import { fstatSync, futimesSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import type { ArchiveRecord } from '../../../archives/catalogue-entries.ts';
import { digestOfPath, sha256Of } from '../../../archives/checksums.ts';
import { openLocal } from '../../../archives/log-files.ts';
import { compressFile } from '../../../compression/compress.ts';
import { compressionOf } from '../../../compression/suffix.ts';
import { codeOf } from '../../../platform/errors.ts';
import {
  type Disk,
  holdingFile,
  isTaken,
  makeFolder,
  O_RDONLY,
  O_WRONLY,
  readAt,
  statOf,
  unlessMissing,
  writeFully,
} from '../../../storage/disk.ts';
import { openOrCreate, type Permissions, restrictedTo } from '../../../storage/permissions.ts';
import type { OutputFile } from '../ledger.ts';
import { temporaryPathFor } from '../names/naming.ts';

export interface Placing {
  readonly disk: Disk;
  readonly permissions: Permissions;
  readonly level: number | undefined;
  readonly abort: AbortSignal;
  /** Archives may be made side by side, but get their names in order: this settles when the one before has its own. */
  readonly turn: Promise<unknown>;
}

export type Placed =
  | (Pick<ArchiveRecord, 'bytes' | 'modifiedMs' | 'sha256'> & {
      readonly crc32: number;
      readonly textBytes: number;
    })
  | 'taken'
  | 'missing';

const COPY_BYTES = 1024 * 1024;

/**
 * Makes the archive `to` from a rolled file, or finds that an interrupted attempt already did. It may leave
 * the rolled file, for the caller to delete once the archive's folder is synced. Nothing is ever overwritten.
 */
export async function place(file: OutputFile, to: string, placing: Placing): Promise<Placed> {
  const { disk } = placing;
  const from = file.roll!.stagedPath;
  const size = statOf(from)?.size;
  if (size === undefined && !isTaken(to)) return 'missing';
  const { crc, length } = file;
  const { crc32, textBytes } =
    crc !== undefined && (size ?? length) === length
      ? { crc32: crc, textBytes: length }
      : await digestOfPath(size === undefined ? to : from, size === undefined ? compressionOf(to) : '');
  if (size !== undefined && from !== to) {
    if (isTaken(to)) {
      const found = await digestOfPath(to, compressionOf(to)).catch(() => undefined);
      if (found?.crc32 !== crc32 || found.textBytes !== textBytes) return 'taken';
    } else {
      makeFolder(disk, dirname(to));
      if (!compressionOf(to)) await placing.turn;
      const isPlaced =
        (!compressionOf(to) && renameWithinDevice(disk, from, to)) || (await build(from, to, placing));
      if (!isPlaced) return 'taken';
    }
  }
  const archive = await openLocal(to, () => true);
  if (!archive) return 'missing';
  try {
    const modifiedMs = Math.floor((await archive.handle!.stat()).mtimeMs);
    const sha256 = compressionOf(to) ? await sha256Of(archive.read) : undefined;
    return { crc32, textBytes, bytes: archive.size, modifiedMs, sha256 };
  } finally {
    await archive.close();
  }
}

function renameWithinDevice(disk: Disk, from: string, to: string): boolean {
  try {
    disk.rename(from, to);
    return true;
  } catch (error) {
    if (codeOf(error) === 'EXDEV') return false;
    throw error;
  }
}

/** The final name only ever holds a whole archive, because it is given after the sync. False if it is taken. */
async function build(from: string, to: string, placing: Placing): Promise<boolean> {
  const { disk, permissions } = placing;
  const temporary = temporaryPathFor(to);
  unlessMissing(() => disk.unlink(temporary));
  try {
    await holdingFile(disk, disk.open(from, O_RDONLY), (input) =>
      holdingFile(
        disk,
        openOrCreate(disk, temporary, O_WRONLY, restrictedTo(permissions, fstatSync(input))),
        async (output) => {
          await (compressionOf(to) ? compress(input, output, to, placing) : copy(input, output, placing));
          // Retention counts an archive's age from its last record, not from when it was compressed.
          const { atime, mtime } = fstatSync(input);
          futimesSync(output, atime, mtime);
          await disk.sync(output);
        },
      ),
    );
    await placing.turn;
    if (isTaken(to)) return false;
    disk.rename(temporary, to);
    return true;
  } finally {
    if (isTaken(temporary)) disk.unlink(temporary);
  }
}

function compress(input: number, output: number, to: string, { disk, level, abort }: Placing): Promise<void> {
  const format = compressionOf(to) || '.gz';
  const { size: length, mtime: modified } = fstatSync(input);
  return compressFile({
    format,
    level,
    name: basename(to).slice(0, -format.length),
    modified,
    length,
    read: (into, position) => {
      if (disk.read(input, into, position) < into.length)
        throw new Error('the file shrank while it was compressed');
    },
    write: (bytes, position) => writeFully(disk, output, bytes, position),
    abort,
  });
}

async function copy(input: number, output: number, { disk, abort }: Placing): Promise<void> {
  for (let length = 0; ;) {
    abort.throwIfAborted();
    const bytes = readAt(disk, input, length, COPY_BYTES);
    if (bytes.length === 0) return;
    writeFully(disk, output, bytes, length);
    length += bytes.length;
    await nextTurn();
  }
}
