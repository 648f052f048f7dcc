import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { layoutOption } from '../../src/layout/options.ts';
import { batchOf, compile } from '../flows/support.ts';

const cases = readFileSync(new URL('../conformance/layout.jsonl', import.meta.url), 'utf8')
  .trim()
  .split('\n')
  .map((line) => JSON.parse(line));

test('has every case', () => expect(cases).toHaveLength(500));

test.for(cases)('prints $pattern as Log4j does', async ({ pattern, event, timeZone, expected }) => {
  const { message, timeMillis, ...details } = event;
  const renderer = await compile([], layoutOption.parse(pattern), { timeZone });
  const batch = batchOf([message], { multiline: true, details: [{ ...details, timestamp: timeMillis }] });
  expect(renderer.render(batch, 0, Buffer.alloc(0)).bytes.toString()).toBe(expected);
});
