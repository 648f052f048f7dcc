// Records spliced from spans, against the same records printed one by one.
import * as fc from 'fast-check';
import { afterEach, expect, test, vi } from 'vitest';
import { Sheet } from '../../src/flows/spans/sheet.ts';
import { ARRIVAL, batchOf, compile } from './support.ts';

const seeded = (numRuns) => ({ seed: 20_250_115, numRuns });
const mostly = (usual, rare, weight = 8) => fc.oneof({ weight, arbitrary: usual }, rare);
const joined = (parts) => Buffer.concat(parts.flat().map((part) => Buffer.from(part)));
const ODD_TEXT = ['é', '日本', '🚀', '\u00a0', '\u2028', '\ufffd', '\r', '\t', '\0', 'K', 'ſ', '\u212a'];
const oddText = fc.constantFrom(...ODD_TEXT, Buffer.of(0xff), Buffer.of(0xc3), Buffer.of(0xa9));

const converter = mostly(
  fc.constantFrom('%m', '%p', '%c', '%t', '%X{a}', '%X{b}', '%X{level}', '%X{message}', ' ', '|', '→'),
  fc.constantFrom(
    ...'%d %-5p %.2X{a} %c{1} %X{a.b} %X{a,b} %X{timestamp} %X{absent} %X{origin} %X{origin.file}'.split(' '),
    ...'%notEmpty{<%X{b}>} %enc{%m}{JSON} %X{__proto__} %X %n \udca9'.split(' '),
  ),
  3,
);
const layout = fc.array(converter, { minLength: 1, maxLength: 6 }).map((parts) => `${parts.join('')}%n`);
const laterSteps = fc.array(
  fc.constantFrom<object>(
    { drop: { where: 'level == "a"' } },
    { filter: { where: 'a != "b"' } },
    { drop: { where: 'b > 1' } },
    { drop: { contains: '7' } },
    { drop: { matches: '^a+$' } },
    { set: { b: 'é' } },
    { set: { message: '%X{a}!' } },
    { set: { 'a.b': 1 } },
    { rename: { a: 'b' } },
    { rename: { b: 'level' } },
    { remove: ['a'] },
    { remove: ['a.b'] },
    { sample: { rate: 0.5, by: 'a' } },
    { timestamp: { field: 'b' } },
    { parse: { format: 'logfmt' } },
  ),
  { maxLength: 2 },
);

const splice = vi.spyOn(Sheet.prototype, 'splice');
afterEach(() => splice.mockClear());

async function expectAgreement(steps, pattern, lines) {
  const renderer = await compile(steps, pattern);
  const [quick, plain] = [false, true].map((multiline) => {
    const { bytes, ends, unparsed, setAside } = renderer.render(
      batchOf(lines, { multiline }),
      ARRIVAL,
      Buffer.alloc(100),
    );
    return { text: bytes.toString('latin1'), ends: [...ends!], unparsed, setAside };
  });
  expect(quick).toEqual(plain);
}

test('lines that a regex parses', async () => {
  // Each with text that it takes.
  const term = fc
    .constantFrom(
      [String.raw`\S+`, 'a', 'ab7', 'x'.repeat(20)],
      [String.raw`\d{1,3}`, '7', '777', '7777'],
      [String.raw`\w*`, '', 'a', 'K'],
      [String.raw`[^\]]+`, 'a b', 'b'],
      [String.raw`\s*`, '', ' '],
      ['[a-k]{2}', 'ab'],
      ['.*?', '', 'a', 'a b'],
      ['.+?', 'a', ' a', 'a]'],
      ['.{0,3}?', 'a', 'abab'],
      ['.*', '', 'a b'],
      ['.+', 'a'],
      ['.', 'a'],
      ['a?', '', 'a'],
      ['(?:a|b)', 'a'],
      ['$', ''],
    )
    .map(([source, ...texts]) => ({ source, texts }));
  const gap = fc.constantFrom(' ', ' ', '] ', '-', '', 'b');
  const shape = fc.record({
    start: fc.constantFrom('^', '^', ''),
    groups: fc.uniqueArray(fc.tuple(fc.constantFrom('a', 'b', 'level', 'message', 'timestamp'), term, gap), {
      minLength: 1,
      maxLength: 4,
      selector: ([name]) => name,
    }),
    end: fc.constantFrom('', '$', '.*$'),
  });
  const withLines = shape.chain(({ start, groups, end }) => {
    const parts = groups.flatMap(([, { texts }, after]) => [
      mostly(fc.constantFrom(...texts), fc.constantFrom('', ' ', 'b'), 30),
      mostly(fc.constant(''), oddText, 20),
      fc.constant(after),
    ]);
    const line = fc.tuple(...parts, mostly(fc.constant(''), fc.constant('a é'))).map(joined);
    const source = groups.map(([name, each, after]) => `(?<${name}>${each.source})${after}`).join('');
    return fc.tuple(fc.constant(start + source + end), fc.array(line, { minLength: 8, maxLength: 20 }));
  });
  const check = ([pattern, lines], onError, later, printed) =>
    expectAgreement([{ parse: { format: 'regex', pattern, onError } }, ...later], printed, lines);
  await fc.assert(
    fc.property(withLines, fc.constantFrom('keep', 'drop'), laterSteps, layout, check),
    seeded(500),
  );
  const allGroups = '%X{a}|%X{b}|%p|%m%n';
  await fc.assert(
    fc.property(withLines, (each) => check(each, 'keep', [], allGroups)),
    seeded(700),
  );
  expect(splice.mock.calls.length).toBeGreaterThan(150);
});

test('JSON lines', async () => {
  const key = mostly(
    fc.constantFrom('a', 'b', 'level', 'message', 'thread', 'logger', 'other'),
    fc.constantFrom('timestamp', 'a.b', 'origin', 'origin.file', '__proto__', '', String.raw`\u0061`),
  );
  const text = fc
    .array(
      mostly(fc.constantFrom('a', 'b', '7', 'x'.repeat(15), ...String.raw`\n \" \\ \/`.split(' ')), oddText),
      {
        maxLength: 3,
      },
    )
    .map((parts) => joined(['"', parts, '"']));
  const value = mostly(
    fc.oneof(text, text, fc.constantFrom('0', '-7', 'true', 'false', '1736942400', '9'.repeat(25))),
    fc.constantFrom(
      ...String.raw`null -0 1.50 1e3 01 tru [1,"a"] {"b":2} "\u00e9" "\ud83d" "\ude80" "\udca9" "\x"`.split(
        ' ',
      ),
    ),
  );
  const space = mostly(fc.constant(''), fc.constantFrom(' ', '\t', '\r'));
  const member = fc.tuple(space, key, space, value).map(([a, name, b, item]) => [`${a}"${name}":${b}`, item]);
  const object = fc
    .tuple(fc.array(member, { maxLength: 5 }), mostly(space, fc.constantFrom('x', '}', '\0'), 30))
    .map(([all, end]) => joined(['{', ...all.map((each, at) => [at > 0 ? ',' : '', ...each]), `}${end}`]));
  const lines = fc.array(mostly(object, fc.constantFrom('', 'plain', '[1]', '{"a":"'), 20), {
    minLength: 8,
    maxLength: 20,
  });
  const check = (all, onError, later, printed) =>
    expectAgreement([{ parse: { format: 'json', onError } }, ...later], printed, all);
  await fc.assert(
    fc.property(lines, fc.constantFrom('keep', 'drop'), laterSteps, layout, check),
    seeded(600),
  );
  expect(splice.mock.calls.length).toBeGreaterThan(150);
});

test.for([
  ['a line larger than the kernel', '%X{a}%n', [`{"a":"${'x'.repeat(1_100_000)}"}`, '{"a":1}']],
  ['a line that nearly fills it', '%X{a} %-5p%n', [`{"a":"${'x'.repeat(1_048_560)}"}`, '{"a":1}']],
  ['more rows than it holds', '%X{a}%X{b}%X{c}%X{d}%n', Array(30_000).fill('{}')],
  ['more output than it holds', `${'y'.repeat(500)}%X{a}%n`, Array(8000).fill('{"a":1}')],
  ['more computed text than it holds', '%500p%X{a}%n', Array(8000).fill('{"a":1}')],
  ['more odd text than it holds', `${'y'.repeat(600)}%X{a}%n`, '{} {} x '.repeat(2000).split(' ')],
  ['more pieces than it holds', `${'%X{a} '.repeat(200)}%n`, ['{"a":1}']],
  ['every record dropped', '%X{a}%n', ['{"level":"gone"}']],
] as const)('%s', async ([, pattern, lines]) => {
  await expectAgreement([{ parse: 'json' }, { drop: { where: 'level == "gone"' } }], pattern, lines);
});

test('flows that share the kernel keep their own keys, and their results', async () => {
  const [first, second] = await Promise.all(
    ['%X{a}%n', '<%X{b}>%n'].map((each) => compile([{ parse: 'json' }], each)),
  );
  const results = [first, second, first].map((renderer) =>
    renderer.render(batchOf(['{"a":1,"b":"two"}']), ARRIVAL, Buffer.alloc(0)),
  );
  expect(results.map(({ bytes, ends }) => [bytes.toString(), ...ends!])).toEqual([
    ['1\n', 2],
    ['<two>\n', 6],
    ['1\n', 2],
  ]);
  expect(splice).toHaveBeenCalledTimes(3);
});
