import { dirname } from 'node:path';
import {
  type Disk,
  holdingFile,
  isTaken,
  makeFolder,
  O_CREAT,
  O_TRUNC,
  O_WRONLY,
  syncPath,
  unlessMissing,
} from '../../storage/disk.ts';
import { openLocal } from '../log-files.ts';
import type { Destination } from './destination.ts';
import { fileDestination } from './file-destination.ts';

export function folderDestination(disk: Disk): Destination {
  return fileDestination({
    async write(path, pieces, mode) {
      makeFolder(disk, dirname(path));
      await holdingFile(disk, disk.open(path, O_WRONLY | O_CREAT | O_TRUNC, mode), async (fd) => {
        let length = 0;
        for await (const piece of pieces)
          for (let done = 0; done < piece.length;) {
            const count = await disk.writeInBackground(fd, [piece.subarray(done)], length);
            [done, length] = [done + count, length + count];
          }
        await disk.sync(fd);
      });
    },
    // Network shares often have no hard links. Nobody else writes in this folder, so looking first is enough.
    async rename(from, to) {
      if (isTaken(to)) throw new Error(`${to} exists`);
      disk.rename(from, to);
    },
    async remove(path) {
      unlessMissing(() => disk.unlink(path));
      await syncPath(disk, dirname(path));
    },
    open: (path) => openLocal(path, () => true),
    close: async () => {},
  });
}
