import { closeSync, openSync, readSync } from 'node:fs';
import { crc32 } from 'node:zlib';

const block = Buffer.allocUnsafeSlow(256 * 1024);

export function checksumOfFile(path: string): number {
  const fd = openSync(path, 'r');
  try {
    let crc = 0;
    for (let count = readSync(fd, block); count > 0; count = readSync(fd, block))
      crc = crc32(block.subarray(0, count), crc);
    return crc;
  } finally {
    closeSync(fd);
  }
}
