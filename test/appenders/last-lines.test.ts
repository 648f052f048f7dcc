import { appendFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { OutputReader } from '../../src/appenders/file/reading/log-files.ts';
import { Tail } from '../../src/appenders/file/reading/tail.ts';
import { settingsOf } from '../../src/appenders/file/settings.ts';
import { parsed, runOnce } from '../support/engine.ts';
import { afterLooks, cancel } from '../support/intruder.ts';
import { rolling, Workspace } from '../support/workspace.ts';
import { configWith, each } from './support.ts';

test.for([
  [0, ['']],
  [2, [each('bc'), each('de')]],
  [4, [each('abc'), each('abcd'), each('bcde')]],
])('the last %i lines are no more than that, whenever the file grows', async ([lines, answers]) => {
  const [space, config] = [new Workspace(), configWith(rolling(100))];
  space.write('logs/app.log', each('abc'));
  await runOnce(space, config);
  const { forwarders } = await parsed(space, config);
  const settings = settingsOf(forwarders.archive.appenders.main, space.root, undefined);
  for (let [looks, hasActed] = [0, true]; hasActed; looks++) {
    space.write('out/app.log', each('abc'));
    afterLooks(looks, () => appendFileSync(space.path('out/app.log'), each('de')));
    const tail = new Tail(new OutputReader(settings, space.path('.skidway/appenders/archive.main')), {
      lines,
      follow: false,
    });
    const printed = (await Array.fromAsync(tail, ({ bytes }) => bytes)).join('');
    hasActed = !cancel();
    expect(answers, `after ${looks} looks`).toContain(printed);
  }
});
