import { compressFile } from '../../src/compression/compress.ts';

/** An archive of `text`, as the file appender makes it. */
export async function compressed(text, format) {
  const writes = [];
  await compressFile({
    format,
    level: 1,
    name: 'app.log',
    modified: new Date(0),
    length: text.length,
    read: (into, position) => void text.copy(into, 0, position),
    write: (bytes, position) => void writes.push({ bytes, position }),
    abort: new AbortController().signal,
  });
  return Buffer.concat(
    writes
      .sort((a, b) => a.position - b.position || a.bytes.length - b.bytes.length)
      .map(({ bytes }) => bytes),
  );
}
