import { describe, expect, test } from 'vitest';
import { expandFlow, flowProblems, setsTimestamp, stepOptions } from '../../src/flows/options.ts';
import { parseSteps } from './support.ts';

test.for([
  [{}, '', 'a step is one of filter'],
  [{ fliter: {} }, '', 'fliter'],
  [{ filter: { contains: 'a' }, drop: { contains: 'b' } }, 'drop', 'start a new list item'],
  [{ filter: {} }, 'filter', 'give one of'],
  [{ filter: { contain: 'a' } }, 'filter', 'contain'],
  [{ filter: { contains: '' } }, 'filter.contains.0', 'empty text'],
  [{ drop: { matches: 'a(' } }, 'drop.matches', 'unterminated group'],
  [{ drop: { matches: '[[:digit:]]' } }, 'drop.matches', 'POSIX'],
  [{ drop: { where: 'level = "A"' } }, 'drop.where', 'compare with =='],
  [{ drop: { where: 'a == 1 and b == 2' } }, 'drop.where', '&&'],
  [{ drop: { where: 'a.includes("x")' } }, 'drop.where', 'no function includes'],
  [{ drop: { where: 'a.matches(b)' } }, 'drop.where', 'in quotes'],
  [{ drop: { where: 'a + 1' } }, 'drop.where', 'never true or false'],
  [{ drop: { where: 'timestamp > "noon"' } }, 'drop.where', 'not a time'],
  [{ parse: { format: 'yaml' } }, 'parse.format', ''],
  [{ parse: { format: 'json', pattern: 'x' } }, 'parse', 'pattern'],
  [{ parse: { format: 'regex', pattern: '(a)' } }, 'parse.pattern', 'names no group'],
  [{ parse: { format: 'grok', pattern: '%{NUM:n}' } }, 'parse.pattern', 'did you mean NUMBER?'],
  [
    { parse: { format: 'grok', pattern: '%{A:a}', definitions: { A: '%{A}' } } },
    'parse.pattern',
    'by itself',
  ],
  [{ parse: { format: 'csv' } }, 'parse.columns', ''],
  [{ timestamp: { pattern: 'YYYY-MM-dd' } }, 'timestamp.pattern', '"Y"'],
  [{ timestamp: { pattern: 'yyyy-MM-DD' } }, 'timestamp.pattern', 'write dd'],
  [{ timestamp: { pattern: 'hh:mm' } }, 'timestamp.pattern', '12-hour'],
  [{ set: { a: { pattern: '%q' } } }, 'set.a.pattern', 'not a converter'],
  [{ set: { 'origin.host': 'x' } }, 'set.origin.host', 'origin cannot be changed'],
  [{ rename: { a: 'origin.host' } }, 'rename.a', 'origin cannot be changed'],
  [{ mask: {} }, 'mask', 'give kinds or matches'],
  [{ sample: { rate: 10 } }, 'sample.rate', '10%'],
] as const)('%j is refused at "%s"', ([step, path, advice]) => {
  const issues = stepOptions
    .safeParse(step)
    .error?.issues.map((issue) => [issue.path.join('.'), issue.message]);
  expect(issues).toEqual([[path, expect.stringContaining(advice)]]);
});

const flowsOf = (flows) =>
  Object.fromEntries(Object.entries(flows).map(([name, steps]) => [name, parseSteps(steps)]));
const lines = { level: false, fields: [] };
const where = (source) => ({ drop: { where: source } });

describe('use', () => {
  test('is replaced by the steps that it names', () => {
    const flows = flowsOf({ a: [{ use: 'b' }, { remove: 'y' }, { use: 'b' }], b: [{ remove: 'x' }] });
    expect(expandFlow('a', flows)).toEqual([{ remove: ['x'] }, { remove: ['y'] }, { remove: ['x'] }]);
    expect(expandFlow(undefined, flows)).toEqual([]);
  });

  test('must name a flow, and form no circle', () => {
    expect(
      flowProblems(flowsOf({ a: [{ use: 'constructor' }, { use: 'b' }], b: [{ use: 'a' }] }), 'a', lines),
    ).toEqual([
      { path: ['flows', 'a', 0, 'use'], message: expect.stringContaining('no flow "constructor"') },
      { path: ['flows', 'b', 0, 'use'], message: expect.stringContaining('a > b > a') },
    ]);
  });

  test('cannot multiply without bound', () => {
    const doubling = Array.from({ length: 50 }, (_, n) => [
      `f${n}`,
      n === 49 ? [] : [{ use: `f${n + 1}` }, { use: `f${n + 1}` }],
    ]);
    expect(() => expandFlow('f0', flowsOf(Object.fromEntries(doubling)))).toThrow('over 1000 steps');
  });
});

describe('reading what nothing sets', () => {
  const regex = { parse: { format: 'regex', pattern: '(?<status>.)' } };

  test.for([
    [[where('level == "DEBUG"'), { parse: 'json' }], [0, 'drop', 'where'], 'still INFO'],
    [[regex, where('Status > 1')], [1, 'drop', 'where'], 'did you mean "status"?'],
    [[{ parse: 'combined' }, where('level == "WARN"')], [1, 'drop', 'where'], 'still INFO'],
    [[{ timestamp: { field: 'at' } }], [0, 'timestamp', 'field'], 'sets "at"'],
  ] as const)('%j is a problem', ([steps, path, advice]) => {
    expect(flowProblems(flowsOf({ a: steps }), 'a', lines)).toEqual([
      { path: ['flows', 'a', ...path], message: expect.stringContaining(advice) },
    ]);
  });

  test.for([
    [[where('message == origin.file && logger == thread')], lines],
    [[{ parse: 'json' }, where('level == any.thing')], lines],
    [[regex, { rename: { status: 'level' } }, where('level == "1"')], lines],
    [[{ parse: 'syslog' }, where('level == data.a.b')], lines],
    [[where('level == id && [1].all(x, x > 0)')], { level: true, fields: ['id'] }],
  ] as const)('%j is fine', ([steps, provided]) => {
    expect(flowProblems(flowsOf({ a: steps }), 'a', provided)).toEqual([]);
  });

  test('only some steps can set the timestamp', () => {
    const steps = [
      regex,
      { parse: 'json' },
      { parse: 'combined' },
      { timestamp: {} },
      { rename: { a: 'timestamp' } },
    ];
    expect(steps.map((step) => setsTimestamp(parseSteps([step])))).toEqual([false, true, true, true, true]);
  });
});
