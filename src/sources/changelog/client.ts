import type { Readable } from 'node:stream';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import type { Dispatcher } from 'undici';
import { basicAuthorization, httpClient, readBody, shownUrl } from '../../remote/http.ts';
import { readKeyFile } from '../../remote/accounts/key-file.ts';
import { Semaphore } from '../../platform/semaphore.ts';
import { formatDuration } from '../../platform/units.ts';
import { declaredEncoding } from '../../platform/xml.ts';
import { type Page, parsePage, type SkimmedPage, skimPage } from './feed.ts';
import type { ChangelogSourceOptions } from './options.ts';

const MAX_PAGE_BYTES = 16 * 1024 ** 2;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

function adviceOn({ statusCode, headers: { location } }: Dispatcher.ResponseData, url: URL): string {
  if (statusCode === 401) return ': check username and password';
  if (statusCode === 403) return ': the user may not read it';
  if (statusCode === 404) return ': check the address';
  const target = typeof location === 'string' && URL.parse(location, url.href);
  return target ? `, a redirect to ${shownUrl(target)}: if that is the change log, name it in urls` : '';
}

/** The Content Store's web service. Every address that reaches it has a configured origin. */
export class Client {
  readonly #options: ChangelogSourceOptions;
  readonly #http: Dispatcher;
  readonly #semaphore: Semaphore;
  readonly #authorization: string | undefined;

  /** `streams` event streams will be open beside the requests for pages. */
  constructor(options: ChangelogSourceOptions, baseDir: string, streams = 0) {
    const { ca, username, password = '', executors, maxTotalConnections } = options;
    this.#options = options;
    this.#http = httpClient(readKeyFile(ca, baseDir), {
      connectMs: options.connectionTimeout,
      silenceMs: options.responseTimeout,
    });
    this.#semaphore = new Semaphore(Math.min(executors, Math.max(maxTotalConnections - streams, 1)));
    this.#authorization = username === undefined ? undefined : basicAuthorization(username, password);
  }

  readonly page = async (url: URL): Promise<Page> =>
    parsePage(await this.#semaphore.run(() => this.#text(url)), url);

  readonly skim = async (url: URL): Promise<SkimmedPage> =>
    skimPage(await this.#semaphore.run(() => this.#text(url)), url);

  /** The stream fails with `UND_ERR_BODY_TIMEOUT` once it has been silent for too long. */
  async events(url: URL): Promise<Readable> {
    const { body, headers } = await this.#get(url, 'text/event-stream', {
      bodyTimeout: this.#options.SSEInactivityThreshold,
    });
    if (/^text\/event-stream/i.test(String(headers['content-type']))) return body;
    body.on('error', () => {}).destroy();
    throw new Error('Its answer is not an event stream');
  }

  /** Ends every request. */
  close(): Promise<void> {
    return this.#http.destroy();
  }

  async #text(url: URL): Promise<string> {
    const { connectionTimeout, responseTimeout } = this.#options;
    // The client's own timeouts measure silence, and so would wait for ever on an answer that trickles.
    const mostMs = Math.min(connectionTimeout + responseTimeout, LONGEST_TIMER_MS);
    const deadline = new AbortController();
    const timer = setTimeout(
      () => deadline.abort(new Error(`It took more than ${formatDuration(mostMs)}`)),
      mostMs,
    );
    try {
      const { body, headers } = await this.#get(url, 'application/atom+xml, */*;q=0.1', {
        signal: deadline.signal,
      });
      const bytes = await readBody(body, MAX_PAGE_BYTES);
      const charset = /charset="?([\w.-]+)/i.exec(String(headers['content-type']))?.[1];
      return legacyHookDecode(bytes, charset ?? declaredEncoding(bytes.toString('latin1', 0, 200)));
    } finally {
      clearTimeout(timer);
    }
  }

  async #get(
    url: URL,
    accept: string,
    limits: Partial<Dispatcher.RequestOptions>,
  ): Promise<Dispatcher.ResponseData> {
    const response = await this.#http.request({
      ...limits,
      origin: url.origin,
      path: url.pathname + url.search,
      method: 'GET',
      headers: { accept, authorization: this.#authorization },
    });
    if (response.statusCode === 200) return response;
    response.body.on('error', () => {}).destroy();
    throw new Error(`It answered ${response.statusCode}${adviceOn(response, url)}`);
  }
}
