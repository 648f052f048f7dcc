import { fstatSync, openSync, statSync } from 'node:fs';
import { hostname } from 'node:os';
import { resolve } from 'node:path';
import { setFlagsFromString } from 'node:v8';
import manifest from '../../package.json' with { type: 'json' };
import { realPathOf } from '../storage/disk.ts';
import { UsageError } from '../platform/errors.ts';
import { type CredentialFiles, type Credentials, loadCredentials } from '../sync/agent/credentials.ts';
import { startAgent } from '../sync/agent/server.ts';
import { type Address, AGENT_PORT, formatAddress, parseAddress } from '../remote/hosts/address.ts';
import { identityOf } from '../tailing/files/local-tree.ts';
import { isWithin } from '../tailing/files/paths.ts';

const WARNINGS_PER_MINUTE = 30;

interface Flags extends CredentialFiles {
  readonly root?: string[];
  readonly relay?: string[];
  readonly listen: string;
}

export async function agent(flags: Flags): Promise<number> {
  const listen = parseAddress(flags.listen, AGENT_PORT);
  const relays = (flags.relay ?? []).map((text) => parseAddress(text, AGENT_PORT));
  const roots = (flags.root ?? []).map((root) => rootFrom(root, flags.stateDir));
  if (roots.length + relays.length === 0)
    throw new UsageError('Name a folder to serve with --root, or a host to relay to with --relay');
  if ((flags.cert === undefined) !== (flags.key === undefined))
    throw new UsageError('Give both --cert and --key, or neither');

  // Its garbage dies young, and by default V8 would let some 50 MB of it gather.
  setFlagsFromString('--semi-space-growth-factor=1');
  // The names of a large folder live longer, and V8 would keep those of several listings.
  setFlagsFromString('--heap-growing-percent=10');
  const stopped = new Promise((resolve) => process.once('SIGTERM', resolve).once('SIGINT', resolve));
  const credentials = await loadCredentials(flags);
  const { token, key } = credentials.paths;
  const hidden = [flags.stateDir, token, key].map(realPathOf);
  // A move, a hard link or a mount gives them other paths. They stay open, so that no log can inherit their inodes.
  const secrets = [token, key].map((path) => identityOf(fstatSync(openSync(path, 'r'))));
  const greeting = { version: manifest.version, roots, relays: relays.map(formatAddress) };
  const port = await startAgent({
    listen,
    credentials,
    offer: { roots, hidden, secrets, greeting, ownsProcess: true },
    relays,
    warn: warner(),
  });

  process.stdout.write(accountFor({ ...listen, port }, credentials));
  for (const root of roots) console.error(`Serving ${root}`);
  for (const relay of greeting.relays) console.error(`Relaying to ${relay}`);
  console.error(`Started on https://${formatAddress({ ...listen, port })}`);
  await stopped;
  return 0;
}

function rootFrom(path: string, stateDir: string): string {
  const root = realPathOf(resolve(path));
  if (path === '' || !statSync(root, { throwIfNoEntry: false })?.isDirectory())
    throw new UsageError(`--root ${path} is not a folder`);
  if (isWithin(realPathOf(resolve(stateDir)), root))
    throw new UsageError(
      `--root ${path} is in the state folder, which is never served: give another --state-dir`,
    );
  return root;
}

function accountFor({ host, port }: Address, { token, paths }: Credentials): string {
  const reachedAs = host === '0.0.0.0' || host === '::' ? hostname() : host;
  const name = hostname()
    .split('.')[0]!
    .replaceAll(/[^\w-]/g, '-');
  return [
    "# For the hub's configuration:",
    'accounts:',
    `  ${name}:`,
    '    type: agent',
    `    url: https://${formatAddress({ host: reachedAs, port })}`,
    process.stdout.isTTY
      ? `    token: ${JSON.stringify(token)}`
      : `    token: \${file:${name}.token} # a copy of ${paths.token}`,
    `    ca: ${name}.pem # a copy of ${paths.cert}`,
    '',
  ].join('\n');
}

/** Anyone who can connect can cause a warning, and the agent may be serving the log that it lands in. */
function warner(): (message: string) => void {
  const recent = new Set<string>();
  setInterval(() => recent.clear(), 60_000).unref();
  return (message) => {
    if (recent.has(message) || recent.size >= WARNINGS_PER_MINUTE) return;
    recent.add(message);
    console.error(`${new Date().toISOString()} ${message}`);
  };
}
