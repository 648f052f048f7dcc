// Crashes that the sweep does not reach: those after which something else has changed too.
import { describe, expect, test } from 'vitest';
import { systemDisk } from '../../src/storage/disk.ts';
import { runOnce, startEngine } from '../support/engine.ts';
import { cutTails, Device } from '../support/fragile-disk.ts';
import { seeded } from '../support/random.ts';
import { lines, rolling, until, Workspace } from '../support/workspace.ts';
import { configWith, crashingOnWriteTo, each, expectFilesSoon, forward } from './support.ts';

const [SAFE, TORN] = [lines('a', 1, 5), 'first line\nsecond line\nthird\n'];

/** Forwards `SAFE`, and dies halfway through writing `TORN`. */
async function crashed(config = configWith({})) {
  const space = new Workspace();
  const device = new Device(space);
  space.write('logs/app.log', SAFE);
  await runOnce(space, config, { disk: device.mount() });
  space.append('logs/app.log', TORN);
  await runOnce(space, config, { disk: crashingOnWriteTo(device, space.path('out/app.log')) });
  const restart = (next = config) => runOnce(space, next, { disk: device.mount() });
  return { space, device, restart };
}

describe('F18: after a crash in the middle of a line', () => {
  test('the line is finished in place', async () => {
    const { space, device, restart } = await crashed();
    expect(space.output()).toBe(`${SAFE}first line\nseco`);
    const run = await restart();
    expect(space.output()).toBe(SAFE + TORN);
    expect(device.rewroteOutput).toBe(false);
    expect(run.warnings()).toEqual([]);
  });

  test('records keep the time at which they first arrived', async () => {
    const { space, restart } = await crashed(configWith({ layout: '%d{UNIX_MILLIS} %m%n' }));
    await restart();
    const batch = space.output().split('\n').slice(5, -1);
    expect(batch).toEqual(
      ['first line', 'second line', 'third'].map((text) => `${batch[0].slice(0, 14)}${text}`),
    );
  });

  test('a changed layout loses nothing, and possible repeats are reported', async () => {
    const { space, device, restart } = await crashed();
    const run = await restart(configWith({ layout: '> %m%n' }));
    expect(space.output()).toBe(`${SAFE}first line\nseco\n> first line\n> second line\n> third\n`);
    expect(device.rewroteOutput).toBe(false);
    expect(run.warnings()).toEqual(['possible-repeats']);
  });

  test('a source that is gone leaves the torn line ended, and the loss reported', async () => {
    const { space, restart } = await crashed();
    space.remove('logs/app.log');
    space.write('logs/other.log', 'next\n');
    const run = await restart();
    expect(space.output()).toBe(`${SAFE}first line\nseco\nnext\n`);
    expect(run.warnings()).toEqual(['source-vanished', 'possible-repeats', 'bytes-lost']);
  });

  test('a source that was rotated and gzipped meanwhile still finishes the line', async () => {
    const { space, restart } = await crashed();
    space.rename('logs/app.log', 'logs/app.log.1');
    space.gzip('logs/app.log.1');
    space.write('logs/app.log', 'next\n');
    const run = await restart();
    expect(space.output()).toBe(`${SAFE}${TORN}next\n`);
    expect(run.warnings()).toEqual([]);
  });

  test("somebody else's line after the torn one is not overwritten", async () => {
    const { space, restart } = await crashed();
    space.append('out/app.log', 'THEIRS\n');
    const run = await restart();
    expect(space.output()).toBe(`${SAFE}first line\nsecoTHEIRS\n${TORN}`);
    expect(run.warnings()).toEqual(['possible-repeats']);
  });

  test('of short files that were written together, one that is gone since makes no other repeat', async () => {
    const space = new Workspace();
    const device = new Device(space);
    const tags = 'abcdefghi'.split('');
    for (const tag of tags) space.write(`logs/${tag}.log`, lines(tag, 1, 5));
    const disk = device.mount();
    const { write } = disk;
    disk.write = (fd, bytes, at) => {
      const isShared = bytes.includes('c-1') && bytes.includes('i-1');
      const count = write(fd, isShared ? bytes.subarray(0, bytes.indexOf('f-3') + 1) : bytes, at);
      disk.isDead = isShared;
      return count;
    };
    await runOnce(space, configWith({}), { disk });
    expect(space.output()).toMatch(/f-2.*\nf$/);
    space.remove('logs/d.log');
    const run = await runOnce(space, configWith({}), { disk: device.mount() });
    expect(space.output()).toBe(tags.map((tag) => lines(tag, 1, 5)).join(''));
    expect(run.warnings()).toEqual(['source-vanished']);
  });

  test('a changed fileName still leaves every record once', async () => {
    const { space, restart } = await crashed();
    space.append('logs/app.log', 'next\n');
    await restart(configWith({ fileName: 'out/new.log' }));
    expect(space.files()).toEqual({ 'app.log': SAFE + TORN, 'new.log': 'next\n' });
  });
});

describe('F19: after a power failure', () => {
  const journalOf = (space, kind, name = 'journal') =>
    `.skidway/${space.names('.skidway').find((path) => path.startsWith(kind) && path.endsWith(`/${name}`))}`;

  test('what a source lost of its unsynced tail is cut and saved, and what takes its place is sent', async () => {
    const { space, device, restart } = await crashed();
    device.losePower({ ...seeded(1), chance: (odds) => odds === 1 }, 1);
    space.write('logs/app.log', SAFE + lines('after', 1, 9));
    const run = await restart();
    expect(space.output()).toBe(SAFE + lines('after', 1, 9));
    expect(cutTails(space).map((name) => space.read(`.skidway/appenders/${name}`))).toEqual([
      'first line\nseco',
    ]);
    expect(run.warnings()).toContain('tail-cut');
  });

  test.for([
    ['appenders', 0],
    ['appenders', 20],
    ['sources', 0],
    ['sources', 20],
    ['registry', 0],
  ])(
    'a journal of the %s that is cut to %i bytes gives way to the last good state',
    async ([kind, length]) => {
      const space = new Workspace();
      await forward(space, configWith({}), 'a\n');
      space.truncate(journalOf(space, kind), length as number);
      const run = await forward(space, configWith({}), 'b\n');
      expect(space.output()).toBe('a\nb\n');
      expect(run.warnings()).toEqual(['state-restored']);
    },
  );

  test.for(['appenders', 'sources', 'registry'])(
    'with no good state of the %s, the way forward is named',
    async (kind) => {
      const space = new Workspace();
      await forward(space, configWith({}), 'a\n');
      for (const name of ['journal', 'journal.backup']) space.truncate(journalOf(space, kind, name));
      await expect(forward(space, configWith({}), 'b\n')).rejects.toThrow(
        'Restore the state folder, or delete',
      );
      expect(space.output()).toBe('a\n');
    },
  );
});

describe.for(['.gz', '.zip'])('F21: making a %s archive', (suffix) => {
  const config = configWith(rolling(1, suffix));

  /** A disk that fails to write archives while `isFull`. */
  function diskFullForArchives() {
    const archives = new Set();
    const disk = {
      ...systemDisk,
      isFull: true,
      open(path, flags, mode) {
        const fd = systemDisk.open(path, flags, mode);
        archives[path.endsWith('-tmp') ? 'add' : 'delete'](fd);
        return fd;
      },
      write(fd, bytes, at) {
        if (disk.isFull && archives.has(fd)) throw Object.assign(new Error('ENOSPC'), { code: 'ENOSPC' });
        return systemDisk.write(fd, bytes, at);
      },
    };
    return disk;
  }

  test('a failed write keeps the plain file and gives no final name; the next start finishes', async () => {
    const space = new Workspace();
    space.write('logs/app.log', each('ab'));
    const run = await runOnce(space, config, { disk: diskFullForArchives() });
    expect(run.engine.summary().isHealthy).toBe(false);
    expect(Object.entries(space.files())).toEqual([
      [expect.stringMatching(/skidway-rolled$/), 'a\n'],
      ['app.log', 'b\n'],
    ]);
    await runOnce(space, config);
    expect(space.files()).toEqual({ [`app-1.log${suffix}`]: 'a\n', 'app.log': 'b\n' });
  });

  test('a running service tries again by itself', async () => {
    const space = new Workspace();
    const disk = diskFullForArchives();
    space.write('logs/app.log', each('ab'));
    const run = await startEngine(space, config, { disk });
    await until(() => expect(run.messages('failed')).toHaveLength(1));
    disk.isFull = false;
    await expectFilesSoon(space, { [`app-1.log${suffix}`]: 'a\n', 'app.log': 'b\n' });
  });
});
