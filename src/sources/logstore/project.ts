import type { Agent } from 'undici';
import type { AccountOf } from '../../remote/accounts/accounts.ts';
import {
  type Answer,
  isRetryableStatus,
  type Pairs,
  quoted,
  send,
  subdomain,
} from '../../remote/cloud-request.ts';
import { httpClient } from '../../remote/http.ts';
import { readKeyFile } from '../../remote/accounts/key-file.ts';
import { signSlsV1, signSlsV4 } from '../../remote/signing.ts';
import type { Clock } from '../../platform/clock.ts';
import { parseJson } from '../../platform/json-value.ts';

/** A call that failed. Its `code` is the service's, if the service answered. */
export class SlsError extends Error {
  override readonly name = 'SlsError';
  readonly code: string | undefined;
  /** Whether the same call may well succeed later, with nothing changed. */
  readonly isPassing: boolean;

  constructor(message: string, details: { code?: string; isPassing: boolean; cause?: unknown }) {
    super(message, details);
    this.code = details.code;
    this.isPassing = details.isPassing;
  }
}

/** Ten times the largest group that the service takes. */
export const MOST_ANSWER_BYTES = 100 * 1024 * 1024;
const CONNECTIONS = 32;
const SILENCE_MS = 30_000;

const ADVICE = new Map([
  ['Unauthorized', 'Check accessKeyId, and that the key may use log:ListShards and log:GetCursorOrData'],
  ['SignatureNotMatch', 'Check accessKeySecret'],
  ['RequestTimeTooSkewed', "Set this machine's clock"],
  ['ProjectNotExist', 'Check project, and that endpoint is in its region'],
  ['LogStoreNotExist', 'Check logstore'],
]);

/** Signed calls to one project. */
export class Project {
  readonly host: string;
  readonly #origin: string;
  readonly #account: AccountOf<'sls'>;
  readonly #clock: Clock;
  readonly #client: Agent;

  constructor(account: AccountOf<'sls'>, { baseDir, clock }: { baseDir: string; clock: Clock }) {
    ({ host: this.host, origin: this.#origin } = subdomain(account.endpoint, account.project));
    this.#account = account;
    this.#clock = clock;
    this.#client = httpClient(readKeyFile(account.ca, baseDir), {
      connections: CONNECTIONS,
      silenceMs: SILENCE_MS,
    });
  }

  async get(path: string, query: Pairs = {}, accepting: Pairs = {}): Promise<Answer> {
    const { accessKeyId: id, accessKeySecret: secret, securityToken: token, region } = this.#account;
    const headers = { ...accepting, host: this.host, 'x-log-apiversion': '0.6.0', 'x-log-bodyrawsize': '0' };
    const request = { method: 'GET', path, query, headers } as const;
    const signing = { keys: { id, secret, token }, nowMs: this.#clock.now() };
    const signed = region ? signSlsV4(request, { ...signing, region }) : signSlsV1(request, signing);
    const answer = await send(this.#client, this.#origin, signed, MOST_ANSWER_BYTES).catch(
      (cause: unknown) => {
        throw new SlsError(`No answer from ${this.host}`, { isPassing: true, cause });
      },
    );
    if (answer.status !== 200) throw this.#errorOf(answer);
    return answer;
  }

  async getJson(path: string, query?: Pairs): Promise<unknown> {
    return parseJson((await this.get(path, query)).body.toString());
  }

  strangeAnswer(): Error {
    return new Error(`${this.host} does not answer as Simple Log Service does. Check endpoint`);
  }

  /** Ends any call under way. */
  close(): Promise<void> {
    return this.#client.destroy();
  }

  #errorOf({ status, body, header }: Answer): SlsError {
    const { errorCode: code, errorMessage = '' } = (parseJson(body.toString()) ?? {}) as Partial<Pairs>;
    const { accessKeySecret, securityToken } = this.#account;
    const words = quoted(code ? `${code}: ${errorMessage}` : `status ${status}`, [
      accessKeySecret,
      securityToken,
    ]);
    const [requestId, advice] = [header('x-log-requestid'), ADVICE.get(code ?? '')];
    return new SlsError(
      `${this.host} answered ${words}${requestId ? ` (request ${requestId})` : ''}${advice ? `. ${advice}` : ''}`,
      // A quota can be announced with 403, as a refusal is.
      { code, isPassing: isRetryableStatus(status) || /Quota|Busy/.test(code ?? '') },
    );
  }
}
