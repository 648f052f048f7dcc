import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { lines, simpleConfig, until, Workspace } from '../support/workspace.ts';
import { apply, card, expectText, field, openPage, press, visit } from './browser.ts';
import { READ_ONLY_TOKEN, startConsole, TOKEN } from './support.ts';

const saved = (space) => parse(space.read('skidway.yaml'));

test('an operator creates a forwarder, watches it roll, tails it, and takes it away again', async (context) => {
  const space = new Workspace();
  space.write('logs/app.log', 'ERROR first\nINFO second\n');
  const { url } = await startConsole(space, `# Ours.\nconsole: { listen: 0, token: ${TOKEN} }\n`);
  const page = await openPage(context, url);
  await press(page, 'New forwarder');
  expect(page.url()).not.toContain(TOKEN);

  await field(page, 'Name').fill('archive');
  await press(page, 'New source');
  const dialog = page.getByRole('dialog');
  await field(dialog, 'Name').fill('app');
  await field(dialog, 'Paths 1').fill('logs/*.log');
  await press(dialog, 'Add the source');
  await dialog.waitFor({ state: 'detached' });

  await field(page, 'File name').fill('out/app.log');
  await field(page, 'Rolling pattern').fill('out/app-%i.log.gz');
  expect(await field(page, 'Max number of files').inputValue()).toBe('10');
  await field(page, 'Max number of files').fill('');
  await field(page, 'Rolling size trigger').fill('huge');
  await expectText(card(page, 'Output'), '"huge" is not a size');
  await field(page, 'Rolling size trigger').fill('2KB');
  await field(page, 'Custom pattern').fill('[%c] %m%n');
  await field(page, 'Rolling file index').selectOption('nomax');
  await field(page, 'Compression level').fill('5');
  await field(page, 'Use random access').uncheck();
  await expectText(card(page, 'Layout preview'), '[app] ERROR first\n[app] INFO second');
  await expectText(card(page, 'Next archives and retention'), /app-1.log.gz\s+app-2.log.gz\s+app-3.log.gz/);
  expect(space.names()).toEqual([]);

  await press(page, 'Review and save');
  expect(await apply(page)).toMatch(/^\+ +sizeTrigger: 2KB$/m);
  expect(space.read('skidway.yaml')).toMatch(/^# Ours\.\n/);
  expect(saved(space).forwarders.archive.appenders.main).toEqual({
    type: 'file',
    fileName: 'out/app.log',
    filePattern: 'out/app-%i.log.gz',
    sizeTrigger: '2KB',
    layout: '[%c] %m%n',
    fileIndex: 'nomax',
    compressionLevel: 5,
    randomAccess: false,
  });

  await press(card(page, 'archive'), 'main');
  const tail = page.getByRole('log');
  await expectText(tail, '[app] INFO second');
  const markup = '<img src=x onerror=alert(1)> <b>bold</b>';
  space.append('logs/app.log', `${lines('a', 1, 250)}${markup}\n`);
  await expectText(tail, markup);
  expect(await tail.locator('div').allTextContents()).toEqual(
    space
      .read('logs/app.log')
      .split('\n')
      .slice(0, -1)
      .map((line) => `[app] ${line}`),
  );

  await press(page, 'Pause');
  space.append('logs/app.log', 'while paused\n');
  await expectText(card(page, 'Live tail'), 'Paused, 1 new line');
  expect(await tail.innerText()).not.toContain('while paused');
  await press(page, 'Resume');
  await field(page, 'Filter').fill('E PAUSED');
  await expectText(tail, /^\[app\] while paused$/);

  await expectText(card(page, 'Archives'), /app-2\.log\.gz.*\d\.\d : 1\s+app-1\.log\.gz/s);
  const [download] = await Promise.all([page.waitForEvent('download'), press(page, 'Download app-1.log.gz')]);
  expect(readFileSync(await download.path())).toEqual(readFileSync(space.path('out/app-1.log.gz')));

  await visit(page, 'Overview');
  await expectText(card(page, 'Pipeline'), /app.*All data.*archive\/main/s);
  await visit(page, 'Forwarders');
  await press(card(page, 'archive'), 'Edit');
  await field(page, 'Max total size').fill('1B');
  await press(page, 'Review and save');
  await expectText(dialog, /Retention will delete \d archives? at once/);
  await press(dialog, 'Cancel');
  await press(page, 'Cancel');
  await press(card(page, 'archive'), 'Duplicate');
  await field(page, 'File name').fill('copy/app.log');
  await field(page, 'Rolling pattern').fill('copy/app-%i.log.gz');
  await press(page, 'Review and save');
  await apply(page);
  await until(() => expect(space.read('copy/app.log')).toContain('while paused'));

  for (const [action, state] of [
    ['Disable', 'Off'],
    ['Enable', 'Healthy'],
  ]) {
    await press(card(page, 'archive-copy'), action);
    await apply(page);
    await expectText(card(page, 'archive-copy'), state);
  }
  await press(card(page, 'archive-copy'), 'Delete');
  await apply(page);
  await card(page, 'archive-copy').waitFor({ state: 'detached' });
  expect(Object.keys(saved(space).forwarders)).toEqual(['archive']);
});

test('a file that was changed meanwhile is a conflict, and both changes can be kept', async (context) => {
  const space = new Workspace();
  const { url } = await startConsole(space);
  const page = await openPage(context, url);
  await visit(page, 'Forwarders');
  await press(page, 'Edit');
  await field(page, 'Name').fill('renamed');
  await press(page, 'Review and save');
  await field(page, 'Changes to the file').waitFor();
  space.append('skidway.yaml', 'shutdownTimeout: 5s\n');
  const byHand = space.read('skidway.yaml');
  await press(page, 'Save and apply');
  await expectText(page.getByRole('dialog'), 'Conflict: skidway.yaml has changed meanwhile');
  expect(space.read('skidway.yaml')).toBe(byHand);

  await press(page.getByRole('dialog'), 'Cancel');
  await press(page, 'Go on from the new file');
  await press(page, 'Review and save');
  await apply(page);
  expect(space.read('skidway.yaml')).toBe(byHand.replace('archive:', 'renamed:'));
});

test('it works by keyboard alone, and offers the read-only token nothing to change', async (context) => {
  const space = new Workspace();
  const { url } = await startConsole(space);
  const page = await openPage(context, url, { token: null });
  const tabTo = async (name) => {
    for (
      let presses = 0;
      (await page.evaluate(() => document.activeElement.textContent.trim())) !== name;
      presses++
    ) {
      expect(presses, name).toBeLessThan(40);
      await page.keyboard.press('Tab');
    }
    await page.keyboard.press('Enter');
  };
  const signIn = async (token) => {
    await until(async () => expect(await page.evaluate(() => document.activeElement.id)).toBe('token'));
    await page.keyboard.press('ControlOrMeta+A');
    await page.keyboard.insertText(token);
    await page.keyboard.press('Enter');
  };
  await signIn('wrong');
  await expectText(page.getByRole('alert'), 'not a token');
  await signIn(TOKEN);
  await card(page, 'Pipeline').waitFor();
  await tabTo('Forwarders');
  await card(page, 'archive').waitFor();
  await tabTo('Disable');
  await field(page, 'Changes to the file').waitFor();
  await page.keyboard.press('Escape');
  await page.getByRole('dialog').waitFor({ state: 'detached' });
  await page.keyboard.press('Enter');
  await field(page, 'Changes to the file').waitFor();
  await tabTo('Save and apply');
  await expectText(card(page, 'archive'), 'Enable');
  expect(saved(space).forwarders.archive.enabled).toBe(false);

  await tabTo('Sign out');
  await signIn(READ_ONLY_TOKEN);
  await card(page, 'archive').waitFor();
  expect(await page.getByRole('main').locator('button, .button').count()).toBe(0);
});

test('every page and the form of every type fit a narrow window, with a name for each control', async (context) => {
  const space = new Workspace();
  space.write('logs/app.log', `${'long '.repeat(100)}\n`);
  const { url } = await startConsole(
    space,
    simpleConfig({ flows: { errors: [{ filter: { contains: 'E' } }] } }),
  );
  const page = await openPage(context, url, { viewport: { width: 360, height: 700 }, colorScheme: 'dark' });
  page.on('dialog', (dialog) => dialog.accept());
  const faults = () =>
    page.evaluate(() => {
      for (const details of document.querySelectorAll('details')) details.open = true;
      const unnamed = [...document.querySelectorAll('input, select, textarea, button')].filter(
        (each) =>
          !each.ariaLabel && each.labels.length === 0 && !(each.matches('button') && each.textContent.trim()),
      );
      return [
        ...unnamed.map((each) => each.outerHTML),
        ...[...document.querySelectorAll('button')]
          .filter((each) => each.getBoundingClientRect().right > innerWidth)
          .map((each) => `${each.textContent} is out of sight`),
        ...(document.documentElement.scrollWidth > innerWidth ? ['too wide'] : []),
      ];
    });
  const open = async (place, heading) => {
    await page.evaluate((hash) => (location.hash = hash), `#/${place}`);
    await page.getByRole('heading', { level: 1, name: heading }).waitFor();
    expect(await faults(), place).toEqual([]);
  };
  await card(page, 'Pipeline').waitFor();
  for (const link of await page.getByRole('navigation').getByRole('link').all())
    await open((await link.getAttribute('href')).slice(2), (await link.innerText()).trim());
  for (const [place, heading, chooser] of [
    ['forwarders/new', 'New forwarder', 'Type'],
    ['sync/new', 'New task', 'Type'],
    ['components/sources/new', 'New source', 'Type'],
    ['components/accounts/new', 'New account', 'Type'],
    ['components/flows/edit/errors', 'Edit the flow', 'Step 1'],
  ]) {
    await open(place, heading);
    for (const type of await field(page, chooser).locator('option').allTextContents()) {
      await field(page, chooser).selectOption(type);
      expect(await faults(), `${place} ${type}`).toEqual([]);
    }
  }
});

test('while a name is taken, no problem is shown that has since been mended', async (context) => {
  const page = await openPage(context, (await startConsole(new Workspace())).url);
  await visit(page, 'Forwarders');
  await press(page, 'New forwarder');
  await expectText(page.getByRole('main'), 'give a fileName');
  await field(page, 'Name').fill('archive');
  await field(page, 'File name').fill('out/other.log');
  await expectText(page.getByRole('main'), 'This name is taken');
  expect(await page.getByRole('main').innerText()).not.toContain('give a fileName');
});
