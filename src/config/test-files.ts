// Files that hold only `tests:`, for `skidway test`.
import { globSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import * as z from 'zod';
import { type FlowTest, flowTestOptions } from '../flows/test-options.ts';
import { UsageError } from '../platform/errors.ts';
import { errorListing } from '../platform/problems.ts';
import { readText } from '../platform/read-text.ts';
import { parseData } from './validate.ts';
import { describeProblem, YamlFile } from './yaml-file.ts';

const testFileSchema = z.strictObject({ tests: z.array(flowTestOptions) });

export function testFilesBeside(configFile: string): string[] {
  const folder = dirname(configFile);
  return globSync('*.test.{yaml,yml}', { cwd: folder })
    .sort()
    .map((name) => join(folder, name));
}

export async function loadTestFile(file: string): Promise<FlowTest[]> {
  let text: string;
  try {
    text = readText(file);
  } catch (cause) {
    throw new UsageError(`Cannot read ${file}`, { cause });
  }
  const yaml = new YamlFile(text, dirname(resolve(file)));
  const outcome = yaml.data === undefined ? undefined : await parseData(testFileSchema, yaml.data);
  for (const problem of outcome?.problems ?? []) yaml.report(problem);
  const problems = yaml.problems();
  if (outcome?.parsed && problems.length === 0) return outcome.parsed.tests;
  throw errorListing(problems.map((problem) => `${file}:${describeProblem(problem)}`));
}
