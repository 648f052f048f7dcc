import type { LogFile, OpenLogFile, OpenUploaded } from '../../../archives/log-files.ts';
import { readerOf } from '../../../platform/read-at.ts';
import { statOf } from '../../../storage/disk.ts';
import type { Settings } from '../settings.ts';
import { openPiece, type Piece, takeInventory } from './inventory.ts';

/** What it takes to read back the files of one appender. */
export interface OutputReading {
  readonly settings: Settings;
  readonly stateDir: string;
  readonly openUploaded?: OpenUploaded | undefined;
}

function logFileOf(output: OutputReading, piece: Piece): LogFile {
  const { key, route, path, compression, state, mtimeMs } = piece;
  const stats = statOf(path);
  const file: LogFile = {
    key,
    route,
    path,
    compression,
    state: state === 'finished' ? (mtimeMs === undefined ? 'queued' : 'archived') : state,
    size: stats?.size ?? 0,
    modifiedMs: stats?.mtimeMs ?? 0,
    sequence: undefined,
    firstMs: undefined,
    lastMs: undefined,
    record: undefined,
    async open(): Promise<OpenLogFile | undefined> {
      const handle = await openPiece(piece);
      if (!handle) return (await listLogFiles(output)).find((other) => other.key === key)?.open();
      return { file, read: readerOf(handle), size: (await handle.stat()).size, close: () => handle.close() };
    },
  };
  return file;
}

/** An appender's files, oldest first. It is safe while a service rolls them. */
export async function listLogFiles(output: OutputReading): Promise<LogFile[]> {
  const { pieces } = await takeInventory(output.settings, output.stateDir);
  return pieces.map((piece) => logFileOf(output, piece));
}
