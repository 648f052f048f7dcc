import type { Agent } from 'undici';
import type { Clock } from '../../platform/clock.ts';
import { readKeyFile } from '../accounts/key-file.ts';
import type { Answer } from '../cloud-request.ts';
import { httpClient } from '../http.ts';
import { callObjects, type ObjectAccount, type ObjectCall, ossRegionOf } from './request.ts';

/** The connections of one account. */
export class ObjectClient {
  readonly #account: ObjectAccount;
  readonly #agent: Agent;
  readonly #clock: Clock;

  constructor(
    account: ObjectAccount,
    { baseDir, clock }: { readonly baseDir: string; readonly clock: Clock },
  ) {
    if (account.type === 'oss') ossRegionOf(account);
    this.#account = account;
    this.#agent = httpClient(readKeyFile(account.ca, baseDir));
    this.#clock = clock;
  }

  call(call: ObjectCall): Promise<Answer> {
    return callObjects(this.#agent, this.#account, call, this.#clock.now());
  }

  /** Ends any call under way too. */
  close(): Promise<void> {
    return this.#agent.destroy();
  }
}
