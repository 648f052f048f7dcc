import { describe, expect, onTestFinished, test } from 'vitest';
import { PermanentError, TemporaryError } from '../../src/index.ts';
import { Signal } from '../../src/platform/async.ts';
import { systemClock } from '../../src/platform/clock.ts';
import { systemDisk } from '../../src/storage/disk.ts';
import { failuresOf } from '../../src/service/failures.ts';
import { numbers, setUp } from '../changelog/support.ts';
import { parsed, runOnce, startEngine } from '../support/engine.ts';
import { Device } from '../support/fragile-disk.ts';
import { seeded } from '../support/random.ts';
import { simpleConfig, until, Workspace } from '../support/workspace.ts';

/** The engine runs in this process, so a plug-in can be the test's own object. */
function agentOf(space, plugin, options = {}) {
  space.write('plugin.mjs', 'export default () => globalThis.testPlugin;');
  globalThis.testPlugin = plugin;
  onTestFinished(() => void Reflect.deleteProperty(globalThis, 'testPlugin'));
  return { type: 'module', module: './plugin.mjs', temporaryErrorPollInterval: '100ms', ...options };
}

const withAgent = (config, main) => ({
  ...config,
  forwarders: { archive: { ...config.forwarders.archive, appenders: { main } } },
});

const countsOf = (run) => Object.values(run.engine.status().appenders[0].details);
const replay = (run, ids?) => run.engine.replay({ kind: 'failed', to: ['archive/main'], ids });

/** A change log into an agent that fails the titles in `failing`. */
async function following(options = {}, source = {}) {
  const all = await setUp();
  const [failing, taken] = [new Map(), []];
  const consume = ({ fields: { title } }) => {
    if (failing.has(title)) throw new (failing.get(title))(`not ${title}`);
    taken.push(title || 'deleted');
  };
  const config = withAgent(all.config(source), agentOf(all.space, { consume }, options));
  return { ...all, config, failing, taken };
}

test('a temporary failure is passed, and offered again until it works', async () => {
  const { space, news, config, failing, taken } = await following();
  failing.set('2', TemporaryError);
  news.fill(1, 3);
  const run = await startEngine(space, config);
  await until(() =>
    expect(run.engine.status().appenders[0].events['record-deferred']?.count).toBeGreaterThan(2),
  );
  expect([taken, countsOf(run)]).toEqual([
    ['1', '3'],
    [1, 0],
  ]);
  failing.clear();
  await until(() =>
    expect([taken, countsOf(run)]).toEqual([
      ['1', '3', '2'],
      [0, 0],
    ]),
  );
});

test('a retry can fail for good, and is then offered only on request', async () => {
  const { space, news, config, failing, taken } = await following();
  failing.set('1', TemporaryError).set('2', PermanentError);
  news.fill(1, 2);
  const run = await startEngine(space, config);
  await until(() => expect(countsOf(run)).toEqual([1, 1]));
  failing.set('1', PermanentError);
  await until(() => expect(countsOf(run)).toEqual([0, 2]));
  failing.clear();
  const [{ failed: failures }] = await failuresOf(await parsed(space, config), undefined, 10);
  expect(failures).toMatchObject([{ reason: 'not 2', isPermanent: true }, { reason: 'not 1' }]);
  await replay(run, [failures[0].id]);
  await until(() => expect([taken, countsOf(run)]).toEqual([['2'], [0, 1]]));
});

test.for([TemporaryError, PermanentError])(
  'a failed version never lands after a newer one: %o',
  async (kind) => {
    const { space, news, config, failing, taken } = await following();
    failing.set('old', kind).set('doomed', kind).set('other', kind);
    for (const [item, title] of ['old', 'doomed', 'other'].entries()) news.change(item, title);
    await runOnce(space, config);
    news.change(0, 'new');
    news.delete(1);
    const run = await startEngine(space, config);
    await until(() => expect(taken).toEqual(['new', 'deleted']));
    failing.clear();
    await replay(run);
    await until(() =>
      expect([taken, countsOf(run)]).toEqual([
        ['new', 'deleted', 'other'],
        [0, 0],
      ]),
    );
    expect(run.engine.status().appenders[0].events['record-superseded'].count).toBe(2);
  },
);

test("another log's record supersedes a failure only if it is later", async () => {
  const { space, store, news, config, failing, taken } = await following();
  const section = store.add('section/4');
  config.sources.cms.urls = [store.url];
  failing.set('failed', PermanentError);
  news.change(1, 'failed');
  await runOnce(space, config);
  store.timeMs -= 1000;
  section.change(1, 'as old');
  expect(countsOf(await runOnce(space, config))).toEqual([0, 1]);
  section.change(1, 'later');
  expect([countsOf(await runOnce(space, config)), taken]).toEqual([
    [0, 0],
    ['as old', 'later'],
  ]);
});

test("a flow that removes the item's field is an error, until itemField names another", async () => {
  const { space, news, config, taken } = await following({ flow: 'tidy' });
  config.flows = { tidy: [{ rename: { id: 'item' } }] };
  news.fill(1, 2);
  expect((await runOnce(space, config)).messages('failed')[0]).toContain('The flow removes the field id');
  config.forwarders.archive.appenders.main.itemField = 'item';
  await runOnce(space, config);
  expect(taken).toEqual(['1', '2']);
});

test('at maxFailedRecords new records wait in the source', async () => {
  const { space, news, config, failing, taken } = await following({ maxFailedRecords: 3 });
  for (const title of numbers(1, 20)) failing.set(title, TemporaryError);
  news.fill(1, 20);
  expect(countsOf(await runOnce(space, config))).toEqual([3, 0]);
  const run = await startEngine(space, config);
  await until(() => expect(run.messages('failed').join()).toContain('is full'));
  failing.clear();
  await until(() => expect(taken.toSorted((a, b) => a - b)).toEqual(numbers(1, 20)));
  expect(run.engine.status().appenders[0].errors).toEqual([]);
});

test('a damaged file is reported and left, and holds back no other', async () => {
  const { space, news, config, failing, taken } = await following({ temporaryErrorsFolder: 'later' });
  failing.set('1', TemporaryError).set('2', TemporaryError);
  news.fill(1, 2);
  await runOnce(space, config);
  const [first] = space.names('later');
  expect(first).toMatch(/^archive.main\/\d+-publication-news-/);
  space.write(`later/${first}`, '{');
  failing.clear();
  expect((await runOnce(space, config)).messages('failed').join()).toContain(`${first} is damaged`);
  expect([taken, space.names('later')]).toEqual([['2'], [first]]);
});

describe('with any source', () => {
  function reading(records, plugin, options = {}, space = new Workspace()) {
    space.write('logs/app.log', records.map((record) => `${JSON.stringify(record)}\n`).join(''));
    const agent = agentOf(space, plugin, { flow: 'json', ...options });
    return {
      space,
      config: withAgent(simpleConfig({ flows: { json: [{ parse: { format: 'json' } }] } }), agent),
    };
  }

  test.for(['consume', 'write'])(
    "parallel calls of %s keep each item's order, and never overlap flush",
    async (method) => {
      const random = seeded(1);
      const records = numbers(1, 300).map((version) => ({
        item: method === 'write' ? Math.floor(version / 50) : random.below(12),
        version: Number(version),
      }));
      const [last, disorder] = [new Map(), []];
      let [running, most, count] = [0, 0, 0];
      const take = async (given) => {
        most = Math.max(most, ++running);
        await new Promise((resolve) => setTimeout(resolve, random.below(3)));
        for (const { fields } of [given].flat()) {
          if (fields.version < last.get(fields.item)) disorder.push(fields);
          last.set(fields.item, fields.version);
          count += 1;
        }
        running -= 1;
      };
      const flush = () => running > 0 && disorder.push('flush');
      const { space, config } = reading(
        records,
        { [method]: take, flush },
        { agentExecutors: 4, itemField: 'item' },
      );
      await runOnce(space, config);
      expect([disorder, count]).toEqual([[], 300]);
      if (method === 'consume') expect(most).toBe(4);
    },
  );

  test('when a batch comes again, a failed version outlives the earlier one', async () => {
    let isBroken = true;
    const write = (records) => {
      if (records.some(({ fields }) => fields.version === 2)) throw new PermanentError('no');
    };
    const flush = () => (isBroken ? Promise.reject(new Error('broken')) : undefined);
    const versions = [1, 2].map((version) => ({ item: 'a', version }));
    const { space, config } = reading(versions, { write, flush }, { itemField: 'item' });
    await runOnce(space, config);
    isBroken = false;
    expect(countsOf(await runOnce(space, config))).toEqual([0, 1]);
  });

  /** Versions 1 to 6 of one item, and a plug-in that notes each offer and breaks at version 3 until it is mended. */
  function breaking(options = {}) {
    const agent = { offers: [], isBroken: true };
    const consume = ({ fields: { version } }) => {
      agent.offers.push(version);
      if (version === 3 && agent.isBroken) throw new Error('broken');
    };
    const versions = [1, 2, 3, 4, 5, 6].map((version) => ({ item: 'a', version }));
    return { agent, ...reading(versions, { consume, flush() {} }, { itemField: 'item', ...options }) };
  }
  const stalled = () => ({
    clock: { ...systemClock, after: (ms, ring) => systemClock.after(ms * 100, ring) },
  });

  test.for([1, 4])(
    'a repeat begins at the newest version that was offered, and skips no other: %i at once',
    async (agentExecutors) => {
      const { space, config, agent } = breaking({ agentExecutors });
      await runOnce(space, config, stalled());
      await runOnce(space, config, stalled());
      agent.isBroken = false;
      await runOnce(space, config);
      expect(agent.offers).toEqual([1, 2, 3, 3, 3, 4, 5, 6]);
    },
  );

  test('a repeat that renders differently takes its whole batch to have been offered', async () => {
    const { space, config, agent } = breaking();
    await runOnce(space, config, stalled());
    agent.isBroken = false;
    config.flows.json.push({ drop: { contains: '"version":1' } });
    const run = await runOnce(space, config);
    expect(agent.offers).toEqual([1, 2, 3, 6]);
    expect(run.messages('record-superseded').join()).toContain(': 4.');
  });

  test('a clean stop in the middle of a batch skips no version, even across a reboot', async () => {
    const offers = [];
    const [reached, going] = [new Signal(), new Signal()];
    const consume = async ({ fields: { version } }) => {
      offers.push(version);
      reached.notify();
      if (version === 2) await going.wait();
    };
    const versions = [1, 2, 3, 4].map((version) => ({ item: 'a', version }));
    const { space, config } = reading(versions, { consume }, { itemField: 'item' });
    const run = await startEngine(space, { ...config, shutdownTimeout: '1h' });
    await reached.until(() => offers.length === 2);
    const stopped = run.stop('reload');
    going.notify();
    await stopped;
    expect(offers).toEqual([1, 2]);
    await runOnce(space, config, { disk: { ...systemDisk, bootId: 'next' } });
    expect(offers).toEqual([1, 2, 3, 4]);
  });

  test('of a call that failed, only the newest versions are offered singly', async () => {
    const calls = [];
    const write = (records) => {
      calls.push(records.map(({ fields }) => fields.item + fields.version).join());
      if (records.length > 1) throw new TemporaryError('half done');
    };
    const records = ['a', 'b', 'a'].map((item, version) => ({ item, version }));
    const { space, config } = reading(records, { write }, { itemField: 'item' });
    await runOnce(space, config);
    expect(calls).toEqual(['a0,b1,a2', 'b1', 'a2']);
  });

  test.for([
    ['kill -9', false],
    ['a power failure', true],
  ])(
    'no version follows a newer one after %s at any disk call',
    { timeout: 300_000 },
    async ([, losesPower]) => {
      const version = (n) => ({ item: 'a', n });
      let [offers, isBusy] = [[], true];
      const consume = ({ fields: { n } }) => {
        offers.push(n);
        if (isBusy) throw new TemporaryError('busy');
      };
      for (let [nth, hadFault] = [1, true]; hadFault; nth++) {
        const options = { itemField: 'item' };
        const { space, config } = reading([version(1)], { consume, flush() {} }, options);
        const device = new Device(space);
        [offers, isBusy] = [[], true];
        await runOnce(space, config, { disk: device.mount() });
        isBusy = false;
        space.append('logs/app.log', [2, 3, 4].map((n) => `${JSON.stringify(version(n))}\n`).join(''));
        const disk = device.mount((count) => (count === nth ? 'crash' : undefined));
        await runOnce(space, config, { disk }).catch(() => {});
        hadFault = disk.isDead;
        if (losesPower) device.losePower(seeded(nth), (nth % 2) / 2);
        await runOnce(space, config, { disk: device.mount() });
        expect([offers, offers.at(-1)], `after call ${nth}`).toEqual([offers.toSorted(), 4]);
        if (!losesPower) expect([...new Set(offers)], `after call ${nth}`).toEqual([1, 2, 3, 4]);
        space.remove('.');
      }
    },
  );

  test('a field called id means nothing unless itemField says so', async () => {
    const consume = () => Promise.reject(new PermanentError('no'));
    const { space, config } = reading([{ id: 1 }, { id: 1 }], { consume });
    expect(countsOf(await runOnce(space, config))).toEqual([0, 2]);
  });

  test('a batch that fails is offered a record at a time, as it first was', async () => {
    const taken = [];
    const write = (records) => {
      const values = records.map(({ fields }) => fields.n);
      for (const record of records) record.fields = {};
      if (values.includes(2)) throw new PermanentError('even');
      taken.push(...values);
    };
    const { space, config } = reading(
      [{ n: 1 }, { n: 2 }, { n: 3 }],
      { write },
      { permanentErrorsFolder: 'never' },
    );
    await runOnce(space, config);
    expect(taken).toEqual([1, 3]);
    expect(Object.values(space.files('never')).map((text) => JSON.parse(text).record.fields)).toEqual([
      { n: 2 },
    ]);
  });

  test('a power failure at any disk call loses no record, failed or not', { timeout: 300_000 }, async () => {
    const taken = new Set();
    let isMended;
    const consume = ({ fields: { n } }) => {
      if (n === 2 || (n === 3 && !isMended)) throw new (n === 2 ? PermanentError : TemporaryError)('no');
      taken.add(n);
    };
    for (let [nth, hadFault] = [1, true]; hadFault; nth++) {
      const { space, config } = reading(
        [1, 2, 3, 4].map((n) => ({ n })),
        { consume },
      );
      const [device, random] = [new Device(space), seeded(nth)];
      const disk = device.mount((count) => (count === nth ? 'crash' : undefined));
      taken.clear();
      isMended = false;
      await runOnce(space, config, { disk }).catch(() => {});
      hadFault = disk.isDead;
      device.losePower(random, random.pick([0, 0.5]));
      isMended = true;
      const counts = countsOf(await runOnce(space, config, { disk: device.mount() }));
      expect([[...taken].sort(), counts], `after call ${nth}`).toEqual([
        [1, 3, 4],
        [0, 1],
      ]);
      space.remove('.');
    }
  });
});
