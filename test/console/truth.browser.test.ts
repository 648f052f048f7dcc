// What the pages say, held against what the service does and what is on disk.
import { expect, test } from 'vitest';
import { rolling, simpleConfig, until, Workspace } from '../support/workspace.ts';
import { apply, card, expectText, field, openPage, press, visit } from './browser.ts';
import { send, startConsole } from './support.ts';

test('an appender whose records all fail is failing, until one succeeds', async (context) => {
  const space = new Workspace();
  space.write('logs/app.log', 'bad\n');
  const main = { type: 'exec', command: ['grep', '-q', 'good'] };
  const { url } = await startConsole(space, simpleConfig({ forwarder: { appenders: { main } } }));
  const page = await openPage(context, url);
  await expectText(page.getByRole('main'), '1 of 2 failing');
  expect((await send(`${url}healthz`)).status).toBe(503);
  space.append('logs/app.log', 'good\n');
  await expectText(page.getByRole('main'), 'Everything is working');
  expect((await send(`${url}healthz`)).status).toBe(200);
});

test('a frozen service is not shown as working, and signing out of it says that it failed', async (context) => {
  const space = new Workspace();
  const { url, run } = await startConsole(space, simpleConfig());
  const page = await openPage(context, url);
  await expectText(page.getByRole('main'), 'Everything is working');
  run.child.kill('SIGSTOP');
  await press(page, 'Sign out');
  await expectText(page.locator('.told'), 'You may still be signed in.');
  await expectText(page.getByRole('main'), 'Not answering');
});

test('a forwarder whose source is down is failing', async (context) => {
  const { url } = await startConsole(new Workspace(), simpleConfig({ source: { paths: ['absent/*.log'] } }));
  const page = await openPage(context, url);
  await visit(page, 'Forwarders');
  await expectText(card(page, 'archive'), 'Failing');
});

test('enabling a forwarder names the archives that it then deletes', async (context) => {
  const space = new Workspace();
  for (const index of [1, 2, 3]) space.write(`out/app-${index}.log`, `${index}\n`);
  const appender = { ...rolling(100), fileIndex: 'max', maxFiles: 2 };
  const { url } = await startConsole(space, simpleConfig({ appender, forwarder: { enabled: false } }));
  const page = await openPage(context, url);
  await visit(page, 'Forwarders');
  await press(card(page, 'archive'), 'Enable');
  await expectText(
    page.getByRole('dialog'),
    `delete these archives at once: ${space.path('out/app-1.log')}.`,
  );
  await apply(page);
  await until(() => expect(space.output()).toBe('2\n3\n'));
});

test('a half-filled form asks before it is left', async (context) => {
  const { url } = await startConsole(new Workspace(), simpleConfig());
  const page = await openPage(context, url);
  await visit(page, 'Forwarders');
  await press(card(page, 'archive'), 'Edit');
  const name = field(page, 'Name').first();
  await name.fill('renamed');
  const asked = page.waitForEvent('dialog').then((dialog) => dialog.dismiss());
  await Promise.all([asked, visit(page, 'Overview')]);
  await until(() => expect(page.url()).toContain('edit/archive'));
  expect(await name.inputValue()).toBe('renamed');
  await Promise.all([page.waitForEvent('dialog').then((dialog) => dialog.accept()), visit(page, 'Overview')]);
  await expectText(page.getByRole('main'), 'Everything is working');
});

test('the tail shows every line that passes its filter in a flood, of the chosen route', async (context) => {
  const space = new Workspace();
  for (const name of ['a', 'b']) space.write(`logs/${name}.log`, `needle ${name} 0\n`);
  const { url } = await startConsole(space, simpleConfig({ appender: { fileName: 'out/%X{origin.file}' } }));
  await until(() => expect(space.names()).toEqual(expect.arrayContaining(['a.log', 'b.log'])));
  const page = await openPage(context, url);
  await visit(page, 'Files');
  await field(page, 'Route').selectOption('a.log');
  const connected = page.waitForResponse(/filter=NEEDLE/);
  await field(page, 'Filter').fill('NEEDLE');
  await connected;
  await expectText(field(page, 'Lines'), /^needle a 0$/);
  const flood = [1, 2, 3].map((at) => `${'hay\n'.repeat(100_000)}needle a ${at}\n`).join('');
  space.append('logs/b.log', 'needle b 1\n');
  space.append('logs/a.log', flood);
  await expectText(field(page, 'Lines'), /^needle a 0\nneedle a 1\nneedle a 2\nneedle a 3$/);
});

test('a source and a flow in use are renamed with their uses, and the totals last', async () => {
  const space = new Workspace();
  space.write('logs/app.log', 'one\ntwo\n');
  const flows = { inner: [{ drop: { contains: 'never' } }], outer: [{ use: 'inner' }] };
  const { get, edit } = await startConsole(space, simpleConfig({ flows, appender: { flow: 'outer' } }));
  await until(() => expect(space.output()).toBe('one\ntwo\n'));
  const renames = [
    ['sources', 'app', 'web'],
    ['flows', 'inner', 'first'],
    ['flows', 'outer', 'second'],
  ];
  const saved = await edit(
    'api/config',
    renames.map(([section, name, rename]) => ({ path: [section, name], rename })),
  );
  expect(saved.status, saved.text).toBe(200);
  expect(space.read('skidway.yaml')).toMatch(/flow: second[^]*use: first/);
  space.append('logs/app.log', 'three\n');
  await until(async () => expect((await get('api/status')).json.appenders[0].totals.bytesWritten).toBe(14));
  expect(space.output()).toBe('one\ntwo\nthree\n');
});
