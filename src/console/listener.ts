import { once } from 'node:events';
import type { Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { Address } from '../config/console-options.ts';
import { codeOf, describeError } from '../platform/errors.ts';

/** Long enough to answer the request that asked for the reload. */
const GRACE_MS = 1000;

const spelled = ({ host, port }: Address): string => `${host.includes(':') ? `[${host}]` : host}:${port}`;

/** Returns where it can be reached, as `HOST:PORT`. `option` is for the message if it cannot listen. */
export async function listenAt(server: Server, address: Address, option: string): Promise<string> {
  try {
    await once(server.listen(address), 'listening');
  } catch (error) {
    const why = codeOf(error) === 'EADDRINUSE' ? 'another program has that port' : describeError(error);
    // oxlint-disable-next-line preserve-caught-error -- the cause is already in the message
    throw new Error(`Cannot listen on ${spelled(address)}: ${why}. Change ${option}.`);
  }
  const host = ['0.0.0.0', '::'].includes(address.host) ? 'localhost' : address.host;
  return spelled({ host, port: (server.address() as AddressInfo).port });
}

/** The port is free at once. */
export function stopListening(server: Server): void {
  server.close();
  setTimeout(() => server.closeAllConnections(), GRACE_MS).unref();
}
