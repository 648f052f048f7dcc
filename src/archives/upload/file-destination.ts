// Uploads to a file system, near or far: write under a hidden name, read it back, and only then give it its own.
import { posix } from 'node:path';
import { crc32 } from 'node:zlib';
import { sha256Of } from '../checksums.ts';
import type { OpenFile } from '../log-files.ts';
import { checkedPieces, type Destination } from './destination.ts';

export interface Files {
  /** Creates its folder too, and replaces any file. The content is durable when it resolves. */
  write(path: string, pieces: AsyncIterable<Buffer>, mode: number): Promise<void>;
  /** Fails if `to` exists. */
  rename(from: string, to: string): Promise<void>;
  remove(path: string): Promise<void>;
  /** Undefined if there is no such file. */
  open(path: string): Promise<OpenFile | undefined>;
  close(): Promise<void>;
}

const PIECE_BYTES = 1024 * 1024;

export function fileDestination(files: Files): Destination {
  const sha256At = async (path: string, signal: AbortSignal): Promise<string | undefined> => {
    const file = await files.open(path);
    return file && sha256Of(file.read, signal).finally(() => file.close());
  };
  return {
    async put(path, content, signal) {
      const temporary = posix.join(
        posix.dirname(path),
        `.${content.sha256.slice(0, 16)}-${crc32(path).toString(16)}.skidway-tmp`,
      );
      const found = await sha256At(path, signal);
      if (found === undefined) {
        await files.write(temporary, checkedPieces(content, PIECE_BYTES, signal), content.mode);
        if ((await sha256At(temporary, signal)) !== content.sha256)
          throw new Error(`${path} did not arrive as it was sent`);
        await files.rename(temporary, path);
      }
      await files.remove(temporary);
      return (found ?? content.sha256) === content.sha256 ? 'stored' : 'different';
    },
    async open(path) {
      const file = await files.open(path);
      if (!file) throw Object.assign(new Error(`${path} is not there`), { code: 'ENOENT' });
      return file;
    },
    close: () => files.close(),
  };
}
