// Requests to cloud services, as data that can be signed and then sent.
import { isIP } from 'node:net';
import type { Dispatcher } from 'undici';
import { readBody } from './http.ts';

export type Pairs = Readonly<Record<string, string>>;

export interface CloudRequest {
  readonly method: 'GET' | 'PUT' | 'POST' | 'DELETE';
  /** Already escaped. */
  readonly path: string;
  readonly query?: Pairs;
  /** With names in lower case. */
  readonly headers: Pairs;
  readonly body?: Uint8Array;
}

export interface Answer {
  readonly status: number;
  readonly header: (name: string) => string | undefined;
  readonly body: Buffer;
}

/** Leaves only letters, digits and `-._~` as they are, which is what signatures are made over. */
export function escape(text: string): string {
  return encodeURIComponent(text).replaceAll(
    /[!'()*]/g,
    (mark) => `%${mark.charCodeAt(0).toString(16).toUpperCase()}`,
  );
}

export function escapePath(path: string): string {
  return path.split('/').map(escape).join('/');
}

/** Where a project or bucket is found. No name can stand before an address, so there only the `host` header has it. */
export function subdomain(endpoint: string, name: string): { origin: string; host: string } {
  const { protocol, host, hostname } = new URL(endpoint);
  const isAddress = isIP(hostname.replaceAll(/[[\]]/g, '')) !== 0 || hostname === 'localhost';
  return { origin: isAddress ? endpoint : `${protocol}//${name}.${host}`, host: `${name}.${host}` };
}

export async function send(
  client: Dispatcher,
  origin: string,
  { method, path, query = {}, headers, body }: CloudRequest,
  mostBytes: number,
): Promise<Answer> {
  const search = Object.entries(query).map(([name, value]) => `${escape(name)}=${escape(value)}`);
  const target = search.length > 0 ? `${path}?${search.join('&')}` : path;
  const answer = await client.request({ origin, method, path: target, headers, body });
  return {
    status: answer.statusCode,
    header: (name) => answer.headers[name]?.toString(),
    body: await readBody(answer.body, mostBytes),
  };
}

/** Whether the same request may well succeed later. */
export function isRetryableStatus(status: number): boolean {
  return status === 408 || status === 429 || (status >= 500 && status !== 501);
}

const MAX_QUOTED = 400;

/** A server's words, fit for a message. One that refuses a signature often quotes the request, token and all. */
export function quoted(words: string, secrets: readonly (string | undefined)[]): string {
  const forms = secrets.flatMap((secret) => (secret ? [secret, escape(secret)] : []));
  const safe = forms.reduce((text, form) => text.replaceAll(form, '(hidden)'), words);
  return safe.replaceAll(/\s+/g, ' ').trim().slice(0, MAX_QUOTED);
}
