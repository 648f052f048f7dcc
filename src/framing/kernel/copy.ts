const SHORT_BYTES = 512;

/**
 * Copies `source[start, end)` to `target` at `at`, and returns how many bytes that is. The two must not overlap.
 * `Buffer.copy` moves shared memory a byte at a time unless both sides are aligned, ten times slower than `fill`.
 */
export function copyBytes(
  target: Buffer,
  at: number,
  source: Buffer,
  start = 0,
  end = source.length,
): number {
  if (end - start < SHORT_BYTES) return source.copy(target, at, start, end);
  target.fill(source.subarray(start, end), at, at + end - start);
  return end - start;
}
