import { closeSync, openSync, readSync } from 'node:fs';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { formatSize } from './units.ts';

const MAX_BYTES = 2 * 1024 ** 2;

/** Refuses text in which `readText` had to replace bytes. Callers pass only what they use, so a comment may hold any. */
export function requireDecoded(text: string): string {
  if (text.includes('\uFFFD')) throw new Error('this is not valid UTF-8: save the file as UTF-8');
  return text;
}

/** A small file as text. It may be a pipe, whose size is known only by reading it. Its start may declare an encoding. */
export function readText(path: string, declaredIn?: (start: string) => string | undefined): string {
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
  return legacyHookDecode(
    bytes.subarray(0, length),
    declaredIn?.(bytes.toString('latin1', 0, Math.min(length, 200))),
  );
}
