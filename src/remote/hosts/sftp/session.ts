// One SSH connection. Once it fails, so does everything that waits on it.
import { connect, type Socket } from 'node:net';
import { Client, type ConnectConfig, type SFTPWrapper } from 'ssh2';
import { pathError } from '../../../tailing/files/tree.ts';
import type { Address } from '../address.ts';
import { Watchdog } from '../watchdog.ts';
import type { HostKeys } from './known-hosts.ts';
import { NO_CERTIFICATES } from './private-key.ts';

const STATUS_CODES: Record<number, string> = { 1: 'EOF', 2: 'ENOENT', 3: 'EACCES' };

export type Callback<T> = (error?: Error | null, result?: T) => void;

export interface Login {
  readonly address: Address;
  readonly credentials: Pick<ConnectConfig, 'username' | 'privateKey' | 'passphrase' | 'password'>;
  /** Whether a certificate lies beside the key, which `ssh` would use. */
  readonly hasCertificate: boolean;
  readonly compresses: boolean;
  readonly timeoutMs: number;
}

export class Session {
  readonly #label: string;
  readonly #login: Login;
  readonly #client = new Client();
  readonly #watchdog: Watchdog;
  readonly #waiting = new Set<(error: Error) => void>();
  readonly #lost = new AbortController();
  #socket: Socket | undefined;
  #sftp: SFTPWrapper | undefined;

  constructor(label: string, login: Login) {
    this.#label = label;
    this.#login = login;
    this.#watchdog = new Watchdog(login.timeoutMs, (error) => this.fail(error));
  }

  /** Its reason is what failed. */
  get lost(): AbortSignal {
    return this.#lost.signal;
  }

  get wireBytes(): number {
    return this.#socket?.bytesRead ?? 0;
  }

  async start(keysOf: () => HostKeys, tunnel?: (signal: AbortSignal) => Promise<Socket>): Promise<void> {
    try {
      const keys = keysOf();
      this.#socket =
        (await tunnel?.(this.lost)) ?? connect({ ...this.#login.address, noDelay: true, keepAlive: true });
      await this.#wait((done) => this.#logIn(keys, done));
      this.#sftp = await this.#wait<SFTPWrapper>((done) => this.#client.sftp(done));
      this.#sftp.on('error', (error: Error) => this.fail(error));
      this.#sftp.on('close', () => this.fail(new Error('it ended the SFTP session')));
    } catch (error) {
      this.fail(error);
      throw this.lost.reason;
    }
  }

  ask<T>(send: (sftp: SFTPWrapper, done: Callback<T>) => void): Promise<T> {
    return this.#wait((done) => send(this.#sftp!, done));
  }

  fail(cause: unknown): void {
    this.#lost.abort(new Error(`Server ${this.#label}`, { cause }));
    this.#socket?.destroy();
    for (const reject of this.#waiting) reject(this.lost.reason as Error);
    this.#waiting.clear();
  }

  #logIn(keys: HostKeys, done: Callback<void>): void {
    const { credentials, compresses, hasCertificate } = this.#login;
    const { password } = credentials;
    this.#client
      .on('ready', done)
      .on('close', () => this.fail(new Error('the connection was cut')))
      .on('error', (error) => {
        const isRefused = error.level === 'client-authentication';
        this.fail(
          isRefused
            ? new Error(
                hasCertificate
                  ? `it refused the key without its certificate. ${NO_CERTIFICATES}`
                  : "it refused the login: check the account's username, and its key or password",
              )
            : error,
        );
      })
      .on('keyboard-interactive', (_name, _help, _language, prompts, answer) =>
        answer(prompts.map(() => password!)),
      )
      .connect({
        ...credentials,
        sock: this.#socket,
        tryKeyboard: password !== undefined,
        readyTimeout: 0,
        algorithms: {
          serverHostKey: keys.algorithms,
          compress: compresses ? ['zlib@openssh.com', 'zlib', 'none'] : ['none', 'zlib@openssh.com'],
        },
        hostVerifier: (key: Buffer) => {
          const problem = keys.problemWith(key);
          if (problem) this.fail(new Error(problem));
          return !problem;
        },
      });
  }

  /** A status from the server is about one path. Any other error ends the session. */
  #wait<T>(send: (done: Callback<T>) => void): Promise<T> {
    const answer = new Promise<T>((resolve, reject) => {
      this.lost.throwIfAborted();
      this.#waiting.add(reject);
      send((error, result) => {
        const status: unknown = error && Reflect.get(error, 'code');
        if (error && typeof status !== 'number') return this.fail(error);
        this.#waiting.delete(reject);
        if (error) reject(pathError(STATUS_CODES[status as number] ?? 'EIO', error.message));
        else resolve(result as T);
      });
    });
    return this.#watchdog.during(answer);
  }
}
