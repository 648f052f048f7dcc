// A file name is bytes. Those that are not UTF-8 are kept as lone surrogates, U+DC80 to U+DCFF, which JSON preserves.
import { isUtf8 } from 'node:buffer';

const RAW_BYTE = /([\udc80-\udcff])/u;
const RAW_BASE = 0xdc00;
const UNSAFE = /(?:^|\/)\.{0,2}(?:\/|$)|\0/;
const MOST_PATH_LENGTH = 4096;

export function nameFrom(bytes: Buffer): string {
  if (isUtf8(bytes)) return bytes.toString();
  let name = '';
  for (let at = 0; at < bytes.length;) {
    const length = [1, 2, 3, 4].find((count) => isUtf8(bytes.subarray(at, at + count)));
    name += length ? bytes.toString('utf8', at, at + length) : String.fromCharCode(RAW_BASE + bytes[at]!);
    at += length ?? 1;
  }
  return name;
}

/** What to hand to `node:fs`. */
export function fsPath(path: string): string | Buffer {
  if (path.isWellFormed()) return path;
  return Buffer.concat(
    path
      .split(RAW_BYTE)
      .map((part, at) => (at % 2 ? Buffer.of(part.charCodeAt(0) - RAW_BASE) : Buffer.from(part))),
  );
}

/** Whether a path stays below whichever folder it is joined to, and is the only spelling of its bytes. */
export function isBelow(path: string): boolean {
  if (path.length > MOST_PATH_LENGTH || UNSAFE.test(path)) return false;
  if (process.platform === 'win32' && /[\\:]/.test(path)) return false;
  const bytes = fsPath(path);
  return typeof bytes === 'string' || nameFrom(bytes) === path;
}

export function pathIn(folder: string, name: string): string {
  return folder === '' || folder.endsWith('/') ? folder + name : `${folder}/${name}`;
}

export function isWithin(folder: string, path: string): boolean {
  return path === folder || path.startsWith(pathIn(folder, ''));
}
