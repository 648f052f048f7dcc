import { existsSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { codeOf, UsageError } from '../platform/errors.ts';
import { errorListing } from '../platform/problems.ts';
import { readText } from '../platform/read-text.ts';
import type { Config } from './schema.ts';
import { validate } from './validate.ts';
import { describeProblem, type PlacedProblem, YamlFile } from './yaml-file.ts';

function readConfigText(file: string): string {
  try {
    return readText(file);
  } catch (error) {
    if (codeOf(error) !== 'ENOENT') throw new UsageError(`Cannot read ${file}`, { cause: error });
    const twin = file.replace(/\.(ya?ml)$/, (_, ending) => (ending === 'yml' ? '.yaml' : '.yml'));
    const advice = existsSync(twin)
      ? `, but there is ${twin}: name that one, or rename it`
      : ': name your configuration with -c, or write one with "skidway init"';
    throw new UsageError(`There is no ${file}${advice}`);
  }
}

/** Every problem in the text of a configuration, and the configuration if there is none. */
export async function parseConfig(
  text: string,
  baseDir: string,
): Promise<{ config?: Config; problems: PlacedProblem[] }> {
  const yaml = new YamlFile(text, baseDir);
  const outcome = yaml.data === undefined ? undefined : await validate(yaml.data, baseDir);
  for (const problem of outcome?.problems ?? []) yaml.report(problem);
  const problems = yaml.problems();
  return problems.length === 0 ? { config: outcome?.config, problems } : { problems };
}

/** Reads a YAML configuration. It throws a `UsageError` that lists every problem by line and column. */
export async function loadConfig(file: string): Promise<Config> {
  const { config, problems } = await parseConfig(readConfigText(file), dirname(resolve(file)));
  if (config) return config;
  throw errorListing(problems.map((problem) => `${file}:${describeProblem(problem)}`));
}
