import { expect, test } from 'vitest';
import { Backoff, retry } from '../../src/platform/retry.ts';

/** Records each wait, and ends it at once. */
function recordingClock() {
  const waits = [];
  const after = (ms, callback) => {
    waits.push(ms);
    const immediate = setImmediate(() => callback());
    return () => clearImmediate(immediate);
  };
  return { waits, clock: { now: () => 0, elapsed: () => 0, after } };
}

const failing = (times) => async (attempt) => {
  if (attempt <= times) throw new Error(`attempt ${attempt}`);
  return attempt;
};

test('delays double up to the limit, and start again after a reset', () => {
  const backoff = new Backoff({ firstDelayMs: 100, maxDelayMs: 500 });
  expect(Array.from({ length: 5 }, () => backoff.fail())).toEqual([100, 200, 400, 500, 500]);
  backoff.reset();
  expect(backoff.fail()).toBe(100);
});

test('work is repeated until it succeeds, and never sooner than onRetry asks', async () => {
  const { clock, waits } = recordingClock();
  const onRetry = (_, attempt) => (attempt === 2 ? 7000 : undefined);
  expect(await retry(failing(3), { clock, onRetry })).toBe(4);
  expect(waits).toEqual([250, 7000, 1000]);
});

test('the last error is thrown at the limit, for an error that is final, and after an abort', async () => {
  const { clock } = recordingClock();
  await expect(retry(failing(9), { clock, maxAttempts: 3 })).rejects.toThrow('attempt 3');
  await expect(retry(failing(9), { clock, isRetryable: () => false })).rejects.toThrow('attempt 1');
  const stop = new AbortController();
  const onRetry = () => stop.abort();
  await expect(retry(failing(9), { clock, signal: stop.signal, onRetry })).rejects.toThrow('attempt 1');
});
