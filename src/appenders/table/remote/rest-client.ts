// Authenticated calls to a Paimon REST catalog.
import type { Agent } from 'undici';
import type { AccountOf } from '../../../remote/accounts/accounts.ts';
import {
  isRetryableStatus,
  type CloudRequest,
  escape,
  type Pairs,
  quoted,
} from '../../../remote/cloud-request.ts';
import { httpClient, shownUrl } from '../../../remote/http.ts';
import { readKeyFile } from '../../../remote/accounts/key-file.ts';
import { signDlf4, signDlfOpenApi } from '../../../remote/signing.ts';
import { jsonOf } from '../../../layout/flow-record.ts';
import type { Clock } from '../../../platform/clock.ts';
import { UsageError } from '../../../platform/errors.ts';
import { parseJson } from '../../../platform/json-value.ts';
import type { Fields, FieldValue } from '../../../platform/record.ts';
import { Unreachable } from '../../../remote/unreachable.ts';
import { exchange, regionIn } from '../../../remote/exchange.ts';
import type { RemoteContext } from './object-storage.ts';

/** The catalog said no. */
export class CatalogRefusal extends Error {
  override readonly name = 'CatalogRefusal';
  readonly status: number;
  /** What was missing or already there, such as `TABLE` or `SNAPSHOT`. */
  readonly resourceType: string | undefined;

  constructor(message: string, status: number, resourceType: string | undefined) {
    super(message);
    this.status = status;
    this.resourceType = resourceType?.toUpperCase();
  }
}

/** Gives nothing for a refusal with this status and, if one is given, about this type of resource. */
export async function unlessRefused<T>(
  call: Promise<T>,
  status: number,
  resourceType?: string,
): Promise<T | undefined> {
  try {
    return await call;
  } catch (error) {
    const matches = error instanceof CatalogRefusal && error.status === status;
    if (matches && (resourceType === undefined || error.resourceType === resourceType)) return undefined;
    throw error;
  }
}

const HEADER_OPTION = 'header.';

export class RestClient {
  readonly location: string;
  readonly region: string | undefined;
  readonly ossEndpoint: string | undefined;
  readonly #account: AccountOf<'catalog'>;
  readonly #clock: Clock;
  readonly #authorize: (request: CloudRequest, nowMs: number) => CloudRequest;
  readonly #client: Agent;
  #options: Pairs | undefined;

  constructor(account: AccountOf<'catalog'>, { baseDir, clock }: RemoteContext) {
    this.location = shownUrl(account.url).replace(/\/+$/, '');
    this.region = account.region ?? regionIn(account.url);
    this.#account = account;
    this.#clock = clock;
    this.ossEndpoint = account.ossEndpoint;
    this.#authorize = authorizerOf(account, this.region);
    this.#client = httpClient(readKeyFile(account.ca, baseDir));
  }

  /** The options that the server gives its clients. */
  async options(): Promise<Pairs> {
    if (this.#options) return this.#options;
    const query = { warehouse: this.#account.catalog };
    // Thrown as it is, a 404 could be taken for that of the table that was being looked for.
    const config = await this.#send({ method: 'GET', path: '/v1/config', query, headers: {} }).catch(
      (cause: unknown) => {
        throw cause instanceof Unreachable
          ? cause
          : new Error(`Cannot open the catalog ${query.warehouse}`, { cause });
      },
    );
    return (this.#options = { ...(config['defaults'] as Pairs), ...(config['overrides'] as Pairs) });
  }

  get(parts: readonly string[], query?: Pairs): Promise<Fields> {
    return this.#call(parts, { method: 'GET', query, headers: {} });
  }

  post(parts: readonly string[], content: object): Promise<Fields> {
    const body = Buffer.from(jsonOf(content as FieldValue));
    return this.#call(parts, { method: 'POST', headers: { 'content-type': 'application/json' }, body });
  }

  /** All pages of a listing, whose member has the name of its path's last part. */
  async list(parts: readonly string[]): Promise<string[]> {
    const names: string[] = [];
    for (let query: Pairs | undefined = {}; query;) {
      const page = await this.get(parts, query);
      const [listed, pageToken] = [
        (page[parts.at(-1)!] ?? []) as string[],
        page['nextPageToken'] as string | null,
      ];
      for (const name of listed) names.push(name);
      query = pageToken && listed.length > 0 ? { pageToken } : undefined;
    }
    return names;
  }

  strangeAnswer(): Error {
    return new Error(
      `${this.location} does not answer as a Paimon REST catalog does. Check the account's url`,
    );
  }

  close(): Promise<void> {
    return this.#client.destroy();
  }

  async #call(parts: readonly string[], request: Omit<CloudRequest, 'path'>): Promise<Fields> {
    const options = await this.options();
    const path = ['/v1', ...[options['prefix'] ?? [], parts].flat().map(escape)].join('/');
    const wanted = Object.entries(options)
      .filter(([name, value]) => name.startsWith(HEADER_OPTION) && value !== null)
      .map(([name, value]) => [name.slice(HEADER_OPTION.length).toLowerCase(), value] as const);
    return this.#send({ ...request, path, headers: { ...Object.fromEntries(wanted), ...request.headers } });
  }

  async #send(request: CloudRequest): Promise<Fields> {
    const { origin } = new URL(this.location);
    // Paimon's own client signs the path without that of the catalog's address.
    const signed = {
      ...this.#authorize(request, this.#clock.now()),
      path: this.location.slice(origin.length) + request.path,
    };
    const { status, body } = await exchange(this.#client, origin, signed);
    const content = body.length === 0 ? {} : parseJson(body.toString());
    const fields = typeof content === 'object' && content !== null ? (content as Fields) : undefined;
    if (status < 300) {
      if (!fields) throw this.strangeAnswer();
      return fields;
    }
    // Alibaba's gateway, which stands before DLF, writes its own errors with capitals.
    const { message, Message, Code, resourceType } = (fields ?? {}) as Partial<Pairs>;
    const { token, accessKeySecret, securityToken } = this.#account;
    const words = quoted([`status ${status}`, Code, message ?? Message].filter(Boolean).join(': '), [
      token,
      accessKeySecret,
      securityToken,
    ]);
    const text = `${request.method} ${this.location}${request.path} was answered with ${words}`;
    if (isRetryableStatus(status) || Code?.startsWith('Throttling')) throw new Unreachable(text);
    throw new CatalogRefusal(
      status === 401 ? `${text}. Check the account's token or key` : text,
      status,
      resourceType ?? undefined,
    );
  }
}

function authorizerOf(
  account: AccountOf<'catalog'>,
  region: string | undefined,
): (request: CloudRequest, nowMs: number) => CloudRequest {
  const { url, token } = account;
  if (token)
    return (request) => ({ ...request, headers: { ...request.headers, authorization: `Bearer ${token}` } });
  const keys = { id: account.accessKeyId!, secret: account.accessKeySecret!, token: account.securityToken };
  const { signature = new URL(url).hostname.includes('dlfnext') ? 'openapi' : 'dlf4' } = account;
  if (signature === 'openapi') return (request, nowMs) => signDlfOpenApi(request, { keys, nowMs });
  if (!region) throw new UsageError(`${shownUrl(url)} names no region: give the catalog account a region`);
  return (request, nowMs) => signDlf4(request, { keys, region, nowMs });
}
