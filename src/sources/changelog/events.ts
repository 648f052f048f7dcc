import type { Readable } from 'node:stream';
import { createParser } from 'eventsource-parser';
import { BackgroundLoop } from '../../platform/background-loop.ts';
import { codeOf } from '../../platform/errors.ts';
import type { Follower, Surroundings } from './follower.ts';

const MAX_EVENT_LENGTH = 1024 ** 2;

/** A log that is configured by name may be announced by its id, which its own links use too. */
function isAbout({ log, place }: Follower, path: string): boolean {
  const urls = 'url' in place ? [log.key, place.url] : [log.key];
  return urls.some((url) => `${url}/`.startsWith(`${log.url.origin}${path}/`));
}

/** One Content Store's server-sent events. An event only wakes followers: the address in it is never fetched. */
export class EventStream {
  readonly #origin: string;
  readonly #around: Surroundings;
  readonly #followers: () => Follower[];
  readonly #loop: BackgroundLoop;
  #isConnected = false;
  #attempts = 0;

  constructor(origin: string, around: Surroundings, followers: () => Follower[]) {
    this.#origin = origin;
    this.#around = around;
    this.#followers = followers;
    this.#loop = new BackgroundLoop(around.context.clock);
  }

  get isConnected(): boolean {
    return this.#isConnected;
  }

  /** It never fails: trouble is reported. */
  async run(): Promise<void> {
    const { options, context } = this.#around;
    const part = `events of ${this.#origin}`;
    for (let failures = 0; !this.#loop.isOver;) {
      const body = await this.#connect().catch((cause: unknown) => {
        const message = `Cannot get server-sent events from ${this.#origin}, so its logs are polled`;
        if (!this.#loop.isOver) context.reportHealth(part, new Error(message, { cause }));
      });
      if (body) {
        context.reportHealth(part);
        failures = 0;
        if ((await this.#listen(body)) === 'silent') continue;
      }
      const waitMs = options.SSEReconnectInterval * 2 ** failures++;
      await this.#loop.pause(Math.min(waitMs, options.SSEMaxReconnectInterval));
    }
  }

  /** Closing the client then ends the connection. */
  stop(): void {
    this.#loop.end();
  }

  /** Every log links to the stream. They are asked in turn, since one may be gone. */
  async #connect(): Promise<Readable | undefined> {
    const { client } = this.#around;
    const followers = this.#followers();
    const follower = followers[this.#attempts++ % followers.length];
    if (!follower) return undefined;
    const { events } = await client.page(follower.log.url);
    if (!events) throw new Error(`${follower.log.key} links to no event stream`);
    return client.events(events);
  }

  async #listen(body: Readable): Promise<'silent' | 'dropped'> {
    const parser = createParser({
      maxBufferSize: MAX_EVENT_LENGTH,
      onEvent: ({ data }) => this.#announce(data),
    });
    const decoder = new TextDecoder();
    this.#setConnected(true);
    try {
      for await (const chunk of body as AsyncIterable<Buffer>)
        parser.feed(decoder.decode(chunk, { stream: true }));
    } catch (error) {
      if (codeOf(error) === 'UND_ERR_BODY_TIMEOUT') return 'silent';
    } finally {
      this.#setConnected(false);
    }
    return 'dropped';
  }

  /** Events are never sent again, so any may have been missed. */
  #setConnected(isConnected: boolean): void {
    this.#isConnected = isConnected;
    for (const follower of this.#followers()) follower.wake();
  }

  #announce(data: string): void {
    const path = URL.parse(data.trim(), this.#origin)?.pathname.replace(/\/+$/, '') ?? '';
    const type = /\/changelog\/([^/]+)/.exec(path)?.[1];
    const all = this.#followers().filter(({ log }) => type === undefined || log.type === type);
    const named = all.filter((follower) => isAbout(follower, path));
    // An address that is not known may be another name for any log of its type.
    for (const follower of named.length > 0 ? named : all) follower.wake();
  }
}
