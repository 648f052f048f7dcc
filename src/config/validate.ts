import { resolve } from 'node:path';
import { complete } from './complete.ts';
import { crossCheck } from './cross-checks.ts';
import { leavesOf, problemsIn, wordIssue } from './issues.ts';
import { errorListing, type Problem } from '../platform/problems.ts';
import { type Config, configSchema } from './schema.ts';
import { soundPartsOf } from './sound-parts.ts';
import { convertAt, tidy } from './tidy.ts';

/** A conversion can choose among a union's alternatives, and so reveal the need for another. */
const MAX_PASSES = 4;

/** Every problem in `written`, and the configuration if there is none. */
export async function validate(
  written: unknown,
  folder: string,
): Promise<{ config?: Config; problems: Problem[] }> {
  const baseDir = resolve(folder);
  const { data, problems: excesses } = tidy(written);
  if (excesses.length > 0) return { problems: excesses };

  for (let pass = 1; ; pass++) {
    const result = await configSchema.safeParseAsync(data, { error: wordIssue, reportInput: true });
    if (result.success) {
      const crossed = crossCheck(result.data, baseDir);
      if (crossed.length > 0) return { problems: crossed };
      const { config, problems } = await complete({
        ...result.data,
        baseDir,
        stateDir: resolve(baseDir, result.data.stateDir),
      });
      return problems.length > 0 ? { problems } : { config, problems };
    }
    const issues = result.error.issues.flatMap(leavesOf);
    const conversions = issues.filter((issue) => pass < MAX_PASSES && convertAt(data, issue));
    if (conversions.length === 0) {
      return { problems: [...problemsIn(issues), ...crossCheck(await soundPartsOf(data), baseDir)] };
    }
  }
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
