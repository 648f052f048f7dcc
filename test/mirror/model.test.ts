// A log is written and rotated at random, in steps, while it is mirrored.
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { intrude } from '../support/intruder.ts';
import { seeded } from '../support/random.ts';
import { until } from '../support/workspace.ts';
import { history } from './history.ts';
import { openMirror, quickClock } from './support.ts';

const SEEDS = Number(process.env.SEEDS ?? 8);
const SEEDED = Array.from({ length: SEEDS }, (_, at) => at + 1);

/** `play` has the history happen, with runs in it. */
async function expectFaithful(seed, play) {
  const [random, written] = [seeded(seed), []];
  // Waits pass quickly within a run. The writer stands still meanwhile, and must not be taken to have given up.
  const clock = Object.assign(quickClock(500), { now: Date.now });
  const directory = { filesToInclude: random.pick([[], ['*.log']]) };
  const mirror = await openMirror({ directory }, { clock });
  const { space, sync, syncAndForward, messages } = mirror;
  space.write('logs/app.log', '');
  await sync();
  await play(mirror, random, written);
  // A run stays only so long to see a rotation through, which by this clock is a few milliseconds.
  await until(async () => expect(await syncAndForward()).toBe(written.join('')));
  for (const name of space.names('logs'))
    expect(
      readFileSync(space.path(`repo/web/${name}`)).equals(readFileSync(space.path(`logs/${name}`))),
      name,
    ).toBe(true);
  expect([messages('bytes-lost'), messages('source-vanished')]).toEqual([[], []]);
}

test.for(SEEDED)('seed %i: every line once and in order, with runs between the steps', (seed) =>
  expectFaithful(seed, async ({ space, sync, forward }, random, written) => {
    const odds = random.pick([0.1, 0.4, 0.9]);
    for (const _ of history(space, random, written)) {
      if (random.chance(odds)) await sync();
      if (random.chance(0.1)) await forward();
    }
  }),
);

test.for(SEEDED)('seed %i: the same, with steps between the system calls of a run', (seed) =>
  expectFaithful(seed, async ({ space, sync, forward }, random, written) => {
    // Generations are told apart by their bytes, and here one may have been seen only as far as its first.
    const steps = history(space, random, written, (round) => `${round}round`);
    const writer = { isDone: false };
    void intrude(steps, random).then(() => (writer.isDone = true));
    while (!writer.isDone) {
      await sync();
      if (random.chance(0.1)) await forward();
    }
  }),
);
