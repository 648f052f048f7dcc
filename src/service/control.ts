// The control socket: one JSON request and one JSON reply per connection. Only the state folder's owner can open it.
import { once } from 'node:events';
import { chmodSync, openSync, rmSync } from 'node:fs';
import { connect, createServer, type Socket } from 'node:net';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { codeOf, describeError, UsageError } from '../platform/errors.ts';
import type { ReplayRequest } from './engine.ts';
import type { ServiceStatus } from './status.ts';

export interface Control {
  status(): Promise<ServiceStatus>;
  replay(request: ReplayRequest): Promise<Record<string, number>>;
}

type Request = { command: 'status' } | { command: 'replay'; request: ReplayRequest };
type Reply = { result: unknown } | { error: string; isUsage: boolean };

const SOCKET_NAME = 'control.sock';
const LONGEST_SOCKET_PATH = 100;
const REPLY_TIMEOUT_MS = 30_000;

/** A socket's path must be short, and would be cut without a word. An open descriptor gives any folder a short one. */
function socketPath(stateDir: string): string {
  const path = join(stateDir, SOCKET_NAME);
  return Buffer.byteLength(path) <= LONGEST_SOCKET_PATH
    ? path
    : `/proc/self/fd/${openSync(stateDir, 'r')}/${SOCKET_NAME}`;
}

async function answer(socket: Socket, control: Control): Promise<void> {
  let reply: Reply;
  try {
    const message = (await json(socket.iterator({ destroyOnReturn: false }))) as Request;
    reply = {
      result: await (message.command === 'replay' ? control.replay(message.request) : control.status()),
    };
  } catch (error) {
    reply = { error: describeError(error), isUsage: error instanceof UsageError };
  }
  socket.end(JSON.stringify(reply));
}

/** The caller holds the state folder's lock, so a socket that is already there is a dead one. Returns how to close. */
export async function listen(stateDir: string, control: Control): Promise<() => void> {
  const path = socketPath(stateDir);
  rmSync(path, { force: true });
  const server = createServer(
    { allowHalfOpen: true },
    (socket) =>
      void answer(
        socket.on('error', () => {}),
        control,
      ),
  );
  await once(server.listen(path), 'listening');
  chmodSync(path, 0o600);
  return () => server.close();
}

/** Undefined if no service is running. */
async function ask<T>(stateDir: string, request: Request): Promise<T | undefined> {
  let reply: Reply;
  try {
    const socket = connect(socketPath(stateDir));
    socket.setTimeout(REPLY_TIMEOUT_MS, () => socket.destroy(new Error('it does not answer')));
    reply = (await json(socket.end(JSON.stringify(request)))) as Reply;
  } catch (cause) {
    if (codeOf(cause) === 'ENOENT' || codeOf(cause) === 'ECONNREFUSED') return undefined;
    throw new Error(`Cannot reach the service that uses ${stateDir}. Run this as the user that it runs as`, {
      cause,
    });
  }
  if ('error' in reply) throw reply.isUsage ? new UsageError(reply.error) : new Error(reply.error);
  return reply.result as T;
}

export function askStatus(stateDir: string): Promise<ServiceStatus | undefined> {
  return ask(stateDir, { command: 'status' });
}

export function askReplay(
  stateDir: string,
  request: ReplayRequest,
): Promise<Record<string, number> | undefined> {
  return ask(stateDir, { command: 'replay', request });
}
