import { diffLines } from 'diff';
import { styleText } from 'node:util';
import { loadConfig } from '../config/load.ts';
import { loadTestFile, testFilesBeside } from '../config/test-files.ts';
import { jsonOf } from '../layout/flow-record.ts';
import { UsageError } from '../platform/errors.ts';
import { runFlowTest, type TestResult } from '../service/flow-tests.ts';
import { describeRecord } from './traces.ts';
import { printable } from './wording.ts';

const MOST_TRACES_SHOWN = 5;

export async function test(
  files: readonly string[],
  flags: { config: string; json?: boolean },
): Promise<number> {
  const config = await loadConfig(flags.config);
  const tests = files.length > 0 ? [] : [...config.tests];
  for (const file of files.length > 0 ? files : testFilesBeside(flags.config))
    tests.push(...(await loadTestFile(file)));
  if (tests.length === 0)
    throw new UsageError(
      `There are no tests. Write them under "tests:" in ${flags.config}, or in a NAME.test.yaml beside it. "skidway preview --as-test" prints one.`,
    );
  const results: TestResult[] = [];
  for (const each of tests) results.push(await runFlowTest(config, each));
  const failed = results.filter(({ failures }) => failures.length > 0).length;
  if (flags.json) console.log(jsonOf({ ok: failed === 0, tests: results }));
  else
    console.log(
      `${results.map(describeResult).join('\n')}\n${results.length - failed} passed, ${failed} failed.`,
    );
  return failed === 0 ? 0 : 1;
}

function describeResult({ name, appender, failures, expectedOutput, output, records }: TestResult): string {
  if (failures.length === 0) return `${styleText('green', 'ok')}    ${name}`;
  return [
    `${styleText('red', 'FAIL')}  ${name} (${appender})`,
    ...failures.map((failure) => `  ${printable(failure)}`),
    ...(expectedOutput === null || expectedOutput === output
      ? []
      : describeDifference(expectedOutput, output)),
    ...records.slice(0, MOST_TRACES_SHOWN).map((record) => `\n${describeRecord(record)}`),
    '',
  ].join('\n');
}

function describeDifference(expected: string, actual: string): string[] {
  const lines = diffLines(expected, actual).flatMap(({ value, added, removed }) =>
    value
      .replace(/\n$/, '')
      .split('\n')
      .map(printable)
      .map((line) =>
        added ? styleText('green', `+ ${line}`) : removed ? styleText('red', `- ${line}`) : `  ${line}`,
      ),
  );
  return ['--- expected', '+++ actual', ...lines].map((line) => `  ${line}`);
}
