// Connections to an agent, straight or through a proxy. A proxy only carries bytes: TLS runs from end to end.
import { once } from 'node:events';
import type { IncomingMessage } from 'node:http';
import { isIP, type Socket } from 'node:net';
import {
  checkServerIdentity,
  connect,
  createSecureContext,
  type SecureContext,
  type TLSSocket,
} from 'node:tls';
import type { AccountOf } from '../../accounts/accounts.ts';
import { codeOf, describeError, UsageError } from '../../../platform/errors.ts';
import { type Address, AGENT_PORT, formatAddress, parseAddress } from '../address.ts';
import { readPem } from '../pem.ts';
import { Watchdog } from '../watchdog.ts';

export const WRONG_TOKEN =
  'it refused the token: give the account what the file `token` in its state folder holds';

const TUNNEL_REFUSALS: Record<number, string> = {
  403: 'it was not told of this host: start it with --relay and the same HOST:PORT',
  407: WRONG_TOKEN,
  502: 'it cannot connect to the host',
};

const RECEIVED = Buffer.allocUnsafeSlow(64 * 1024);

/** An agent, and what it takes to know it and be let in. */
export class Peer {
  readonly address: Address;
  readonly url: string;
  readonly authorization: string;
  readonly timeoutMs: number;
  readonly #trusted: string;
  readonly #secureContext: SecureContext;

  constructor(account: AccountOf<'agent'>, baseDir: string, host?: string) {
    const own = account.url === undefined ? undefined : parseAddress(new URL(account.url).origin, AGENT_PORT);
    const address = host === undefined ? own : parseAddress(host, own?.port ?? AGENT_PORT);
    if (!address) throw new UsageError('The agent account has no url, and no host is named beside it');
    const token = account.token.trim();
    if (!/^[!-~]+$/.test(token)) throw new UsageError("An agent's token is one word of plain ASCII");
    const ca = readPem(account.ca, baseDir);
    if (ca?.includes('-----BEGIN CERTIFICATE-----') === false)
      throw new UsageError(`${account.ca} holds no certificate: copy the agent's cert.pem there`);
    this.address = address;
    this.url = `https://${formatAddress(address)}`;
    this.authorization = `Bearer ${token}`;
    this.timeoutMs = account.timeout;
    this.#trusted = ca?.replaceAll(/\s/g, '') ?? '';
    this.#secureContext = createSecureContext({ ca, allowPartialTrustChain: true });
  }

  /** The bytes that `onData` gets are good only until it returns. */
  async connect(signal: AbortSignal, tunnel?: Socket, onData?: (bytes: Buffer) => void): Promise<TLSSocket> {
    const { host, port } = this.address;
    const socket = connect({
      host,
      port,
      socket: tunnel,
      ...(onData && {
        onread: {
          buffer: RECEIVED,
          callback: (length: number) => (onData(RECEIVED.subarray(0, length)), true),
        },
      }),
      servername: isIP(host) ? undefined : host,
      secureContext: this.#secureContext,
      rejectUnauthorized: true,
      // A certificate that the account holds itself is that agent's under any name. One that was only signed is not.
      checkServerIdentity: (name, certificate) =>
        this.#trusted.includes(`-${certificate.raw.toString('base64')}-`)
          ? undefined
          : checkServerIdentity(name, certificate),
    });
    // `onread` has no effect in a tunnel.
    if (tunnel && onData) socket.on('data', onData);
    // Whoever uses the socket listens too, but not at every moment.
    socket.setNoDelay(true).on('error', () => {});
    try {
      const watchdog = new Watchdog(this.timeoutMs, (error) => socket.destroy(error));
      await watchdog.during(once(socket, 'secureConnect', { signal }));
      return socket;
    } catch (cause) {
      socket.destroy();
      if (!/SELF_SIGNED|UNABLE_TO_VERIFY|UNABLE_TO_GET_ISSUER|CERT_SIGNATURE/.test(codeOf(cause) ?? ''))
        throw cause;
      throw new Error("its certificate is not trusted: the account's `ca` must be a copy of its cert.pem", {
        cause,
      });
    }
  }

  async tunnelTo(target: Address, signal: AbortSignal): Promise<Socket> {
    const { request } = await import('node:http');
    const socket = await this.connect(signal);
    try {
      const path = formatAddress(target);
      const headers = { host: path, 'proxy-authorization': this.authorization };
      const asking = request({ method: 'CONNECT', path, headers, createConnection: () => socket });
      asking.on('error', () => {}).end();
      const watchdog = new Watchdog(this.timeoutMs, (error) => asking.destroy(error));
      const answer = await watchdog.during(once(asking, 'connect', { signal }));
      const [{ statusCode = 0 }, , head] = answer as [IncomingMessage, Socket, Buffer];
      if (statusCode !== 200) throw new Error(TUNNEL_REFUSALS[statusCode] ?? `it answered ${statusCode}`);
      socket.unshift(head);
      return socket;
    } catch (error) {
      socket.destroy();
      throw error;
    }
  }
}

/** Alternatives. The one that last worked is tried first. */
export class Proxies {
  #peers: Peer[];

  constructor(accounts: readonly AccountOf<'agent'>[], baseDir: string) {
    this.#peers = accounts.map((account) => new Peer(account, baseDir));
  }

  async tunnelTo(target: Address, signal: AbortSignal): Promise<Socket> {
    const failures: string[] = [];
    for (const peer of this.#peers) {
      try {
        const socket = await peer.tunnelTo(target, signal);
        this.#peers = [peer, ...this.#peers.filter((other) => other !== peer)];
        return socket;
      } catch (error) {
        signal.throwIfAborted();
        failures.push(`proxy ${peer.url}: ${describeError(error)}`);
      }
    }
    throw new Error(failures.join('; '));
  }
}
