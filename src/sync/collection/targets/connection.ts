import { STATUS_CODES } from 'node:http';
import type { Readable } from 'node:stream';
import { setTimeout as delay } from 'node:timers/promises';
import type { Agent, Dispatcher } from 'undici';
import type { AccountOf } from '../../../remote/accounts/accounts.ts';
import { basicAuthorization, httpClient, readBody, shownUrl } from '../../../remote/http.ts';
import { readKeyFile } from '../../../remote/accounts/key-file.ts';
import { backOffMs } from '../../../platform/clock.ts';
import { codeOf } from '../../../platform/errors.ts';
import { parseXml, type XmlElement } from '../../../platform/xml.ts';
import type { Content } from './target.ts';

export type ServerAccount = AccountOf<'exist' | 'webdav'>;

/** The server said no to one request. Others may well succeed. */
export class Refused extends Error {
  override readonly name = 'Refused';
}

export interface Request {
  readonly method: string;
  /** Encoded, and starting at the account's address. */
  readonly path: string;
  readonly headers?: Readonly<Record<string, string>>;
  readonly body?: Content | string;
  /** Statuses that are no failure, beside 200, 201 and 204. */
  readonly accept?: readonly number[];
}

const ATTEMPTS = 3;
const DONE = new Set([200, 201, 204]);
const BUSY = new Set([408, 429, 502, 503, 504]);
/** A WebDAV server may hold a document for a moment after an upload that was cut short. */
const LOCKED = 423;
/** A kept connection can be closed just as a request sets out. */
const DROPPED = new Set(['UND_ERR_SOCKET', 'ECONNRESET', 'EPIPE']);
/** A listing of about 200,000 documents. */
const MOST_ANSWER_BYTES = 64 * 1024 ** 2;
const MOST_ERROR_BYTES = 64 * 1024;
const MOST_REASON_LENGTH = 300;

export const localName = (element: XmlElement): string => element.name.slice(element.name.indexOf(':') + 1);

export const childrenNamed = (element: XmlElement, name: string): XmlElement[] =>
  element.children.filter((child) => localName(child) === name);

/** Requests to one account's server. Every request that is made here can safely be repeated. */
export class Connection {
  readonly #account: ServerAccount;
  readonly #agent: Agent;
  readonly #origin: string;
  readonly #login: Readonly<Record<string, string>>;
  readonly #signal: AbortSignal | undefined;
  readonly #cutOff = (): void => void this.#agent.destroy();
  /** The encoded path of the account's address, with no slash at its end. */
  readonly basePath: string;

  constructor(account: ServerAccount, baseDir: string, signal?: AbortSignal) {
    const { url, username, password = '', ca, timeout } = account;
    this.#account = account;
    this.#agent = httpClient(readKeyFile(ca, baseDir), { silenceMs: timeout });
    this.#origin = new URL(url).origin;
    this.basePath = new URL(url).pathname.replace(/\/+$/, '');
    this.#login = username === undefined ? {} : { authorization: basicAuthorization(username, password) };
    this.#signal = signal;
    signal?.addEventListener('abort', this.#cutOff);
  }

  /** Gives the status. */
  async send(request: Request): Promise<number> {
    const { statusCode, body } = await this.#answer(request);
    await body.dump();
    return statusCode;
  }

  async stream(request: Request): Promise<Readable> {
    return (await this.#answer(request)).body;
  }

  /** The answer's outermost element, which must be `rootName`. There is none for an accepted 404. */
  async xml(
    request: Request,
    rootName: string,
    take?: Parameters<typeof parseXml>[1],
  ): Promise<XmlElement | undefined> {
    const { statusCode, body } = await this.#answer(request);
    const text = (await readBody(body, MOST_ANSWER_BYTES)).toString();
    if (statusCode === 404) return undefined;
    try {
      const root = parseXml(text, take);
      if (localName(root) === rootName) return root;
      throw new Error(`it sent <${root.name}>`);
    } catch (cause) {
      const kind = this.#account.type === 'exist' ? 'an eXist collection' : 'a WebDAV folder';
      throw new Error(`${this.shown(request.path)} does not answer as ${kind} does`, { cause });
    }
  }

  shown(path: string): string {
    return this.#origin + this.basePath + path;
  }

  close(): Promise<void> {
    this.#signal?.removeEventListener('abort', this.#cutOff);
    return this.#agent.destroy();
  }

  async #answer(request: Request): Promise<Dispatcher.ResponseData> {
    for (let attempt = 1; ; attempt++) {
      this.#signal?.throwIfAborted();
      const answer = await this.#ask(request).catch((cause: unknown) => {
        if (attempt < ATTEMPTS && DROPPED.has(codeOf(cause) ?? '')) return undefined;
        throw new Error(`No answer from ${shownUrl(this.#account.url)}`, { cause });
      });
      if (answer) {
        if (DONE.has(answer.statusCode) || request.accept?.includes(answer.statusCode)) return answer;
        const error = await this.#failure(answer);
        const mayPass = BUSY.has(answer.statusCode) || answer.statusCode === LOCKED;
        if (attempt === ATTEMPTS || !mayPass) throw error;
      }
      await delay(backOffMs(attempt), undefined, { signal: this.#signal });
    }
  }

  #ask({ method, path, headers, body }: Request): Promise<Dispatcher.ResponseData> {
    const isContent = typeof body === 'object';
    const aboutBody = isContent
      ? { 'content-length': String(body.size) }
      : body && { 'content-type': 'text/xml; charset=UTF-8' };
    return this.#agent.request({
      origin: this.#origin,
      path: this.basePath + path,
      method,
      headers: { ...this.#login, ...aboutBody, ...headers },
      body: isContent ? body.open() : body,
    });
  }

  async #failure({ statusCode, headers, body }: Dispatcher.ResponseData): Promise<Error> {
    const status = `${statusCode} ${STATUS_CODES[statusCode] ?? ''}`.trim();
    const page = await readBody(body, MOST_ERROR_BYTES).then(String, () => '');
    if (statusCode === 401) {
      const { username } = this.#account;
      const challenge = String(headers['www-authenticate'] ?? 'Basic');
      if (!/(?:^|,)\s*basic\b/i.test(challenge))
        return new Error(
          `The server wants ${/^\w{1,20}/.exec(challenge)?.[0] ?? 'another'} authentication (${status}), and Skidway has only Basic: allow that on the server, over HTTPS`,
        );
      return new Error(
        username === undefined
          ? `The server wants a login (${status}): give the account a username and password`
          : `The server does not accept the login of ${username} (${status}): check the account's password`,
      );
    }
    if (statusCode < 400 && typeof headers.location === 'string') {
      const place = URL.parse(headers.location, this.#origin) ?? this.#origin;
      return new Error(`The server redirects to ${shownUrl(place)} (${status}): correct the account's url`);
    }
    const reason = this.#reasonIn(page);
    const message = `The server answered ${status}${reason && !status.endsWith(reason) ? `: ${reason}` : ''}`;
    return BUSY.has(statusCode) ? new Error(message) : new Refused(message);
  }

  /** What an error page says. One that quotes the request must not carry the login into a log. */
  #reasonIn(page: string): string {
    const secrets = [this.#login.authorization?.slice('Basic '.length), this.#account.password];
    const gist = /<(message|title)>([^<]+)/i.exec(page)?.[2] ?? page.replaceAll(/<[^<>]*>/g, ' ');
    return secrets
      .reduce((text: string, secret) => (secret ? text.replaceAll(secret, '***') : text), gist)
      .replaceAll(/[\s\p{Cc}]+/gu, ' ')
      .replace(/^ ?(?:Error \d{3} )?/, '')
      .trim()
      .slice(0, MOST_REASON_LENGTH);
  }
}
