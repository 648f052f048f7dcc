// Real Chromium. A test fails if its page logs an error, breaks the content security policy or asks another host.
import { afterAll, expect, onTestFinished } from 'vitest';
import { launchChromium } from '../../bench/console/chromium.js';
import { requireProgram } from '../support/programs.ts';
import { until } from '../support/workspace.ts';
import { TOKEN } from './support.ts';

let browser;
afterAll(async () => (await browser)?.close());

export async function openPage(context, url, { token = TOKEN, ...options } = {}) {
  browser ??= launchChromium(requireProgram(context, 'chromium'));
  const page = await (await browser).newPage({ viewport: { width: 1280, height: 800 }, ...options });
  const complaints = [];
  page.setDefaultTimeout(30_000);
  page.on('pageerror', (error) => complaints.push(error.stack));
  page.on('console', (message) => {
    // Refusals are part of the API, and the browser logs each.
    if (message.type() === 'error' && !message.text().startsWith('Failed to load resource'))
      complaints.push(message.text());
  });
  page.on('request', (request) => request.url().startsWith(url) || complaints.push(request.url()));
  onTestFinished(async () => {
    await page.close();
    expect(complaints).toEqual([]);
  });
  await page.goto(token ? `${url}#token=${token}` : url);
  return page;
}

export const press = (within, name) =>
  within
    .getByRole('button', { name, exact: true })
    .or(within.getByRole('link', { name, exact: true }))
    .click();

export const card = (page, name) => page.getByRole('region', { name, exact: true });
export const field = (within, name) => within.getByLabel(name, { exact: true });
export const visit = (page, name) =>
  page.getByRole('navigation', { name: 'Pages' }).getByRole('link', { name }).click();

export const expectText = (locator, wanted) =>
  until(async () => expect(await locator.innerText()).toMatch(wanted));

/** Confirms the dialog that shows a change, and returns its diff. */
export async function apply(page) {
  const dialog = page.getByRole('dialog');
  const diff = await field(dialog, 'Changes to the file').innerText();
  await press(dialog, 'Save and apply');
  await dialog.waitFor({ state: 'detached' });
  return diff;
}
