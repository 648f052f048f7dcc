import { expect, test } from 'vitest';
import { hastyClock } from '../support/clocks.ts';
import { until } from '../support/workspace.ts';
import { LateStore, MemorySource, startPipeline } from './support.ts';

const records = (letters) => letters.split('').map((message) => ({ message }));
const text = (letters) => letters.replaceAll(/./g, '$&\n');

function sourceWith(letters) {
  const source = new MemorySource();
  source.add('shard', ...records(letters));
  return source;
}

/** Makes a store's appends wait until the returned function is called. */
function hold(store) {
  let letGo;
  const held = new Promise((resolve) => (letGo = resolve));
  store.beforeAppend = () => held;
  return letGo;
}

test('structured records keep their slots, fields and line breaks', async () => {
  const [source, store] = [new MemorySource(), new LateStore()];
  source.add(
    'shard',
    { message: 'two\nlines', details: { level: 'WARN', timestamp: 0, fields: { user: 'ann' } } },
    { message: 'größe', details: { logger: 'shop', timestamp: 86_400_000 } },
  );
  await startPipeline(source, [store], { layout: '%d{yyyy-MM-dd} %p %c [%X{user}] %m;' });
  await until(() =>
    expect(store.staged).toBe('1970-01-01 WARN queue [ann] two\nlines;1970-01-02 INFO shop [] größe;'),
  );
});

test('each shard goes out in order, in ranges that join up', async () => {
  const [source, store] = [sourceWith('abc'), new LateStore()];
  source.add('other', ...records('123'));
  await startPipeline(source, [store]);
  await until(() => expect(store.staged).toHaveLength(12));
  source.add('shard', ...records('de'));
  await until(() => expect(store.staged).toHaveLength(16));
  const of = (shard) =>
    store.deliveries
      .filter(({ provenance }) => provenance.partition === shard)
      .map(({ provenance: { from, to }, text }) => [from, to, text]);
  expect(of('shard')).toEqual([
    ['#0', '#2', text('ab')],
    ['#2', '#3', text('c')],
    ['#3', '#5', text('de')],
  ]);
  expect(of('other')).toEqual([
    ['#0', '#2', text('12')],
    ['#2', '#3', text('3')],
  ]);
});

test('batches that are rendered side by side and finish backwards still go out in order', async () => {
  const store = new LateStore();
  const finishers = [];
  const renderer = {
    isParallel: true,
    hasRoom: () => true,
    render: ({ bytes }) => new Promise((resolve) => finishers.push(() => resolve({ bytes }))),
  };
  await startPipeline(sourceWith('abcdef'), [store], { renderer });
  await until(() => expect(finishers).toHaveLength(3));
  for (const finish of finishers.toReversed()) finish();
  await until(() => expect(store.staged).toBe(text('abcdef')));
});

test('a source may discard only what every appender has committed', async () => {
  const [source, first, second] = [sourceWith('abc'), new LateStore(), new LateStore()];
  await startPipeline(source, [first, second]);
  await until(() => expect(first.staged + second.staged).toBe(text('abcabc')));
  expect(source.released('shard')).toBe(0);
  first.commit();
  source.add('shard', ...records('d'));
  await until(() => expect(second.staged).toBe(text('abcd')));
  expect(source.released('shard')).toBe(0);
  second.commit();
  expect(source.released('shard')).toBe(3);
});

test('a stuck appender holds back only itself, and its backlog stays in the source', async () => {
  const [source, stuck, healthy] = [sourceWith('abcdefgh'), new LateStore(), new LateStore()];
  const letGo = hold(stuck);
  const { lanes } = await startPipeline(source, [stuck, healthy]);
  await until(() => expect(healthy.staged).toBe(text('abcdefgh')));
  expect(stuck.staged).toBe('');
  expect(lanes.map((lane) => lane.lag()[0].bytes)).toEqual([6, 0]);
  letGo();
  await until(() => expect(stuck.staged).toBe(text('abcdefgh')));
});

test.for(['in an append', 'in the background'])(
  'after a failure %s, an appender resumes at its last commit',
  async (where) => {
    const [source, store] = [sourceWith('ab'), new LateStore()];
    const { troubles, stop } = await startPipeline(source, [store]);
    await until(() => expect(store.staged).toBe(text('ab')));
    store.commit();
    source.add('shard', ...records('cd'));
    await until(() => expect(store.staged).toBe(text('cd')));

    if (where === 'in the background') store.context.fail(new Error('lost'));
    else
      store.beforeAppend = () =>
        store.history.length > 1 ? Promise.resolve() : Promise.reject(new Error('lost'));
    source.add('shard', ...records('e'));
    await until(() => expect([store.history.length, store.staged]).toEqual([2, text('cde')]));
    await stop();
    expect(store.committed).toBe(text('abcde'));
    expect(store.history).toEqual(['start', 'reopen', 'stop']);
    expect(troubles).toEqual(['store 0: lost']);
  },
);

test('an uncommitted batch can be rebuilt to the byte, however much later', async () => {
  const [store, clock] = [new LateStore(), hastyClock(100)];
  await startPipeline(sourceWith('ab'), [store], { layout: '%d %m%n', clock });
  await until(() => expect(store.deliveries).toHaveLength(1));
  clock.shiftMs = 3_600_000;
  const [{ provenance, text }] = store.deliveries;
  expect((await store.context.rebuild(provenance)).rendered.bytes.toString()).toBe(text);
});

test('a source that cannot start is tried again', async () => {
  const [source, store] = [sourceWith('ab'), new LateStore()];
  source.failedStarts = 3;
  const { troubles } = await startPipeline(source, [store]);
  await until(() => expect(store.staged).toBe(text('ab')));
  expect(troubles).toEqual(Array(2).fill('queue: no connection'));
});

test.for([
  ['stop', 'abcdef'],
  ['reload', 'ab'],
])('a %s commits "%s", and the next pipeline sends only the rest', async ([ending, letters]) => {
  const [source, store] = [sourceWith('abcdef'), new LateStore()];
  const letGo = hold(store);
  const { stop, lanes } = await startPipeline(source, [store]);
  await until(() => expect(lanes[0].lag()[0].bytes).toBe(4));
  const stopped = stop(ending);
  letGo();
  await stopped;
  expect(store.committed).toBe(text(letters));

  await (await startPipeline(source, [store])).stop();
  expect(store.committed).toBe(text('abcdef'));
});

test('a scheduled run that fails is resumed without waiting for the next', async () => {
  const [store, clock] = [new LateStore(), hastyClock(100)];
  const dueMs = clock.now() + 3_600_000;
  const schedule = { runsAtStart: false, nextAfter: (timeMs) => (timeMs < dueMs ? dueMs : Infinity) };
  store.beforeAppend = () =>
    store.history.length > 1 ? Promise.resolve() : Promise.reject(new Error('lost'));
  await startPipeline(sourceWith('abc'), [store], { schedule, clock });
  clock.setTo(dueMs);
  await until(() => expect(store.staged).toBe(text('abc')));
});
