// Where the `statx` call is missing or forbidden, Node gives each file's change time as its birth time.
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test, vi } from 'vitest';
import { settingsOf } from '../../src/appenders/file/settings.ts';
import { parsed, runOnce } from '../support/engine.ts';
import { rolling, Workspace } from '../support/workspace.ts';
import { configWith } from './support.ts';

function loseBirthTimes() {
  const birthless = (stats) => stats && Object.assign(stats, { birthtimeMs: stats.ctimeMs });
  const [{ statSync, lstatSync }, { open }] = [fs, fs.promises];
  fs.statSync = (...args) => birthless(statSync(...args));
  fs.lstatSync = (...args) => birthless(lstatSync(...args));
  fs.promises.open = async (...args) => {
    const handle = await open(...args);
    return Object.assign(handle, { stat: () => birthless(fs.fstatSync(handle.fd)) });
  };
  syncBuiltinESMExports();
  vi.resetModules();
}

test('without birth times, a file that has grown since it was listed still opens', async () => {
  const [space, config] = [new Workspace(), configWith(rolling(100))];
  space.write('logs/app.log', 'a\n');
  await runOnce(space, config);
  const { forwarders } = await parsed(space, config);
  const settings = settingsOf(forwarders.archive.appenders.main, space.root, undefined);
  loseBirthTimes();
  const { takeInventory } = await import('../../src/appenders/file/reading/inventory.ts');
  const { openListed } = await import('../../src/archives/log-files.ts');
  const { files } = await takeInventory(settings, space.path('.skidway/appenders/archive.main'));
  await sleep(20);
  fs.appendFileSync(files[0].path, 'b\n');
  const handle = await openListed(files[0]);
  expect(String(await handle?.read(0, 9))).toBe('a\nb\n');
  await handle.close();
});
