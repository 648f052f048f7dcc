// What file appenders have written, and what their next rolls will do.
import { type Forecast, forecast } from '../appenders/file/reading/forecast.ts';
import { takeInventory } from '../appenders/file/reading/inventory.ts';
import { routesOf } from '../appenders/file/reading/routes.ts';
import type { LogFile } from '../archives/log-files.ts';
import type { Config } from '../config/schema.ts';
import { outputsNamed } from './outputs.ts';

export interface OutputFile {
  /** Stays the same when the file is rolled, renumbered or compressed. */
  readonly key: string;
  readonly path: string;
  readonly route: string;
  readonly state: 'writing' | 'archiving' | 'archived' | 'uploaded';
  readonly bytes: number;
  /** Its size before compression, where that is known. */
  readonly textBytes: number | null;
  readonly records: number | null;
  readonly modifiedAt: string;
  readonly uploadedTo: string | null;
}

export interface FileListing {
  /** Newest first. */
  readonly files: OutputFile[];
  /** The rest are of all files, not only of those listed. `bytes` counts local ones. */
  readonly routes: string[];
  readonly count: number;
  readonly bytes: number;
  readonly missing: readonly string[];
}

function described({ key, path, route, state, size, modifiedMs, compression, record }: LogFile): OutputFile {
  return {
    key,
    path,
    route,
    state: state === 'rolled' || state === 'queued' ? 'archiving' : state,
    bytes: size,
    textBytes: compression ? (record?.textBytes ?? null) : size,
    records: record?.records ?? null,
    modifiedAt: new Date(modifiedMs).toISOString(),
    uploadedTo: record?.upload?.url ?? null,
  };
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
  const { files, missing } = await inventoryOf(config, appender);
  const bytes = files.reduce((sum, { state, size }) => sum + (state === 'uploaded' ? 0 : size), 0);
  const page = files
    .toReversed()
    .slice(offset, offset + limit)
    .map(described);
  return { files: page, routes: routesOf(files).filter(Boolean), count: files.length, bytes, missing };
}

export async function findFile(config: Config, appender: string, key: string): Promise<LogFile | undefined> {
  return (await inventoryOf(config, appender)).files.find((file) => file.key === key);
}

export async function forecastRolls(config: Config, appender: string): Promise<Forecast> {
  const [output] = await outputsNamed(config, appender);
  return forecast(output!.settings, output!.stateDir, Date.now());
}
