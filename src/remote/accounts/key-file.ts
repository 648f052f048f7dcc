import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';

/** A certificate, key or credentials file that an account names, if it names one. */
export function readKeyFile(path: string | undefined, baseDir: string): Buffer | undefined {
  if (path === undefined) return undefined;
  // A key pasted in place of its path must not end up in a message.
  if (/-----|\n/.test(path))
    throw new Error('An account holds a key or certificate where it needs the path of one');
  try {
    return readFileSync(resolve(baseDir, path));
  } catch (cause) {
    throw new Error('Cannot read a file that the account names', { cause });
  }
}
