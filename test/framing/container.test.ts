import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { unwrap } from '../../src/framing/container.ts';
import { countLines } from '../../src/framing/kernel/index.ts';

test("a container line's time is what Date.parse makes of it", async () => {
  const time = fc
    .tuple(
      fc.constantFrom(
        '2027-01-04T10:00:00',
        '2027-01-04T10:00:01',
        '2027-02-30T10:00:00',
        '2027-13-01T00:00:00',
      ),
      fc.stringMatching(/^(\.\d{1,9})?$/),
      fc.constantFrom('Z', '+02:00'),
    )
    .map((parts) => parts.join(''));
  await fc.assert(
    fc.property(fc.array(time), (times) => {
      const lines = Buffer.from(times.map((each) => `${each} stdout F text\n`).join(''));
      expect(unwrap(lines, 'cri', 100, true).details.map(({ timestamp }) => timestamp)).toEqual(
        times.map((each) => Date.parse(each) || undefined),
      );
    }),
    { seed: 1 },
  );
});

test.each([0, 1, 15, 16, 17, 4080, 4097, 300_001])('%i lines are counted, however dense', (count) => {
  for (const line of ['\n', 'some text\n']) expect(countLines(Buffer.from(line.repeat(count)))).toBe(count);
});
