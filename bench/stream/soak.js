// Kills and freezes servers, edges and writers at random, and checks the writers' files. It prints Markdown.
import { setTimeout as sleep } from 'node:timers/promises';
import { seeded } from '../soak/lines.js';
import { command, count, inScratchFolder } from './harness.js';
import { eventsOf, Scene } from './scene.js';

const options = command
  .option('--seconds <count>', 'how long the faults go on', count, 600)
  .option('--lines-per-second <count>', 'the load', count, 5000)
  .option('--seed <number>', 'chooses the faults and their moments', count, 1)
  .option('--brief', 'keep every fault short, for a quick check')
  .option('--json', 'print a line of JSON')
  .parse()
  .opts();

/** A short lease makes for many takeovers, also from members that are only slow. */
const LEASE_MS = options.brief ? 1000 : 2000;
/** Half of the faults outlast a lease, or an election. */
const LONGEST_MS = options.brief
  ? { servers: 1000, edges: 500, writers: 2 * LEASE_MS }
  : { servers: 20_000, edges: 4000, writers: 2 * LEASE_MS };
const ALARMS = ['gap', 'possible-repeats', 'bytes-lost'];

/** One fault at a time for each kind of process, and all three kinds at once. */
async function torment(scene, kind, below, until) {
  const faults = { kills: 0, stops: 0 };
  while (performance.now() < until || faults.stops === 0) {
    const victim = scene[kind][below(scene[kind].length)];
    const isKill = faults.kills <= faults.stops;
    faults[isKill ? 'kills' : 'stops'] += 1;
    await (isKill ? victim.kill() : victim.signal('SIGSTOP'));
    await sleep(below(LONGEST_MS[kind]));
    if (isKill) victim.start();
    else victim.signal('SIGCONT');
    await sleep(below(LONGEST_MS[kind]));
    // A cluster of three bears the loss of one server at a time.
    if (kind === 'servers') await scene.flowing();
  }
  return faults;
}

function report({ version, seconds, megabytes, faults, counts, alarms }) {
  return [
    `## NATS ${version}, three servers, two edges and three writers: ${seconds} s, seed ${options.seed}\n`,
    `| Process | \`kill -9\` | SIGSTOP |\n|${' --- |'.repeat(3)}`,
    ...Object.entries(faults).map(([kind, { kills, stops }]) => `| ${kind} | ${kills} | ${stops} |`),
    `\n| Lines | MB | Lost | Repeated | Torn | Out of order |\n|${' --- |'.repeat(6)}`,
    `| ${[counts.lines, megabytes, counts.lost, counts.repeated, counts.torn, counts.misordered].join(' | ')} |`,
    ...alarms.slice(0, 10).map((alarm) => `\n**Unexpected:** ${alarm}`),
  ].join('\n');
}

const scene = new Scene();
await inScratchFolder(
  () => scene.close(),
  async (folder) => {
    await scene.start(folder, { ...options, lease: `${LEASE_MS}ms` });
    const startedAt = performance.now();
    const until = startedAt + options.seconds * 1000;
    const faults = await Promise.all(
      Object.keys(LONGEST_MS).map(async (kind, at) => [
        kind,
        await torment(scene, kind, seeded(3 * options.seed + at), until),
      ]),
    );
    const counts = await scene.finish();
    const result = {
      version: scene.version,
      seconds: Math.round((performance.now() - startedAt) / 1000),
      megabytes: Math.round(scene.load.bytes / 1024 ** 2),
      faults: Object.fromEntries(faults),
      counts,
      alarms: [...scene.edges, ...scene.writers]
        .flatMap(eventsOf)
        .filter(({ event }) => ALARMS.includes(event))
        .map(({ msg }) => msg),
    };
    console.log(options.json ? JSON.stringify(result) : report(result));
    if (counts.lost + counts.repeated + counts.torn + counts.misordered + result.alarms.length > 0)
      throw new Error('The soak found faults');
  },
);
