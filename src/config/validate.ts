import { resolve } from 'node:path';
import { UsageError } from '../platform/errors.ts';
import { type Config, configSchema } from './schema.ts';

export async function configFrom(
  data: unknown,
  baseDir: string,
  label: (path: PropertyKey[]) => string,
): Promise<Config> {
  const result = await configSchema.safeParseAsync(data);
  if (!result.success) {
    throw new UsageError(
      result.error.issues.map(({ path, message }) => `${label(path)}: ${message}`).join('\n'),
    );
  }
  return { ...result.data, baseDir: resolve(baseDir), stateDir: resolve(baseDir, result.data.stateDir) };
}
