import { expect, test } from 'vitest';
import { simpleConfig, until, Workspace } from '../support/workspace.ts';
import { card, expectText, field, openPage, press, visit } from './browser.ts';
import { startConsole } from './support.ts';

test('the Search page shows matches with context, has a link to share, and can be cancelled', async (context) => {
  const space = new Workspace();
  space.write('logs/app.log', `before\n<b>Needle</b>\nafter\nfar\n${'a'.repeat(60)}!\n`);
  const { url } = await startConsole(space, simpleConfig());
  await until(() => expect(space.output()).toContain('!'));
  const page = await openPage(context, url);
  await visit(page, 'Search');
  await field(page, 'Pattern').fill('needle');
  await field(page, 'Lines of context').fill('1');
  await page.getByLabel('Ignore case').check();
  await press(page.getByRole('main'), 'Search');
  const shown = /1 match\.\s+archive\/main · app\.log\s+before\s+<b>Needle<\/b>\s+after$/;
  await expectText(card(page, 'Results'), shown);
  await page.reload();
  await expectText(card(page, 'Results'), shown);

  await field(page, 'Pattern').fill('^(a+)+$');
  await page.getByLabel('Regex').check();
  await press(page.getByRole('main'), 'Search');
  await press(page, 'Cancel');
  await expectText(card(page, 'Results'), 'before it was cancelled');
});
