import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { jsonLinesOf } from '../../src/sources/logstore/json-lines.ts';
import { encodeGroup, sized } from '../support/sls.ts';

const SEEDED = { seed: 8, numRuns: 300 };
const text = fc.oneof(
  fc.string({ unit: 'binary', maxLength: 200 }),
  fc.string({ unit: 'binary-ascii', maxLength: 40 }),
);
const members = fc.array(fc.tuple(text, text), { maxLength: 4 });
const group = fc.record(
  {
    logs: fc.array(members, { maxLength: 4 }),
    time: fc.nat(2 ** 32 - 1),
    nanos: fc.nat(999_999_999),
    topic: text,
    source: text,
    tags: members,
  },
  { requiredKeys: ['logs', 'time', 'tags'] },
);

function plainLines({ logs, time, nanos, topic = '', source = '', tags }) {
  const reserved = [
    ['__time__', String(time)],
    ...(nanos === undefined ? [] : [['__time_ns_part__', String(nanos)]]),
    ['__source__', source],
    ['__topic__', topic],
    ...tags.map(([key, value]) => [`__tag__:${key}`, value]),
  ];
  return logs.map(
    (log) =>
      `{${[...log, ...reserved].map((pair) => pair.map((part) => JSON.stringify(part)).join(':')).join(',')}}\n`,
  );
}

test('gives what JSON.stringify would, in a block of any size', async () => {
  await fc.assert(
    fc.property(fc.array(group, { maxLength: 4 }), fc.nat(3000), (groups, blockBytes) => {
      const protobuf = Buffer.concat(groups.map((each) => encodeGroup(each.logs, each)));
      const { bytes, objectTimes } = jsonLinesOf(protobuf, Buffer.alloc(blockBytes));
      expect(bytes.toString()).toBe(groups.flatMap(plainLines).join(''));
      expect([...objectTimes]).toEqual(
        groups.flatMap(({ logs, time, nanos = 0 }) => logs.map(() => time * 1000 + Math.floor(nanos / 1e6))),
      );
    }),
    SEEDED,
  );
});

test('reads the group that Alibaba signs in its published example', () => {
  const protobuf = Buffer.from(
    '0a320a1e08f8b2939e0512160a07546573744b6579120b54657374436f6e74656e741a00220e31302e3233302e3230312e313137',
    'hex',
  );
  expect(jsonLinesOf(protobuf, Buffer.alloc(0)).bytes.toString()).toBe(
    '{"TestKey":"TestContent","__time__":"1405409656","__source__":"10.230.201.117","__topic__":""}\n',
  );
});

test('passes over unknown fields, takes fields in any order, and keeps bytes that are not UTF-8', () => {
  const unknown = Buffer.from([
    9 * 8,
    0xff,
    1,
    10 * 8 + 1,
    ...Buffer.alloc(8),
    11 * 8 + 5,
    0,
    0,
    0,
    0,
    ...sized(99, 'x'),
  ]);
  const log = sized(1, unknown, sized(2, sized(2, Buffer.of(0xff)), unknown, sized(1, 'k')), Buffer.of(8, 7));
  const { bytes } = jsonLinesOf(
    Buffer.concat([unknown, sized(1, sized(3, 't'), unknown, log)]),
    Buffer.alloc(0),
  );
  expect(bytes.toString('latin1')).toBe('{"k":"\xff","__time__":"7","__source__":"","__topic__":"t"}\n');
});

test('gives valid lines or a clear error for damaged input', async () => {
  const sound = encodeGroup([{ a: 'one', b: '"two"' }, {}], {
    time: 1e9,
    nanos: 5,
    topic: 't',
    tags: { x: 'y' },
  });
  await fc.assert(
    fc.property(fc.nat(sound.length - 1), fc.nat(255), (at, byte) => {
      let lines;
      try {
        lines = jsonLinesOf(Buffer.from(sound).fill(byte, at, at + 1), Buffer.alloc(0));
      } catch (error) {
        expect(error.message).toBe('The logs are not valid protobuf');
        return;
      }
      const parsed = lines.bytes
        .toString()
        .split('\n')
        .slice(0, -1)
        .map((line) => JSON.parse(line));
      expect(parsed).toHaveLength(lines.objectTimes.length);
    }),
    { ...SEEDED, numRuns: 3000 },
  );
});
