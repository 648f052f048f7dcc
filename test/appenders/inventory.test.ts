import { expect, test } from 'vitest';
import { takeInventory } from '../../src/appenders/file/reading/inventory.ts';
import { settingsOf } from '../../src/appenders/file/settings.ts';
import { systemDisk } from '../../src/platform/disk.ts';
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
      const { pieces } = await takeInventory(settings, space.path('.skidway/appenders/archive.main'));
      hasActed = !cancel();
      expect(
        pieces.map(({ key }) => key),
        `after ${looks} looks`,
      ).toEqual(['1', '2']);
    }
  },
);
