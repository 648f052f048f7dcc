import { expect, test } from 'vitest';
import { TextEncoding } from '../../src/framing/encoding.ts';
import { Framer } from '../../src/framing/framer.ts';

test.for(['\n', '\r\n'])('many lines ending in %j are joined, and the last record is held', (lineEnd) => {
  const records = Array.from(
    { length: 5000 },
    (_, at) => `É${at}\n${'\té\n\n at\n'.repeat(at % 1000 ? at % 5 : 40_000)}`,
  );
  const sourceOf = (all) => Buffer.from(all.join('').replaceAll('\n', lineEnd));
  const framer = new Framer({ maxRecordSize: 1024 ** 2, multiline: { start: '^É' } });
  const { bytes, ends, used } = framer.frame(sourceOf(records), new TextEncoding('utf-8'), 'nothing');
  const framed = Array.from(ends!, (end, at) => bytes.toString('utf8', ends![at - 1] ?? 0, end));
  expect(framed).toEqual(records.slice(0, -1));
  expect(used).toBe(sourceOf(framed).length);
});
