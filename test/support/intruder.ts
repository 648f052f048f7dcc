// Another process can act between any two of our system calls, and not only where we await.
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';

let planned: { looks: number; act: () => void } | undefined;

for (const name of ['statSync', 'lstatSync', 'fstatSync', 'readdirSync', 'readSync']) {
  const look = fs[name];
  fs[name] = (...args) => {
    if (planned?.looks === 0) cancel().act();
    else if (planned) planned.looks -= 1;
    return look(...args);
  };
}
syncBuiltinESMExports();

/** Acts after this many more looks at the disk. */
export function afterLooks(looks, act) {
  planned = { looks, act };
}

/** Gives what was still planned, if anything. */
export function cancel() {
  const dropped = planned;
  planned = undefined;
  return dropped;
}

/** Takes each step of a generator before some later look at the disk or, if none comes, after a moment. */
export function intrude(steps, random) {
  return new Promise<void>((resolve) => {
    let timer;
    const step = () => {
      clearTimeout(timer);
      cancel();
      if (steps.next().done) return resolve();
      if (random.chance(0.3)) return step();
      afterLooks(random.below(random.pick([5, 60])), step);
      timer = setTimeout(step, 3);
    };
    step();
  });
}
