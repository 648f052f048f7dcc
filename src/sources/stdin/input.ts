import { createReadStream, fstatSync } from 'node:fs';
import { Socket } from 'node:net';
import type { Readable } from 'node:stream';
import { isatty, ReadStream } from 'node:tty';

let input: Readable | undefined;

/**
 * Standard input, read on this thread: passing it through the main one would put more of it at risk in a crash.
 * There is one stream for the life of the process, so that a reload loses nothing.
 */
export function standardInput(): Readable {
  if (input) return input;
  const stats = fstatSync(0);
  if (isatty(0)) input = new ReadStream(0);
  else if (stats.isFIFO() || stats.isSocket()) input = new Socket({ fd: 0, readable: true, writable: false });
  else input = createReadStream('', { fd: 0, autoClose: false, highWaterMark: 256 * 1024 });
  return input;
}
