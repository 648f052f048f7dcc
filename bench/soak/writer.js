import { appendFileSync, mkdirSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { lineOf } from './lines.js';
import { ROLL_BYTES, SOURCES } from './scenarios.js';

const ROTATE_BYTES = 3 * 1024 * 1024;
const KEPT_GENERATIONS = 4;
const LONGEST_LINE_BYTES = 1024;

/** Writes the source files in bursts, and rotates them. No burst is enough to roll an output file twice. */
export class Writer {
  /** By route: how many lines each source was given, and how many bytes they all come to. */
  written = {};
  rotations = 0;
  #scenario;
  #below;
  #logs;
  #bytesLeft = 0;

  constructor(folder, scenario, below) {
    mkdirSync(folder);
    this.#scenario = scenario;
    this.#below = below;
    this.#logs = SOURCES.map((name) => ({ name, path: join(folder, `${name}.log`), size: 0, generation: 0 }));
    for (const route of scenario.routes)
      this.written[route] = { bytes: 0, lines: Object.fromEntries(SOURCES.map((source) => [source, 0])) };
  }

  get isInBurst() {
    return this.#bytesLeft > 0;
  }

  beginBurst() {
    this.#bytesLeft = ROLL_BYTES - LONGEST_LINE_BYTES;
  }

  /** Adds anything from a line to the rest of the burst to one of the files. */
  writeSome() {
    const log = this.#logs[this.#below(this.#logs.length)];
    const until = Math.max(this.#bytesLeft - 1 - this.#below(this.#below(2) ? ROLL_BYTES : 4096), 0);
    let text = '';
    while (this.#bytesLeft > until) {
      let longest = 0;
      for (const [route, written] of Object.entries(this.written)) {
        const line = lineOf(log.name, written.lines[log.name]++);
        const bytes = Buffer.byteLength(line) + 1;
        text += this.#scenario.input(route, line);
        written.bytes += bytes;
        longest = Math.max(longest, bytes);
      }
      this.#bytesLeft -= longest;
    }
    // Two writes, so that the service meets half-written lines.
    const bytes = Buffer.from(text);
    const cut = this.#below(bytes.length);
    appendFileSync(log.path, bytes.subarray(0, cut));
    appendFileSync(log.path, bytes.subarray(cut));
    log.size += bytes.length;
    if (log.size > ROTATE_BYTES) this.#rotate(log);
  }

  #rotate(log) {
    renameSync(log.path, `${log.path}.${++log.generation}`);
    appendFileSync(log.path, '');
    rmSync(`${log.path}.${log.generation - KEPT_GENERATIONS}`, { force: true });
    log.size = 0;
    this.rotations += 1;
  }
}
