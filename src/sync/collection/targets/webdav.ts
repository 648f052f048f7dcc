import type { Readable } from 'node:stream';
import type { XmlElement } from '../../../platform/xml.ts';
import { percentDecoded } from '../collection-path.ts';
import { childrenNamed, type Connection, localName, Refused } from './connection.ts';
import { type Content, encodePath, type Entry, type Target } from './target.ts';

const PROPFIND =
  '<?xml version="1.0" encoding="UTF-8"?><propfind xmlns="DAV:"><prop><resourcetype/><getlastmodified/></prop></propfind>';

/** The decoded names in a path or a whole address. */
const namesIn = (href: string): string[] =>
  href
    .replace(/^https?:\/\/[^/]*/i, '')
    .split('/')
    .filter(Boolean)
    .map(percentDecoded);

function describe(response: XmlElement): { names: string[]; entry: Entry } {
  const properties = childrenNamed(response, 'propstat').flatMap((part) => childrenNamed(part, 'prop'));
  const named = (name: string): XmlElement[] => properties.flatMap((prop) => childrenNamed(prop, name));
  const names = namesIn(childrenNamed(response, 'href')[0]?.text.trim() ?? '');
  const name = names.at(-1) ?? '';
  return {
    names,
    entry: {
      name,
      isFolder: named('resourcetype').some((type) => childrenNamed(type, 'collection').length > 0),
      modifiedMs: Date.parse(named('getlastmodified')[0]?.text ?? '') || undefined,
      unreachable: /^\.{0,2}$|\//.test(name) ? 'no file can have its name' : undefined,
    },
  };
}

export class WebdavTarget implements Target {
  readonly #connection: Connection;
  readonly #collection: string;

  constructor(connection: Connection, collection: string) {
    this.#connection = connection;
    this.#collection = collection;
  }

  async exists(): Promise<boolean> {
    const [own] = (await this.#find(`${this.#address('')}/`, '0')) ?? [];
    if (own && !own.entry.isFolder) throw new Error(`${this.#collection} is a document, not a folder`);
    if (own || (await this.#find('/', '0'))) return own !== undefined;
    throw new Error(`${this.#connection.shown('/')} is not found: correct the account's url`);
  }

  async list(path: string): Promise<Entry[]> {
    const found = await this.#find(`${this.#address(path)}/`, '1');
    if (!found?.length) throw new Error('It has gone from the server');
    // A proxy may have changed the start of each address, so the folder's own entry is known by being the shortest.
    const ownDepth = found.reduce((least, { names }) => Math.min(least, names.length), Infinity);
    const ownName = `${this.#collection}/${path}`.split('/').findLast(Boolean);
    const [own, second] = found.filter(({ names }) => names.length === ownDepth);
    const isListed =
      !second && own!.entry.isFolder && own!.entry.name.toLowerCase() === ownName?.toLowerCase();
    return found
      .filter(({ names }) => names.length === ownDepth + Number(isListed))
      .map(({ entry }) => entry);
  }

  async makeFolder(path: string): Promise<void> {
    if (path) return this.#make(this.#address(path));
    let address = '';
    for (const name of this.#address('').split('/').slice(1)) {
      address += `/${name}`;
      if (!(await this.#find(`${address}/`, '0'))) await this.#make(address);
    }
  }

  async store(path: string, body: Content): Promise<void> {
    await this.#connection.send({ method: 'PUT', path: this.#address(path), body });
  }

  async remove(path: string, isFolder: boolean): Promise<void> {
    const address = this.#address(path) + (isFolder ? '/' : '');
    await this.#connection.send({ method: 'DELETE', path: address, accept: [404] });
  }

  read(path: string): Promise<Readable> {
    return this.#connection.stream({ method: 'GET', path: this.#address(path) });
  }

  #address(path: string): string {
    return encodePath(path ? `${this.#collection}/${path}` : this.#collection);
  }

  /** 405 is the answer both for a folder that exists and from a server that makes none. */
  async #make(address: string): Promise<void> {
    const status = await this.#connection.send({ method: 'MKCOL', path: `${address}/`, accept: [405] });
    if (status === 405 && !(await this.#find(`${address}/`, '0'))?.[0]?.entry.isFolder)
      throw new Refused('The server does not allow a folder there (405 Method Not Allowed)');
  }

  async #find(path: string, depth: '0' | '1'): Promise<ReturnType<typeof describe>[] | undefined> {
    const request = { method: 'PROPFIND', path, headers: { depth }, body: PROPFIND, accept: [207, 404] };
    // Each response is boiled down as it ends: a tree of them all would take kilobytes for each document.
    const found: ReturnType<typeof describe>[] = [];
    const answer = await this.#connection.xml(request, 'multistatus', (element, depth) => {
      if (depth === 2 && localName(element) === 'response') found.push(describe(element));
      return depth === 2;
    });
    return answer && found;
  }
}
