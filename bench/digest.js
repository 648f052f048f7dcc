// Reduces a folder of rolled files to a short text, so that contestants' outputs can be compared.
import { createReadStream, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { compose } from 'node:stream';
import { crc32, createGunzip } from 'node:zlib';

const CHUNK_BYTES = 1024 ** 2;

/** `app-1.log`, `app-2.log` and so on, then `app.log`. */
function oldestFirst(folder) {
  const indexOf = (name) => Number(/\d+/.exec(name)?.[0] ?? Infinity);
  return readdirSync(folder)
    .filter((name) => !name.endsWith('.skidway'))
    .sort((a, b) => indexOf(a) - indexOf(b));
}

async function* wholeLines(folder) {
  for (const name of oldestFirst(folder)) {
    const file = createReadStream(join(folder, name), { highWaterMark: CHUNK_BYTES });
    let rest = Buffer.alloc(0);
    for await (const chunk of name.endsWith('.gz')
      ? compose(file, createGunzip({ chunkSize: CHUNK_BYTES }))
      : file) {
      const bytes = Buffer.concat([rest, chunk]);
      const end = bytes.lastIndexOf(0x0a) + 1;
      rest = bytes.subarray(end);
      yield bytes.subarray(0, end);
    }
    if (rest.length > 0) throw new Error(`${join(folder, name)} ends in the middle of a line`);
  }
}

/** A `stamped` line's first word is left out. Order counts unless the lines came from several files. */
export async function digestOf(folder, { stamped, corpus, compressionLevel }) {
  const plain = oldestFirst(folder).find((name) => name !== 'app.log' && !name.endsWith('.gz'));
  if (compressionLevel && plain) throw new Error(`${join(folder, plain)} was left uncompressed`);

  const isOrdered = corpus !== 'files';
  let [length, checksum] = [0, 0];
  function add(bytes) {
    length += bytes.length;
    checksum = isOrdered ? crc32(bytes, checksum) : (checksum + crc32(bytes)) >>> 0;
  }
  for await (const block of wholeLines(folder)) {
    if (isOrdered && !stamped) {
      add(block);
      continue;
    }
    for (let start = 0, end; start < block.length; start = end) {
      end = block.indexOf(0x0a, start) + 1;
      add(block.subarray(stamped ? block.indexOf(0x20, start) : start, end));
    }
  }
  return `${length} bytes with checksum ${checksum.toString(16)}`;
}
