import fs from 'node:fs';
import { tryLock } from 'fs-native-extensions';
import { O_CREAT, O_RDWR, statOf } from './disk.ts';
import { Refusal } from '../platform/errors.ts';

export type Unlock = () => void;

/**
 * Takes a lock that the kernel drops when the process dies, so one left behind never blocks a restart.
 * `describeClash` gets the other holder, such as `process 1234`.
 */
export function lock(path: string, describeClash: (holder: string) => string): Unlock {
  for (;;) {
    const fd = fs.openSync(path, O_RDWR | O_CREAT, 0o600);
    if (!tryLock(fd)) {
      const pid = fs.readFileSync(fd, 'latin1').trim();
      fs.closeSync(fd);
      throw new Refusal(describeClash(pid === '' ? 'another process' : `process ${pid}`));
    }
    // The last holder may have deleted the file between our open and our lock.
    if (statOf(path)?.ino === fs.fstatSync(fd).ino) {
      // The process id only improves a message, so a full disk must not cost the lock.
      quietly(() => fs.writeSync(fd, `${process.pid}\n`.padStart(11), 0));
      return () => {
        // A lock file that cannot be deleted blocks nobody.
        quietly(() => fs.unlinkSync(path));
        fs.closeSync(fd);
      };
    }
    fs.closeSync(fd);
  }
}

function quietly(work: () => void): void {
  try {
    work();
  } catch {
    // The callers say why this is harmless.
  }
}
