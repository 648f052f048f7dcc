// eXist-db. REST lists, stores and removes. XML-RPC does the two things that REST cannot: empty collections and owners.
import type { XmlElement } from '../../../platform/xml.ts';
import { existNameProblem, percentDecoded } from '../collection-path.ts';
import { childrenNamed, type Connection, localName, Refused } from './connection.ts';
import {
  type Content,
  encodePath,
  type Entry,
  type Owners,
  type Ownership,
  parentPath,
  type Target,
} from './target.ts';

const CLEAR_CACHE =
  '<query xmlns="http://exist.sourceforge.net/NS/exist"><text>system:clear-xquery-cache()</text></query>';

/** eXist keeps and lists names percent-encoded. This is the one spelling that REST makes, and so the one it reaches. */
function storedName(name: string): string {
  return encodeURIComponent(name).replaceAll(/%(?:24|26|2B|2C|3A|3B|3D|40)/g, decodeURIComponent);
}

const ownershipOf = ({ attributes: { owner = '', group = '' } }: XmlElement): Ownership => ({ owner, group });

function entryOf(element: XmlElement): Entry {
  const { name: stored = '', 'last-modified': modified = '', permissions = '' } = element.attributes;
  const name = percentDecoded(stored);
  const isFolder = localName(element) === 'collection';
  const isReachable = storedName(name) === stored && !/^\.{0,2}$|\//.test(name) && !existNameProblem(name);
  return {
    name,
    isFolder,
    modifiedMs: Date.parse(modified) || undefined,
    // A set-uid or set-gid query runs with its owner's rights, so a new owner could hand out the administrator's.
    ownership: !isFolder && /s/i.test(permissions) ? undefined : ownershipOf(element),
    unreachable: isReachable ? undefined : `it is stored as "${stored}", which REST cannot address`,
  };
}

function faultIn(element: XmlElement): string | undefined {
  if (element.name === 'member' && childrenNamed(element, 'name')[0]?.text === 'faultString') {
    const [value] = childrenNamed(element, 'value');
    return (value?.children[0] ?? value)?.text;
  }
  return element.children.map(faultIn).find(Boolean);
}

const escapeXml = (text: string): string => text.replaceAll(/[&<>]/g, (mark) => `&#${mark.charCodeAt(0)};`);

export class ExistTarget implements Target {
  readonly #connection: Connection;
  readonly #collection: string;
  readonly nameProblem = existNameProblem;

  readonly owners: Owners = {
    look: async () => {
      const { parent, own } = await this.#fromParent();
      return { parent: parent && ownershipOf(parent), own: own?.ownership };
    },
    change: (path, { owner, group }) => this.#call('chown', path, owner, group),
  };

  constructor(connection: Connection, collection: string) {
    this.#connection = connection;
    this.#collection = collection;
  }

  async exists(): Promise<boolean> {
    const { parent, own } = await this.#fromParent();
    if (own && !own.isFolder) throw new Error(`${this.#collection} is a document, not a collection`);
    // A collection that the account may not read is left out of its parent's listing, and refuses its own.
    if (parent) return own !== undefined || (await this.#get(this.#collection)) !== undefined;
    if (await this.#get('/db')) return false;
    throw new Error(`${this.#connection.shown('/rest/db')} is not found: correct the account's url`);
  }

  async list(path: string): Promise<Entry[]> {
    const collection = await this.#get(this.#whole(path));
    if (!collection) throw new Error('It has gone from the server');
    return collection.children.map(entryOf);
  }

  makeFolder(path: string): Promise<void> {
    return this.#call('createCollection', path);
  }

  /** With no Content-Type, the server's own table of extensions decides between XML and binary. */
  async store(path: string, body: Content): Promise<void> {
    await this.#connection.send({ method: 'PUT', path: `/rest${encodePath(this.#whole(path))}`, body });
  }

  async remove(path: string): Promise<void> {
    await this.#connection.send({
      method: 'DELETE',
      path: `/rest${encodePath(this.#whole(path))}`,
      accept: [404],
    });
  }

  async clearCache(): Promise<void> {
    await this.#connection.send({ method: 'POST', path: '/rest/db', body: CLEAR_CACHE });
  }

  #whole(path: string): string {
    return path ? `${this.#collection}/${path}` : this.#collection;
  }

  /** A GET of a stored query would run it, so the parent is asked what the collection is. */
  async #fromParent(): Promise<{ parent: XmlElement | undefined; own: Entry | undefined }> {
    const parent = await this.#get(parentPath(this.#collection) || '/db');
    const name = this.#collection.split('/').at(-1);
    return {
      parent,
      own: parent?.children.map(entryOf).find((entry) => entry.name === name && !entry.unreachable),
    };
  }

  async #get(collection: string): Promise<XmlElement | undefined> {
    const path = `/rest${encodePath(collection)}`;
    const result = await this.#connection.xml({ method: 'GET', path, accept: [404] }, 'result');
    const [listing] = result ? childrenNamed(result, 'collection') : [];
    if (result && !listing) throw new Error(`${collection} is not a collection`);
    return listing;
  }

  async #call(method: string, path: string, ...rest: string[]): Promise<void> {
    const parameters = [encodePath(this.#whole(path), storedName), ...rest]
      .map((text) => `<param><value><string>${escapeXml(text)}</string></value></param>`)
      .join('');
    const body = `<?xml version="1.0" encoding="UTF-8"?><methodCall><methodName>${method}</methodName><params>${parameters}</params></methodCall>`;
    const answer = await this.#connection.xml({ method: 'POST', path: '/xmlrpc', body }, 'methodResponse');
    const [fault] = childrenNamed(answer!, 'fault');
    if (fault) throw new Refused(`The server refused: ${faultIn(fault) ?? 'it gives no reason'}`);
  }
}
