import type { AccountOf } from '../../../remote/accounts/accounts.ts';
import type { Pairs } from '../../../remote/cloud-request.ts';
import type { Clock } from '../../../platform/clock.ts';
import { codeOf } from '../../../platform/errors.ts';
import { Unreachable } from '../../../remote/unreachable.ts';
import { regionIn } from '../../../remote/exchange.ts';
import type { RestClient } from './rest-client.ts';

interface TemporaryKey {
  readonly account: AccountOf<'oss'>;
  readonly renewAtMs: number;
  readonly expiresAtMs: number;
}

/** As Paimon's own client does. A key that lasts less than twice this is renewed halfway. */
const EARLY_MS = 3_600_000;
const WITHDRAWN = new Set(['SecurityTokenExpired', 'InvalidSecurityToken', 'InvalidAccessKeyId']);

/** The temporary OSS key that a catalog hands out for the files of one table. It is kept in memory only. */
export class TemporaryKeys {
  readonly #client: RestClient;
  readonly #tablePath: readonly string[];
  readonly #clock: Clock;
  #key: TemporaryKey | undefined;
  #renewing: Promise<TemporaryKey> | undefined;

  constructor(client: RestClient, tablePath: readonly string[], clock: Clock) {
    this.#client = client;
    this.#tablePath = tablePath;
    this.#clock = clock;
  }

  /** A call that is refused for its key was not carried out, so it is made once more with a new one. */
  async use<T>(call: (account: AccountOf<'oss'>) => Promise<T>): Promise<T> {
    const key = await this.#current();
    try {
      return await call(key.account);
    } catch (error) {
      if (!WITHDRAWN.has(codeOf(error) ?? '')) throw error;
      if (this.#key === key) this.#key = undefined;
      return call((await this.#current()).account);
    }
  }

  async #current(): Promise<TemporaryKey> {
    const key = this.#key;
    if (key && this.#clock.now() < key.renewAtMs) return key;
    try {
      return await (this.#renewing ??= this.#fetchKey().finally(() => (this.#renewing = undefined)));
    } catch (error) {
      if (error instanceof Unreachable && key && this.#clock.now() < key.expiresAtMs) return key;
      throw error;
    }
  }

  async #fetchKey(): Promise<TemporaryKey> {
    const answer = await this.#client.get([...this.#tablePath, 'token']);
    const token = (answer['token'] ?? {}) as Partial<Pairs>;
    const [accessKeyId, accessKeySecret] = [token['fs.oss.accessKeyId'], token['fs.oss.accessKeySecret']];
    const host =
      this.#client.ossEndpoint ??
      ((await this.#client.options())['dlf.oss-endpoint'] || token['fs.oss.endpoint']);
    const endpoint = host && URL.parse(host.includes('://') ? host : `https://${host}`)?.origin;
    const region = endpoint && (token['fs.oss.region'] ?? regionIn(endpoint) ?? this.#client.region);
    if (!accessKeyId || !accessKeySecret || !endpoint || !region)
      throw new Error(
        `${this.#client.location} hands out no OSS key, endpoint and region: name an account in its storage option`,
      );
    const securityToken = token['fs.oss.securityToken'];
    const expiresAtMs = Number(answer['expiresAtMillis'] ?? Infinity);
    return (this.#key = {
      account: { type: 'oss', endpoint, region, accessKeyId, accessKeySecret, securityToken },
      renewAtMs: expiresAtMs - Math.min(EARLY_MS, (expiresAtMs - this.#clock.now()) / 2),
      expiresAtMs,
    });
  }
}
