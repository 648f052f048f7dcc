// Mirrors through an agent, beside rsync over ssh, both on loopback, and prints Markdown.
//   node bench/mirror/run.js [--only first,small,cycle,delay] [--runs 3] [--size 1GB] [--files 10000]
import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import { availableParallelism, tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { logLines, measureLatency, parseSize, procBytes, timed, withService, writeLog } from '../kit.ts';
import { table } from '../report.js';
import { configureHub, Server, SKIDWAY, startAgent, startSshd } from './hosts.js';

const { values: flags } = parseArgs({
  options: {
    only: { type: 'string', default: 'first,small,cycle,delay' },
    runs: { type: 'string', default: '3' },
    size: { type: 'string', default: '1GB' },
    files: { type: 'string', default: '10000' },
  },
});
const [runs, files] = [Number(flags.runs), Number(flags.files)];
const LARGE_FILES = 8;
const FILES_A_FOLDER = 100;

const root = fs.mkdtempSync(join(tmpdir(), 'skidway-mirror-'));
process.on('exit', () => fs.rmSync(root, { recursive: true, force: true, maxRetries: 5 }));
const path = (...names) => join(root, ...names);
fs.mkdirSync(path('logs'));
const [agent, sshd] = [
  await startAgent(path('agent'), '--root', path('logs')),
  await startSshd(path('sshd')),
];
const accounts = { node: agent.accountAt() };
const nextLine = logLines('text', 1);

const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];
const rsync = (from, to, ...more) => ['rsync', '-a', ...more, '-e', sshd.ssh, `127.0.0.1:${from}/`, to];
const syncRun = (config) => [...SKIDWAY, 'sync', 'run', 'logs', '--json', '-c', config];
const expectSame = (a, b) => execFileSync('diff', ['-r', a, b]);

/** Nobody pays for what was written before. */
async function secondsFor(command) {
  execFileSync('sync');
  return (await timed(command)).seconds;
}

function printRace(title, times) {
  const peer = median(Object.values(times)[0]);
  const rows = Object.entries(times).map(([name, each]) => [
    name,
    `${median(each).toFixed(3)} s`,
    (peer / median(each)).toFixed(2),
  ]);
  console.log(`${table([title, 'Time', 'Times rsync'], rows)}\n`);
}

async function raceFirstCopy(title, logs) {
  const times = {};
  const contestants = {
    '`rsync -a`': () => [rsync(logs, path('copy')), path('copy')],
    '`rsync -a --fsync`': () => [rsync(logs, path('copy'), '--fsync'), path('copy')],
    '`skidway sync run`': () => [
      syncRun(configureHub(path('copy'), logs, { accounts })),
      path('copy/repo/node'),
    ],
  };
  for (let run = 0; run < runs; run++) {
    for (const [name, prepare] of Object.entries(contestants)) {
      const [command, copy] = prepare();
      (times[name] ??= []).push(await secondsFor(command));
      expectSame(logs, copy);
      fs.rmSync(path('copy'), { recursive: true });
    }
  }
  printRace(title, times);
}

function writeSmallFiles(logs) {
  const names = Array.from({ length: files }, (_, at) =>
    join(logs, `app-${Math.floor(at / FILES_A_FOLDER)}`, `worker-${at}.log`),
  );
  const anHourAgo = new Date(Date.now() - 3_600_000);
  for (const [at, name] of names.entries()) {
    fs.mkdirSync(join(name, '..'), { recursive: true });
    writeLog(name, 1000 + ((at * 7919) % 18_000), nextLine);
    fs.utimesSync(name, anHourAgo, anHourAgo);
  }
  return names;
}

const CASES = {
  async first(logs) {
    // Each file is the same text behind a line of its own, which no compressor's window reaches across.
    writeLog(path('text'), parseSize(flags.size) / LARGE_FILES, nextLine);
    const text = fs.readFileSync(path('text'));
    for (let at = 0; at < LARGE_FILES; at++)
      fs.writeFileSync(join(logs, `app-${at}.log`), Buffer.concat([Buffer.from(nextLine()), text]));
    await raceFirstCopy(`First copy of ${flags.size} in ${LARGE_FILES} files`, logs);
  },

  async small(logs) {
    writeSmallFiles(logs);
    await raceFirstCopy(`First copy of ${files} files of 10 KB`, logs);
  },

  async cycle(logs) {
    const names = writeSmallFiles(logs);
    const [served, alone] = ['served', 'alone'].map((name) =>
      configureHub(path(name), logs, { accounts, task: { schedule: 'manual' } }),
    );
    const hub = await new Server([...SKIDWAY, 'run', '-c', served]).start();
    const contestants = {
      '`rsync -a`': () => secondsFor(rsync(logs, path('rsync'))),
      '`rsync -a --append`': () => secondsFor(rsync(logs, path('append'), '--append')),
      "A running hub's cycle": async () => {
        execFileSync('sync');
        const [program, ...args] = syncRun(served);
        return JSON.parse(execFileSync(program, args)).durationMs / 1000;
      },
      '`skidway sync run`, with no service': () => secondsFor(syncRun(alone)),
    };
    const times = {};
    for (let run = -1; run < 2 * runs + 1; run++) {
      for (let at = run + 1; at < files; at += 100)
        fs.appendFileSync(names[at], Array.from({ length: 20 }, nextLine).join(''));
      for (const [name, time] of Object.entries(contestants)) {
        const seconds = await time();
        if (run >= 0) (times[name] ??= []).push(seconds);
      }
    }
    await hub.stop();
    for (const copy of ['rsync', 'append', 'served/repo/node', 'alone/repo/node'])
      expectSame(logs, path(copy));
    printRace(`A cycle over ${files} files, of which 1% grew`, times);
  },

  async delay(logs) {
    const config = configureHub(path('hub'), logs, {
      accounts,
      task: { schedule: 'continuous' },
      isForwarding: true,
    });
    execFileSync('sync');
    const probe = { input: join(logs, 'app.log'), output: path('hub/out.log'), seconds: 4 * runs, nextLine };
    const { p50Ms, p99Ms, maxMs } = await withService([...SKIDWAY, 'run', '-c', config], (hub) =>
      measureLatency(hub, probe),
    );
    const row = [
      'From append to forwarded file',
      ...[p50Ms, p99Ms, maxMs].map((ms) => `${ms.toFixed(1)} ms`),
    ];
    console.log(`${table(['`continuous`, 1,000 lines a second', 'Median', 'p99', 'Most'], [row])}\n`);
  },
};

const peer = /version (\S+)/.exec(execFileSync('rsync', ['--version'], { encoding: 'utf8' }))[1];
console.log(
  `${availableParallelism()} ${process.arch} cores, Node ${process.versions.node}, rsync ${peer}; medians.\n`,
);
for (const name of flags.only.split(',')) {
  fs.mkdirSync(path('logs', name));
  await CASES[name](path('logs', name));
  fs.rmSync(path('logs', name), { recursive: true });
}
console.log(
  `The agent's peak memory was ${Math.round(procBytes(agent.server.pid, 'status', 'VmHWM') / 1024 ** 2)} MB.`,
);
await Promise.all([agent.server.stop(), sshd.server.stop()]);
