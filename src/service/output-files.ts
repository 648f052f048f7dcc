// What file appenders have written, and what their next rolls will do.
import { type Forecast, forecast } from '../appenders/file/reading/forecast.ts';
import { type Piece, takeInventory } from '../appenders/file/reading/inventory.ts';
import type { Config } from '../config/schema.ts';
import { statOf } from '../storage/disk.ts';
import { outputsNamed } from './outputs.ts';

export interface OutputFile {
  /** Stays the same when the file is rolled, renumbered or compressed. */
  readonly key: string;
  readonly path: string;
  readonly route: string;
  readonly state: 'writing' | 'archiving' | 'archived';
  readonly bytes: number;
  /** Its size before compression, where that is known. */
  readonly textBytes: number | null;
  readonly modifiedAt: string;
}

export interface FileListing {
  /** Newest first. */
  readonly files: OutputFile[];
  /** These three are of all files, not only of those listed. */
  readonly count: number;
  readonly bytes: number;
  readonly missing: readonly string[];
}

function described({ key, path, route, state, mtimeMs, compression, record }: Piece): OutputFile[] {
  const stats = statOf(path);
  if (!stats) return [];
  return [
    {
      key,
      path,
      route,
      state: state === 'writing' ? state : mtimeMs === undefined ? 'archiving' : 'archived',
      bytes: stats.size,
      textBytes: compression ? (record?.length ?? null) : stats.size,
      modifiedAt: stats.mtime.toISOString(),
    },
  ];
}

async function inventoryOf(config: Config, appender: string): ReturnType<typeof takeInventory> {
  const [output] = await outputsNamed(config, appender);
  return takeInventory(output!.settings, output!.stateDir);
}

export async function listFiles(
  config: Config,
  appender: string,
  { offset, limit }: { offset: number; limit: number },
): Promise<FileListing> {
  const { pieces, missing } = await inventoryOf(config, appender);
  const files = pieces.flatMap(described).toReversed();
  const bytes = files.reduce((sum, file) => sum + file.bytes, 0);
  return { files: files.slice(offset, offset + limit), count: files.length, bytes, missing };
}

export async function findFile(config: Config, appender: string, key: string): Promise<Piece | undefined> {
  return (await inventoryOf(config, appender)).pieces.find((piece) => piece.key === key);
}

export async function forecastRolls(config: Config, appender: string): Promise<Forecast> {
  const [output] = await outputsNamed(config, appender);
  return forecast(output!.settings, output!.stateDir, Date.now());
}
