// Every line can be worked out from its source and number, so checking needs no copy of what was written.
import { SOURCES } from './scenarios.js';

/** A seeded source of numbers from 0 up to, but not including, a limit. */
export function seeded(seed) {
  let state = Math.imul(seed + 1, 0x9e3779b1);
  return (limit) => {
    state = (Math.imul(state, 1_664_525) + 1_013_904_223) >>> 0;
    return Math.floor(((Math.imul(state ^ (state >>> 15), 0x2c1b3c6d) >>> 0) / 2 ** 32) * limit);
  };
}

const below = seeded(0);
const word = () => (below(20) === 0 ? 'größe' : below(2 ** 24).toString(36));
const TEXTS = Array.from({ length: 1009 }, () => Array.from({ length: 1 + below(100) }, word).join(' '));

export const lineOf = (source, number) => `${source} ${number} ${TEXTS[number % TEXTS.length]}`;

/** Counts what is wrong with the text of one route. Its memory grows only with the number of lines lost. */
export class Audit {
  #sources = new Map(SOURCES.map((source) => [source, { next: 0, skipped: new Set() }]));
  #counts = { lines: 0, repeated: 0, torn: 0, misordered: 0 };
  #unfinished = '';

  read(text) {
    const lines = (this.#unfinished + text).split('\n');
    this.#unfinished = lines.pop();
    for (const line of lines) this.#check(line);
  }

  /** A line must not run on from one file into the next. */
  endFile() {
    if (this.#unfinished !== '') this.#counts.torn += 1;
    this.#unfinished = '';
  }

  /** `written` is how many lines each source was given. */
  result(written) {
    this.endFile();
    let lost = 0;
    for (const [source, { next, skipped }] of this.#sources) lost += written[source] - next + skipped.size;
    return { ...this.#counts, lost };
  }

  #check(line) {
    const [source, digits] = line.split(' ', 2);
    const [seen, number] = [this.#sources.get(source), Number(digits)];
    this.#counts.lines += 1;
    if (!seen || line !== lineOf(source, number)) {
      this.#counts.torn += 1;
    } else if (number < seen.next) {
      this.#counts[seen.skipped.delete(number) ? 'misordered' : 'repeated'] += 1;
    } else {
      while (seen.next < number) seen.skipped.add(seen.next++);
      seen.next += 1;
    }
  }
}
