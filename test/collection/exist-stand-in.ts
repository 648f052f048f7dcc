// A stand-in for eXist-db 6.4, following what its REST servlet and XML-RPC interface do. It is strict: a request that
// a real server might take in a harmful way, or that is not modelled, goes into `complaints`.
import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { parseXml } from '../../src/platform/xml.ts';

const NAMESPACE = 'http://exist.sourceforge.net/NS/exist';
const PARSED_AS_XML = /\.(xml|xsl|xsd|xconf|tei|odd|svg|xhtml|html)$/i;
const QUERY = /\.(xq|xql|xqm|xquery)$/i;
const USERS = {
  admin: { password: 'sécret pw', groups: ['dba'] },
  editor: { password: 'quill', groups: ['web'] },
  pub: { password: 'press', groups: ['web'] },
  guest: { password: 'guest', groups: ['guest'] },
};

class Status extends Error {
  constructor(
    public code,
    message = '',
  ) {
    super(message);
  }
}

const escaped = (text) => text.replaceAll(/[&<>"]/g, (mark) => `&#${mark.charCodeAt(0)};`);
const percents = (text) => Buffer.from(text).toString('hex').toUpperCase().replaceAll(/../g, '%$&');
const isDba = (user) => USERS[user].groups.includes('dba');
const dateTime = (ms) => new Date(ms + 3_600_000).toISOString().replace('Z', '+01:00');

/** The servlet decodes the whole path, drops dots and spare slashes, and encodes only what a URI cannot hold. */
function restNames(rawPath) {
  if (/[^\w!$%&'()*+,./:;=@~-]/.test(rawPath)) throw new Status(500, 'Illegal character in path');
  const names = [];
  for (const name of decodeURIComponent(rawPath.replaceAll('%2F', '%252F')).split('/')) {
    if (name === '..') names.pop();
    else if (name && name !== '.')
      names.push(name.replaceAll(/[^\w!$&'()*+,.:;=@~-]/gu, percents).replaceAll('%252F', '%2F'));
  }
  return names;
}

/** XML-RPC encodes spaces and what is not ASCII, and leaves the marks of a URI to do their work. */
function rpcNames(path) {
  const uri = path.replaceAll(/[^\w!#$%&'()*+,./:;=?@[\]~-]/gu, percents);
  if (/%(?![\da-f]{2})|[[\]]/i.test(uri)) throw new Status(500, `java.net.URISyntaxException: ${uri}`);
  return uri.split(/[?#]/)[0].split('/').filter(Boolean);
}

export class ExistStandIn {
  complaints = [];
  cacheClears = 0;
  /** How far its clock is ahead. */
  skewMs = 0;
  allowsQueries = true;
  #root = { children: new Map(), permissions: 'rwxr-xr-x' };
  #server = createServer((request, response) => {
    this.#answer(request).then(
      ([status, body]) => response.writeHead(status).end(body),
      ({ code, message }) => {
        const status = typeof code === 'number' ? code : 500;
        response.writeHead(status, status === 401 ? { 'www-authenticate': 'Basic realm="exist"' } : {});
        response.end(`<html><head><title>Error ${status} ${escaped(message)}</title></head></html>`);
      },
    );
  });

  constructor() {
    for (const path of ['/db/system', '/db/apps']) this.collection(path, { owner: 'SYSTEM', group: 'dba' });
    Object.assign(this.at('/db'), { owner: 'SYSTEM', group: 'dba' });
  }

  async start() {
    await new Promise((resolve) => this.#server.listen(0, '127.0.0.1', resolve));
    const url = `http://127.0.0.1:${this.#server.address().port}/exist`;
    return { type: 'exist', url, username: 'admin', password: USERS.admin.password };
  }

  stop() {
    this.#server.close().closeAllConnections();
  }

  /** What is stored under a path, which is given as it is stored. */
  at(path) {
    return this.#find(path.split('/').filter(Boolean));
  }

  collection(path, facts = {}) {
    return Object.assign(this.#collectionAt(path.split('/').filter(Boolean), 'admin'), facts);
  }

  document(path, text, facts = {}) {
    const names = path.split('/').filter(Boolean);
    return Object.assign(this.#store(names, Buffer.from(text), 'admin'), facts);
  }

  #find(names) {
    return names.reduce((node, name) => node?.children?.get(name), this.#root);
  }

  #may(user, node, right) {
    const part = node.owner === user ? 0 : USERS[user].groups.includes(node.group) ? 3 : 6;
    return isDba(user) || node.permissions.slice(part, part + 3).includes(right);
  }

  #need(user, node, right) {
    if (!this.#may(user, node, right)) throw new Status(user === 'guest' ? 401 : 403, 'Permission denied');
  }

  #made(user, permissions) {
    return { owner: user, group: USERS[user].groups[0], permissions, createdMs: Date.now() + this.skewMs };
  }

  #collectionAt(names, user) {
    return names.reduce((parent, name) => {
      if (!parent.children.has(name)) {
        this.#need(user, parent, 'w');
        parent.children.set(name, { ...this.#made(user, 'rwxr-xr-x'), children: new Map() });
      }
      const node = parent.children.get(name);
      if (!node.children) throw new Status(403, `A document is already named ${name}`);
      return node;
    }, this.#root);
  }

  #store(names, sent, user) {
    const [name, old] = [names.at(-1), this.#find(names)];
    if (old?.children) throw new Status(400, 'A PUT request is not allowed against a plain collection path.');
    if (name.includes(':')) throw new Status(500, 'Invalid URI');
    let bytes = sent;
    if (PARSED_AS_XML.test(name)) {
      try {
        parseXml(sent.toString());
      } catch (error) {
        throw new Status(400, `Parsing exception at ${error.line}/1`);
      }
      bytes = Buffer.from(
        sent
          .toString()
          .replace(/^<\?xml.*?\?>/, '')
          .trim(),
      );
    }
    const parent = this.#collectionAt(names.slice(0, -1), user);
    if (old?.owner !== user) this.#need(user, old ?? parent, 'w');
    const modifiedMs = Math.max(
      Date.now() + this.skewMs,
      old?.modifiedMs === Date.now() ? old.modifiedMs + 1 : 0,
    );
    const document = { ...(old ?? this.#made(user, 'rw-r--r--')), bytes, modifiedMs };
    parent.children.set(name, document);
    return document;
  }

  #userOf({ headers: { authorization } }) {
    if (!authorization) return 'guest';
    const [user, password] = Buffer.from(authorization.slice(6), 'base64').toString().split(/:(.*)/s);
    if (USERS[user]?.password !== password) throw new Status(401, 'Unauthorized');
    return user;
  }

  #complain(text) {
    this.complaints.push(text);
    return new Status(500, text);
  }

  async #answer(request) {
    const body = await buffer(request);
    const { method, url, headers } = request;
    if (url === '/exist/xmlrpc' && method === 'POST') return [200, this.#call(this.#userOf(request), body)];
    if (!url.startsWith('/exist/rest/')) throw new Status(404, 'Not Found');
    if (/[?;]|\/\.{0,2}(\/|$)/.test(url)) throw this.#complain(`${method} ${url} would reach something else`);
    const [user, names] = [this.#userOf(request), restNames(url.slice('/exist/rest'.length))];
    const node = this.#find(names);
    if (method === 'PUT') {
      if (headers['content-type']) throw this.#complain(`PUT ${url} overrides the server's types`);
      this.#store(names, body, user);
      return [201];
    }
    if (method === 'POST') return this.#query(user, body);
    if (
      method === 'GET' &&
      names.some((name, at) => QUERY.test(name) && this.#find(names.slice(0, at + 1))?.bytes)
    )
      throw this.#complain(`GET ${url} would run a query`);
    if (!node) throw new Status(404, `Document ${url} not found`);
    if (method === 'GET') {
      this.#need(user, node, 'r');
      return [200, node.bytes ?? this.#listing(user, names, node)];
    }
    if (method !== 'DELETE') throw this.#complain(`${method} is not modelled`);
    const parent = this.#find(names.slice(0, -1));
    for (const changed of [node, parent]) this.#need(user, changed, 'w');
    parent.children.delete(names.at(-1));
    return [200];
  }

  #listing(user, names, collection) {
    const facts = (name, { createdMs, modifiedMs, owner, group, permissions }) =>
      `name="${escaped(name)}" created="${dateTime(createdMs)}"${modifiedMs ? ` last-modified="${dateTime(modifiedMs)}"` : ''} owner="${owner}" group="${group}" permissions="${permissions}"`;
    const children = [...collection.children]
      .filter(([, node]) => this.#may(user, node, 'r'))
      .sort(([, a], [, b]) => Number(!a.children) - Number(!b.children))
      .map(([name, node]) => `<exist:${node.children ? 'collection' : 'resource'} ${facts(name, node)}/>\n`);
    return `<exist:result xmlns:exist="${NAMESPACE}">\n<exist:collection ${facts(`/${names.join('/')}`, collection)}>\n${children.join('')}</exist:collection>\n</exist:result>`;
  }

  #query(user, body) {
    const { name, attributes, children } = parseXml(body.toString());
    if (
      name !== 'query' ||
      attributes.xmlns !== NAMESPACE ||
      children[0].text !== 'system:clear-xquery-cache()'
    )
      throw this.#complain(`This query is not modelled: ${body}`);
    if (!this.allowsQueries) throw new Status(403, 'Forbidden');
    if (!isDba(user))
      return [
        400,
        '<exception><path>/db</path><message>Only DBA can call this function.</message></exception>',
      ];
    this.cacheClears++;
    return [200, `<exist:result xmlns:exist="${NAMESPACE}" exist:hits="0"/>`];
  }

  /** A fault comes with the status 200. */
  #call(user, body) {
    const [{ text: method }, { children }] = parseXml(body.toString()).children;
    const [path, ...rest] = children.map((param) => param.children[0].children[0].text);
    try {
      if (method === 'createCollection' && rest.length === 0) this.#collectionAt(rpcNames(path), user);
      else if (method === 'chown' && rest.length === 2)
        this.#chown(user, this.#find(rpcNames(path)), ...rest);
      else throw this.#complain(`${method} is not modelled`);
      return '<methodResponse><params><param><value><boolean>1</boolean></value></param></params></methodResponse>';
    } catch ({ message }) {
      return `<methodResponse><fault><value><struct><member><name>faultCode</name><value><i4>0</i4></value></member><member><name>faultString</name><value>Failed to invoke method ${method}: ${escaped(message)}</value></member></struct></value></fault></methodResponse>`;
    }
  }

  #chown(user, node, owner, group) {
    if (!node) throw new Error('The resource does not exist');
    if (!isDba(user) && owner !== node.owner) throw new Error('Only a DBA can change the owner');
    if (!isDba(user) && group !== node.group && (node.owner !== user || !USERS[user].groups.includes(group)))
      throw new Error('The group cannot be changed');
    // A name that is not known is passed over without a fault.
    if (owner in USERS || owner === 'SYSTEM') node.owner = owner;
    if (Object.values(USERS).some(({ groups }) => groups.includes(group))) node.group = group;
  }
}
