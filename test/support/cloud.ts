// What the stand-ins for cloud services share. They check signatures with code of their own, never the product's.
import { createHash, createHmac } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';

export const hashOf = (algorithm, data, encoding = 'hex') =>
  createHash(algorithm).update(data).digest(encoding);

export const percentEncoded = (text) =>
  [...Buffer.from(text)]
    .map((byte) =>
      /[\w.~-]/.test(String.fromCharCode(byte))
        ? String.fromCharCode(byte)
        : `%${byte.toString(16).toUpperCase().padStart(2, '0')}`,
    )
    .join('');

export const sortedQuery = ({ query }) => Object.entries(query).sort(([a], [b]) => (a < b ? -1 : 1));

export const headerNames = ({ headers }, pattern) =>
  Object.keys(headers)
    .filter((name) => pattern.test(name))
    .sort();

export const headerLines = ({ headers }, names) => names.map((name) => `${name}:${headers[name]}\n`).join('');

export function v4Signature(algorithm, saltedSecret, timestamp, scope, canonicalRequest) {
  let key = saltedSecret;
  for (const part of scope.split('/')) key = createHmac('sha256', key).update(part).digest();
  const text = `${algorithm}\n${timestamp}\n${scope}\n${hashOf('sha256', canonicalRequest)}`;
  return createHmac('sha256', key).update(text).digest('hex');
}

/** Whether a request's time, in either family's form, is within a quarter of an hour of the server's. */
export function isTimely(text = '', nowMs) {
  const time = Date.parse(text.replace(/^(\d{4})(\d\d)(\d\d)T(\d\d)(\d\d)/, '$1-$2-$3T$4:$5:'));
  return Math.abs(time - nowMs) < 15 * 60_000;
}

/** Thrown by a stand-in to answer with an error. */
export class Refused extends Error {
  constructor(status, code, message = code) {
    super(message);
    Object.assign(this, { status, code });
  }
}

/** A server on 127.0.0.1. A subclass has `answer(call)` and `refuse(error)`, which give `{ status, headers, body }`. */
export class StandIn {
  /** Every request so far, as `METHOD /path?query`. */
  calls = [];
  now = () => Date.now();
  url = '';
  #faults = [];
  #server = createServer(
    (request, response) => void this.#serve(request, response).catch(() => response.destroy()),
  );

  async listen(space) {
    await once(this.#server.listen(0, '127.0.0.1'), 'listening');
    this.url = `http://127.0.0.1:${this.#server.address().port}`;
    space.cleanUps.push(() => {
      this.#server.close();
      this.#server.closeAllConnections();
    });
    return this;
  }

  /**
   * Spoils the next `times` calls that match, and returns a function that ends that early. `how` is `drop` (hang up),
   * `hang`, `lose` (carry it out, then hang up), `lose-503` (carry it out, then answer 503), a `Refused` to answer
   * with, or a function that changes the answer.
   */
  spoil(pattern, how, times = 1) {
    const fault = { pattern, how, times };
    this.#faults.push(fault);
    return () => (fault.times = 0);
  }

  async #serve(request, response) {
    const { method, url, headers } = request;
    const [path, search = ''] = url.split('?');
    const query = Object.fromEntries(new URLSearchParams(search));
    const call = { method, path, query, headers, body: await buffer(request) };
    const line = `${method} ${url}`;
    this.calls.push(line);
    const fault = this.#faults.find(({ pattern, times }) => times > 0 && pattern.test(line));
    if (fault) fault.times -= 1;
    const how = fault?.how;
    if (how === 'hang') return;
    if (how === 'drop') return response.destroy();

    let answer = how instanceof Refused ? this.refuse(how) : await this.#attempt(call);
    if (how === 'lose') return response.destroy();
    if (how === 'lose-503') answer = this.refuse(new Refused(503, 'ServiceUnavailable'));
    if (typeof how === 'function') answer = await how(answer);
    response.writeHead(answer.status ?? 200, answer.headers).end(answer.body);
  }

  async #attempt(call) {
    try {
      return await this.answer(call);
    } catch (error) {
      return this.refuse(error instanceof Refused ? error : new Refused(400, 'StandInFailed', error.stack));
    }
  }
}

export const json = (value, status = 200) => ({
  status,
  headers: { 'content-type': 'application/json' },
  body: JSON.stringify(value),
});
