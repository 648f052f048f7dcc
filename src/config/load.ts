import { readFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { parse } from 'yaml';
import type { Config } from './schema.ts';
import { configFrom } from './validate.ts';

export async function loadConfig(file: string): Promise<Config> {
  const data: unknown = parse(await readFile(file, 'utf8'));
  return configFrom(data ?? {}, dirname(file), (path) => `${file}: ${path.join('.')}`);
}
