import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import * as z from 'zod';
import { generatedFiles } from '../../scripts/generate.ts';
import { load, problemsIn, withAppender } from './support.ts';

const read = (path) => readFileSync(new URL(`../../${path}`, import.meta.url), 'utf8');
const inEditor = (yaml) =>
  z.fromJSONSchema(JSON.parse(read('config/skidway.schema.json'))).safeParse(parse(yaml));

test('the JSON Schema and the reference are current', async () => {
  for (const { path, text } of await generatedFiles()) {
    expect(readFileSync(path, 'utf8'), `${path} is out of date: npm run generate`).toBe(text);
  }
});

test('editors accept the examples, short forms and references, and flag a misspelt key', () => {
  const examples = readdirSync(new URL('../../config', import.meta.url)).filter((name) =>
    name.endsWith('.yaml'),
  );
  for (const name of examples) expect(inEditor(read(`config/${name}`)).error, name).toBeUndefined();
  expect(inEditor('flows: { a: [{ parse: json }, { remove: b }] }').error).toBeUndefined();
  expect(inEditor(withAppender('maxFiles: ${env:KEEP}')).error).toBeUndefined();
  expect(inEditor(withAppender('maxFiles: many')).success).toBe(false);
  expect(inEditor(withAppender('maxFile: 3')).success).toBe(false);
});

test("the manual's example loads, and its sample errors are real", async () => {
  const manual = read('docs/configuration.md');
  const [, example] = /```yaml\n(.*?)```/s.exec(manual);
  expect(await load(example)).toHaveProperty('forwarders.archive.appenders.main.flow', 'errors');

  const broken = `${example.replace('[app]', '[ap]')}        layout: %m%n\n        maxFile: 3\n`;
  const shown = [...manual.matchAll(/^ {2}skidway\.yaml:(.*)/gm)].map((match) => match[1]);
  expect(await problemsIn(broken)).toEqual(shown);
});
