import { UsageError } from '../../platform/errors.ts';

export const AGENT_PORT = 7421;

export interface Address {
  /** In lower case. An IPv6 address has no brackets. */
  readonly host: string;
  readonly port: number;
}

const PORTS: Record<string, number> = { https: 443, sftp: 22, ssh: 22 };
const ADDRESS = /^(?:(https|sftp|ssh):\/\/)?(?:\[([\da-f:.]+)\]|([\w.-]+))(?::(\d{1,5}))?\/?$/;

/** Reads `HOST`, `HOST:PORT`, an IPv6 address, or any of them after `https://` or `sftp://`. */
export function parseAddress(text: string, defaultPort: number): Address {
  const plain = text.trim().toLowerCase();
  const [, scheme = '', ipv6, name, digits] =
    ADDRESS.exec(plain.replace(/^[\da-f]*:[\da-f]*:[\da-f:.]*$/, '[$&]')) ?? [];
  const host = ipv6 ?? name;
  const port = digits === undefined ? (PORTS[scheme] ?? defaultPort) : Number(digits);
  if (host === undefined || /^\d+$/.test(host) || port > 65_535)
    throw new UsageError(
      `"${text.replace(/[^/]*@/, '')}" is not an address: write HOST or HOST:PORT, with no user`,
    );
  return { host, port };
}

export function formatAddress({ host, port }: Address): string {
  return `${host.includes(':') ? `[${host}]` : host}:${port}`;
}
