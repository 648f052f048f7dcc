import { chmodSync } from 'node:fs';
import { accountOptions } from '../../src/remote/accounts/options.ts';
import { fingerprintAt } from '../../src/tailing/fingerprint.ts';
import { describeError } from '../../src/platform/errors.ts';
import { openTransport } from '../../src/remote/hosts/index.ts';
import { requireProgram } from '../support/programs.ts';

export async function open(space, account, { proxies = [], host } = {}) {
  const route = { baseDir: space.root, host, proxies: proxies.map((proxy) => accountOptions.parse(proxy)) };
  const transport = await openTransport(accountOptions.parse(account), route);
  space.cleanUps.push(() => transport.close());
  return transport;
}

export const atPort = (account, port) =>
  account.type === 'sftp' ? { ...account, port } : { ...account, url: `https://127.0.0.1:${port}` };

export async function all(items) {
  const gathered = [];
  for await (const item of items) gathered.push(item);
  return gathered;
}

/** For each request, how it ended and the bytes that it gave. */
export async function readAll(transport, folder, requests, options?) {
  const blocks = requests.map(() => []);
  const results = [];
  for await (const piece of transport.read(folder, requests, options)) {
    if (piece.kind === 'bytes') blocks[piece.index].push(piece.bytes);
    else results.push({ ...piece, bytes: Buffer.concat(blocks[piece.index]) });
  }
  return results;
}

export function proofOf(content) {
  const bytes = Buffer.from(content);
  return fingerprintAt(
    { bytesAt: async (position, length) => bytes.subarray(position, position + length) },
    bytes.length,
  );
}

export const pathsOf = (entries) => entries.map(({ path }) => path).sort();

/** A wrapper under which permissions apply, even to root. */
export function withoutPrivileges(context) {
  if (process.getuid() !== 0) return [];
  return [requireProgram(context, 'setpriv'), '--bounding-set', '-dac_override,-dac_read_search'];
}

/** Fills `logs` with a folder that is `open`, one that is `shut`, a `dim` one that only shows its names, and a `secret`. */
export function writeGuardedLogs(space) {
  for (const name of ['open/a', 'shut/a', 'dim/a', 'secret']) space.write(`logs/${name}`, 'x');
  for (const [name, mode] of Object.entries({ shut: 0, dim: 0o444, secret: 0 })) {
    chmodSync(space.path(`logs/${name}`), mode);
    space.cleanUps.push(() => chmodSync(space.path(`logs/${name}`), 0o755));
  }
}

/** The whole message of what a promise fails with. */
export const failureOf = (promise) => promise.then(() => 'no failure', describeError);
