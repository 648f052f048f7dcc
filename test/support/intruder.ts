// Another process can act between any two of the engine's system calls, and not only where the engine awaits.
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';

let beforeLook: (() => void) | undefined;

for (const name of ['statSync', 'fstatSync', 'readdirSync', 'readSync']) {
  const look = fs[name];
  fs[name] = (...args) => (beforeLook?.(), look(...args));
}
syncBuiltinESMExports();

/** Takes each step of a generator before some later look at the disk or, if none comes, after a moment. */
export function intrude(steps, random) {
  return new Promise<void>((resolve) => {
    let timer;
    const step = () => {
      clearTimeout(timer);
      beforeLook = undefined;
      if (steps.next().done) return resolve();
      if (random.chance(0.3)) return step();
      let looks = random.below(random.pick([5, 60]));
      beforeLook = () => looks-- === 0 && step();
      timer = setTimeout(step, 3);
    };
    step();
  });
}
