import { fstatSync, futimesSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { compressFile } from '../../../compression/compress.ts';
import { compressionOf } from '../../../compression/suffix.ts';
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
import { codeOf } from '../../../platform/errors.ts';
import type { Checksum, OutputFile } from '../ledger.ts';
import { temporaryPathFor } from '../names/naming.ts';
import { openOrCreate, type Permissions, restrictedTo } from '../../../storage/permissions.ts';
import { checksumOfArchive } from './checksum.ts';

export interface Placing {
  readonly disk: Disk;
  readonly permissions: Permissions;
  readonly level: number | undefined;

  readonly abort: AbortSignal;
  /** Archives may be made side by side, but get their names in order: this settles when the one before has its own. */
  readonly turn: Promise<unknown>;
}

const COPY_BYTES = 1024 * 1024;

/**
 * Makes the archive `to` from a rolled file, or finds that an interrupted attempt already did. It may leave
 * the rolled file, for the caller to delete once the archive's folder is synced. Nothing is ever overwritten.
 */
export async function place(
  file: OutputFile,
  to: string,
  placing: Placing,
): Promise<Checksum | 'taken' | 'missing'> {
  const { disk } = placing;
  const from = file.roll!.stagedPath;
  const size = statOf(from)?.size;
  if (size === undefined && !isTaken(to)) return 'missing';
  const { checksum, length } = file;
  const isKnown = checksum !== undefined && (size ?? length) === length;
  const wanted = isKnown
    ? { checksum, length }
    : await checksumOfArchive(size === undefined ? to : from, size === undefined ? compressionOf(to) : '');
  if (size === undefined || from === to) return wanted;
  if (isTaken(to)) {
    const found = await checksumOfArchive(to, compressionOf(to)).catch(() => undefined);
    return found?.checksum === wanted.checksum && found.length === wanted.length ? wanted : 'taken';
  }
  makeFolder(disk, dirname(to));
  if (!compressionOf(to)) await placing.turn;
  const isPlaced =
    (!compressionOf(to) && renameWithinDevice(disk, from, to)) || (await build(from, to, placing));
  return isPlaced ? wanted : 'taken';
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
