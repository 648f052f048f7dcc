// Kills a hub, a proxy and an agent, and cuts the connections between them, while logs are written and rotated.
//   node bench/mirror/soak.js [--faults 1000] [--schedule continuous] [--seed 1] [--rotate 2MB] [--json]
import { once } from 'node:events';
import * as fs from 'node:fs';
import { connect, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { parseSize } from '../kit.ts';
import { table } from '../report.js';
import { Audit, seeded } from '../soak/lines.js';
import { configureHub, Server, SKIDWAY, startAgent } from './hosts.js';
import { LOG_NAMES, RotatingLogs } from './rotating.js';

const { values: flags } = parseArgs({
  options: {
    faults: { type: 'string', default: '1000' },
    schedule: { type: 'string', default: 'continuous' },
    seed: { type: 'string', default: '1' },
    rotate: { type: 'string', default: '2MB' },
    json: { type: 'boolean' },
  },
});
const PATIENCE_MS = 40_000;
const below = seeded(Number(flags.seed));
const root = fs.mkdtempSync(join(tmpdir(), 'skidway-mirror-soak-'));
const path = (...names) => join(root, ...names);

async function startLink(targetPort) {
  const sockets = new Set();
  const server = createServer((near) => {
    const far = connect(targetPort, '127.0.0.1');
    for (const [from, to] of [
      [near, far],
      [far, near],
    ]) {
      sockets.add(from.setNoDelay().on('error', () => {}));
      from.on('close', () => sockets.delete(from) && to.destroy()).pipe(to);
    }
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  return { port: server.address().port, cut: () => sockets.forEach((socket) => socket.destroy()) };
}

const read = (...names) =>
  fs.existsSync(path(...names)) ? fs.readFileSync(path(...names)) : Buffer.alloc(0);
const differing = () =>
  fs.readdirSync(path('logs')).filter((name) => !read('logs', name).equals(read('hub/repo/node', name)));

async function until(condition) {
  for (const end = performance.now() + PATIENCE_MS; !condition() && performance.now() < end;)
    await sleep(200);
}

fs.mkdirSync(path('logs'));
const agent = await startAgent(path('agent'), '--root', path('logs'));
const farLink = await startLink(agent.port);
const proxy = await startAgent(path('proxy'), '--relay', `127.0.0.1:${farLink.port}`);
const nearLink = await startLink(proxy.port);
const config = configureHub(path('hub'), path('logs'), {
  accounts: { node: agent.accountAt(farLink.port), proxy: proxy.accountAt(nearLink.port) },
  task: { schedule: flags.schedule, proxies: ['proxy'] },
  isForwarding: true,
});
const hub = await new Server([...SKIDWAY, 'run', '-c', config]).start();

const kill = (server) => () => server.stop('SIGKILL').then(() => server.start());
const FAULTS = {
  'hub killed': kill(hub),
  'proxy killed': kill(proxy.server),
  'agent killed': kill(agent.server),
  'connections cut': () => (below(2) ? nearLink : farLink).cut(),
};
// Rotated files that are first seen with no log beside them count as logs of their own, and have no order to check.
for (const name of LOG_NAMES) fs.writeFileSync(path('logs', name), '');
await until(() => LOG_NAMES.every((name) => fs.existsSync(path('hub/repo/node', name))));
const startedAt = performance.now();
const logs = new RotatingLogs(path('logs'), below, parseSize(flags.rotate));
const faults = Object.fromEntries(Object.keys(FAULTS).map((name) => [name, 0]));
// Each comes in turn, the hub's twice as often as it has the most to get wrong.
const turns = ['hub killed', 'proxy killed', 'hub killed', 'agent killed', 'connections cut'];
for (let count = 0; count < Number(flags.faults); count++) {
  await sleep(below(below(3) === 0 ? 1500 : 400));
  faults[turns[count % turns.length]] += 1;
  await FAULTS[turns[count % turns.length]]();
}
await logs.stop();
await until(() => read('hub/out.log').length >= logs.bytes && differing().length === 0);
const exitCode = await hub.stop();
await Promise.all([agent.server.stop(), proxy.server.stop()]);

const audit = new Audit();
audit.read(read('hub/out.log').toString());
const result = {
  seconds: Math.round((performance.now() - startedAt) / 1000),
  faults,
  rotations: logs.rotations,
  bytes: logs.bytes,
  forwarded: audit.result(logs.written),
  differing: differing(),
  leftovers: fs
    .readdirSync(path('hub/repo'), { recursive: true })
    .filter((name) => !/^node(?:\/\w+\.log|$)/.test(name)),
  // A host that is down makes `failed`. Nothing else should be worth a warning.
  complaints: hub.said
    .split('\n')
    .filter((line) => /"level":"(?:warn|error)"/.test(line) && !line.includes('"event":"failed"')),
  exitCode,
};
const { lines, lost, repeated, torn, misordered } = result.forwarded;
if (flags.json) console.log(JSON.stringify(result));
else {
  console.log(
    `## ${flags.faults} faults in ${result.seconds} s, on the schedule ${flags.schedule}, seed ${flags.seed}\n`,
  );
  const counts = [lines, lost, repeated, torn, misordered, result.differing.length].map(String);
  console.log(table(['Lines', 'Lost', 'Repeated', 'Torn', 'Out of order', 'Copies that differ'], [counts]));
  console.log(
    `\n- ${Object.entries(faults)
      .map(([name, count]) => `${name}: ${count}`)
      .join(', ')}.`,
  );
  console.log(`- ${Math.round(logs.bytes / 1024 ** 2)} MB went through ${logs.rotations} rotations.`);
  for (const each of [...result.leftovers, ...result.complaints].slice(0, 10))
    console.log(`- **Unexpected:** ${each}`);
}
if (
  lost +
    repeated +
    torn +
    misordered +
    result.differing.length +
    result.leftovers.length +
    result.complaints.length +
    exitCode ===
  0
) {
  fs.rmSync(root, { recursive: true });
} else {
  console.error(`The files of this run are kept in ${root}.`);
  process.exitCode = 1;
}
