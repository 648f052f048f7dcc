// Real NATS servers on 127.0.0.1, for the tests, the soak and the benchmark.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, openSync, closeSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { jetstreamManager } from '@nats-io/jetstream';
import { connect } from '@nats-io/transport-node';

const START_MS = 60_000;

export async function eventually(what, attempt, limitMs = START_MS) {
  for (const giveUpAt = performance.now() + limitMs; ; await sleep(25)) {
    try {
      const result = await attempt();
      if (result) return result;
      throw new Error('not yet');
    } catch (cause) {
      if (performance.now() > giveUpAt) throw new Error(`Gave up waiting for ${what}`, { cause });
    }
  }
}

/** A program that can be killed, frozen and started again. Its output goes to a file. */
export class Process {
  child;
  exited = Promise.resolve();

  constructor(command, logPath) {
    Object.assign(this, { command, logPath });
  }

  start() {
    const log = openSync(this.logPath, 'a');
    this.child = spawn(this.command[0], this.command.slice(1), { stdio: ['ignore', log, log] });
    this.exited = once(this.child, 'exit').then(([code]) => code);
    closeSync(log);
    return this;
  }

  get isRunning() {
    return this.child.exitCode === null && this.child.signalCode === null;
  }

  signal(signal) {
    this.child?.kill(signal);
  }

  kill(signal = 'SIGKILL') {
    this.signal(signal);
    return this.exited;
  }
}

export async function freePorts(count) {
  const listeners = Array.from({ length: count }, () => createServer().listen(0, '127.0.0.1'));
  await Promise.all(listeners.map((listener) => once(listener, 'listening')));
  const ports = listeners.map((listener) => listener.address().port);
  await Promise.all(listeners.map((listener) => once(listener.close(), 'close')));
  return ports;
}

/**
 * One server, or a cluster of them. `settings` is more lines for each one's configuration file, or a function of its
 * index that gives them. A `leaf` has no JetStream of its own.
 */
export async function planServers(program, folder, count = 1, settings = '', role = 'nats') {
  const ports = await freePorts(2 * count);
  const routes = ports.slice(count).map((port) => `"nats://127.0.0.1:${port}"`);
  mkdirSync(folder, { recursive: true });
  return ports.slice(0, count).map((port, index) => {
    const home = join(folder, `nats-${index + 1}`);
    const cluster = `cluster { name: ${role === 'leaf' ? 'branch' : 'bus'}, listen: "127.0.0.1:${ports[count + index]}", routes: [${routes.join(', ')}] }`;
    const lines = [
      `server_name: ${role}-${index + 1}`,
      `listen: "127.0.0.1:${port}"`,
      role === 'leaf' ? '' : `jetstream { store_dir: "${home}" }`,
      count > 1 ? cluster : '',
      typeof settings === 'function' ? settings(index) : settings,
    ];
    writeFileSync(`${home}.conf`, lines.join('\n'));
    const server = new Process([program, '-c', `${home}.conf`], `${home}.log`);
    return Object.assign(server, { home, port, url: `nats://127.0.0.1:${port}` });
  });
}

/** Connects, and waits until JetStream answers. */
export async function reach(servers, options = {}) {
  const connection = await eventually('a NATS server', () =>
    connect({
      servers: servers.map(({ url }) => url),
      maxReconnectAttempts: -1,
      reconnectTimeWait: 50,
      ...options,
    }),
  );
  const manager = await eventually('JetStream', () => jetstreamManager(connection, { timeout: 2000 }));
  return { connection, manager };
}
