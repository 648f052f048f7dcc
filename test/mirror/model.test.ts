// A log is written and rotated at random, in steps, and runs fall between any two steps.
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { seeded } from '../support/random.ts';
import { until } from '../support/workspace.ts';
import { history } from './history.ts';
import { openMirror, quickClock } from './support.ts';

const SEEDS = Number(process.env.SEEDS ?? 8);

test.for(Array.from({ length: SEEDS }, (_, at) => at + 1))(
  'seed %i: every line once, in order',
  async (seed) => {
    const [random, written] = [seeded(seed), []];
    // Waits pass quickly within a run. The writer stands still meanwhile, and must not be taken to have given up.
    const clock = Object.assign(quickClock(500), { now: Date.now });
    const directory = { filesToInclude: random.pick([[], ['*.log']]) };
    const { space, sync, forward, syncAndForward, messages } = await openMirror({ directory }, { clock });
    space.write('logs/app.log', '');
    await sync();
    const odds = random.pick([0.1, 0.4, 0.9]);
    for (const _ of history(space, random, written)) {
      if (random.chance(odds)) await sync();
      if (random.chance(0.1)) await forward();
    }
    // A run stays only so long to see a rotation through, which by this clock is a few milliseconds.
    await until(async () => expect(await syncAndForward()).toBe(written.join('')));
    for (const name of space.names('logs'))
      expect(
        readFileSync(space.path(`repo/web/${name}`)).equals(readFileSync(space.path(`logs/${name}`))),
        name,
      ).toBe(true);
    expect([messages('bytes-lost'), messages('source-vanished')]).toEqual([[], []]);
  },
);
