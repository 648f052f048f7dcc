// Each shortcut against a way of doing the same that is slow and obviously right.
import { isUtf8 } from 'node:buffer';
import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { decodeKeepingBytes, writeKeepingBytes } from '../../src/framing/raw-bytes.ts';
import { capturingOnly, isLinear } from '../../src/regex/syntax.ts';
import { ByteSink } from '../../src/framing/kernel/byte-sink.ts';
import { controlsIn, lineEnds, stripCarriageReturns } from '../../src/framing/kernel/index.ts';
import { kernelBuffer } from '../../src/framing/kernel/instance.ts';
import { ARRIVAL, batchOf, compile } from './support.ts';

const seeded = (numRuns) => ({ seed: 20_250_115, numRuns });
const WORDS = [
  'a',
  'b',
  'ab',
  'ERROR',
  'ERR',
  ' ',
  '7',
  '\r',
  '\t',
  '\0',
  'à',
  'é',
  '日本',
  '🚀',
  '\u2028',
  '\ufffd',
  '\ufeff',
];
const BAD_BYTES = [
  [0xff],
  [0xa0],
  [0xc3],
  [0xe6, 0x97],
  [0xed, 0xb2, 0x80],
  [0xc0, 0x8a],
  [0xf4, 0x90, 0x80, 0x80],
];

const piece = fc.oneof(
  { weight: 60, arbitrary: fc.constantFrom(...WORDS).map((word) => Buffer.from(word)) },
  { weight: 4, arbitrary: fc.constantFrom(...BAD_BYTES).map((bytes) => Buffer.from(bytes)) },
  { weight: 10, arbitrary: fc.nat(40).map((length) => Buffer.alloc(length, 'x')) },
  // Around the size of the kernel's window.
  {
    weight: 1,
    arbitrary: fc.integer({ min: 65_500, max: 65_540 }).map((length) => Buffer.alloc(length, 'x')),
  },
);
const line = fc.array(piece, { maxLength: 6 }).map((pieces) => Buffer.concat(pieces));
const lines = fc.array(line, { maxLength: 30, size: 'max' });
const scratch = fc.constantFrom(0, 100, 1 << 20).map((size) => Buffer.from(new SharedArrayBuffer(size)));

const BLOCK = kernelBuffer(8 << 20);
/** Where a batch and its scratch space lie: anywhere, or in a block that the kernel works on in place. */
const memory = fc.record({ size: fc.constantFrom(0, 100, 300_000, 1 << 20), isInBlock: fc.boolean() });

function renderIn({ size, isInBlock }, renderer, batch) {
  if (!isInBlock) return renderer.render(batch, ARRIVAL, Buffer.from(new SharedArrayBuffer(size)));
  const end = 3 + batch.bytes.copy(BLOCK, 3);
  const beyond = BLOCK.subarray(end + size, end + size + 64).fill('\n');
  const rendered = renderer.render(
    { ...batch, bytes: BLOCK.subarray(3, end) },
    ARRIVAL,
    BLOCK.subarray(end, end + size),
  );
  expect(beyond.toString()).toBe('\n'.repeat(64));
  return rendered;
}

const atom = fc.constantFrom(
  'a',
  'b',
  'ab',
  'ERR',
  'é',
  '🚀',
  ' ',
  '.',
  '\\S',
  '\\s',
  '\\d',
  '[^a]',
  '\\n',
  '\\ufffd',
);
const { regex } = fc.letrec<Record<string, string>>((tie) => ({
  term: fc.oneof(
    { maxDepth: 2 },
    atom,
    fc.tuple(atom, fc.constantFrom('?', '{0}', '{2}', '{1,3}')).map((parts) => parts.join('')),
    fc.constantFrom('^', '$', '\\b', 'a+', 'b*'),
    fc
      .tuple(fc.constantFrom('(', '(?:', '(?=', '(?!', '(?<!'), tie('regex'))
      .map(([open, body]) => `${open}${body})`),
    fc.tuple(tie('regex'), fc.constantFrom('?', '{1,2}')).map(([body, times]) => `(${body})${times}`),
  ),
  regex: fc
    .array(fc.array(tie('term'), { minLength: 1, maxLength: 3 }), { minLength: 1, maxLength: 2 })
    .map((choices) => choices.map((terms) => terms.join('')).join('|')),
}));

function expectRecords(rendered, expected: Buffer[]) {
  expect(rendered.bytes.equals(Buffer.concat(expected))).toBe(true);
  let end = 0;
  expect([...(rendered.ends ?? lineEnds(rendered.bytes))]).toEqual(
    expected.map((record) => (end += record.length)),
  );
}

const wrapped = (before, after) => (bytes) => Buffer.concat([Buffer.from(before), bytes, Buffer.from(after)]);

describe('the kernel', () => {
  test('strips only a CR that stands before an LF', async () => {
    const text = fc.array(
      fc.oneof(
        piece,
        fc.constantFrom('\r\n', '\n', '\r\r\n').map((end) => Buffer.from(end)),
      ),
      { maxLength: 60, size: 'max' },
    );
    const check = (pieces) => {
      const bytes = Buffer.concat(pieces);
      const expected = bytes.toString('latin1').replaceAll('\r\n', '\n');
      const inBlock = BLOCK.subarray(1, 1 + bytes.copy(BLOCK, 1));
      return [bytes, inBlock].every((each) => stripCarriageReturns(each).toString('latin1') === expected);
    };
    await fc.assert(fc.property(text, check), seeded(300));
    for (let gap = 65_528; gap < 65_540; gap++)
      expect(check([Buffer.from(`\r${'x'.repeat(gap)}\r\r\n\r`)])).toBe(true);
  });

  test('finds a zero or a CR wherever it is, and none beside the bytes', async () => {
    const place = fc.oneof(fc.nat(200), fc.integer({ min: 65_400, max: 65_700 }));
    const check = (length, zeroAt, crAt, isInBlock) => {
      const around = (isInBlock ? BLOCK.subarray(0, 70_000) : Buffer.alloc(70_000)).fill('\x01\f\x0eé');
      [around[zeroAt], around[crAt]] = [0, 13];
      const bytes = around.subarray(5, 5 + length);
      expect(controlsIn(bytes)).toEqual({ hasZero: bytes.includes(0), hasCr: bytes.includes(13) });
    };
    await fc.assert(fc.property(place, place, place, fc.boolean(), check), seeded(1000));
  });

  test('wraps a block of empty lines that outgrows its output many times', async () => {
    const prefix = 'p'.repeat(200);
    const rendered = (await compile([], `${prefix}%m%n`)).render(
      { ...batchOf([]), bytes: Buffer.alloc(70_000, '\n') },
      0,
      Buffer.alloc(0),
    );
    expect(rendered.bytes.toString() === `${prefix}\n`.repeat(70_000)).toBe(true);
  });
});

test('any bytes survive decoding, and valid ones decode as usual', async () => {
  const check = (bytes: Buffer) => {
    const sink = new ByteSink(Buffer.alloc(0));
    const text = decodeKeepingBytes(bytes);
    writeKeepingBytes(text, sink);
    return sink.bytes().equals(bytes) && (isUtf8(bytes) ? text === bytes.toString() : !text.isWellFormed());
  };
  await fc.assert(
    fc.property(
      fc.oneof(
        line,
        fc.uint8Array().map((bytes) => Buffer.from(bytes)),
      ),
      check,
    ),
    seeded(500),
  );
});

test('%m%n returns the very bytes that it was given', async () => {
  const renderer = await compile([]);
  const batch = batchOf(['a', 'b']);
  expect(renderer.cost).toBe('trivial');
  expect(renderer.render(batch, 0, Buffer.alloc(0)).bytes).toBe(batch.bytes);
});

test('text around the message comes out the same on every path', async () => {
  const affix = fc.constantFrom('', '\n', '> ', 'é→', '\r\n', '\n\n', 'y'.repeat(9000));
  const path = fc.constantFrom('lines', 'multiline', 'details', 'steps');
  const check = async (all, before, after, how, where) => {
    const records =
      how === 'multiline' ? all.map((bytes) => Buffer.concat([bytes, Buffer.from('\n'), bytes])) : all;
    const renderer = await compile(how === 'steps' ? [{ set: { a: 1 } }] : [], `${before}%m${after}`);
    const batch = batchOf(records, {
      multiline: how === 'multiline',
      ...(how === 'details' && { details: all.map(() => ({})) }),
    });
    expectRecords(renderIn(where, renderer, batch), records.map(wrapped(before, after)));
  };
  await fc.assert(fc.property(lines, affix, affix, path, memory, check), seeded(300));
});

test('records of several lines stay whole across slices', async () => {
  const records = Array.from(
    { length: 3000 },
    (_, at) => `é${at}${'\n at'.repeat(at % 1000 ? at % 40 : 30_000)}`,
  );
  const renderer = await compile([{ set: { level: 'L' } }], '%p<%m>%n');
  expectRecords(
    renderer.render(batchOf(records, { multiline: true }), ARRIVAL, Buffer.alloc(100_000)),
    records.map((text) => Buffer.from(`L<${text}>\n`)),
  );
});

test('filters that search whole blocks keep the lines that testing each would', async () => {
  const condition = fc.oneof(
    fc.record({
      contains: fc.array(fc.constantFrom(...WORDS, 'a\nb', 'xxa', '\udca0'), { minLength: 1, maxLength: 3 }),
    }),
    fc.record({ matches: regex }),
    fc.record({ contains: fc.constant(['a']), matches: regex }),
  );
  const steps = fc.array(fc.tuple(fc.constantFrom('filter', 'drop'), condition), {
    minLength: 1,
    maxLength: 3,
  });
  const holds = ({ contains, matches }, text) =>
    (contains?.some((word) => text.includes(word)) ?? true) && new RegExp(matches ?? '').test(text);
  const check = async (all, flow, prefix, where) => {
    const renderer = await compile(
      flow.map(([kind, options]) => ({ [kind]: options })),
      `${prefix}%m%n`,
    );
    const rendered = renderIn(where, renderer, batchOf(all));
    // A result must outlast the next batch.
    renderer.render(batchOf(WORDS), ARRIVAL, Buffer.alloc(0));
    const kept = all.filter((bytes) =>
      flow.every(([kind, options]) => holds(options, decodeKeepingBytes(bytes)) === (kind === 'filter')),
    );
    expectRecords(rendered, kept.map(wrapped(prefix, '\n')));
  };
  await fc.assert(fc.property(lines, steps, fc.constantFrom('', '> '), memory, check), seeded(800));
});

test('a regex that captures only what is wanted finds the same', async () => {
  const check = (first, second, bytes, wanted) => {
    const whole = new RegExp(`(?<one>${first})(?<two>(?<inner>${second})|)`);
    const text = decodeKeepingBytes(bytes);
    const { regex: narrow, groups } = capturingOnly(whole, new Set(wanted));
    expect(wanted.map((name) => narrow.exec(text)?.[groups.indexOf(name) + 1])).toEqual(
      wanted.map((name) => whole.exec(text)?.groups?.[name]),
    );
  };
  await fc.assert(fc.property(regex, regex, line, fc.subarray(['one', 'two', 'inner']), check), seeded(400));
});

test('a closing group that takes the rest gives what the whole regex would', async () => {
  const check = async (first, ending, all) => {
    const pattern = `(?<one>${first})(?<rest>.*)${ending}`;
    const renderer = await compile([{ parse: { format: 'regex', pattern } }], '%X{one}|%X{rest}%n');
    const expected = all
      .map((text) => new RegExp(pattern, 's').exec(text)?.groups)
      .map((found) => `${found?.one ?? ''}|${found?.rest ?? ''}\n`);
    expectRecords(
      renderer.render(batchOf(all, { multiline: true }), 0, Buffer.alloc(0)),
      expected.map((text) => Buffer.from(text)),
    );
  };
  const texts = fc.array(fc.array(fc.constantFrom(...WORDS, '\n')).map((words) => words.join('')));
  await fc.assert(fc.property(regex, fc.constantFrom('', '$', '$|b', '?$', 'a'), texts, check), seeded(200));
});

test.for([
  [/^(\S+) (\S+) \[([^\]]+)\] - (.*)$/s, true],
  [/status=5\d\d|timed out after \d+/, true],
  [/\d{1,3}\.\d{1,3}/, true],
  [/^(a+)+$/, false],
  [/^(a|a)*$/, false],
  [/^.* .* .*x/, false],
  [/^\d+\d+x/, false],
  [/^[a-z]+A[a-z]+A[a-z]+A!/i, false],
  [/\s+$/, false],
  [/\S+ x/, false],
  [/^[^x]+x/m, false],
  [/^(a+)b\1/, false],
  [/(?=.*x)y/, false],
  [/a?a?a?a?aaaa/, false],
  [/a{50000}b/, false],
] as const)('%s is known to be linear: %s', ([pattern, linear]) => {
  expect(isLinear(pattern)).toBe(linear);
});

test('the JSON scanner reads what parsing the whole line does', async () => {
  const key = fc.constantFrom(
    '"a"',
    '"b"',
    '"a.b"',
    '"é"',
    '"message"',
    '"level"',
    '"timestamp"',
    '"\\u0061"',
    '"__proto__"',
    '""',
    '"other"',
  );
  const space = fc.constantFrom('', '', '', ' ', '\t', '\r');
  const scalar = fc.constantFrom(
    '-0',
    '1.50',
    '1e+3',
    '9007199254740993',
    '1736942400',
    'true',
    'false',
    'null',
    '"\\u00e9\\n\\/"',
    '"\\ud83d"',
  );
  const { object } = fc.letrec<Record<string, string>>((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      scalar,
      fc.string({ unit: 'grapheme' }).map((text) => JSON.stringify(text)),
      tie('object'),
      tie('list'),
    ),
    list: fc.array(tie('value'), { maxLength: 3 }).map((items) => `[${items.join(', ')}]`),
    object: fc
      .array(fc.tuple(space, key, space, fc.constant(':'), space, tie('value'), space), { maxLength: 5 })
      .map((members) => `{${members.map((parts) => parts.join('')).join(',')}}`),
  }));
  const damage = fc.constantFrom(
    '',
    ',',
    '"',
    '\\',
    '}',
    ']',
    '{',
    ':',
    '0',
    '.',
    'e',
    '-',
    '\0',
    '\t',
    ' ',
    'x',
    '\u0122',
  );
  const damaged = fc.tuple(object, fc.nat(), fc.nat(1), damage).map(([text, seed, cut, put]) => {
    const at = seed % (text.length + 1);
    return text.slice(0, at) + put + text.slice(at + cut);
  });
  const layout = '%X{a}|%X{b}|%X{a.b}|%X{é}|%X{__proto__}|%p|%d|%m%n';
  const scanning = await compile([{ parse: 'json' }], layout);
  const whole = await compile([{ parse: 'json' }], `%.0X${layout}`);
  const check = (texts) => {
    const [quick, plain] = [scanning, whole].map((renderer) =>
      renderer.render(batchOf(texts), ARRIVAL, Buffer.alloc(0)),
    );
    expect([quick.bytes.toString(), quick.unparsed]).toEqual([plain.bytes.toString(), plain.unparsed]);
  };
  await fc.assert(
    fc.property(fc.array(fc.oneof(object, damaged, damaged), { maxLength: 20, size: 'max' }), check),
    seeded(400),
  );
  const nested = (depth) => `{"a":1,"z":${'['.repeat(depth)}${']'.repeat(depth)}}`;
  check([
    nested(99),
    nested(100),
    nested(20_000),
    ...[65_527, 65_528, 65_529].map((size) => `{"a":"${'x'.repeat(size)}"}`),
  ]);
});

test('routes keep their records in order, with their ends and timestamps', async () => {
  const records = fc.array(
    fc.record({ bytes: line, host: fc.constantFrom('a', 'b', 'é', undefined), timestamp: fc.nat() }),
    { maxLength: 30 },
  );
  const renderer = await compile([], '%X{host}:%m%n', { routeBy: ['host', 'origin.file'], timestamps: true });
  const check = (all, buffer) => {
    const details = all.map(({ host, timestamp }) => ({ timestamp, fields: host ? { host } : {} }));
    const rendered = renderer.render(
      batchOf(
        all.map(({ bytes }) => bytes),
        { details },
      ),
      ARRIVAL,
      buffer,
    );
    const groups = [...new Set(all.map(({ host }) => host))].map((host) =>
      all.filter((record) => record.host === host),
    );
    expectRecords(
      rendered,
      groups.flat().map(({ bytes, host = '' }) => wrapped(`${host}:`, '\n')(bytes)),
    );
    expect(rendered.runs).toEqual(
      groups.map((group) => ({ route: [group[0].host ?? '', 'app.log'], count: group.length })),
    );
    expect([...rendered.timestamps!]).toEqual(groups.flat().map(({ timestamp }) => timestamp));
  };
  await fc.assert(fc.property(records, scratch, check), seeded(150));
});

test('plain lines form one run, dated by their arrival', async () => {
  const renderer = await compile([{ drop: { contains: 'b' } }], '%m%n', {
    routeBy: ['origin.host'],
    timestamps: true,
  });
  const rendered = renderer.render(batchOf(['a', 'b', 'cc']), ARRIVAL, Buffer.alloc(0));
  expect(rendered).toMatchObject({
    runs: [{ route: ['web-1'], count: 2 }],
    ends: Uint32Array.of(2, 5),
    timestamps: Float64Array.of(ARRIVAL, ARRIVAL),
  });
  expect(renderer.render(batchOf(['b']), ARRIVAL, Buffer.alloc(0)).runs).toEqual([]);
});
