import { dirname, resolve } from 'node:path';
import { codeOf, UsageError } from '../platform/errors.ts';
import { errorListing } from './problems.ts';
import { readText } from './read-text.ts';
import type { Config } from './schema.ts';
import { validate } from './validate.ts';
import { YamlFile } from './yaml-file.ts';

function readConfigText(file: string): string {
  try {
    return readText(file);
  } catch (error) {
    if (codeOf(error) !== 'ENOENT') throw new UsageError(`Cannot read ${file}`, { cause: error });
    throw new UsageError(
      `There is no ${file}: name your configuration with -c, or write one with "skidway init"`,
    );
  }
}

/** Reads a YAML configuration. It throws a `UsageError` that lists every problem by line and column. */
export async function loadConfig(file: string): Promise<Config> {
  const baseDir = dirname(resolve(file));
  const yaml = new YamlFile(readConfigText(file), baseDir);
  const outcome = yaml.data === undefined ? undefined : await validate(yaml.data, baseDir);
  for (const problem of outcome?.problems ?? []) yaml.report(problem);

  const problems = yaml.problems();
  if (outcome?.config && problems.length === 0) return outcome.config;
  throw errorListing(problems.map((problem) => `${file}:${problem}`));
}
