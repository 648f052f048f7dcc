import { afterEach, expect, test, vi } from 'vitest';
import { appenderIn, problemsIn, withAppender } from './support.ts';

afterEach(() => vi.unstubAllEnvs());

test.each([
  ['description: a-${env:VALUE}-${ENV:VALUE}', 'x', { description: 'a-x-x' }],
  ['description: ${env:VALUE}', '007', { description: '007' }],
  ['description: ${env:VALUE}', 'a: [b, $& ${env:HOME}', { description: 'a: [b, $& ${env:HOME}' }],
  ['description: $${env:VALUE}', 'x', { description: '${env:VALUE}' }],
  ['description: ${env:VALUE:-other}', '', { description: 'other' }],
  ['description: ${env:toString:-other}', '', { description: 'other' }],
  ['maxFiles: ${env:VALUE}', '12', { maxFiles: 12 }],
  ['maxFiles: ${env:VALUE}', '', { maxFiles: undefined }],
  ['append: ${env:VALUE}', 'False', { append: false }],
  ['maxAge: ${env:VALUE}d', '2', { maxAge: 2 * 86_400_000 }],
  ["layout: '%replace{%m}{(?<n>a)}{${n}}'", '', { layout: '%replace{%m}{(?<n>a)}{${n}}' }],
])('%s with %j', async (line, value, expected) => {
  vi.stubEnv('VALUE', value);
  expect(await appenderIn(withAppender('filePattern: out/%i.log', 'sizeTrigger: 1MB', line))).toMatchObject(
    expected,
  );
});

test('a file is read from the folder of the configuration, without its BOM and line end', async () => {
  const appender = await appenderIn(withAppender('description: ${file:secret}'), {
    secret: '\uFEFFword\r\n',
  });
  expect(appender.description).toBe('word');
});

test.each([
  ['maxFiles: ${env:NOT_SET}', /^10:19: the environment variable NOT_SET is not set/],
  ['maxFiles: ${file:absent}', /^10:19: cannot read .*absent: no such file$/],
  ['filePattern: ${HOME}/%i.log', /^10:22: "\$\{HOME\}" is not a reference/],
])('%s is one problem', async (line, expected) => {
  expect(await problemsIn(withAppender(line))).toEqual([expect.stringMatching(expected)]);
});

test.each([
  withAppender('maxFiles: ${env:SECRET}'),
  withAppender('sizeTrigger: ${env:SECRET}'),
  withAppender('fileIndex: ${env:SECRET}'),
  withAppender('layout: "%${env:SECRET}"'),
  withAppender('flow: ${env:SECRET}'),
  withAppender().replace('[app]', '${env:SECRET}'),
  'timeZone: ${env:SECRET}',
  'sources: { a: { type: "${env:SECRET}" } }',
  'sources: { a: { type: file, paths: a, multiline: { start: "(${env:SECRET}" } } }',
  'forwarders: { f: { schedule: "${env:SECRET} * *" } }',
  'flows: { a: [{ filter: { where: "${env:SECRET}" } }] }',
])('no part of a value shows in the errors of %j', async (yaml) => {
  vi.stubEnv('SECRET', 'hunter  two\nwords');
  const error = (await problemsIn(yaml)).join('\n');
  expect(error).toContain('${env:SECRET}');
  expect(error).not.toMatch(/hunter|words/);
});
