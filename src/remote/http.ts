// What every client of an HTTP service needs. Redirects are never followed, so credentials stay with their origin.
import type { Readable } from 'node:stream';
import { Agent } from 'undici';
import { formatSize } from '../platform/units.ts';

export interface HttpLimits {
  /** The most connections to one origin. Further requests wait. */
  readonly connections?: number;
  readonly connectMs?: number;
  /** How long the server may be silent, before its headers and within its body. */
  readonly silenceMs?: number;
}

/** Use it as `client.request({ origin, path, method })`, which sends the path as it is given. Close it when done. */
export function httpClient(ca: Buffer | undefined, limits: HttpLimits = {}): Agent {
  const { connections, connectMs = 10_000, silenceMs = 60_000 } = limits;
  return new Agent({
    connections,
    connect: { ca, timeout: connectMs },
    headersTimeout: silenceMs,
    bodyTimeout: silenceMs,
  });
}

export function basicAuthorization(username: string, password: string): string {
  return `Basic ${Buffer.from(`${username}:${password}`).toString('base64')}`;
}

export async function readBody(body: Readable, mostBytes: number): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let length = 0;
  for await (const chunk of body as AsyncIterable<Buffer>) {
    length += chunk.length;
    if (length > mostBytes) throw new Error(`The answer is larger than ${formatSize(mostBytes)}`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks, length);
}

/** An address that is safe to show: a query can hold a token. */
export function shownUrl(url: URL | string): string {
  const { origin, pathname } = new URL(url);
  return origin + pathname;
}
