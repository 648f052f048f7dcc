// Fails or crashes at the Nth disk call, for every N. Whatever happens, every record must end up in the
// output once, in order, and nothing else may be left in its folder.
import { describe, expect, test } from 'vitest';
import { runOnce } from '../support/engine.ts';
import { cutTails, Device } from '../support/fragile-disk.ts';
import { seeded } from '../support/random.ts';
import { lines, simpleConfig, Workspace } from '../support/workspace.ts';

const STRATEGIES = {
  'keeping every archive': { filePattern: 'out/app-%i.log.gz', sizeTrigger: 100, fileIndex: 'nomax' },
  'a window of gzipped archives': { filePattern: 'out/old/app-%i.log.gz', sizeTrigger: 100, maxFiles: 3 },
  'a window of plain archives, newest first': {
    filePattern: 'out/app-%i.log',
    sizeTrigger: 100,
    maxFiles: 4,
    fileIndex: 'min',
    layout: '[%c] %m%n',
  },
  'writing straight to the pattern': {
    fileName: undefined,
    filePattern: 'out/app-%i.log.zip',
    sizeTrigger: 100,
    maxFiles: 5,
  },
};

/**
 * Two runs with a restart between them, and seven rolls or more. Each generation is a batch of its own, and those
 * after a run's second are written together.
 */
const STAGES = [
  (space) => {
    space.write('logs/app.log.4', lines('a', 1, 3));
    space.write('logs/app.log.3', lines('a', 4, 12));
    space.write('logs/app.log.2', lines('a', 13, 14));
    space.write('logs/app.log.1', lines('a', 15, 33));
    space.write('logs/app.log', lines('a', 34, 36));
  },
  (space) => {
    space.append('logs/app.log', lines('a', 37, 38));
    space.rename('logs/app.log', 'logs/app.log.0');
    space.write('logs/app.log', lines('a', 39, 62));
  },
];

/** The sweep takes quadratic time. A power failure is tried at every call, and so are the others with `FULL_SWEEP=1`. */
const STRIDE = process.env.FULL_SWEEP ? 1 : 5;

const FAULTS = {
  'kill -9': { fault: 'crash', stride: STRIDE },
  'a power failure': { fault: 'crash', losesPower: true },
  'a short write': { fault: 'short', only: 'write' },
  'a full disk': { fault: 'ENOSPC', stride: STRIDE },
  'an I/O error or a failed sync': { fault: 'EIO', stride: STRIDE },
};

/** Plays the scenario with one fault. Returns false if there are fewer calls than `nth`. */
async function play(space, config, nth, { fault, only, losesPower }) {
  const device = new Device(space);
  const random = seeded(nth);
  const warnings = [];
  let count = 0;
  const run = async (faultAt?) => {
    const disk = device.mount(faultAt);
    const result = await runOnce(space, config, { disk }).catch(() => undefined);
    warnings.push(...(result?.warnings() ?? []));
    if (disk.isDead && losesPower) device.losePower(random, random.pick([0, 0.5, 0.8]));
    return result;
  };
  for (const stage of STAGES) {
    stage(space);
    const before = count;
    await run((_, call) => ((only ?? call) === call && ++count === nth ? fault : undefined));
    if (before >= nth || count < nth) continue;
    // Recovery can be cut short too.
    const second = 1 + random.below(60);
    if (fault === 'crash') await run((calls) => (calls === second ? fault : undefined));
    const last = await run();
    expect(last?.messages('failed'), `after call ${nth}`).toEqual([]);
  }
  if (fault === 'crash' && !losesPower) expect(device.rewroteOutput, `after call ${nth}`).toBe(false);
  expect(
    warnings.filter((name) => name !== 'failed' && name !== 'tail-cut'),
    `after call ${nth}`,
  ).toEqual([]);
  // What a finished run reports as done must not depend on anything unsynced.
  device.losePower(random, 0);
  return count >= nth;
}

function textOf(space, { fileIndex }) {
  const archives = space.names().filter((name) => name !== 'app.log');
  if (fileIndex === 'min') archives.reverse();
  return [...archives, 'app.log'].map((name) => space.read(`out/${name}`)).join('');
}

describe.for(Object.entries(STRATEGIES))('%s', ([, appender]) => {
  const config = simpleConfig({ source: { paths: ['logs/app.log*'] }, appender });

  test.for(Object.entries(FAULTS))(
    'survives %s at any disk call',
    { timeout: 300_000 },
    async ([, fault]) => {
      const reference = new Workspace();
      await play(reference, config, Infinity, fault);
      const expected = reference.files();
      const everything = lines('a', 1, 62).replaceAll(/^a/gm, appender.layout ? '[app] a' : 'a');
      expect(everything.endsWith(textOf(reference, appender))).toBe(true);

      let nth = 1;
      for (let hadFault = true; hadFault; nth += fault.stride ?? 1) {
        const space = new Workspace();
        hadFault = await play(space, config, nth, fault);
        if (cutTails(space).length === 0 && !fault.losesPower) {
          expect(space.files(), `after call ${nth}`).toEqual(expected);
        } else {
          // A write that is given up leaves its rolls standing, so the same records fall into slightly different files.
          const text = textOf(space, appender);
          expect(text, `after call ${nth}`).toBe(
            appender.maxFiles ? everything.slice(-text.length) : everything,
          );
          expect(space.names().length, `after call ${nth}`).toBeGreaterThanOrEqual(
            Object.keys(expected).length,
          );
        }
        space.remove('.');
      }
      expect(nth).toBeGreaterThan(fault.only ? 30 : 200);
    },
  );
});

test('uploads survive a power failure at any disk call', { timeout: 600_000 }, async () => {
  const appender = {
    filePattern: 'out/app-%i.log.gz',
    sizeTrigger: 200,
    maxFiles: 2,
    upload: { to: 'far', keepLocal: '0s' },
  };
  const config = simpleConfig({ source: { paths: ['logs/app.log*'] }, appender });
  for (let [nth, hadFault] = [1, true]; hadFault; nth += STRIDE) {
    const space = new Workspace();
    hadFault = await play(space, config, nth, FAULTS['a power failure']);
    const uploaded = space.names('far').filter((name) => name.endsWith('.gz'));
    const text = uploaded.map((name) => space.read(`far/${name}`)).join('') + space.output();
    expect(text, `after call ${nth}`).toBe(lines('a', 1, 62));
    space.remove('.');
  }
});
