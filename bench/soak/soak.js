import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { Killer } from './killer.js';
import { seeded } from './lines.js';
import { FileReader, Follower } from './readers.js';
import { Writer } from './writer.js';

const COMMAND = fileURLToPath(new URL('../../dist/skidway.cjs', import.meta.url));
/** The writer waits for every line to come out, so a lost line stops the load. The soak then ends, and counts. */
const STALL_MS = 20_000;

function addedUp(results) {
  const total = {};
  for (const [name, count] of results.flatMap(Object.entries)) total[name] = (total[name] ?? 0) + count;
  return total;
}

/** One scenario, in a folder of its own. */
export class Soak {
  #folder;
  #routes;
  #writer;
  #killer;
  #service;
  #burstAt = performance.now();
  #recoveries = 0;
  #complaints = [];

  constructor(folder, scenario, seed) {
    const out = join(folder, 'out');
    mkdirSync(out, { recursive: true });
    writeFileSync(join(folder, 'skidway.yaml'), JSON.stringify(scenario.config));
    this.#folder = folder;
    this.#writer = new Writer(join(folder, 'logs'), scenario, seeded(seed));
    this.#killer = new Killer(out, scenario.routes, seeded(-seed));
    this.#routes = scenario.routes.map((route) => ({
      written: this.#writer.written[route],
      follower: new Follower(join(out, `${route}.log`)),
      files: new FileReader(join(out, route)),
    }));
  }

  async run(wantedKills, onKill) {
    const load = setInterval(() => this.#load(), 1);
    let kills = 0;
    for (; kills < wantedKills && !this.#isStalled(); onKill(++kills)) {
      const killed = this.#killer.kill(this.#start());
      for (const { files } of this.#routes) files.readNewArchives();
      await killed;
    }
    clearInterval(load);
    await this.#start('--once', '--quiet').exited;
    while (!this.#areFollowersIdle() && !this.#isStalled()) await sleep(10);
    return { kills, ...this.#result() };
  }

  close() {
    this.#service?.kill('SIGKILL');
    this.#killer.close();
    for (const { follower } of this.#routes) follower.stop();
  }

  #start(...flags) {
    const child = spawn(process.execPath, [COMMAND, 'run', ...flags], {
      cwd: this.#folder,
      stdio: ['ignore', 'ignore', 'pipe'],
    });
    createInterface(child.stderr).on('line', (line) => {
      if (line.includes('"event":"recovered"')) this.#recoveries += 1;
      if (!line.includes('"level":"info"')) this.#complaints.push(line);
    });
    child.on('close', (code, signal) => {
      const isExpected = flags.includes('--once') ? code === 0 : signal === 'SIGKILL';
      if (!isExpected) this.#complaints.push(`The service ended by itself, with ${signal ?? code}.`);
    });
    this.#service = child;
    return { child, exited: once(child, 'close') };
  }

  #load() {
    if (this.#writer.isInBurst) return this.#writer.writeSome();
    if (!this.#areFollowersIdle()) return;
    this.#writer.beginBurst();
    this.#burstAt = performance.now();
  }

  #areFollowersIdle() {
    return this.#routes.every(({ follower, written }) => follower.isIdleAt(written.bytes));
  }

  #isStalled() {
    return performance.now() - this.#burstAt > STALL_MS;
  }

  #result() {
    const routes = this.#routes;
    for (const { files } of routes) files.readAll();
    const leftovers = readdirSync(join(this.#folder, 'out')).filter(
      (name) => name.startsWith('.') && !name.endsWith('.skidway'),
    );
    return {
      ...addedUp(
        routes.map(({ written, files, follower }) => ({
          bytes: written.bytes,
          rolls: files.archives,
          truncations: follower.truncations,
        })),
      ),
      rotations: this.#writer.rotations,
      recoveries: this.#recoveries,
      landed: this.#killer.landed,
      files: addedUp(routes.map(({ files, written }) => files.audit.result(written.lines))),
      tail: addedUp(routes.map(({ follower, written }) => follower.audit.result(written.lines))),
      complaints: [
        ...this.#complaints,
        ...leftovers.map((name) => `${name} was left behind.`),
        ...(this.#isStalled() ? [`No line came out for ${STALL_MS / 1000} s.`] : []),
      ],
    };
  }
}
