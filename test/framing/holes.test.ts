import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { hasZeros } from '../../src/tailing/holes.ts';

test('a run of zeros is found at any alignment, whatever the encoding', async () => {
  const bytes = fc.array(fc.constantFrom(0, 0, 65), { maxLength: 12 });
  await fc.assert(
    fc.property(bytes, fc.nat(3), fc.constantFrom(1, 2), (all, skip, unit) => {
      const part = Buffer.from(all).subarray(skip);
      expect(hasZeros(part, unit)).toBe(part.toString('latin1').includes('\0\0\0\0'));
    }),
    { seed: 1, numRuns: 1000 },
  );
});
