// Each wait is measured on a clock that only the test moves, so load cannot shorten one.
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { parsed, startEngine } from '../support/engine.ts';
import { until } from '../support/workspace.ts';
import { manualClock, numbers, setUp } from './support.ts';

const DEFAULTS = { bootstrapDelay: undefined, pollInterval: undefined };

async function timed(source, prepare = () => {}) {
  const all = await setUp();
  const clock = manualClock();
  prepare(all);
  const run = await startEngine(all.space, all.config({ ...DEFAULTS, ...source }), { clock });
  /** Moves the clock until `measure` changes, and expects that to take about `ms`, and no less. */
  async function expectWait(ms, measure) {
    const before = measure();
    clock.advance(ms - 1);
    await sleep(30);
    expect(measure()).toEqual(before);
    // The wait may have begun only after the clock was moved.
    await until(() => (clock.advance(ms / 20), expect(measure()).not.toEqual(before)));
  }
  const asked = (word = '') => all.store.requests.filter((path) => path.includes(word)).length;
  return { ...all, clock, run, expectWait, asked };
}

test("bare numbers have the daemon's units, and its defaults", async () => {
  const { space, store, config } = await setUp();
  const names = Object.entries({
    pollInterval: [10_000, 2000],
    delayBeforeProcessingPage: [0, 2000],
    bootstrapDelay: [undefined, 2000],
    connectionTimeout: [60_000, 2],
    responseTimeout: [60_000, 2],
    refreshConfigurationInterval: [undefined, 120_000],
    SSEReconnectInterval: [10_000, 2000],
    SSEMaxReconnectInterval: [60_000, 2000],
    SSEInactivityThreshold: [600_000, 2000],
    SSEPollInterval: [600_000, 2000],
    SSEMSecsBeforeRead: [0, 2],
  });
  for (const [name, expected] of names) {
    const valueFor = async (value) =>
      (await parsed(space, config({ urls: store.url, ...DEFAULTS, [name]: value }))).sources.cms[name];
    expect([await valueFor(undefined), await valueFor(2), await valueFor('3h')], name).toEqual([
      ...expected,
      10_800_000,
    ]);
  }
});

test.for([
  [{ urls: undefined }, 'urls: this is required'],
  [{ url: 'http://127.0.0.1/changelog' }, 'another name for urls'],
  [{ urls: 'cms/changelog' }, 'starts with http://'],
  [{ pollInterval: 0 }, 'pollInterval: must be more than 0'],
  [{ bootstrapDelay: 0 }, 'bootstrapDelay: must be more than 0'],
  [{ executors: 0 }, 'must be at least 1'],
  [{ password: undefined }, 'required with a username'],
  [{ types: 'person' }, 'applies only to all change logs'],
  [{ types: 'persons' }, 'did you mean "person"'],
  [{ startAt: 'end', direction: 'next' }, 'nothing to read backwards'],
])('%j is refused', async ([source, message]) => {
  const { space, config } = await setUp();
  await expect(parsed(space, config(source))).rejects.toThrow(message);
});

test('the first look waits for bootstrapDelay, and the next for pollInterval', async () => {
  const { expectWait, asked } = await timed({});
  await expectWait(5000, asked);
  await expectWait(9000, asked);
});

test('without processAllRemainingPages each poll reads one page', async () => {
  const { written, clock, asked } = await timed({ processAllRemainingPages: false }, ({ news }) =>
    news.fill(1, 30),
  );
  clock.advance(5000);
  await until(() => expect(written()).toEqual(numbers(1, 10)));
  const before = asked();
  clock.advance(10_000);
  await until(() => expect(written()).toEqual(numbers(1, 20)));
  expect(asked()).toBe(before + 1);
});

test('delayBeforeProcessingPage lies between fetching and handing on', async () => {
  const { expectWait, written, clock, asked } = await timed({ delayBeforeProcessingPage: 3 }, ({ news }) =>
    news.fill(1, 2),
  );
  clock.advance(5000);
  await until(() => expect(asked()).toBe(1));
  await expectWait(3000, written);
});

async function listening(source = {}) {
  const all = await timed({ enableSSE: true, processAllRemainingPages: false, ...source }, ({ news }) =>
    news.fill(1, 1),
  );
  all.clock.advance(5000);
  await until(() => expect([all.store.streams.size, all.written()]).toEqual([1, ['1']]));
  await until(() => expect(all.run.engine.status().sources[0].details.logs[0].events).toBe(true));
  return all;
}

test('an event drains the log at once, whatever processAllRemainingPages says', async () => {
  const { store, news, written } = await listening();
  store.isAnnouncing = false;
  news.fill(2, 40);
  store.isAnnouncing = true;
  store.announce('http://elsewhere.invalid/an/unknown/alias');
  await until(() => expect(written()).toEqual(numbers(1, 40)));
});

test('an event wakes only the log that it names, even by its id', async () => {
  const { space, store, news, config, written } = await setUp();
  const sport = store.add('publication/sport').fill(1, 1);
  const asked = (log) => store.requests.filter((path) => path.startsWith(`${log.idPath}/after`)).length;
  news.fill(2, 2);
  store.intercept = async (path) => {
    if (path === 'sse') await until(() => expect([asked(news), asked(sport)]).toEqual([1, 1]));
  };
  await startEngine(space, config({ urls: store.url, enableSSE: true, pollInterval: '1d' }));
  await until(() => expect([asked(news), asked(sport)]).toEqual([2, 2]));
  store.add('person/1').change(9);
  news.change(3);
  await until(() => expect(written()).toHaveLength(3));
  expect(asked(sport)).toBe(2);
});

test('SSEMSecsBeforeRead puts off the read', async () => {
  const { news, written, expectWait, clock, asked } = await listening({ SSEMSecsBeforeRead: 400 });
  await until(() => (clock.advance(400), expect(asked('after')).toBeGreaterThan(1)));
  news.fill(2, 5);
  await expectWait(400, written);
  expect(written()).toEqual(numbers(1, 5));
});

test('a change with no event is found after SSEPollInterval', async () => {
  const { store, news, written, expectWait, asked } = await listening({ SSEPollInterval: 100 });
  await until(() => expect(asked('after')).toBeGreaterThan(1));
  store.isAnnouncing = false;
  news.fill(2, 2);
  await expectWait(100_000, written);
});

test('a dropped stream is reconnected at doubling intervals, and what it missed is read', async () => {
  const source = { SSEReconnectInterval: 2, SSEMaxReconnectInterval: 5, pollInterval: '9d' };
  const { store, news, written, expectWait, asked, run, clock } = await listening(source);
  store.intercept = (path, response) => path === 'sse' && response.writeHead(503).end();
  store.dropStreams();
  for (const ms of [2000, 4000, 5000]) await expectWait(ms * 0.9, () => asked('sse'));
  expect(run.messages('failed')[0]).toContain('so its logs are polled: It answered 503');
  news.fill(2, 2);
  store.intercept = () => false;
  await until(() => (clock.advance(500), expect(written()).toEqual(['1', '2'])));
  expect(run.messages('resumed')).toHaveLength(1);
});

test('while there is no stream, logs are polled', async () => {
  const { store, news, written, clock } = await listening({ SSEPollInterval: '900d' });
  store.intercept = (path, response) => path === 'sse' && response.end('<html>Log in</html>');
  store.dropStreams();
  for (const item of [2, 3]) {
    news.change(item);
    await until(() => (clock.advance(2000), expect(written()).toEqual(numbers(1, item))));
  }
});

test('a stream that is silent for SSEInactivityThreshold is replaced at once', async () => {
  const { asked } = await listening({ SSEInactivityThreshold: '300ms' });
  await until(() => expect(asked('sse')).toBeGreaterThan(1));
});
