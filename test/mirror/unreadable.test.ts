// Sources that the agent may not read.
import { chmodSync } from 'node:fs';
import { expect, test } from 'vitest';
import { startAgent } from '../support/hosts.ts';
import { lines } from '../support/workspace.ts';
import { withoutPrivileges } from '../transports/support.ts';
import { openMirror, repositorySpace } from './support.ts';

async function open(context, directory = {}) {
  const space = repositorySpace();
  const { account } = await startAgent(space, { wrapper: withoutPrivileges(context) });
  const parts = { accounts: { web: account }, node: { account: 'web' }, directory };
  const mirror = await openMirror(parts, { space });
  return {
    ...mirror,
    allow: (name, isAllowed) => chmodSync(space.path(`logs/${name}`), isAllowed ? 0o755 : 0),
    failing: async () => [...new Set((await mirror.run()).failures.map(({ path }) => path))],
  };
}

test('an unreadable file fails alone, and is made up for across a rotation', async (context) => {
  const { space, allow, failing, forward, syncAndForward, copies } = await open(context);
  space.write('logs/app.log', lines('a', 1, 2));
  await syncAndForward();
  space.append('logs/app.log', lines('a', 3));
  allow('app.log', false);
  space.write('logs/other.log', lines('b', 1));
  expect(await failing()).toEqual([space.path('logs/app.log')]);
  expect(await forward()).toBe(lines('a', 1, 2) + lines('b', 1));
  space.rename('logs/app.log', 'logs/app.log.1');
  space.write('logs/app.log', lines('a', 4));
  expect(await failing()).toEqual([space.path('logs/app.log.1')]);
  allow('app.log.1', true);
  expect(await syncAndForward()).toBe(lines('a', 1, 2) + lines('b', 1) + lines('a', 3, 4));
  expect(copies()).toEqual(space.files('logs'));
});

test('an unreadable file that is rotated and gzipped is forwarded once it can be read, and once', async (context) => {
  const { space, allow, failing, syncAndForward } = await open(context);
  space.write('logs/app.log', lines('a', 1, 2));
  await syncAndForward();
  space.append('logs/app.log', lines('a', 3));
  space.rename('logs/app.log', 'logs/app.log.1');
  space.gzip('logs/app.log.1');
  allow('app.log.1.gz', false);
  for (const _ of [1, 2]) expect(await failing()).toEqual([space.path('logs/app.log.1.gz')]);
  allow('app.log.1.gz', true);
  expect(await syncAndForward()).toBe(lines('a', 1, 3));
});

test("what is put in an unreadable file's place in the repository is not deleted", async (context) => {
  const { space, allow, failing, copies } = await open(context);
  space.write('logs/app.log', lines('a', 1));
  allow('app.log', false);
  await failing();
  space.write('repo/web/app.log', 'put here by hand\n');
  space.remove('logs/app.log');
  await failing();
  expect(copies()).toEqual({ 'app.log': 'put here by hand\n' });
});

test('files do not age out of timeInterval while their folder is unreadable', async (context) => {
  const { space, allow, failing, syncAndForward, clock } = await open(context, { timeInterval: '1h' });
  await syncAndForward();
  space.write('logs/shut/app.log', lines('a', 1));
  allow('shut', false);
  clock.shiftMs += 5 * 3_600_000;
  expect(await failing()).toEqual([space.path('logs/shut')]);
  allow('shut', true);
  expect(await syncAndForward()).toBe(lines('a', 1));
});
