// A strict stand-in for a Content Store's change logs. The benchmark uses it too, so it is plain JavaScript.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { crc32 } from 'node:zlib';

const ROOT = '/webservice/escenic/changelog';
const RELATION = 'http://www.vizrt.com/types/relation/changelog';
const NAMESPACES = Object.entries({
  xmlns: 'http://www.w3.org/2005/Atom',
  'xmlns:app': 'http://www.w3.org/2007/app',
  'xmlns:at': 'http://purl.org/atompub/tombstones/1.0',
  'xmlns:dcterms': 'http://purl.org/dc/terms/',
  'xmlns:vaext': 'http://www.vizrt.com/atom-ext',
})
  .map(([name, uri]) => `${name}="${uri}"`)
  .join(' ');

export const CREDENTIALS = { username: 'daemon', password: 'pässword:1' };
const AUTHORIZATION = `Basic ${Buffer.from(Object.values(CREDENTIALS).join(':')).toString('base64')}`;

export const feedOf = (body) =>
  `<?xml version="1.0" encoding="UTF-8"?>\n<feed ${NAMESPACES}>\n${body}\n</feed>`;
export const idOf = (item) => `urn:content:${item}`;
const escaped = (text) => text.replaceAll('&', '&amp;').replaceAll('<', '&lt;');

function xmlOf({ item, title, time, deleted }) {
  if (deleted) return `<at:deleted-entry ref="${idOf(item)}" when="${time}"/>`;
  const link = (rel, path) =>
    `<link rel="${rel}" href="http://cms.invalid/webservice/escenic/${path}" type="application/atom+xml; type=entry"/>`;
  return `<entry>
    <id>${idOf(item)}</id>
    <title type="text">${escaped(title)}</title>
    <app:edited>${time}</app:edited>
    <updated>2020-01-01T00:00:00.000Z</updated>
    <published>2020-01-01T00:00:00.000Z</published>
    <dcterms:identifier>${item}</dcterms:identifier>
    <dcterms:created>2019-12-31T00:00:00.000Z</dcterms:created>
    <app:control><app:draft>no</app:draft><vaext:state name="published"/></app:control>
    <author><name>Newsdesk</name><uri>http://cms.invalid/webservice/escenic/person/1</uri></author>
    ${link('self', `content/${item}`)}
    ${link('edit', `content/${item}`)}
    ${link('next', 'not-a-page')}
    <summary type="text">Ferries &amp; freight are back at the quay in Tromsø, after a week of repairs.</summary>
  </entry>`;
}

class Log {
  /** By sequence number, with a hole where an item has moved to the top. */
  changes = [undefined];
  #numbers = new Map();

  constructor(store, path, idPath) {
    Object.assign(this, { store, path, idPath, url: `${store.origin}${ROOT}/${path}` });
  }

  change(item, title = `${item}`, deleted = false) {
    const time = new Date((this.store.timeMs += 1000)).toISOString();
    this.changes[this.#numbers.get(item) ?? 0] = undefined;
    this.#numbers.set(item, this.changes.push({ item, title, time, deleted }) - 1);
    this.store.announce(`http://internal.invalid${ROOT}/${this.idPath}`);
  }

  delete = (item) => this.change(item, '', true);

  /** Adds the items `from` to `to`. */
  fill(from, to) {
    for (let item = from; item <= to; item++) this.change(item);
    return this;
  }

  /** The sequence numbers of a page, newest first. */
  numbers(side, number, count) {
    const step = side === 'after' ? 1 : -1;
    const found = [];
    for (let at = number + step; at > 0 && at < this.changes.length && found.length < count; at += step)
      if (this.changes[at]) found.push(at);
    return side === 'after' ? found.reverse() : found;
  }
}

export class ContentStore {
  logs = new Map();
  /** The paths that were asked for, from the root. */
  requests = [];
  /** What no client may do. */
  violations = [];
  streams = new Set();
  pageSize = 10;
  /** Whether an empty page has links, and the oldest page one to an empty page. */
  linksEverything = false;
  /** Where its links say that it is. */
  linkOrigin;
  isAnnouncing = true;
  timeMs = Date.UTC(2026, 2, 2);
  mostAtOnce = 0;
  /** May answer a request itself, or wait. It returns true if it has taken the request over. */
  intercept = async (_path, _response) => false;
  #atOnce = 0;
  #server = createServer((request, response) => void this.#serve(request, response));

  static async start() {
    const store = new ContentStore();
    await once(store.#server.listen(0, '127.0.0.1'), 'listening');
    store.origin = store.linkOrigin = `http://127.0.0.1:${store.#server.address().port}`;
    store.url = store.origin + ROOT;
    return store;
  }

  close() {
    this.#server.close().closeAllConnections();
  }

  /** Its links and events call it by an id, whatever it was asked for by. */
  add(path) {
    const log = new Log(this, path, `${path.split('/')[0]}/${crc32(path)}`);
    this.logs.set(path, log);
    return log;
  }

  announce(data) {
    if (this.isAnnouncing)
      for (const stream of this.streams) stream.write(`id: ${this.timeMs}\ndata: ${data}\n\n`);
  }

  dropStreams() {
    for (const stream of this.streams) if (this.streams.delete(stream)) stream.destroy();
  }

  async #serve(request, response) {
    const { pathname, searchParams } = new URL(request.url, this.origin);
    const path = pathname.slice(ROOT.length + 1).replace(/\/$/, '');
    const end = (status, body = '') =>
      response.writeHead(status, { 'content-type': 'application/atom+xml' }).end(body);
    const refuse = () => (this.violations.push(`${request.method} ${request.url}`), end(400));
    this.requests.push(path);
    if (request.method !== 'GET' || !pathname.startsWith(ROOT)) return refuse();
    if (request.headers.authorization !== AUTHORIZATION) return end(401);
    this.mostAtOnce = Math.max(this.mostAtOnce, ++this.#atOnce);
    const isTaken = await this.intercept(path, response);
    this.#atOnce -= 1;
    if (isTaken) return undefined;
    if (path === 'sse')
      return request.headers.accept === 'text/event-stream' ? this.#stream(response) : refuse();
    if (path === '') return end(200, this.#listing());
    const [type, name, side, number] = path.split('/');
    const logPath = `${type}/${name}`;
    const log = this.logs.get(logPath) ?? [...this.logs.values()].find(({ idPath }) => idPath === logPath);
    if (!log) return end(404);
    // Links are signed, so one that a client has built is noticed.
    if (side && searchParams.get('seal') !== `${crc32(path)}`) return refuse();
    return end(200, this.#page(log, side, side ? Number(number) : log.changes.length));
  }

  #stream(response) {
    response.writeHead(200, { 'content-type': 'text/event-stream' }).write(': connected\n\n');
    this.streams.add(response.on('close', () => this.streams.delete(response)));
  }

  #listing() {
    const entryOf = ({ path }) =>
      `<entry><id>urn:same</id><link rel="${RELATION}" href="${this.linkOrigin}${ROOT}/${path}"/></entry>`;
    return feedOf([...this.logs.values()].map(entryOf).join('\n'));
  }

  #page(log, side, number) {
    const numbers = log.numbers(side, number, this.pageSize);
    const link = (rel, to) => {
      const path = `${log.idPath}/${to}`;
      return `<link rel="${rel}" href="${this.linkOrigin}${ROOT}/${path}?count=${this.pageSize}&amp;seal=${crc32(path)}"/>`;
    };
    const parts = numbers.map((at) => xmlOf(log.changes[at]));
    if (numbers.length > 0) {
      parts.unshift(link('previous', `after/${numbers[0]}`));
      if (this.linksEverything || log.numbers('before', numbers.at(-1), 1).length > 0)
        parts.unshift(link('next', `before/${numbers.at(-1)}`));
    } else if (this.linksEverything)
      parts.push(link('previous', `after/${side === 'after' ? number : number - 1}`));
    if (numbers.length > 0 || !side)
      parts.push(`<link rel="${RELATION}" type="text/event-stream" href="${this.linkOrigin}${ROOT}/sse"/>`);
    return feedOf(parts.join('\n'));
  }
}
