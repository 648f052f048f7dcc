import { closeSync, openSync, readSync } from 'node:fs';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { formatSize } from '../platform/units.ts';

const MAX_BYTES = 2 * 1024 ** 2;

/** A small file as text. It may be a pipe, whose size is known only by reading it. */
export function readText(path: string): string {
  const bytes = Buffer.allocUnsafe(MAX_BYTES + 1);
  const file = openSync(path, 'r');
  let length = 0;
  try {
    for (let count = -1; count !== 0; length += count) {
      count = readSync(file, bytes, length, bytes.length - length, null);
    }
  } finally {
    closeSync(file);
  }
  if (length > MAX_BYTES) throw new Error(`it is larger than ${formatSize(MAX_BYTES)}`);
  return legacyHookDecode(bytes.subarray(0, length));
}
