// Gives every contestant the same page cache to work with.
//
// A virtual machine may hand memory back to its host once it has been free for a second or two, and writing to it is
// then several times slower. So each run starts on memory that was freed a moment before, and a run that lasts longer
// has more freed for it as it writes. Otherwise the slower contestants would be slowed further.
import { closeSync, ftruncateSync, openSync, readSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { procBytes } from './kit.ts';

const FRESH_MS = 1000;
const buffer = Buffer.allocUnsafe(4 * 1024 ** 2);

function readThrough(file) {
  while (readSync(file, buffer) > 0);
}

export function warm(paths) {
  for (const path of paths) {
    const file = openSync(path, 'r');
    readThrough(file);
    closeSync(file);
  }
}

/** Reading a file that is one hole fills the page cache without touching the disk. */
function occupy(path, bytes) {
  const file = openSync(path, 'w+');
  rmSync(path);
  ftruncateSync(file, bytes);
  readThrough(file);
  return file;
}

/** Call it just before a run that writes up to `bytes`, call `keepUp` often during it, and `close` after it. */
export function freshMemory(folder, bytes) {
  const reserve = occupy(join(folder, 'reserve'), bytes);
  closeSync(occupy(join(folder, 'first'), bytes));
  const startMs = performance.now();
  let writtenWhileFresh = 0;
  return {
    keepUp(pid) {
      const written = procBytes(pid, 'io', 'wchar');
      if (written === undefined) return;
      if (performance.now() - startMs < FRESH_MS) writtenWhileFresh = written;
      else ftruncateSync(reserve, Math.max(0, bytes - (written - writtenWhileFresh)));
    },
    close: () => closeSync(reserve),
  };
}
