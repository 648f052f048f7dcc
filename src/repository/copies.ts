import { constants, fstatSync } from 'node:fs';
import { join } from 'node:path';
import { GzipContent, plainContent, type Readable } from '../tailing/content.ts';
import { compare } from '../tailing/fingerprint.ts';
import { type Disk, O_NONBLOCK, O_RDONLY, unlessMissing } from '../storage/disk.ts';
import type { Generation } from './generation.ts';

/** A copy is a plain file: a link or a pipe in its place was put there by someone else. */
export const PLAINLY = constants.O_NOFOLLOW | O_NONBLOCK;

export interface Text extends Readable {
  close(): void;
}

const namesOf = ({ stored, movingTo }: Generation): string[] =>
  [stored, movingTo].filter((name) => name !== undefined);

/** Opens a generation's copy, if that is where it should be and is what it should be. Names alone could mislead. */
export async function openCopy(
  disk: Disk,
  root: string,
  generation: Generation,
  flags = O_RDONLY,
): Promise<number | undefined> {
  for (const name of namesOf(generation)) {
    const fd = unlessMissing(() => disk.open(join(root, name), flags | PLAINLY));
    if (fd === undefined) continue;
    let isIt = false;
    try {
      isIt =
        (await compare(
          generation.fingerprint,
          plainContent(disk, () => fd),
        )) === 'same';
      if (isIt) return fd;
    } finally {
      if (!isIt) disk.close(fd);
    }
  }
  return undefined;
}

/** The bytes of a copy, inflated if it is gzipped. Those are cheap to read only forwards. */
export async function openText(disk: Disk, root: string, generation: Generation): Promise<Text | undefined> {
  const fd = await openCopy(disk, root, generation);
  if (fd === undefined) return undefined;
  if (!generation.isCompressed) return { ...plainContent(disk, () => fd), close: () => disk.close(fd) };
  const gzip = new GzipContent(() => openAgain(disk, root, generation, fd));
  return {
    bytesAt: (position, length) => gzip.bytesAt(position, length),
    read: (into, position) => gzip.read(into, position),
    close() {
      gzip.close();
      disk.close(fd);
    },
  };
}

/** Another descriptor of the file that is open as `held`. */
function openAgain(disk: Disk, root: string, generation: Generation, held: number): number {
  for (const name of namesOf(generation)) {
    const fd = unlessMissing(() => disk.open(join(root, name), O_RDONLY | PLAINLY));
    if (fd === undefined) continue;
    if (fstatSync(fd).ino === fstatSync(held).ino) return fd;
    disk.close(fd);
  }
  throw new Error('it has been renamed');
}
