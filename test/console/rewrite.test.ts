import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { parse, stringify } from 'yaml';
import { withChanges } from '../../src/config/editing/changes.ts';
import { rewrite } from '../../src/config/editing/rewrite.ts';
import { documentOf, leavesOf, writtenIn } from '../../src/config/editing/written.ts';

const edited = (text, ...changes) => rewrite(text, withChanges(writtenIn(documentOf(text)), changes));

const FILE = `# The shop.
sources:
  app: { type: file, paths: ['\${env:LOGS}/*.log'] }   # all of them

forwarders:
  # Kept for the auditors.
  archive:
    sources: [app]
    appenders:
      main:
        type:     file
        fileMode: 0640    # for the group
        sizeTrigger: 50MB # big enough

  other:
    sources:
      - app # first
      - web
# The end.
`;
const MAIN = ['forwarders', 'archive', 'appenders', 'main'];

test.for([
  ['a value', { path: [...MAIN, 'sizeTrigger'], value: '1GB' }, '50MB #', '1GB #'],
  ['a new key', { path: [...MAIN, 'layout'], value: '%m%n' }, 'enough\n', 'enough\n        layout: "%m%n"\n'],
  ['a removed key', { path: [...MAIN, 'fileMode'] }, '        fileMode: 0640    # for the group\n', ''],
  ['a name', { path: ['forwarders', 'archive'], rename: 'audit' }, '  archive:', '  audit:'],
  ['a key in braces', { path: ['sources', 'app', 'enabled'], value: false }, "'] }", "'], enabled: false }"],
  [
    'an item in brackets',
    { path: ['forwarders', 'archive', 'sources', 1], value: 'a,b' },
    '[app]',
    '[app, "a,b"]',
  ],
  ['a removed item', { path: ['forwarders', 'other', 'sources', 1] }, '      - web\n', ''],
  [
    'a removed component',
    { path: ['forwarders', 'other'] },
    '\n  other:\n    sources:\n      - app # first\n      - web\n',
    '',
  ],
  [
    'a new component',
    { path: ['forwarders', 'third'], value: { sources: ['app'], appenders: { main: { type: 'stdout' } } } },
    '- web\n',
    '- web\n\n  third:\n    sources: [app]\n    appenders:\n      main:\n        type: stdout\n',
  ],
])('%s changes nothing else', ([, change, from, to]) => {
  expect(edited(FILE, change)).toBe(FILE.replace(from, to));
});

const STEPS = [
  '  # Health checks are noise.\n  - drop:\n      contains: /ping # and /ping2\n',
  '  # The law says so.\n  - mask: { kinds: [card] } # since May\n',
  '  - sample:\n      # Enough for trends.\n      rate: 0.1\n',
];
const [DROP, MASK, SAMPLE] = parse(STEPS.join(''));

test.for([
  ['moved', [MASK, DROP, SAMPLE], STEPS[1] + STEPS[0] + STEPS[2]],
  [
    'moved and changed',
    [DROP, { sample: { rate: 0.5 } }, MASK],
    STEPS[0] + STEPS[2].replace('0.1', '0.5') + STEPS[1],
  ],
  [
    'pushed down by a new one',
    [DROP, { use: 'x' }, MASK, { sample: { rate: 0.5 } }],
    `${STEPS[0]}  - use: x\n${STEPS[1]}${STEPS[2].replace('0.1', '0.5')}`,
  ],
])('steps that are %s keep their comments', ([, value, text]) => {
  expect(edited(`flow:\n${STEPS.join('')}`, { path: ['flow'], value })).toBe(`flow:\n${text}`);
});

test.for([
  ['a: [\n  x, # one\n  y, # two\n]\n', ['x'], 'a: [\n  x, # one\n]\n'],
  ['a: [x, # one\n  y]\n', ['x'], 'a: [x, # one\n  ]\n'],
  ['a: # why\n  b: 1\n', 'x', 'a: x # why\n'],
  ['a: # why\n  - 1\n', { b: 1 }, 'a: # why\n  b: 1\n'],
  ['a: # why\nb: 1\n', 'x', 'a: x # why\nb: 1\n'],
  ['a: | # why\n  text\n', 'x', 'a: x # why\n'],
  ['a: # why\n  # how\n  b: 1\n', { c: 2 }, 'a: # why\n  # how\n  c: 2\n'],
  ['a:\n  - b: 1\n    # why\n    c: 2\n', [{ c: 2 }], 'a:\n  - # why\n    c: 2\n'],
])('what stays of %j keeps its comments', ([before, value, after]) => {
  expect(edited(before, { path: ['a'], value })).toBe(after);
});

test('a file of nothing but comments keeps them', () => {
  expect(edited('# Mine', { path: ['console', 'listen'], value: 7420 })).toBe(
    '# Mine\nconsole:\n  listen: 7420\n',
  );
});

test('a change to what an anchor shares stays where it was made', () => {
  const text = 'a: &base { size: 1, keep: 2 }\nb:\n  <<: *base\n  own: 3\nc: *base\n';
  expect(parse(edited(text, { path: ['a', 'size'], value: 9 }), { merge: true })).toEqual({
    a: { size: 9, keep: 2 },
    b: { size: 1, keep: 2, own: 3 },
    c: { size: 1, keep: 2 },
  });
  expect(edited(text, { path: ['b', 'keep'], value: 5 })).toBe(text.replace('own: 3', 'own: 3\n  keep: 5'));
  expect(() => edited(text, { path: ['a'] })).toThrow('anchor');
});

test('a name that is taken, and a path to nothing, are refused', () => {
  expect(() => edited(FILE, { path: ['forwarders', 'other'], rename: 'archive' })).toThrow('is taken');
  expect(() => edited(FILE, { path: ['flows', 'gone'] })).toThrow('no such thing');
});

test('a list can be put in any order, from any style', async () => {
  const item = fc.constantFrom(
    1,
    'x',
    'a\n# b\n',
    [],
    [1, 2],
    [2, 1],
    { a: 1 },
    { a: [1, 2] },
    { a: [2, 1], b: 1 },
  );
  const list = fc.array(item, { maxLength: 6 });
  await fc.assert(
    fc.property(list, list, fc.constantFrom('any', 'flow'), (before, after, collectionStyle) => {
      const text = stringify({ list: before }, { collectionStyle, aliasDuplicateObjects: false });
      expect(parse(rewrite(text, { list: after }))).toEqual({ list: after });
    }),
    { seed: 9, numRuns: 500 },
  );
});

test('any data can be turned into any other, from any style', async () => {
  const key = fc.constantFrom('a', 'b', 'c', 'd e', '7', '%x');
  const text = fc.constantFrom(
    '',
    'x',
    '%m%n',
    'a: b',
    '# no',
    'two\nlines\n',
    '0640',
    'true',
    '[ a ]',
    ' - ',
    "it's",
  );
  const { map } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 4 },
      text,
      fc.nat(3),
      fc.boolean(),
      tie('map'),
      fc.array(tie('value'), { maxLength: 3 }),
    ),
    map: fc.dictionary(key, tie('value'), { maxKeys: 4, noNullPrototype: true }),
  }));
  const style = fc.record({
    collectionStyle: fc.constantFrom('any', 'flow'),
    indent: fc.constantFrom(2, 4),
    indentSeq: fc.boolean(),
  });
  await fc.assert(
    fc.property(map, map, style, fc.nat(), fc.boolean(), (before, other, options, pick, isSmall) => {
      const paths = [...leavesOf(before)].map(([path]) => path);
      const path = paths[pick % paths.length]?.slice(0, 1 + (pick % 5));
      const after = isSmall && path ? withChanges(before, [{ path, value: other.a }]) : other;
      const result = rewrite(`# top\n${stringify(before, options)}`, after);
      expect(parse(result)).toEqual(after);
      expect(result).toMatch(/^# top\n/);
    }),
    { seed: 9, numRuns: 1500 },
  );
});
