// A log that is written and rotated at random, in steps.
import { gzipSync } from 'node:zlib';
import { lines } from '../support/workspace.ts';

/** Each `yield` is a moment at which the mirror may look. */
export function* history(space, random, written, tagOf = (round) => `round${round}`) {
  let rotated = [];
  function* inTwo(name, content) {
    const bytes = Buffer.from(content);
    const cut = random.below(bytes.length);
    yield space.append(name, bytes.subarray(0, cut));
    yield space.append(name, bytes.subarray(cut));
  }
  for (let round = 0; round < 5; round++) {
    const count = random.pick([1, 3, 150]);
    written.push(lines(tagOf(round), 1, count));
    yield* inTwo('logs/app.log', written.at(-1));
    if (random.chance(0.2)) continue;
    for (const [number, suffix] of rotated)
      yield space.rename(`logs/app.log.${number}${suffix}`, `logs/app.log.${number + 1}${suffix}`);
    rotated = rotated.map(([number, suffix]) => [number + 1, suffix]);
    const text = space.read('logs/app.log');
    if (random.chance(0.5)) yield space.rename('logs/app.log', 'logs/app.log.1');
    else yield* inTwo('logs/app.log.1', text);
    yield space.write('logs/app.log', '');
    const suffix = random.pick(['', '.gz']);
    if (suffix) {
      yield* inTwo('logs/app.log.1.gz', gzipSync(text));
      yield space.remove('logs/app.log.1');
    }
    rotated.push([1, suffix]);
  }
}
