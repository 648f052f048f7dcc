import { resolve } from 'node:path';
import type * as z from 'zod';
import { complete } from './complete.ts';
import { crossCheck } from './cross-checks.ts';
import { leavesOf, problemsIn, wordIssue } from './issues.ts';
import { errorListing, type Problem } from '../platform/problems.ts';
import { type Config, configSchema } from './schema.ts';
import { soundPartsOf } from './sound-parts.ts';
import { convertAt, tidy } from './tidy.ts';

/** A conversion can choose among a union's alternatives, and so reveal the need for another. */
const MAX_PASSES = 4;

/** Parses data as people type it. `tidied` is what the schema saw, if it got that far. */
export async function parseData<T>(
  schema: z.ZodType<T>,
  written: unknown,
): Promise<{ parsed?: T; tidied?: unknown; problems: Problem[] }> {
  const { data, problems } = tidy(written);
  if (problems.length > 0) return { problems };
  for (let pass = 1; ; pass++) {
    const result = await schema.safeParseAsync(data, { error: wordIssue, reportInput: true });
    if (result.success) return { parsed: result.data, problems };
    const issues = result.error.issues.flatMap(leavesOf);
    const conversions = issues.filter((issue) => pass < MAX_PASSES && convertAt(data, issue));
    if (conversions.length === 0) return { tidied: data, problems: problemsIn(issues) };
  }
}

/** Every problem in `written`, and the configuration if there is none. */
export async function validate(
  written: unknown,
  folder: string,
): Promise<{ config?: Config; problems: Problem[] }> {
  const baseDir = resolve(folder);
  const { parsed, tidied, problems: own } = await parseData(configSchema, written);
  const crossed = crossCheck(parsed ?? (await soundPartsOf(tidied)), baseDir);
  if (!parsed || crossed.length > 0) return { problems: [...own, ...crossed] };
  const { config, problems } = await complete({
    ...parsed,
    baseDir,
    stateDir: resolve(baseDir, parsed.stateDir),
  });
  return problems.length > 0 ? { problems } : { config, problems };
}

/** A configuration from data that came from no file. It throws a `UsageError` that names each problem by `label`. */
export async function configFrom(
  data: unknown,
  baseDir: string,
  label: (path: PropertyKey[]) => string,
): Promise<Config> {
  const { config, problems } = await validate(data, baseDir);
  if (config) return config;
  throw errorListing(problems.map(({ path, message }) => `${label(path)}: ${message}`));
}
