// Other hosts, as real processes on this one: agents, proxies and OpenSSH, and a link that can be slowed or cut.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { userInfo } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { startService } from './command.ts';
import { requireProgram } from './programs.ts';
import { until } from './workspace.ts';

/**
 * `account` is as a configuration holds it. `name` is the state folder, so agents of one name share their token and
 * certificate. After `run.kill()`, `restart()` brings it back on the same port.
 */
export async function startAgent(space, { name = 'agent', roots = ['logs'], flags = [], wrapper = [] } = {}) {
  const start = (port) => {
    const served = roots.flatMap((root) => ['--root', root]);
    return startService(
      space,
      ['agent', ...served, '--listen', `127.0.0.1:${port}`, '--state-dir', name, ...flags],
      wrapper,
    );
  };
  const run = await start(0);
  const port = Number(await until(() => /Started on \S+:(\d+)\n/.exec(run.stderr)[1]));
  const agent = {
    run,
    port,
    account: {
      type: 'agent',
      url: `https://127.0.0.1:${port}`,
      token: space.read(`${name}/token`).trim(),
      ca: space.path(`${name}/cert.pem`),
    },
    async restart() {
      await agent.run.kill('SIGKILL');
      agent.run = await start(port);
    },
  };
  return agent;
}

/** An agent that only relays, to these ports of this machine. */
export function startProxy(space, ports, name = 'proxy') {
  return startAgent(space, {
    name,
    roots: [],
    flags: ports.flatMap((port) => ['--relay', `127.0.0.1:${port}`]),
  });
}

async function listen(server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return server.address().port;
}

export async function freePort() {
  const server = createServer();
  const port = await listen(server);
  await once(server.close(), 'close');
  return port;
}

export function makeSshKey(context, space, name, type = 'ed25519', passphrase = '') {
  const bits = type === 'rsa' ? ['-b', '2048'] : [];
  execFileSync(requireProgram(context, 'ssh-keygen'), [
    '-q',
    '-t',
    type,
    ...bits,
    '-N',
    passphrase,
    '-f',
    space.path(name),
  ]);
  return space.read(`${name}.pub`).split(' ').slice(0, 2).join(' ');
}

/** OpenSSH, serving read-only SFTP. Its `known_hosts` has the first host key, for any port, so a link may lead to it. */
export async function startSshd(
  context,
  space,
  { isWritable = false, name = 'sshd', hostKeyTypes = ['ed25519'], wrapper = [] } = {},
) {
  const sshd = requireProgram(context, 'sshd');
  if (process.getuid() === 0) mkdirSync('/run/sshd', { recursive: true });
  mkdirSync(space.path(name));
  const hostKeys = Object.fromEntries(
    hostKeyTypes.map((type) => [type, makeSshKey(context, space, `${name}/host-${type}`, type)]),
  );
  space.write(`${name}/authorized_keys`, `${makeSshKey(context, space, `${name}/id`)}\n`);
  space.write(`${name}/known_hosts`, `[127.0.0.1]:* ${hostKeys[hostKeyTypes[0]]}\n`);
  const port = await freePort();
  space.write(
    `${name}/config`,
    [
      `ListenAddress 127.0.0.1:${port}`,
      ...hostKeyTypes.map((type) => `HostKey ${space.path(`${name}/host-${type}`)}`),
      `AuthorizedKeysFile ${space.path(`${name}/authorized_keys`)}`,
      'PidFile none',
      'StrictModes no',
      'UsePAM no',
      'PasswordAuthentication no',
      'KbdInteractiveAuthentication no',
      'DisableForwarding yes',
      'Subsystem sftp internal-sftp',
      `ForceCommand internal-sftp${isWritable ? '' : ' -R'}`,
    ].join('\n'),
  );
  const [program, ...args] = [...wrapper, sshd, '-D', '-e', '-f', space.path(`${name}/config`)];
  const child = spawn(program, args, {
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  const exited = once(child, 'exit');
  space.cleanUps.push(() => (child.kill(), exited));
  let log = '';
  child.stderr.on('data', (text) => (log += text));
  await until(() => {
    if (!log.includes('Server listening')) throw new Error(`sshd has not started: ${log}`);
  });
  const account = {
    type: 'sftp',
    host: '127.0.0.1',
    port,
    username: userInfo().username,
    privateKey: space.path(`${name}/id`),
    knownHosts: space.path(`${name}/known_hosts`),
  };
  return { port, account, hostKeys };
}

/**
 * A TCP relay to a port of this machine. `cut()` breaks the connections that are open. These may be set at any time:
 * `isStalled` holds all bytes back; `bytesPerSecond` slows the answers; `cutAt` cuts once `received` gets that far.
 */
export async function startLink(space, targetPort) {
  const sockets = new Set();
  const link = {
    port: 0,
    connections: 0,
    /** Bytes from the target, so far. */
    received: 0,
    isStalled: false,
    bytesPerSecond: Infinity,
    cutAt: Infinity,
    cut: () => sockets.forEach((socket) => socket.destroy()),
  };
  async function carry(from, to, isAnswer) {
    for await (const chunk of from) {
      while (link.isStalled && !to.destroyed) await sleep(10);
      if (isAnswer && (link.received += chunk.length) >= link.cutAt) {
        link.cutAt = Infinity;
        link.cut();
      }
      await new Promise((resolve) => to.write(chunk, resolve));
      if (isAnswer && link.bytesPerSecond < Infinity)
        await sleep((1000 * chunk.length) / link.bytesPerSecond);
    }
  }
  const server = createServer({ noDelay: true }, (near) => {
    const far = connect({ host: '127.0.0.1', port: targetPort, noDelay: true });
    link.connections += 1;
    for (const [from, to] of [
      [near, far],
      [far, near],
    ]) {
      sockets.add(from.on('error', () => {}).on('close', () => sockets.delete(from)));
      const part = () => to.destroy();
      carry(from, to, from === far).then(part, part);
    }
  });
  link.port = await listen(server);
  space.cleanUps.push(() => (server.close(), link.cut()));
  return link;
}
