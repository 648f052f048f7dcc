// The control socket: one JSON request and one JSON reply per connection. Only the state folder's owner can open it.
import { once } from 'node:events';
import { chmodSync, openSync, rmSync } from 'node:fs';
import { connect, createServer, type Socket } from 'node:net';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { codeOf, describeError, UsageError } from '../platform/errors.ts';
import type { Service } from './service.ts';

/** What may be asked, and how long its answer may take. A task's run takes as long as it takes. */
const TIMEOUTS_MS = { status: 30_000, taskStatus: 30_000, replay: 600_000, act: 0 };

type Command = keyof typeof TIMEOUTS_MS;
type Control = Pick<Service, Command>;
type Request = { command: Command; args: [never] };
type Reply = { result: unknown } | { error: string; isUsage: boolean };

const SOCKET_NAME = 'control.sock';
const LONGEST_SOCKET_PATH = 100;

const shortPaths = new Map<string, string>();

/** A socket's path must be short, and would be cut without a word. An open descriptor gives any folder a short one. */
function socketPath(stateDir: string): string {
  const path = join(stateDir, SOCKET_NAME);
  if (Buffer.byteLength(path) <= LONGEST_SOCKET_PATH) return path;
  if (!shortPaths.has(path)) shortPaths.set(path, `/proc/self/fd/${openSync(stateDir, 'r')}/${SOCKET_NAME}`);
  return shortPaths.get(path)!;
}

async function answer(socket: Socket, control: Control): Promise<void> {
  let reply: Reply;
  try {
    const { command, args } = (await json(socket.iterator({ destroyOnReturn: false }))) as Request;
    if (!Object.hasOwn(TIMEOUTS_MS, command)) throw new Error('The running service is of another version');
    reply = { result: await control[command](...args) };
  } catch (error) {
    reply = { error: describeError(error), isUsage: error instanceof UsageError };
  }
  socket.end(JSON.stringify(reply));
}

/** The caller holds the state folder's lock, so a socket that is already there is a dead one. Returns how to close. */
export async function listen(stateDir: string, control: Control): Promise<() => void> {
  const path = socketPath(stateDir);
  rmSync(path, { force: true });
  const server = createServer({ allowHalfOpen: true }, (socket) => {
    socket.on('error', () => {});
    void answer(socket, control);
  });
  await once(server.listen(path), 'listening');
  chmodSync(path, 0o600);
  return () => server.close();
}

/** Calls a method of the service that uses this state folder. Undefined if none is running. */
export async function ask<Name extends Command>(
  stateDir: string,
  command: Name,
  ...args: Parameters<Control[Name]>
): Promise<Awaited<ReturnType<Control[Name]>> | undefined> {
  let reply: Reply;
  try {
    const socket = connect(socketPath(stateDir));
    socket.setTimeout(TIMEOUTS_MS[command], () => socket.destroy(new Error('it does not answer')));
    reply = (await json(socket.end(JSON.stringify({ command, args })))) as Reply;
  } catch (cause) {
    if (codeOf(cause) === 'ENOENT' || codeOf(cause) === 'ECONNREFUSED') return undefined;
    // oxlint-disable-next-line preserve-caught-error -- a reply that is cut off says nothing more
    if (cause instanceof SyntaxError) throw new Error('The service ended before it answered.');
    throw new Error(`Cannot reach the service that uses ${stateDir}. Run this as the user that it runs as`, {
      cause,
    });
  }
  if ('error' in reply) throw reply.isUsage ? new UsageError(reply.error) : new Error(reply.error);
  return reply.result as Awaited<ReturnType<Control[Name]>>;
}

export async function isListening(stateDir: string): Promise<boolean> {
  return (await ask(stateDir, 'taskStatus')) !== undefined;
}
