import { describe, expect, test } from 'vitest';
import { parseXml } from '../../src/platform/xml.ts';
import { runOnce, startEngine } from '../support/engine.ts';
import { until } from '../support/workspace.ts';
import { ContentStore, feedOf } from './content-store.js';
import { numbers, setUp } from './support.ts';

describe.for([false, true])('where empty pages have links: %s', (linksEverything) => {
  test.for([0, 1, 10, 11, 35])('a log of %i goes out oldest first, then what changes', async (count) => {
    const { space, store, news, config, written } = await setUp();
    store.linksEverything = linksEverything;
    news.fill(1, count);
    expect((await runOnce(space, config())).warnings()).toEqual([]);
    expect(written()).toEqual(numbers(1, count));
    news.change(1, 'edited');
    news.fill(100, 125);
    await runOnce(space, config());
    await runOnce(space, config());
    expect(written()).toEqual([...numbers(1, count), 'edited', ...numbers(100, 125)]);
    expect(space.names('.skidway/sources').filter((name) => name.endsWith('.spool'))).toEqual([]);
  });

  test.for([0, 25])('startAt: end skips %i entries, and nothing later', async (count) => {
    const { space, store, news, config, written } = await setUp();
    store.linksEverything = linksEverything;
    news.fill(1, count);
    await runOnce(space, config({ startAt: 'end' }));
    news.fill(100, 125);
    await runOnce(space, config({ startAt: 'end' }));
    expect(written()).toEqual(numbers(100, 125));
  });

  test('direction: next reads history backwards, and then what changed meanwhile', async () => {
    const { space, store, news, config, written } = await setUp();
    store.linksEverything = linksEverything;
    news.fill(1, 25);
    store.intercept = () => {
      if (store.requests.length === 2) news.change(3, 'moved');
    };
    await runOnce(space, config({ direction: 'next' }));
    expect(written()).toEqual([...numbers(4, 25).reverse(), '2', '1', 'moved']);
  });
});

test('items that move during the search for the oldest entry are not missed', async () => {
  const { space, store, news, config, written } = await setUp();
  news.fill(1, 12);
  store.intercept = () => {
    if (store.requests.length === 2) news.fill(1, 2).fill(20, 40);
  };
  await runOnce(space, config());
  expect(written()).toEqual([...numbers(3, 12), '1', '2', ...numbers(20, 40)]);
});

test('a search that is interrupted goes on where it was, even if that page has emptied', async () => {
  const { space, store, news, config, written } = await setUp();
  news.fill(1, 40);
  store.intercept = (_, response) => store.requests.length === 4 && response.writeHead(503).end();
  await runOnce(space, config());
  news.fill(1, 20);
  await runOnce(space, config());
  expect(store.requests[4]).toBe(store.requests[2]);
  expect(written()).toEqual([...numbers(21, 40), ...numbers(1, 20)]);
});

test('an empty page in the middle of a log is passed over', async () => {
  const { space, store, config, written } = await setUp();
  const entry = (title) => `<entry><id>${title}</id><title>${title}</title></entry>`;
  const pages = {
    news: `<link rel="next" href="p2"/><link rel="previous" href="top"/>${entry('new')}`,
    p2: '<link rel="next" href="p3"/><link rel="previous" href="news"/>',
    p3: `<link rel="previous" href="p2"/>${entry('old')}`,
    top: '',
  };
  store.intercept = (path, response) => response.end(feedOf(pages[path.split('/').at(-1)]));
  await runOnce(space, config());
  expect(written()).toEqual(['old', 'new']);
});

test('a record is an entry or tombstone on one line, with its facts as fields', async () => {
  const { space, news, config, written } = await setUp();
  news.change(55, 'Fish & chips\n<today>');
  news.delete(41);
  await runOnce(space, config({}, { layout: { format: 'json' } }));
  const [entry, tombstone] = written().map((line) => JSON.parse(line));
  const [log, time] = ['publication-news', '2026-03-02T00:00:01.000Z'];
  expect(entry).toMatchObject({
    timestamp: time,
    fields: { id: 'urn:content:55', title: 'Fish & chips\n<today>', time, deleted: false, log },
    origin: { source: 'cms', host: '127.0.0.1', path: news.url, file: log },
  });
  expect(tombstone.fields).toEqual({
    id: 'urn:content:41',
    title: '',
    time: '2026-03-02T00:00:02.000Z',
    deleted: true,
    log,
  });
  expect(entry.message + tombstone.message).not.toContain('\n');
  expect(parseXml(entry.message).children[1].text).toBe('Fish & chips\n<today>');
  expect(parseXml(tombstone.message).attributes).toHaveProperty('xmlns:at');
});

test('an entry larger than a block goes out whole', async () => {
  const { space, news, config, written } = await setUp();
  news.fill(1, 1).change(2, 'ø'.repeat(700_000));
  news.fill(3, 3);
  await runOnce(space, config());
  expect(written().map(({ length }) => length)).toEqual([1, 700_000, 1]);
});

test('logs are named by name or id, as url or as urls with commas, and called by `name`', async () => {
  const { space, store, news, config, written } = await setUp();
  const people = store.add('person/1').fill(2, 2);
  const layout = '%X{log} %X{title}%n';
  news.fill(1, 1);
  await runOnce(
    space,
    config({ urls: undefined, url: `${store.url}/${news.idPath}`, name: 'daily' }, { layout }),
  );
  await runOnce(
    space,
    config({ urls: `${store.url}/${news.idPath}/ , ${people.url}`, name: 'daily' }, { layout }),
  );
  expect(written()).toEqual(['daily 1', 'daily-person-1 2']);
});

test('credentials stay with the configured origin, whatever links and redirects say', async () => {
  const { space, store, news, config, written } = await setUp();
  const other = await ContentStore.start();
  space.cleanUps.push(() => other.close());
  store.linkOrigin = other.origin;
  news.fill(1, 25);
  const run = await startEngine(space, config({ urls: store.url, enableSSE: true }));
  await until(() => expect([written().length, store.streams.size]).toEqual([25, 1]));
  store.intercept = (_, response) => response.writeHead(302, { location: `${other.url}?token=secret` }).end();
  store.announce(`${other.url}/publication/news`);
  await until(() => expect(run.messages('failed')[0]).toContain(`302, a redirect to ${other.url}:`));
  expect(other.requests).toEqual([]);
});

describe('all change logs', () => {
  const layout = '%X{log} %X{title}%n';

  test('types chooses among them', async () => {
    const { space, store, news, config, written } = await setUp();
    news.fill(1, 1);
    for (const path of ['publication-structural/news', 'person/1', 'section/4']) store.add(path).fill(1, 1);
    await runOnce(space, config({ urls: store.url, types: 'Publication, section' }, { layout }));
    expect(written().sort()).toEqual(['publication-news 1', 'section-4 1']);
  });

  test('logs that come and go are followed, also when one is swapped for another', async () => {
    const { space, store, news, config, written } = await setUp();
    news.fill(1, 1);
    const source = { urls: store.url, startAt: 'end', refreshConfigurationInterval: '100ms' };
    const run = await startEngine(space, config(source, { layout }));
    await until(() => expect(store.requests.join()).toContain('after'));
    store.logs.delete(news.path);
    store.add('section/4').fill(1, 2);
    news.fill(2, 2);
    await until(() => expect(written()).toEqual(['section-4 1', 'section-4 2']));
    expect(run.engine.status().sources[0].errors).toEqual([]);
    store.logs.set(news.path, news);
    await until(() => expect(written().slice(2)).toEqual(['publication-news 2']));
    expect(run.messages('partitions-changed')).toHaveLength(3);
  });

  test('without refreshConfigurationInterval they are listed once, when that first works', async () => {
    const { space, store, config } = await setUp();
    store.intercept = (_, response) => store.requests.length === 1 && response.writeHead(500).end();
    await startEngine(space, config({ urls: store.url }));
    await until(() => expect(store.requests.length).toBeGreaterThan(10));
    expect(store.requests.filter((path) => path === '')).toHaveLength(2);
  });

  test.for([
    [{}, 3],
    [{ executors: 5 }, 5],
    [{ executors: 5, maxTotalConnections: 2 }, 2],
  ])('%j reads %i at once', async ([source, most]) => {
    const { space, store, config, written } = await setUp();
    for (const number of numbers(1, 8)) store.add(`section/${number}`).fill(1, 15);
    store.intercept = async (path) => {
      if (path) await until(() => expect(store.mostAtOnce).toBeGreaterThanOrEqual(most));
    };
    await runOnce(space, config({ urls: store.url, ...source }));
    expect([written().length, store.mostAtOnce]).toEqual([120, most]);
  });
});

describe('the spool', () => {
  const second = (enabled) => ({
    copy: { type: 'file', fileName: 'out/copy.log', layout: '%X{title}%n', enabled },
  });

  test('keeps changes for an appender that is switched off', async () => {
    const { space, news, config, written } = await setUp();
    for (const [index, enabled] of [true, false, true].entries()) {
      news.fill(index, index);
      await runOnce(space, config({}, {}, second(enabled)));
    }
    expect([written(), written('out/copy.log')]).toEqual([numbers(0, 2), numbers(0, 2)]);
  });

  test('pauses fetching at maxSpoolSize, and loses nothing', async () => {
    const { space, news, config, written } = await setUp();
    news.fill(1, 200);
    const run = await startEngine(space, config({ maxSpoolSize: '20KB' }, {}, second(false)));
    await until(() => expect(run.messages('failed')[0]).toContain('Fetching has paused'));
    await run.stop();
    expect(written().length).toBeLessThan(200);
    await startEngine(space, config({ maxSpoolSize: '20KB' }, {}, second(true)));
    await until(() =>
      expect([written(), written('out/copy.log')]).toEqual([numbers(1, 200), numbers(1, 200)]),
    );
  });
});
