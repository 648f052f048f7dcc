import { deflateSync } from 'node:zlib';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { adler32, joinChecksums } from '../../src/framing/kernel/adler32.ts';

const byZlib = (bytes) => deflateSync(bytes, { level: 0 }).subarray(-4).readUInt32BE();

test('the checksum is zlib’s Adler-32, however the bytes are divided', async () => {
  const filling = fc.oneof(
    fc.constant(Uint8Array.of(255)),
    fc.uint8Array({ minLength: 1, maxLength: 700, size: 'max' }),
  );
  const length = fc.oneof(fc.nat(600), fc.nat(300_000));
  const property = fc.property(filling, length, fc.nat(), (fill, size, cut) => {
    const bytes = Buffer.alloc(size, fill);
    const [first, second] = [bytes.subarray(0, cut % (size + 1)), bytes.subarray(cut % (size + 1))];
    expect(adler32(bytes)).toBe(byZlib(bytes));
    expect(adler32(second, adler32(first))).toBe(byZlib(bytes));
    expect(joinChecksums(adler32(first), adler32(second), second.length)).toBe(byZlib(bytes));
  });
  await fc.assert(property, { seed: 1, numRuns: 200 });
});
