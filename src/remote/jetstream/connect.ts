import { checkServerIdentity, type PeerCertificate } from 'node:tls';
import {
  type Authenticator,
  connect,
  credsAuthenticator,
  type NatsConnection,
  nkeyAuthenticator,
  TimeoutError,
  type NodeConnectionOptions,
} from '@nats-io/transport-node';
import type { AccountOf } from '../accounts/accounts.ts';
import { readKeyFile } from '../accounts/key-file.ts';

export type NatsAccount = AccountOf<'nats'>;

const CONNECT_MS = 3000;
/** A server that is frozen or cut off is given up after three of these. */
const PING_MS = 2000;

/** The library reads only lines that end in a bare LF. */
function withPlainLineEnds(file: Buffer): Buffer {
  return Buffer.from(`${file.toString()}\n`.replaceAll(/[ \t]*(?:\r\n?|\n)/g, '\n'));
}

function authenticatorOf({ nkeySeed, credentials }: NatsAccount, baseDir: string): Authenticator | undefined {
  const file = readKeyFile(credentials, baseDir);
  if (!file && nkeySeed === undefined) return undefined;
  const authenticator = file
    ? credsAuthenticator(withPlainLineEnds(file))
    : nkeyAuthenticator(Buffer.from(nkeySeed!.trim()));
  try {
    // Both kinds sign at once, so a bad seed throws here.
    void authenticator('trial');
  } catch {
    // The library's own message may quote the secret.
    throw new Error(
      file ? `${credentials} holds no user's JWT and seed` : 'nkeySeed is not the seed of an NKey',
    );
  }
  return authenticator;
}

/** Reads the files that an account names, and throws if one will not do. */
export function connectionOptions(
  account: NatsAccount,
  baseDir: string,
  timeoutFactor = 1,
): NodeConnectionOptions {
  const urls = account.servers.map((server) => new URL(server.includes('://') ? server : `nats://${server}`));
  const [ca, cert, key] = [account.ca, account.cert, account.key].map((path) =>
    readKeyFile(path, baseDir)?.toString(),
  );
  // The client library checks a server that is named by its IP address against "localhost".
  const checkIdentity = (_: string, certificate: PeerCertificate): Error | undefined => {
    const errors = urls.map(({ hostname }) =>
      checkServerIdentity(hostname.replace(/^\[|]$/g, ''), certificate),
    );
    return errors.includes(undefined) ? undefined : errors[0];
  };
  const tls = { ca, cert, key, checkServerIdentity: checkIdentity };
  const needsTls = ca !== undefined || cert !== undefined || urls.some(({ protocol }) => protocol === 'tls:');
  return {
    name: 'skidway',
    servers: urls.map(({ host }) => host),
    user: account.username,
    pass: account.password,
    token: account.token,
    authenticator: authenticatorOf(account, baseDir),
    tls: needsTls ? tls : undefined,
    timeout: CONNECT_MS,
    pingInterval: PING_MS * timeoutFactor,
    maxPingOut: 2,
    maxReconnectAttempts: -1,
    reconnectTimeWait: 500,
    ignoreAuthErrorAbort: true,
    // Credentials go only to the servers that the account names.
    ignoreClusterUpdates: true,
    noAsyncTraces: true,
  };
}

export async function connectTo(
  account: NatsAccount,
  baseDir: string,
  timeoutFactor: number,
): Promise<NatsConnection> {
  const options = connectionOptions(account, baseDir, timeoutFactor);
  try {
    return await connect(options);
  } catch (cause) {
    // The library never learns that a server has hung up on its certificate.
    const mayBeRefused = cause instanceof TimeoutError && options.tls !== undefined;
    const hint = mayBeRefused ? ' (it is down, or wants a `cert` and `key` that it trusts)' : '';
    throw new Error(`Cannot connect to ${account.servers.join(', ')}${hint}`, { cause });
  }
}
