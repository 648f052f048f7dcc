import { fstatSync, futimesSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { crc32 } from 'node:zlib';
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
} from '../../../platform/disk.ts';
import { codeOf } from '../../../platform/errors.ts';
import type { Checksum } from '../ledger.ts';
import { compressionOf, temporaryPathFor } from '../names/naming.ts';
import { openOrCreate, type Permissions } from '../permissions.ts';
import { CONTAINERS } from './containers.ts';
import { deflateInParallel } from './deflate.ts';
import { checksumOfArchive } from './unpack.ts';

export interface Placing {
  readonly disk: Disk;
  readonly permissions: Permissions;
  readonly level: number | undefined;
  readonly checksumOf: (path: string) => Promise<number>;
  readonly abort: AbortSignal;
}

const COPY_BYTES = 1024 * 1024;

/**
 * Makes the archive `to` from the rolled file `from`, or finds that an interrupted attempt already did. It may leave
 * `from`, for the caller to delete once the archive's folder is synced. Nothing is ever overwritten.
 */
export async function place(
  from: string,
  to: string,
  placing: Placing,
): Promise<Checksum | 'taken' | 'missing'> {
  const plainChecksum = async (path: string): Promise<Checksum> => ({
    length: statOf(path)?.size ?? 0,
    crc: await placing.checksumOf(path),
  });
  if (from === to) return isTaken(to) ? plainChecksum(to) : 'missing';
  if (isTaken(to)) {
    const found = await checksumOfArchive(to, compressionOf(to)).catch(() => undefined);
    if (!isTaken(from)) return found ?? 'missing';
    const wanted = await plainChecksum(from);
    return found?.crc === wanted.crc && found.length === wanted.length ? found : 'taken';
  }
  if (!isTaken(from)) return 'missing';
  makeFolder(placing.disk, dirname(to));
  if (!compressionOf(to) && renameWithinDevice(placing.disk, from, to)) return plainChecksum(to);
  return build(from, to, placing);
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

/** The final name only ever holds a whole archive, because it is given after the sync. */
async function build(from: string, to: string, placing: Placing): Promise<Checksum | 'taken'> {
  const { disk, permissions } = placing;
  const temporary = temporaryPathFor(to);
  unlessMissing(() => disk.unlink(temporary));
  try {
    const checksum = await holdingFile(disk, disk.open(from, O_RDONLY), (input) =>
      holdingFile(disk, openOrCreate(disk, temporary, O_WRONLY, permissions), async (output) => {
        const written = await (compressionOf(to)
          ? compress(input, output, to, placing)
          : copy(input, output, placing));
        // Retention counts an archive's age from its last record, not from when it was compressed.
        const { atime, mtime } = fstatSync(input);
        futimesSync(output, atime, mtime);
        await disk.sync(output);
        return written;
      }),
    );
    if (isTaken(to)) return 'taken';
    disk.rename(temporary, to);
    return checksum;
  } finally {
    if (isTaken(temporary)) disk.unlink(temporary);
  }
}

async function compress(
  input: number,
  output: number,
  to: string,
  { disk, level, abort }: Placing,
): Promise<Checksum> {
  const suffix = compressionOf(to) || '.gz';
  const { size: length, mtime: modified } = fstatSync(input);
  const member = {
    name: basename(to).slice(0, -suffix.length),
    modified,
    length,
    crc: 0,
    compressedLength: 0,
  };
  const start = CONTAINERS[suffix].header(member).length;
  const read = (into: Buffer, position: number): void => {
    if (disk.read(input, into, position) < into.length)
      throw new Error('the file shrank while it was compressed');
  };
  const write = (bytes: Buffer): void => {
    abort.throwIfAborted();
    writeFully(disk, output, bytes, start + member.compressedLength);
    member.compressedLength += bytes.length;
  };
  const checksum = await deflateInParallel({ length, level, read, write, abort });
  member.crc = checksum.crc;
  writeFully(disk, output, CONTAINERS[suffix].trailer(member), start + member.compressedLength);
  writeFully(disk, output, CONTAINERS[suffix].header(member), 0);
  return checksum;
}

async function copy(input: number, output: number, { disk, abort }: Placing): Promise<Checksum> {
  let [crc, length] = [0, 0];
  for (;;) {
    abort.throwIfAborted();
    const bytes = readAt(disk, input, length, COPY_BYTES);
    if (bytes.length === 0) return { crc, length };
    writeFully(disk, output, bytes, length);
    [crc, length] = [crc32(bytes, crc), length + bytes.length];
    await nextTurn();
  }
}
