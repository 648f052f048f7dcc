// Edges and writers, each a process with a folder of its own.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Process } from './servers.js';

const COMMAND = fileURLToPath(new URL('../../dist/skidway.cjs', import.meta.url));

function node(folder, servers, config, flags) {
  mkdirSync(join(folder, 'out'), { recursive: true });
  const path = join(folder, 'skidway.yaml');
  const accounts = { bus: { type: 'nats', servers: servers.map(({ url }) => url) } };
  writeFileSync(path, JSON.stringify({ accounts, ...config }));
  const command = [process.execPath, COMMAND, 'run', '-c', path, ...flags];
  return Object.assign(new Process(command, join(folder, 'stderr.log')), { folder });
}

export function edge(folder, servers, { paths, flows, flags = [], ...appender }) {
  const bus = { type: 'stream', account: 'bus', stream: 'logs', ...appender };
  const forwarders = { ship: { sources: ['app'], appenders: { bus } } };
  return node(folder, servers, { sources: { app: { type: 'file', paths } }, flows, forwarders }, flags);
}

export function writer(folder, servers, { appender, flags = [], ...source } = {}) {
  const inbox = { type: 'stream', account: 'bus', stream: 'logs', ...source };
  const main = { type: 'file', fileName: 'out/app.log', ...appender };
  const forwarders = { archive: { sources: ['inbox'], appenders: { main } } };
  const output = join(folder, 'out/app.log');
  return Object.assign(node(folder, servers, { sources: { inbox }, forwarders }, flags), { output });
}
