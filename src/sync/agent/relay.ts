// A proxy's whole work: joining a hub's connection to a host that it was told of.
import { STATUS_CODES } from 'node:http';
import { connect } from 'node:net';
import type { Duplex } from 'node:stream';
import type { Address } from '../../remote/hosts/address.ts';

const CONNECT_MS = 10_000;
const BLOCK_BYTES = 64 * 1024;

const statusLine = (status: number): string => `HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\n\r\n`;

export function refuseTunnel(hub: Duplex, status: number): void {
  hub.end(statusLine(status), () => hub.destroy());
}

export function relay(hub: Duplex, head: Buffer, target: Address, onFailure: (error: Error) => void): void {
  // One buffer, read into again only once it has left: a new one for each read would gather as garbage.
  const buffer = Buffer.allocUnsafeSlow(BLOCK_BYTES);
  const pass = (length: number): false => (hub.write(buffer.subarray(0, length), () => host.resume()), false);
  const host = connect({
    ...target,
    noDelay: true,
    keepAlive: true,
    keepAliveInitialDelay: 60_000,
    timeout: CONNECT_MS,
    onread: { buffer, callback: pass },
  });
  const refuse = (error: Error): void => (onFailure(error), refuseTunnel(hub, 502));
  const part = (): void => void (hub.destroy(), host.destroy());
  hub.once('close', () => host.destroy());
  host.once('timeout', () => host.destroy(new Error('it did not answer'))).once('error', refuse);
  host.once('connect', () => {
    host.setTimeout(0).off('error', refuse).write(head);
    hub.write(statusLine(200));
    hub.on('end', part).pipe(host);
    host.on('error', part).on('end', () => hub.end(part));
  });
}
