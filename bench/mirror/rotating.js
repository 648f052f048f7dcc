// Three logs that are written in bursts, each rotated in its own way. Nothing is deleted, so every line can be had.
import * as fs from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { gzipSync } from 'node:zlib';
import { lineOf } from '../soak/lines.js';

/** Each has the log's path and how often it has been rotated. It pauses between its steps, so that scans fall there. */
const ROTATIONS = {
  /** logrotate's default: every number goes up by one. */
  async alpha(path, count, pause) {
    for (let at = count; at > 0; at--) fs.renameSync(`${path}.${at}`, `${path}.${at + 1}`);
    await pause();
    fs.renameSync(path, `${path}.1`);
  },

  /** `copytruncate`. */
  async beta(path, count, pause) {
    await writeInTwo(`${path}.${count + 1}`, fs.readFileSync(path), pause);
    fs.truncateSync(path);
  },

  /** Renamed, and then compressed, while the older archives go up by one. */
  async gamma(path, count, pause) {
    for (let at = count; at > 0; at--) fs.renameSync(`${path}.${at}.gz`, `${path}.${at + 1}.gz`);
    const rotated = `${path}.1`;
    fs.renameSync(path, rotated);
    await pause();
    await writeInTwo(`${rotated}.gz`, gzipSync(fs.readFileSync(rotated)), pause);
    fs.rmSync(rotated);
  },
};

export const LOG_NAMES = Object.keys(ROTATIONS).map((name) => `${name}.log`);

async function writeInTwo(path, bytes, pause, cut = bytes.length >> 1) {
  for (const part of [bytes.subarray(0, cut), bytes.subarray(cut)]) {
    fs.appendFileSync(path, part);
    await pause();
  }
}

export class RotatingLogs {
  /** Lines, by log. */
  written = {};
  rotations = 0;
  bytes = 0;
  #isStopped = false;
  #writing;

  constructor(folder, below, rotateBytes) {
    this.#writing = Promise.all(
      Object.keys(ROTATIONS).map((name) =>
        this.#write(name, join(folder, `${name}.log`), below, rotateBytes),
      ),
    );
  }

  stop() {
    this.#isStopped = true;
    return this.#writing;
  }

  async #write(name, path, below, rotateBytes) {
    const pause = () => sleep(below(4) === 0 ? below(60) : below(8));
    this.written[name] = 0;
    for (let [size, count] = [0, 0]; !this.#isStopped;) {
      const lines = Array.from(
        { length: 1 + below(below(8) === 0 ? 200 : 8) },
        () => `${lineOf(name, this.written[name]++)}\n`,
      );
      const bytes = Buffer.from(lines.join(''));
      await writeInTwo(path, bytes, pause, below(bytes.length));
      this.bytes += bytes.length;
      if ((size += bytes.length) < rotateBytes) continue;
      await ROTATIONS[name](path, count++, pause);
      this.rotations += 1;
      size = 0;
    }
  }
}
