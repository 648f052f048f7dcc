// The agent's HTTPS server. Nothing is read, or even parsed, for a caller without the token.
import { createHash, timingSafeEqual } from 'node:crypto';
import { once } from 'node:events';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { createServer } from 'node:https';
import type { AddressInfo, Socket } from 'node:net';
import { text } from 'node:stream/consumers';
import { describeError } from '../../platform/errors.ts';
import { type Address, formatAddress } from '../../remote/hosts/address.ts';
import {
  type Call,
  type CallName,
  MOST_CALL_BYTES,
  VERSION_PATH,
} from '../../remote/hosts/agent/protocol.ts';
import { ANSWERS, type Offer, parseCall } from './calls.ts';
import { Compressor } from './compressor.ts';
import type { Credentials } from './credentials.ts';
import { refuseTunnel, relay } from './relay.ts';
import { Reply } from './reply.ts';

const MOST_CONNECTIONS = 4096;
const MOST_CALLS = 512;
const GREETING_MS = 10_000;
const IDLE_MS = 75_000;
/** A hub may take its bytes slowly, but one that takes none for this long has gone. */
const STALL_MS = 30 * 60_000;

export interface AgentSettings {
  readonly listen: Address;
  readonly credentials: Credentials;
  readonly offer: Offer;
  readonly relays: readonly Address[];
  readonly warn: (message: string) => void;
}

const digestOf = (words: string): Buffer => createHash('sha256').update(words).digest();

/** Resolves with the port once it is listening. It serves until the process ends, and has nothing to save. */
export async function startAgent({
  listen,
  credentials,
  offer,
  relays,
  warn,
}: AgentSettings): Promise<number> {
  const expected = digestOf(`Bearer ${credentials.token}`);
  const compressors = new Map<string | undefined, Compressor>();
  let calls = 0;

  function admits({ socket }: IncomingMessage, authorization = ''): boolean {
    const isRight = timingSafeEqual(digestOf(authorization), expected);
    if (!isRight) warn(`Refused a wrong token from ${socket.remoteAddress}`);
    return isRight;
  }

  function refusalOf(request: IncomingMessage, name: string): number | undefined {
    if (!admits(request, request.headers.authorization)) return 401;
    if (request.method !== 'POST' || request.url !== VERSION_PATH + name || !Object.hasOwn(ANSWERS, name))
      return 404;
    if (!(Number(request.headers['content-length']) <= MOST_CALL_BYTES)) return 413;
    return calls >= MOST_CALLS ? 503 : undefined;
  }

  function compressorFor({ remoteAddress, localAddress }: Socket): Compressor {
    if (compressors.size > MOST_CONNECTIONS) compressors.clear();
    const compressor = compressors.get(remoteAddress) ?? new Compressor(remoteAddress === localAddress);
    compressors.set(remoteAddress, compressor);
    return compressor;
  }

  async function serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const refuse = (status: number): void => void response.writeHead(status, { connection: 'close' }).end();
    const name = request.url!.slice(VERSION_PATH.length);
    const refusal = refusalOf(request, name);
    if (refusal) return refuse(refusal);
    calls += 1;
    response.once('close', () => (calls -= 1));
    let call: Call;
    try {
      call = parseCall(await text(request));
    } catch {
      return refuse(400);
    }
    if (request.socket.destroyed) return;
    const reply = new Reply(response, compressorFor(request.socket), call);
    try {
      await ANSWERS[name as CallName](offer, call, reply);
      await reply.end();
    } catch (error) {
      await reply.fail(describeError(error));
    }
  }

  const server = createServer({
    cert: credentials.cert,
    key: credentials.key,
    // The fastest first. Naming only these also rules out TLS before 1.3.
    ciphers: 'TLS_AES_128_GCM_SHA256:TLS_AES_256_GCM_SHA384:TLS_CHACHA20_POLY1305_SHA256',
    handshakeTimeout: GREETING_MS,
    headersTimeout: GREETING_MS,
    connectionsCheckingInterval: GREETING_MS,
    keepAliveTimeout: IDLE_MS,
    keepAlive: true,
    keepAliveInitialDelay: 60_000,
    noDelay: true,
  });
  server.maxConnections = MOST_CONNECTIONS;
  server.timeout = STALL_MS;
  server.on('request', (request, response) => void serve(request, response).catch(() => response.destroy()));
  server.on('connect', (request: IncomingMessage, hub: Socket, head: Buffer) => {
    hub.setTimeout(0).on('error', () => hub.destroy());
    if (!admits(request, request.headers['proxy-authorization'])) return refuseTunnel(hub, 407);
    const target = relays.find((address) => formatAddress(address) === request.url);
    if (target)
      return relay(hub, head, target, (error) => warn(`Cannot relay to ${request.url}: ${error.message}`));
    warn(`Refused to relay to ${request.url}, which no --relay names`);
    refuseTunnel(hub, 403);
  });
  try {
    await once(server.listen(listen), 'listening');
  } catch (cause) {
    throw new Error(`Cannot listen on ${formatAddress(listen)}`, { cause });
  }
  server.on('error', (error) => warn(describeError(error)));
  return (server.address() as AddressInfo).port;
}
