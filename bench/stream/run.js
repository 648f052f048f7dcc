// From an edge's file to a writer's, with everything on this machine. It prints Markdown.
import { createHash } from 'node:crypto';
import {
  appendFileSync,
  createReadStream,
  mkdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Option } from 'commander';
import * as kit from '../kit.ts';
import { corpus, MB } from '../corpora.js';
import { command, count, inScratchFolder } from './harness.js';
import { edge, writer } from './nodes.js';
import { eventually, planServers, reach } from './servers.js';

const FLOWS = { filter: [{ drop: { contains: 'no line has this' } }], set: [{ set: { site: 'north' } }] };
const CASES = {
  one: { title: 'One server', servers: 1 },
  cluster: { title: 'Three servers, three replicas', servers: 3 },
  files: { title: 'The same, from 2,000 files', servers: 3, input: 'files' },
  small: {
    title: 'The same, in 2,000 messages of 25 KB of text',
    servers: 3,
    input: 'files',
    scale: 0.1,
    settings: 'max_payload: 9KB',
  },
  filter: { title: 'Three servers, with a filter on the edge', servers: 3, flow: 'filter' },
  set: { title: 'Three servers, 100 MB given a field on the edge', servers: 3, scale: 0.1, flow: 'set' },
};

const options = command
  .addOption(
    new Option('--case <names...>', 'only these').choices(Object.keys(CASES)).default(Object.keys(CASES)),
  )
  .option('--runs <count>', 'runs of each case, of which the median is shown', count, 3)
  .option('--scale <factor>', 'of the input, 1 GB', Number, 1)
  .parse()
  .opts();

const running = new Set();
const start = (each) => (running.add(each.start()), each);
const stopAll = () => Promise.all([...running].map((each) => running.delete(each) && each.kill()));
const sizeOf = (path) => statSync(path, { throwIfNoEntry: false })?.size ?? 0;
const cpuOf = (processes) =>
  processes.reduce((sum, { child }) => sum + kit.cpuSecondsOf(child.pid, 'own'), 0);

async function hashOf(path) {
  const hash = createHash('sha1');
  for await (const chunk of createReadStream(path, { highWaterMark: MB })) hash.update(chunk);
  return hash.digest('hex');
}

/** The median time for one more line to come through, when all is idle. */
async function latencyOf(log, output) {
  const times = [];
  for (let probe = 0; probe < 9; probe++) {
    await sleep(150);
    const [size, startedAt] = [sizeOf(output), performance.now()];
    appendFileSync(log, 'probe\n');
    while (sizeOf(output) === size) await sleep(1);
    times.push(performance.now() - startedAt);
  }
  return times.sort((a, b) => a - b)[4];
}

/** The servers and a writer of a group are running. The clock starts with the edge's process. */
async function measure(folder, { servers: replicas, input = 'text', scale = 1, flow, settings }) {
  const { folder: logs, files, bytes } = corpus(input, scale * options.scale);
  const servers = (await planServers(options.natsServer, folder, replicas, settings)).map(start);
  const { connection, manager } = await reach(servers);
  const probe = join(folder, 'probe.log');
  writeFileSync(probe, '');
  const creator = start(edge(join(folder, 'creator'), servers, { paths: [probe] }));
  await eventually('the stream', () => manager.streams.info('logs'));
  await creator.kill();
  const member = start(writer(join(folder, 'writer'), servers, { group: 'writers' }));
  await eventually('the writer', () => readFileSync(member.logPath, 'utf8').includes('has 8 of 8'));

  const before = [servers, [member]].map(cpuOf);
  const startedAt = performance.now();
  const publisher = start(
    edge(join(folder, 'edge'), servers, { paths: [`${logs}/*.log`, probe], flows: FLOWS, flow }),
  );
  await eventually('the output', () => sizeOf(member.output) >= bytes, 300_000);
  const seconds = (performance.now() - startedAt) / 1000;
  const cpu = [cpuOf([publisher]), cpuOf(servers) - before[0], cpuOf([member]) - before[1]];
  const peaks = [publisher, member].map(({ child }) => kit.procBytes(child.pid, 'status', 'VmHWM'));
  const isRight = files.length > 1 || (await hashOf(member.output)) === (await hashOf(files[0]));
  if (!isRight || sizeOf(member.output) !== bytes) throw new Error('The output is not the input');
  const { state } = await manager.streams.info('logs');
  const latencyMs = await latencyOf(probe, member.output);
  await Promise.all([connection.close(), stopAll()]);
  return { bytes, seconds, cpu, peaks, latencyMs, ratio: bytes / state.bytes };
}

await inScratchFolder(stopAll, async (scratch) => {
  console.log(
    '| Case | MB/s | Range | CPU s per GB: edge, servers, writer | Peak MB: edge, writer | Compression | Idle latency, ms |',
  );
  console.log(`|${' --- |'.repeat(7)}`);
  for (const name of options.case) {
    const runs = [];
    for (let run = 0; run < options.runs; run++) {
      const folder = join(scratch, name);
      mkdirSync(folder);
      runs.push(await measure(folder, CASES[name]));
      rmSync(folder, { recursive: true });
    }
    runs.sort((a, b) => b.seconds - a.seconds);
    const { bytes, cpu, peaks, ratio, latencyMs } = runs[runs.length >> 1];
    const speeds = runs.map(({ seconds }) => Math.round(bytes / MB / seconds));
    const cells = [
      CASES[name].title,
      speeds[runs.length >> 1],
      `${speeds[0]} to ${speeds.at(-1)}`,
      cpu.map((seconds) => ((seconds * 1024 * MB) / bytes).toFixed(1)).join(', '),
      peaks.map((peak) => Math.round(peak / MB)).join(', '),
      `${ratio.toFixed(1)}:1`,
      latencyMs.toFixed(0),
    ];
    console.log(`| ${cells.join(' | ')} |`);
  }
});
