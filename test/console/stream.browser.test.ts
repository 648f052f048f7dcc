import { expect, test } from 'vitest';
import { setUp } from '../stream/support.ts';
import { lines, until } from '../support/workspace.ts';
import { card, expectText, field, openPage } from './browser.ts';
import { READ_ONLY_TOKEN, startConsole } from './support.ts';

test("a stream source shows its group's members, and each partition's owner and lag", async (context) => {
  const { space, publish, writer, startWriter } = await setUp(context);
  space.write('logs/app.log', lines('a', 1, 100));
  await publish();
  await startWriter({ name: 'other', group: 'writers' });
  const { url } = await startConsole(space, writer({ group: 'writers' }));
  const page = await openPage(context, url, { token: READ_ONLY_TOKEN });
  await card(page, 'Pipeline').getByRole('button', { name: 'inbox' }).click();

  const [members, partitions] = ['Members', 'Partitions'].map((name) =>
    field(page.getByRole('dialog'), name),
  );
  const rowsOf = async (table) =>
    (await table.locator('tbody tr').allInnerTexts()).map((row) => row.split('\t'));
  await expectText(partitions, /^Partition\tOwner\t.*Lag/);
  await until(async () => {
    const [live, owned] = [await rowsOf(members), await rowsOf(partitions)];
    expect(live.map(([, state, , count]) => `${state} ${count}`)).toEqual(['live 1', 'live 1']);
    expect(owned.map(([, owner]) => owner).sort()).toEqual(live.map(([member]) => member).sort());
    expect(owned.map((row) => row.at(-1))).toEqual(['0 B', '0 B']);
  });
});
