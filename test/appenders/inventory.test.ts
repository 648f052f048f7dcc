import { cpSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { readLedger } from '../../src/appenders/file/location.ts';
import { takeInventory } from '../../src/appenders/file/reading/inventory.ts';
import { settingsOf } from '../../src/appenders/file/settings.ts';
import { openListed } from '../../src/archives/log-files.ts';
import { systemDisk } from '../../src/storage/disk.ts';
import { parsed, runOnce } from '../support/engine.ts';
import { afterLooks, cancel } from '../support/intruder.ts';
import { rolling, Workspace } from '../support/workspace.ts';
import { configWith, each } from './support.ts';

test.for([{}, { fileName: undefined }])(
  'an archive that is placed during a listing is in it once, %o',
  async (naming) => {
    const config = configWith({ ...rolling(1, '.gz'), ...naming });
    for (let [looks, hasActed] = [0, true]; hasActed; looks++) {
      const space = new Workspace();
      space.write('logs/app.log', each('ab'));
      let place;
      const rename = (from, to) => {
        if (!to.endsWith('.gz')) return systemDisk.rename(from, to);
        place = () => systemDisk.rename(from, to);
        throw new Error('Not yet');
      };
      await runOnce(space, config, { disk: { ...systemDisk, rename, unlink: () => {} } });
      const { forwarders } = await parsed(space, config);
      const settings = settingsOf(forwarders.archive.appenders.main, space.root, undefined);
      afterLooks(looks, place);
      const { files } = await takeInventory(settings, space.path('.skidway/appenders/archive.main'));
      hasActed = !cancel();
      expect(
        files.map(({ key }) => key),
        `after ${looks} looks`,
      ).toEqual(['1', '2']);
    }
  },
);

/** What the writer does about the files that the journal has promised, one system call at a time. */
function* carryingOut({ files }, inodes) {
  for (const { id, path, roll } of files.values()) {
    writeFileSync(path, '');
    yield inodes.push([String(id), statSync(path).ino]);
    if (roll) yield renameSync(path, roll.stagedPath);
  }
}

test.for([{}, { fileName: undefined }])(
  'a listing made while a batch rolls many files leaves no gap, and takes no file for another, %o',
  async (naming) => {
    const [space, config] = [new Workspace(), configWith({ ...rolling(1, '.gz'), ...naming })];
    const stateDir = space.path('promised');
    space.write('logs/app.log', each('abcd'));
    const write = (fd, bytes, position) => {
      if (String(bytes) === 'a\n')
        cpSync(space.path('.skidway/appenders/archive.main'), stateDir, { recursive: true });
      return systemDisk.write(fd, bytes, position);
    };
    await runOnce(space, config, { disk: { ...systemDisk, write } });
    const { forwarders } = await parsed(space, config);
    const settings = settingsOf(forwarders.archive.appenders.main, space.root, undefined);
    const ledger = readLedger(settings, stateDir);
    expect(ledger.files.size).toBeGreaterThanOrEqual(4);

    for (const [before, during] of [0, 1, 2, 3].flatMap((done) => [1, 2, 3, 9].map((more) => [done, more]))) {
      for (let [looks, hasActed] = [0, true]; hasActed; looks++) {
        for (const name of space.names()) rmSync(space.path(`out/${name}`));
        const inodes = [];
        const steps = carryingOut(ledger, inodes);
        const take = (count) => Array.from({ length: count }, () => steps.next());
        take(before);
        afterLooks(looks, () => take(during));
        const { files } = await takeInventory(settings, stateDir);
        hasActed = !cancel();
        expect(
          files.map(({ key, inode }) => [key, inode]),
          `${before} steps before, and ${during} after ${looks} looks`,
        ).toEqual(inodes.slice(0, files.length));
        if (!hasActed) expect(files).toHaveLength(inodes.length);
      }
    }
  },
);

test('a later file with the same name is not opened for a listed one, though it may have its inode', async () => {
  const [space, config] = [new Workspace(), configWith(rolling(100))];
  space.write('logs/app.log', 'a\n');
  await runOnce(space, config);
  const { forwarders } = await parsed(space, config);
  const settings = settingsOf(forwarders.archive.appenders.main, space.root, undefined);
  const { files } = await takeInventory(settings, space.path('.skidway/appenders/archive.main'));
  const [listed] = files;
  await sleep(20);
  rmSync(listed.path);
  writeFileSync(listed.path, 'b\n');
  // Which inode a new file gets is the filesystem's choice.
  expect(await openListed({ ...listed, inode: statSync(listed.path).ino })).toBeUndefined();
});
