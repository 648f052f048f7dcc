// The processes that the benchmark and the soak run, all on this machine.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';

export const SKIDWAY = [process.execPath, fileURLToPath(new URL('../../dist/skidway.cjs', import.meta.url))];

const children = new Set();
process.on('exit', () => children.forEach((child) => child.kill('SIGKILL')));
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(130));

/** A server that can be killed and started again. `said` is all that its lives have written to stderr. */
export class Server {
  said = '';
  #command;
  #greeting;
  #child;
  #closed;

  constructor(command, greeting = 'Started') {
    this.#command = command;
    this.#greeting = greeting;
  }

  get pid() {
    return this.#child.pid;
  }

  async start() {
    const [program, ...args] = this.#command;
    const from = this.said.length;
    const child = (this.#child = spawn(program, args, { stdio: ['ignore', 'ignore', 'pipe'] }));
    children.add(child);
    this.#closed = once(child, 'close').finally(() => children.delete(child));
    child.stderr.setEncoding('utf8').on('data', (text) => (this.said += text));
    while (!this.said.includes(this.#greeting, from)) {
      if (!children.has(child)) throw new Error(`${this.#command.join(' ')} ended: ${this.said.slice(from)}`);
      await sleep(5);
    }
    return this;
  }

  /** Resolves with its exit code. */
  async stop(signal = 'SIGTERM') {
    this.#child.kill(signal);
    return (await this.#closed)[0];
  }
}

export async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

export async function startAgent(stateDir, ...flags) {
  const port = await freePort();
  const command = [...SKIDWAY, 'agent', '--listen', `127.0.0.1:${port}`, '--state-dir', stateDir, ...flags];
  const server = await new Server(command).start();
  const token = readFileSync(join(stateDir, 'token'), 'utf8').trim();
  const accountAt = (at = port) => ({
    type: 'agent',
    url: `https://127.0.0.1:${at}`,
    token,
    ca: join(stateDir, 'cert.pem'),
  });
  return { server, port, accountAt };
}

/** OpenSSH for rsync. `ssh` is the command that logs in to it, with the quickest cipher that it has here. */
export async function startSshd(folder) {
  const path = (name) => join(folder, name);
  const port = await freePort();
  mkdirSync(folder);
  if (process.getuid() === 0) mkdirSync('/run/sshd', { recursive: true });
  for (const key of ['host', 'id'])
    execFileSync('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-f', path(key)]);
  writeFileSync(path('known_hosts'), `[127.0.0.1]:${port} ${readFileSync(path('host.pub'), 'utf8')}`);
  const settings = {
    ListenAddress: `127.0.0.1:${port}`,
    HostKey: path('host'),
    AuthorizedKeysFile: path('id.pub'),
  };
  const plain = {
    PidFile: 'none',
    StrictModes: 'no',
    UsePAM: 'no',
    PasswordAuthentication: 'no',
    DisableForwarding: 'yes',
  };
  writeFileSync(
    path('config'),
    Object.entries({ ...settings, ...plain })
      .map((pair) => `${pair.join(' ')}\n`)
      .join(''),
  );
  const server = await new Server(
    ['/usr/sbin/sshd', '-D', '-e', '-f', path('config')],
    'Server listening',
  ).start();
  const ssh = `ssh -F none -p ${port} -i ${path('id')} -o UserKnownHostsFile=${path('known_hosts')} -o BatchMode=yes -c aes128-gcm@openssh.com`;
  return { server, ssh };
}

/** Saves a hub's configuration in a folder of its own, which mirrors `logs` to `repo/node`. Returns its path. */
export function configureHub(folder, logs, { accounts, task, directory, isForwarding }) {
  const nodes = [{ account: 'node', directories: [{ syncDirectory: logs, ...directory }] }];
  const forwarding = {
    sources: { mirrored: { type: 'sync', task: 'logs' } },
    forwarders: {
      all: { sources: ['mirrored'], appenders: { main: { type: 'file', fileName: 'out.log' } } },
    },
  };
  const syncTasks = { logs: { type: 'mirror', repository: 'repo', nodes, ...task } };
  mkdirSync(join(folder, 'repo'), { recursive: true });
  writeFileSync(
    join(folder, 'skidway.yaml'),
    JSON.stringify({ accounts, syncTasks, ...(isForwarding && forwarding) }),
  );
  return join(folder, 'skidway.yaml');
}
