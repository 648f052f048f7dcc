import type { AccountOf } from '../accounts/accounts.ts';
import type { Transport } from '../../tailing/files/transport.ts';

export type HostAccount = AccountOf<'local' | 'agent' | 'sftp'>;

export interface Route {
  /** Where the account's relative paths start. */
  readonly baseDir: string;
  /** `HOST` or `HOST:PORT`, in place of the account's, so that many hosts can share one account. */
  readonly host?: string;
  /** Alternatives: the first that answers and relays to the host is used. A local account needs none. */
  readonly proxies?: readonly AccountOf<'agent'>[];
}

/** Reads the account's key files, but does not connect yet. No account means this machine. */
export async function openTransport(account: HostAccount | undefined, route: Route): Promise<Transport> {
  if (!account || account.type === 'local')
    return (await import('../../tailing/files/local-transport.ts')).localTransport();
  const { baseDir, host } = route;
  const proxies = route.proxies?.length
    ? new (await import('./agent/dial.ts')).Proxies(route.proxies, baseDir)
    : undefined;
  return account.type === 'agent'
    ? (await import('./agent/index.ts')).agentTransport(account, baseDir, host, proxies)
    : (await import('./sftp/index.ts')).sftpTransport(account, baseDir, host, proxies);
}

/** Logs in, and says in a sentence what it found. */
export async function testHostAccount(account: HostAccount, baseDir: string): Promise<string> {
  const isShared =
    account.type !== 'local' && (account.type === 'agent' ? account.url : account.host) === undefined;
  const transport = await openTransport(account, { baseDir, host: isShared ? 'unnamed.invalid' : undefined });
  try {
    return isShared ? 'It names no host, so only its key files were checked.' : await transport.greet();
  } finally {
    transport.close();
  }
}
