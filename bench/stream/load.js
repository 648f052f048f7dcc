// Every line can be worked out from its log and number, so checking needs no copy of what was written.
import { appendFileSync, closeSync, existsSync, mkdirSync, openSync, readSync } from 'node:fs';
import { dirname } from 'node:path';
import { lineOf } from '../soak/lines.js';

const TICK_MS = 20;

/** Appends to logs at a steady rate. */
export class Load {
  /** How many lines each log has, by its name. */
  written = new Map();
  bytes = 0;
  #timer;

  constructor(pathsByName, linesPerSecond) {
    for (const [name, path] of pathsByName) {
      mkdirSync(dirname(path), { recursive: true });
      this.written.set(name, 0);
    }
    const count = Math.ceil((linesPerSecond * TICK_MS) / 1000 / pathsByName.size);
    this.#timer = setInterval(() => {
      for (const [name, path] of pathsByName) {
        const first = this.written.get(name);
        const text = Array.from({ length: count }, (_, at) => `${lineOf(name, first + at)}\n`).join('');
        appendFileSync(path, text);
        this.written.set(name, first + count);
        this.bytes += Buffer.byteLength(text);
      }
    }, TICK_MS);
  }

  stop() {
    clearInterval(this.#timer);
  }
}

/** Follows the writers' files, and counts what is wrong across all of them. */
export class Tally {
  counts = { lines: 0, repeated: 0, torn: 0, misordered: 0 };
  #load;
  #files;
  #seen = new Map();
  #buffer = Buffer.alloc(4 * 1024 * 1024);

  constructor(load, paths) {
    this.#load = load;
    this.#files = paths.map((path) => ({ path, offset: 0, last: new Map() }));
    for (const name of load.written.keys()) this.#seen.set(name, new Set());
  }

  get lost() {
    return [...this.#load.written].reduce((sum, [name, count]) => sum + count - this.#seen.get(name).size, 0);
  }

  /** Whether some writer has this line. */
  has(name, number) {
    return this.#seen.get(name).has(number);
  }

  catchUp() {
    for (const file of this.#files.filter(({ path }) => existsSync(path))) {
      const fd = openSync(file.path);
      for (;;) {
        const read = this.#buffer.subarray(0, readSync(fd, this.#buffer, { position: file.offset }));
        const length = read.lastIndexOf(10) + 1;
        if (length === 0) break;
        file.offset += length;
        for (const line of read.toString('utf8', 0, length - 1).split('\n')) this.#check(line, file.last);
      }
      closeSync(fd);
    }
    return this;
  }

  #check(line, last) {
    const [name, digits] = line.split(' ', 2);
    const [seen, number] = [this.#seen.get(name), Number(digits)];
    this.counts.lines += 1;
    if (!seen || line !== lineOf(name, number)) return void (this.counts.torn += 1);
    if (seen.has(number)) this.counts.repeated += 1;
    else if (number < last.get(name)) this.counts.misordered += 1;
    seen.add(number);
    last.set(name, number);
  }
}
