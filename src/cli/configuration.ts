import { existsSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { parseDocument } from 'yaml';
import { readText } from '../platform/read-text.ts';
import { loadConfig } from '../config/load.ts';
import { meantPath } from '../config/paths.ts';
import type { Config } from '../config/schema.ts';

export interface ConfigFlags {
  readonly config: string;
  readonly stateDir?: string;
}

export async function configOf({ config, stateDir }: ConfigFlags): Promise<Config> {
  const loaded = await loadConfig(config);
  return stateDir === undefined ? loaded : { ...loaded, stateDir: resolve(meantPath(stateDir)) };
}

/** The state folder, even of a configuration that has mistakes elsewhere. */
export async function stateDirOf(flags: ConfigFlags): Promise<string> {
  if (flags.stateDir !== undefined) return resolve(meantPath(flags.stateDir));
  try {
    return (await loadConfig(flags.config)).stateDir;
  } catch (error) {
    if (!existsSync(flags.config)) throw error;
    const written: unknown = parseDocument(readText(flags.config)).get('stateDir');
    return resolve(dirname(flags.config), typeof written === 'string' ? meantPath(written) : '.skidway');
  }
}
