import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { skidway } from '../support/command.ts';
import { simpleConfig, Workspace } from '../support/workspace.ts';

const MANUAL = /```yaml\n(.*?)```/s.exec(readFileSync('docs/testing.md', 'utf8'))[1];

async function resultOf(tests, { steps = [{ parse: 'json' }], ...rest } = {}) {
  const space = new Workspace();
  space.configure(
    simpleConfig({ flows: { f: steps }, ...rest, appender: { flow: 'f', ...rest.appender }, tests }),
  );
  return skidway(space, ['test']);
}

test("the manual's example passes and writes nothing, and fails with a diff once its mask is gone", async () => {
  const space = new Workspace();
  space.write('skidway.yaml', `\ufeff${MANUAL.replaceAll('\n', '\r\n')}`);
  expect(await skidway(space, ['test'])).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('2 passed, 0 failed'),
  });
  expect(space.names('.')).toEqual(['skidway.yaml']);
  space.write('skidway.yaml', MANUAL.replace('[email]', '[card]'));
  const { code, stdout } = await skidway(space, ['test']);
  expect(code).toBe(1);
  expect(stdout).toContain('  - ERROR no reply for ***\n  + ERROR no reply for ops@example.org\n');
  expect(JSON.parse((await skidway(space, ['test', '--json'])).stdout)).toMatchObject({
    ok: false,
    tests: [{ failures: ['the output differs'] }, { failures: [] }],
  });
});

test.for([
  [
    {
      fields: { 'a.b': '7', a: { b: 7 }, timestamp: '2026-01-01T01:00:00+01:00', 'origin.file': 'test.log' },
    },
    'ok',
  ],
  [{ fields: { 'a.b': 8 } }, 'a.b is 7, and should be 8'],
  [{ fields: { a: null } }, 'a is {"b":7}, and should be missing'],
  [{ fields: { c: '' } }, 'c is missing, and should be ""'],
  [{ fields: [{}, {}] }, '1 record passed, and fields describes 2'],
  [{ dropped: true }, '1 record passed, and all should be dropped'],
  [{ output: [] }, 'the output differs'],
] as const)('%j gives: %s', async ([expectation, verdict]) => {
  const { code, stdout } = await resultOf([{ name: 'n', input: '{"a":{"b":7}}', ...expectation }]);
  expect(stdout).toContain(verdict);
  expect(code).toBe(verdict === 'ok' ? 0 : 1);
});

test('input is framed as the source frames it, at the time given', async () => {
  const tests = [
    {
      name: 'n',
      now: '2030-05-06T07:08:09Z',
      input: ['E one', ' at x', '', 'E two'],
      output: ['2030 E one| at x|', '2030 E two'],
    },
  ];
  const appender = { layout: '%d{yyyy} %replace{%m}{\\n}{|}%n' };
  const result = await resultOf(tests, {
    steps: [],
    appender,
    source: { multiline: { start: String.raw`^\pL` } },
  });
  expect(result.stdout).toContain('1 passed');
});

test.for([
  [[], 'There are no tests'],
  [[{ name: 'n', input: 'x' }], 'give output, fields or dropped'],
  [[{ name: 'n', input: { a: 1 }, dropped: true }], 'in quotes if it begins with {'],
  [[{ name: 'n', input: 'x', dropped: true, appender: 'other' }], 'one of: archive/main'],
] as const)('%j is refused', async ([tests, reason]) => {
  expect(await resultOf(tests)).toMatchObject({ code: 2, stderr: expect.stringContaining(reason) });
});

test.for([
  [{}, '{"message":"${env:X} é"}\n  plain: text \n\n'],
  [{ format: 'cri' }, '2026-03-02T08:00:00.5Z stderr F {"level":"WARN"}\n'],
] as const)('preview prints a test that passes, for a source with %j', async ([source, text]) => {
  const space = new Workspace();
  const appender = { flow: 'f', layout: { format: 'json' } };
  space.configure(simpleConfig({ source, flows: { f: [{ parse: 'json' }] }, appender }));
  space.write('logs/a.log', text);
  space.write('a.test.yaml', (await skidway(space, ['preview', '--as-test'])).stdout);
  expect(await skidway(space, ['test'])).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('1 passed'),
  });
  space.configure(simpleConfig({ source, appender: { layout: appender.layout } }));
  expect((await skidway(space, ['test', 'a.test.yaml'])).code).toBe(1);
  space.write('a.test.yaml', 'tests:\n  - name: n\n    imput: x\n');
  expect((await skidway(space, ['test'])).stderr).toContain(
    'a.test.yaml:3:5: tests[0].imput: unknown key: did you mean "input"?',
  );
});
