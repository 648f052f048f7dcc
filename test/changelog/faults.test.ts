import { once } from 'node:events';
import { createServer } from 'node:net';
import { expect, test } from 'vitest';
import { parsePage } from '../../src/sources/changelog/feed.ts';
import { runOnce, startEngine } from '../support/engine.ts';
import { until } from '../support/workspace.ts';
import { feedOf } from './content-store.js';
import { numbers, setUp } from './support.ts';

const ENTRY = '<entry><id>x</id><title>wrong</title></entry>';
const NEWER = '<link rel="previous" href="elsewhere"/>';
const answer = (text) => (response) => response.end(text);

test.for([
  ['401', (response) => response.writeHead(401).end(), '401: check username and password'],
  ['503', (response) => response.writeHead(503).end('down'), 'It answered 503'],
  ['a login page', answer('<!DOCTYPE html><html><body><br>Log in</body></html>'), 'a web page'],
  ['other XML', answer('<error/>'), 'it starts with <error>'],
  ['nothing', answer(''), 'not an Atom feed'],
  ['half a feed', answer(feedOf(NEWER + ENTRY).slice(0, -4)), 'not an Atom feed'],
  ['a broken connection', (response) => response.write('<feed', () => response.destroy()), 'Cannot read'],
  ['entries with no way on', answer(feedOf(ENTRY)), 'no "previous" link'],
  [
    'a page that is its own successor',
    answer(feedOf(`<link rel="previous" href=""/>${ENTRY}`)),
    'names itself',
  ],
  ['deep nesting', answer(feedOf(`<entry>${'<a>'.repeat(300)}`)), 'more than 200 levels'],
  ['a huge page', answer(feedOf(' '.repeat(17 * 1024 ** 2))), 'larger than 16 MB'],
  [
    'an entity',
    answer('<!DOCTYPE feed [<!ENTITY e "x">]><feed xmlns="http://www.w3.org/2005/Atom">&e;</feed>'),
    'undefined entity',
  ],
])('%s is an error that loses nothing', async ([, respond, message]) => {
  const { space, store, news, config, written } = await setUp();
  news.fill(1, 5);
  const run = await startEngine(space, config());
  await until(() => expect(written()).toHaveLength(5));
  store.intercept = (_, response) => (respond(response), true);
  await until(() => expect(run.engine.status().sources[0].errors.join()).toContain(message));
  news.fill(6, 20);
  store.intercept = () => false;
  await until(() => expect([written(), run.engine.status().sources[0].errors]).toEqual([numbers(1, 20), []]));
});

test('a stall is given up after responseTimeout, and holds back no other log', async () => {
  const { space, store, news, config, written } = await setUp();
  const other = store.add('person/1').fill(1, 1);
  news.fill(2, 2);
  store.intercept = (path) => path.startsWith('publication');
  const run = await startEngine(space, config({ urls: [news.url, other.url], responseTimeout: 300 }));
  await until(() =>
    expect([written(), run.messages('failed').join()]).toEqual([['1'], expect.stringContaining('Timeout')]),
  );
  store.intercept = () => false;
  await until(() => expect(written()).toEqual(['1', '2']));
});

test('an answer that trickles is given up too', async () => {
  const { space, store, config } = await setUp();
  store.intercept = (_, response) => {
    const timer = setInterval(() => response.write(' '), 20);
    return response.on('close', () => clearInterval(timer));
  };
  const run = await runOnce(space, config({ connectionTimeout: 100, responseTimeout: 200 }));
  expect(run.messages('failed').join()).toContain('took more than 300ms');
});

test('a handshake that never ends is given up after connectionTimeout', async () => {
  const { space, config } = await setUp();
  const silent = createServer((socket) => socket.on('error', () => {}).resume());
  await once(silent.listen(0, '127.0.0.1'), 'listening');
  space.cleanUps.push(() => void silent.close());
  const urls = `https://127.0.0.1:${silent.address().port}/changelog/publication/news`;
  const run = await runOnce(space, config({ urls, connectionTimeout: 100 }));
  expect(run.messages('failed').join()).toContain('Connect Timeout');
});

test('a stop does not wait for a stalled request', async () => {
  const { space, store, config } = await setUp();
  store.intercept = () => true;
  const run = await startEngine(space, config({ enableSSE: true, responseTimeout: '1d' }));
  await until(() => expect(store.requests).toHaveLength(2));
  await run.stop();
  expect(run.warnings()).toEqual([]);
});

test('links that lead in a circle are an error', async () => {
  const { space, store, config } = await setUp();
  store.intercept = (_, response) =>
    response.end(feedOf(`<link rel="next" href="page-${store.requests.length % 3}"/>${NEWER}${ENTRY}`));
  expect((await runOnce(space, config())).messages('failed').join()).toContain('in a circle');
});

test.for([
  ['its header', { 'content-type': 'application/atom+xml; charset=ISO-8859-1' }, '', 'latin1'],
  ['its declaration', {}, '<?xml version="1.0" encoding="ISO-8859-1"?>', 'latin1'],
  ['its byte-order mark', {}, '\ufeff', 'utf16le'],
])('a feed is in the encoding of %s', async ([, headers, start, encoding]) => {
  const { space, store, config, written } = await setUp();
  store.intercept = (path, response) => {
    const body = path.endsWith('news') ? `${NEWER}<entry><title>Tromsø</title></entry>` : '';
    return response
      .writeHead(200, headers)
      .end(Buffer.from(start + feedOf(body).replace(/^.*\n/, ''), encoding));
  };
  await runOnce(space, config());
  expect(written()).toEqual(['Tromsø']);
});

test('an entry keeps its meaning on one line, outside its feed', () => {
  const text = `<a:feed xmlns:a="http://www.w3.org/2005/Atom" xmlns:x="urn:outer" xml:base="/ws/" xml:lang="no">
    <a:link rel="previous" href="after/2?count=10&amp;x=1"/>
    <a:entry xmlns:x="urn:inner"\r\n xml:lang='en'>
      <a:id> one </a:id><x:id>not this</x:id><a:updated>2026-01-01T00:00:00Z</a:updated>
      <a:source><a:id>nor this</a:id></a:source>
      <a:title type="xhtml"><div>A <b>bold</b> move</div></a:title>
      <a:content x:note='say "a&#10;b"'>1\r\n2&#13;<![CDATA[<3>\n]]><!-- gone --><?keep this?></a:content>
    </a:entry></a:feed>`;
  const { changes, newer } = parsePage(text, new URL('http://127.0.0.1/log'));
  expect(newer.href).toBe('http://127.0.0.1/ws/after/2?count=10&x=1');
  expect(changes).toEqual([
    {
      id: 'one',
      title: 'A bold move',
      time: '2026-01-01T00:00:00Z',
      deleted: false,
      xml:
        '<a:entry xmlns:a="http://www.w3.org/2005/Atom" xml:base="/ws/" xmlns:x="urn:inner" xml:lang="en">' +
        '<a:id> one </a:id><x:id>not this</x:id><a:updated>2026-01-01T00:00:00Z</a:updated>' +
        '<a:source><a:id>nor this</a:id></a:source><a:title type="xhtml"><div>A <b>bold</b> move</div></a:title>' +
        '<a:content x:note="say &quot;a&#10;b&quot;">1&#10;2&#13;&lt;3&gt;&#10;<?keep this?></a:content></a:entry>',
    },
  ]);
});

test('namespaces cannot multiply a page beyond bounds', () => {
  const text = `<feed xmlns="http://www.w3.org/2005/Atom" xmlns:x="${'x'.repeat(1e6)}">${'<entry/>'.repeat(100)}</feed>`;
  expect(() => parsePage(text, new URL('http://127.0.0.1/'))).toThrow(
    expect.objectContaining({ cause: new Error('its entries come to more than 64 MB') }),
  );
});
