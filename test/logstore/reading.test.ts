import { setTimeout } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { hastyClock } from '../support/clocks.ts';
import { Refused } from '../support/cloud.ts';
import { runOnce, startEngine } from '../support/engine.ts';
import { until } from '../support/workspace.ts';
import { range, setUp, sorted } from './support.ts';

const PULL = /type=log/;
const errorsOf = ({ engine }) => engine.status().sources[0].errors.join('\n');

describe('records', () => {
  const GROUP = {
    time: 1_700_000_000,
    nanos: 250_000_000,
    topic: 'web',
    source: '10.0.0.7',
    tags: { __path__: '/a' },
  };

  test('are whole logs as JSON, with the reserved fields', async () => {
    const { space, sls, configWith } = await setUp();
    sls.put([{ message: 'say "é"\n', __topic__: 'forged' }], GROUP);
    await runOnce(space, configWith({ appender: {} }));
    expect(JSON.parse(space.read('out/app.log'))).toEqual({
      message: 'say "é"\n',
      __time__: '1700000000',
      __time_ns_part__: '250000000',
      __source__: '10.0.0.7',
      __topic__: 'web',
      '__tag__:__path__': '/a',
    });
  });

  test('have their time, level and fields in flows and layouts', async () => {
    const { space, sls, configWith } = await setUp();
    sls.put([{ level: 'DEBUG' }, { level: 'WARN', user: 'ann' }], GROUP);
    const appender = {
      flow: 'loud',
      layout: '%d{ISO8601_PERIOD} %p %X{user} %X{__tag__:__path__} %X{origin.path}%n',
    };
    await runOnce(
      space,
      configWith({ appender, timeZone: 'UTC', flows: { loud: [{ drop: { where: 'level == "DEBUG"' } }] } }),
    );
    expect(space.read('out/app.log')).toBe('2023-11-14T22:13:20.250 WARN ann /a shop/app\n');
  });

  test('give a key called message to the JSON layout, and to %m after a parse step', async () => {
    const { space, sls, configWith } = await setUp();
    sls.put([{ message: 'hello', n: '1' }]);
    const config = configWith({
      appender: { layout: { format: 'json' } },
      flows: { inner: [{ parse: { format: 'json' } }] },
    });
    config.forwarders.archive.appenders.plain = { type: 'file', fileName: 'out/plain.log', flow: 'inner' };
    await runOnce(space, config);
    expect(JSON.parse(space.read('out/app.log'))).toMatchObject({ message: 'hello', fields: { n: '1' } });
    expect(space.read('out/plain.log')).toBe('hello\n');
  });

  test('keep their own times through a backlog that helper threads render', async () => {
    const { space, sls, configWith } = await setUp({ shards: 1 });
    for (const group of range(0, 300))
      sls.put(
        range(0, 100).map((log) => ({ n: String(group * 100 + log), text: 'é'.repeat(log) })),
        { time: group },
      );
    const flows = { watched: [{ drop: { matches: '"n":"\\d*7"' } }] };
    await runOnce(space, configWith({ flows, appender: { flow: 'watched', layout: '%d{UNIX} %X{n}%n' } }));
    const kept = range(0, 30_000).filter((n) => n % 10 !== 7);
    expect(space.read('out/app.log')).toBe(kept.map((n) => `${Math.floor(n / 100)} ${n}\n`).join(''));
  });
});

describe('shards', () => {
  test.for([{}, { signature: 'v4', region: 'cn-hangzhou' }])(
    'are all read once, signed with %o',
    async (account) => {
      const { space, sls, configWith, put, numbers } = await setUp({ shards: 40 });
      sls.keys.token = 'STS+token/1=';
      put(500);
      expect((await runOnce(space, configWith({ account }))).warnings()).toEqual([]);
      put(50);
      await runOnce(space, configWith({ account }));
      expect(sorted(numbers())).toEqual(range(0, 550));
    },
  );

  test('keep the order of a key through splits and merges, however slow the older ones are', async () => {
    const { space, sls, configWith, put, numbers } = await setUp({ shards: 1 });
    sls.mostGroups = 3;
    put(40, { hashKey: 'k' });
    const [left] = sls.split(0);
    put(20, { hashKey: 'k' });
    const merged = sls.merge(left);
    put(5, { hashKey: 'k' });
    sls.split(merged);
    put(1, { hashKey: 'k' });
    sls.spoil(/shards\/0\?type=cursor&from=end/, 'drop', 2);
    await runOnce(space, configWith());
    expect(numbers()).toEqual(range(0, 66));
  });

  test('are followed as they split and merge in a running service', async () => {
    const { space, sls, configWith, put, numbers } = await setUp({ shards: 1 });
    const run = await startEngine(space, configWith());
    for (const [round, change] of [() => sls.split(0), () => sls.merge(1), () => {}].entries()) {
      put(10, { hashKey: 'k' });
      change();
      put(10, { hashKey: 'k' });
      await until(() => expect(numbers()).toEqual(range(0, 20 * (round + 1))));
    }
    expect(run.messages('partitions-changed')).toEqual([
      'shop/app has new shards: 1, 2.',
      'shop/app has new shards: 3.',
    ]);
    // A write that was under way as its shard closed.
    put(1, { shard: 0 });
    await until(() => expect(numbers()).toEqual(range(0, 61)));
  });

  test('that fail hold back only their successors', async () => {
    const { space, sls, configWith, put, numbers } = await setUp();
    put(1, { shard: 0 });
    put(1, { shard: sls.split(0)[0] });
    put(1, { shard: 1 });
    const mend = sls.spoil(/shards\/0\?type=log/, new Refused(500, 'InternalServerError'), Infinity);
    const run = await startEngine(space, configWith());
    await until(() => expect(errorsOf(run)).toContain('Cannot read the shard shop/app/0'));
    await until(() => expect(numbers()).toEqual([2]));
    expect(run.engine.status().appenders[0].lagBytes).toBeGreaterThan(0);
    mend();
    await until(() => expect(numbers()).toEqual([2, 0, 1]));
    expect(errorsOf(run)).toBe('');
    expect(run.engine.status().appenders[0].lagBytes).toBe(0);
  });

  test('are read to their ends in one scheduled run', async () => {
    const { space, sls, configWith, put, numbers } = await setUp();
    sls.mostGroups = 2;
    put(30);
    sls.spoil(PULL, (answer) => setTimeout(100, answer), 3);
    const clock = hastyClock(1);
    await startEngine(space, configWith({ forwarder: { schedule: '1d' } }), { clock });
    await until(() => expect(sorted(numbers())).toEqual(range(0, 30)));
  });

  test('are read again by a replay, with no gap for what has expired', async () => {
    const { space, sls, configWith, put, numbers } = await setUp({ shards: 1 });
    put(4);
    const run = await startEngine(space, configWith());
    await until(() => expect(numbers()).toHaveLength(4));
    sls.expire(0, 2);
    await run.engine.replay({ source: 'app', to: ['archive/main'] });
    await until(() => expect(numbers()).toEqual([0, 1, 2, 3, 2, 3]));
    expect(run.warnings()).toEqual([]);
  });
});

describe('startAt', () => {
  test('end skips what exists at the very first start, and nothing later', async () => {
    const { space, sls, configWith, put, numbers } = await setUp();
    const config = configWith({ source: { startAt: 'end' } });
    put(10);
    await runOnce(space, config);
    put(2);
    put(2, { shard: sls.split(0)[0] });
    config.forwarders.archive.appenders.late = { type: 'file', fileName: 'out/late.log', layout: '%X{n}%n' };
    await runOnce(space, config);
    expect(sorted(numbers())).toEqual(range(10, 14));
    expect(sorted(numbers('out/late.log'))).toEqual(range(10, 14));
  });

  test('end gives a late appender the oldest logs, with no gap, once its place has expired', async () => {
    const { space, sls, configWith, put, numbers } = await setUp({ shards: 1 });
    const config = configWith({ source: { startAt: 'end' } });
    await runOnce(space, config);
    put(3);
    await runOnce(space, config);
    sls.expire(0, 2);
    config.forwarders.archive.appenders.late = { type: 'file', fileName: 'out/late.log', layout: '%X{n}%n' };
    expect((await runOnce(space, config)).warnings()).toEqual([]);
    expect(numbers('out/late.log')).toEqual([2]);
  });

  test('end skips nothing once a source has started otherwise', async () => {
    const { space, sls, configWith, put, numbers } = await setUp({ shards: 1 });
    await runOnce(space, configWith());
    put(2, { shard: sls.split(0)[0] });
    await runOnce(space, configWith({ source: { startAt: 'end' } }));
    expect(numbers()).toEqual([0, 1]);
  });

  test('end keeps what arrived while the service was out of reach at the first start', async () => {
    const { space, sls, configWith, put, numbers } = await setUp();
    put(2, { arrivalMs: Date.now() - 5000 });
    const mend = sls.spoil(/./, 'drop', Infinity);
    await startEngine(space, configWith({ source: { startAt: 'end' } }));
    put(2);
    mend();
    await until(() => expect(sorted(numbers())).toEqual([2, 3]));
  });

  test.for(['2024-05-01T12:00:00Z', '2024-05-01 20:00 +08:00', ' 2024-05-01t12:00z'])(
    'takes the time %s',
    async (startAt) => {
      const { space, configWith, put, numbers } = await setUp();
      put(4, { arrivalMs: Date.parse('2024-05-01T11:59:59Z') });
      put(4, { arrivalMs: Date.parse('2024-05-01T12:00:00Z') });
      await runOnce(space, configWith({ source: { startAt } }));
      expect(sorted(numbers())).toEqual(range(4, 8));
    },
  );

  test('waits for a time that is yet to come', async () => {
    const { space, configWith, put, numbers } = await setUp();
    const [clock, startMs] = [hastyClock(), Date.now() + 300_000];
    await startEngine(space, configWith({ source: { startAt: new Date(startMs).toISOString() } }), { clock });
    put(2);
    put(2, { arrivalMs: startMs });
    clock.setTo(startMs);
    await until(() => expect(sorted(numbers())).toEqual([2, 3]));
  });

  test.for(['2024-05-01 12:00', '2024-02-30T00:00:00Z', 'yesterday'])('refuses %s', async (startAt) => {
    const { space, configWith } = await setUp();
    await expect(runOnce(space, configWith({ source: { startAt } }))).rejects.toThrow(
      'a time with its offset',
    );
  });
});

describe('gaps', () => {
  test.for([
    ['jump', 3, 'opaque'],
    ['refuse', 3, 'opaque'],
    ['jump', 5, 'opaque'],
    ['refuse', 5, 'opaque'],
    ['jump', 1, 'falling'],
    ['refuse', 1, 'falling'],
    ['jump', 1, 'counting'],
  ])(
    'are reported once when the service would %s, %i of 5 groups have expired and cursors are %s',
    async ([onExpired, count, cursors]) => {
      const { space, sls, configWith, put, numbers } = await setUp({ shards: 1, cursors });
      sls.onExpired = onExpired;
      await runOnce(space, configWith());
      put(5);
      sls.expire(0, count);
      expect((await runOnce(space, configWith())).messages('gap')).toEqual([
        expect.stringContaining('shop/app/0 expired before they were read'),
      ]);
      expect((await runOnce(space, configWith())).warnings()).toEqual([]);
      expect(numbers()).toEqual(range(count, 5));
    },
  );

  test('are not logs that expired before the first start, or after they were read', async () => {
    const { space, sls, configWith, put, numbers } = await setUp({ shards: 1 });
    put(4);
    sls.expire(0, 2);
    expect((await runOnce(space, configWith())).warnings()).toEqual([]);
    sls.expire(0, 2);
    put(1);
    expect((await runOnce(space, configWith())).warnings()).toEqual([]);
    expect(numbers()).toEqual([2, 3, 4]);
  });

  test('include a shard that went before it was finished, but not one that went after', async () => {
    const { space, sls, configWith, put, numbers } = await setUp();
    put(2);
    sls.split(0);
    await runOnce(space, configWith());
    put(1, { shard: 1 });
    put(1, { shard: sls.split(1)[0] });
    sls.shards.delete(0);
    sls.shards.delete(1);
    expect((await runOnce(space, configWith())).messages('gap')).toEqual([
      expect.stringContaining('shop/app/1 is gone'),
    ]);
    expect((await runOnce(space, configWith())).messages('gap')).toEqual([]);
    expect(sorted(numbers())).toEqual([0, 1, 3]);
  });

  test.for([0, 1000])(
    'are not made up while retention follows the reader, with groups %i ms apart',
    async (ms) => {
      const { space, sls, configWith, put, numbers } = await setUp({ shards: 1, cursors: 'falling' });
      sls.mostGroups = 1;
      for (const n of range(0, 3)) put(1, { arrivalMs: n * ms });
      await runOnce(space, configWith());
      for (const n of range(3, 6)) {
        put(2, { arrivalMs: n * ms });
        sls.expire(0, 1);
        expect((await runOnce(space, configWith())).warnings()).toEqual([]);
      }
      expect(numbers()).toEqual(range(0, 9));
    },
  );

  test('are seen when retention overtakes a running reader, and goes on moving', async () => {
    const { space, sls, configWith, put, numbers } = await setUp({ shards: 1 });
    put(20, { arrivalMs: 0 });
    sls.mostGroups = 1;
    let pulls = 0;
    sls.spoil(PULL, (answer) => (++pulls > 1 && sls.expire(0, 3), answer), 4);
    const run = await runOnce(space, configWith());
    expect(run.messages('gap')).not.toEqual([]);
    expect(numbers()).toEqual([0, ...range(9, 20)]);
  });

  test('are not made of a good cursor that is refused, which would repeat the whole shard', async () => {
    const { space, sls, configWith, put, numbers } = await setUp({ shards: 1 });
    put(3, { arrivalMs: 0 });
    await runOnce(space, configWith());
    put(1, { arrivalMs: 0 });
    sls.spoil(PULL, new Refused(400, 'InvalidCursor'), 2);
    expect((await runOnce(space, configWith())).messages('gap')).toEqual([]);
    expect(numbers()).toEqual(range(0, 4));
  });
});

describe('failures', () => {
  const withBody = (change) => (answer) => ({ ...answer, body: change(answer.body) });
  const withHeaders = (headers) => (answer) => ({ ...answer, headers: { ...answer.headers, ...headers } });

  test.for([
    ['a quota, sent as 403', new Refused(403, 'ShardReadQuotaExceed'), 3],
    ['a busy server', new Refused(503, 'ServerBusy'), 3],
    ['a lost answer', 'lose', 3],
  ])('%s is waited out quietly', async ([, how, times]) => {
    const { space, sls, configWith, put, numbers } = await setUp({ shards: 1 });
    put(5);
    sls.spoil(PULL, how, times);
    expect((await runOnce(space, configWith())).warnings()).toEqual([]);
    expect(numbers()).toEqual(range(0, 5));
  });

  test.for([
    ['is cut short', withBody((body) => body.subarray(0, -3))],
    ['claims 3 GB', withHeaders({ 'x-log-bodyrawsize': 3e9 })],
    ['has the wrong size', withHeaders({ 'x-log-bodyrawsize': 4000 })],
    ['has groups but no size', withHeaders({ 'x-log-bodyrawsize': 0 })],
    ['has no cursor', withHeaders({ 'x-log-cursor': '' })],
  ])('an answer that %s is asked for again', async ([, how]) => {
    const { space, sls, configWith, put, numbers } = await setUp({ shards: 1 });
    put(5);
    sls.spoil(PULL, how);
    expect(errorsOf(await runOnce(space, configWith()))).toBe('');
    expect(numbers()).toEqual(range(0, 5));
  });

  test('a damaged group stops its shard there, and says so', async () => {
    const { space, sls, configWith, put, numbers } = await setUp({ shards: 1 });
    put(1);
    sls.put(Buffer.of(10, 99, 1));
    put(1);
    expect(errorsOf(await runOnce(space, configWith()))).toContain(
      'shop/app/0: The logs are not valid protobuf',
    );
    expect(numbers()).toEqual([0]);
  });

  test('a run with once waits for a service whose every answer is slow', async () => {
    const { space, sls, configWith, put, numbers } = await setUp({ shards: 1 });
    put(3);
    sls.spoil(/./, (answer) => setTimeout(120, answer), Infinity);
    await runOnce(space, configWith(), { clock: hastyClock(100) });
    expect(numbers()).toEqual([0, 1, 2]);
  });

  test('a run with once ends, and fails, if the service stays away', async () => {
    const { space, sls, configWith } = await setUp();
    sls.spoil(/./, 'drop', Infinity);
    const run = await runOnce(space, configWith(), { clock: hastyClock(100) });
    expect(errorsOf(run)).toContain('No answer from shop.127.0.0.1');
    expect(sls.calls).toHaveLength(7);
  });

  test('a silent service holds up neither another source nor a stop', async () => {
    const { space, sls, configWith, put } = await setUp();
    put(2);
    sls.spoil(PULL, 'hang', Infinity);
    const config = configWith({ appender: {}, forwarder: { sources: ['app', 'local'] } });
    config.sources.local = { type: 'file', paths: ['logs/*.log'] };
    // The pull never gets older than a second.
    const clock = hastyClock(1);
    const run = await startEngine(space, config, { clock });
    await until(() => expect(sls.calls.join()).toMatch(PULL));
    const stopsAt = clock.elapsed() + 1000;
    clock.elapsed = () => Math.min(performance.now(), stopsAt);
    space.write('logs/a.log', 'here\n');
    await until(() => expect(space.read('out/app.log')).toBe('here\n'));
    await run.stop();
    expect(run.warnings()).toEqual([]);
  });
});
