import { execFileSync, spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import { request } from 'node:https';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { Compressor } from '../../src/sync/agent/compressor.ts';
import { skidway } from '../support/command.ts';
import { freePort, startAgent, startLink, startProxy } from '../support/hosts.ts';
import { requireProgram } from '../support/programs.ts';
import { lines, until, Workspace } from '../support/workspace.ts';
import { atPort, failureOf, open, pathsOf, readAll, withoutPrivileges, writeGuardedLogs } from './support.ts';

const greeting = async (space, account, route?) => {
  const greeted = (await open(space, account, route)).greet();
  return greeted.catch(() => failureOf(greeted));
};

describe('the command', () => {
  test('prints an account that works once its two files are copied, and keeps it across starts', async () => {
    const space = new Workspace();
    const agent = await startAgent(space);
    const { stdout, stderr } = agent.run;
    expect(stdout + stderr).not.toContain(agent.account.token);
    expect(
      ['agent', 'agent/token', 'agent/key.pem'].map((name) => fs.statSync(space.path(name)).mode & 0o777),
    ).toEqual([0o700, 0o600, 0o600]);
    const [name] = Object.keys(parse(stdout).accounts);
    space.write('skidway.yaml', stdout);
    space.copy('agent/token', `${name}.token`);
    space.write(`${name}.pem`, `\ufeff${space.read('agent/cert.pem').replaceAll('\n', '\r\n')}`);

    await agent.restart();
    const checked = await skidway(space, ['check', '--connect']);
    expect(checked.stdout + checked.stderr).toContain(`serves ${space.path('logs')}.`);
    expect([checked.code, await agent.run.kill()]).toEqual([0, 0]);
  });

  test.for([
    [[], 'Name a folder to serve'],
    [['--root', 'none'], '--root none is not a folder'],
    [['--root', 'logs', '--state-dir', '.'], 'is in the state folder'],
    [['--root', 'logs', '--listen', '127.0.0.1:port'], 'is not an address'],
    [['--root', 'logs', '--cert', 'a.pem'], 'both --cert and --key'],
    [['--root', 'logs', '--state-dir', 'weak'], 'at least 16'],
  ])('refuses %j', async ([flags, message]) => {
    const space = new Workspace();
    space.write('weak/token', 'secret\n');
    expect(await skidway(space, ['agent', '--listen', '127.0.0.1:0'].concat(flags))).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(message),
    });
  });
});

describe('trust', () => {
  test('needs the token and the certificate, under any name, and one account can serve many hosts', async () => {
    const space = new Workspace();
    const [first, other] = await Promise.all([startAgent(space), startAgent(space, { name: 'other' })]);
    const twin = await startAgent(space);
    const { url: _, ...shared } = first.account;
    // It is another name for 127.0.0.1, and one that the certificate does not hold.
    for (const host of [`127.1:${first.port}`, `127.0.0.1:${twin.port}`])
      expect(await greeting(space, shared, { host })).toContain('serves');
    expect(await failureOf(open(space, shared))).toContain('has no url');

    expect(await greeting(space, { ...first.account, token: other.account.token })).toContain(
      'refused the token',
    );
    await first.run.logged('Refused a wrong token from 127.0.0.1');
    for (const ca of [other.account.ca, undefined])
      expect(await greeting(space, { ...first.account, ca })).toContain('certificate is not trusted');
    space.write('both.pem', space.read('agent/cert.pem') + space.read('other/cert.pem'));
    for (const { account } of [first, other])
      expect(await greeting(space, { ...account, ca: 'both.pem' })).toContain('serves');
  });

  test("checks the host's name when an authority signed the certificate", async (context) => {
    const space = new Workspace();
    const issue = (name, more = '') =>
      execFileSync(
        requireProgram(context, 'openssl'),
        `req -x509 -newkey ed25519 -nodes -subj /CN=${name} -keyout ${name}.key -out ${name}.pem ${more}`
          .trim()
          .split(' '),
        { cwd: space.root, stdio: 'pipe' },
      );
    issue('ca');
    issue('logs.own', '-CA ca.pem -CAkey ca.key -addext subjectAltName=IP:127.0.0.1');
    space.rename('logs.own.key', 'logs/own.key');
    const agent = await startAgent(space, { flags: ['--cert', 'logs.own.pem', '--key', 'logs/own.key'] });
    const account = { ...agent.account, ca: 'ca.pem' };
    expect((await (await open(space, account)).list({ path: space.path('logs') })).files).toEqual([]);
    expect(await greeting(space, account, { host: '127.1' })).toContain('does not match');
    expect(await greeting(space, { ...account, ca: 'logs.own.pem' }, { host: '127.1' })).toContain('serves');
    const mismatched = await skidway(space, [
      'agent',
      '--root',
      'logs',
      '--listen',
      '127.0.0.1:0',
      '--cert',
      'ca.pem',
      '--key',
      'logs/own.key',
    ]);
    expect(mismatched.stderr).toContain('do not belong together');
  });

  test('refuses calls that are unknown, malformed or too large, and goes on serving', async () => {
    const space = new Workspace();
    const { account } = await startAgent(space);
    async function statusOf(path, body, headers = {}) {
      const options = {
        method: 'POST',
        ca: space.read('agent/cert.pem'),
        headers: { authorization: `Bearer ${account.token}`, ...headers },
      };
      const [response] = await once(
        request(account.url + path, options)
          .on('error', () => {})
          .end(body),
        'response',
      );
      return response.destroy().statusCode;
    }
    const call = (more) =>
      JSON.stringify({ compression: 'auto', pulseMs: 1000, folder: { path: space.path('logs') }, ...more });
    expect([
      await statusOf('/v1/list', call({}), { authorization: '' }),
      await statusOf('/v1/write', call({})),
      await statusOf('/v1/constructor', call({})),
      await statusOf('/v1/list', '{'),
      await statusOf('/v1/read', call({ requests: [{ path: 'a', from: -1 }] })),
      await statusOf('/v1/list', '', { 'content-length': 1e9 }),
      await statusOf('/v1/list', call({})),
    ]).toEqual([401, 404, 404, 400, 400, 413, 200]);
  });
});

describe('roots', () => {
  test('hide everything outside them, behind links too, and the state folder within', async () => {
    const space = new Workspace();
    for (const name of ['logs/a.log', 'more/b.log', 'logs-private/secret']) space.write(name, name);
    space.link('logs-private/secret', 'logs/file');
    space.link('logs-private', 'logs/folder');
    space.link('more/b.log', 'logs/b.log');
    const agent = await startAgent(space, { name: 'logs/state', roots: ['logs', 'more'] });
    const transport = await open(space, agent.account);
    const folder = { path: space.path('logs') };

    const { files, skipped } = await transport.list(folder);
    expect([pathsOf(files), pathsOf(skipped)]).toEqual([
      ['a.log', 'b.log'],
      ['file', 'folder'],
    ]);
    const outside = "it is outside the agent's --root folders";
    const results = await readAll(
      transport,
      folder,
      ['file', 'folder/secret', 'folder/none', 'state/token', 'state/none'].map((path) => ({ path })),
    );
    expect(results.map(({ reason }) => reason)).toEqual(Array(5).fill(outside));
    for (const path of ['', 'none', 'logs-private', 'logs/../logs-private', 'logs/folder', 'logs/state'])
      expect(await failureOf(transport.list({ path: `${space.root}/${path}` }))).toContain(outside);
    expect(
      (await readAll(transport, { path: space.path('logs-private') }, [{ path: 'secret' }]))[0].reason,
    ).toBe(outside);
    expect(await failureOf(transport.list({ path: 'logs' }))).toContain('not an absolute path');
  });

  test('hide the token and the key under other names too', async () => {
    const space = new Workspace();
    const transport = await open(space, (await startAgent(space)).account);
    fs.linkSync(space.path('agent/key.pem'), space.path('logs/copy'));
    space.rename('agent', 'logs/moved');
    const results = await readAll(transport, { path: space.path('logs') }, [
      { path: 'copy' },
      { path: 'moved/token' },
    ]);
    expect(results.map(({ reason }) => reason)).toEqual(Array(2).fill("it is the agent's own token or key"));
  });

  test('hold while a folder keeps turning into a link', async () => {
    const space = new Workspace();
    space.write('logs/sub/a', 'in');
    space.write('private/a', 'outside');
    space.link('private', 'logs/link');
    const transport = await open(space, (await startAgent(space)).account);
    const swap =
      "for (;;) for (const name of ['sub', 'link']) fs.renameSync(name, 'x'), fs.existsSync('x/a'), fs.renameSync('x', name)";
    const swapper = spawn(process.execPath, ['-e', swap], { cwd: space.path('logs') });
    space.cleanUps.push(() => (swapper.kill('SIGKILL'), once(swapper, 'exit')));

    const folder = { path: space.path('logs') };
    const seen = { contents: new Set(), sizes: new Set(), rounds: 0 };
    while (seen.rounds < 20) {
      const results = await readAll(
        transport,
        folder,
        Array.from({ length: 500 }, () => ({ path: 'x/a' })),
      );
      for (const { bytes } of results) seen.contents.add(bytes.toString());
      for (const { size } of (await transport.list(folder)).files) seen.sizes.add(size);
      if (seen.contents.has('in')) seen.rounds += 1;
    }
    expect([...seen.contents].sort()).toEqual(['', 'in']);
    expect(seen.sizes.has('outside'.length)).toBe(false);
  });

  test('tell what is unreadable from what is empty', async (context) => {
    const space = new Workspace();
    writeGuardedLogs(space);
    const transport = await open(
      space,
      (await startAgent(space, { wrapper: withoutPrivileges(context) })).account,
    );
    const folder = { path: space.path('logs') };
    const { files, unreadable } = await transport.list(folder);
    expect([pathsOf(files), pathsOf(unreadable)]).toEqual([
      ['open/a', 'secret'],
      ['dim', 'shut'],
    ]);
    expect(
      (await transport.list({ ...folder, filter: { directoriesToInclude: ['open'] } })).unreadable,
    ).toEqual([]);
    space.link('logs/shut/sub', 'logs/open/linked');
    const behindLink = await transport.list({
      path: space.path('logs/open'),
      filter: { filesToInclude: ['*.log'] },
    });
    expect(behindLink.unreadable).toEqual([{ path: 'linked', reason: 'permission is denied' }]);
    expect(await failureOf(transport.list({ path: space.path('logs/shut') }))).toContain(
      'permission is denied',
    );
    expect((await readAll(transport, folder, [{ path: 'secret' }]))[0]).toMatchObject({
      outcome: 'unreadable',
      reason: 'permission is denied',
    });
  });
});

test('a proxy relays only to what it was told of, for its own token, and the next is tried', async () => {
  const space = new Workspace();
  const agent = await startAgent(space);
  const untold = await startLink(space, agent.port);
  const deadPort = await freePort();
  const proxy = (await startProxy(space, [agent.port, deadPort])).account;

  expect(await greeting(space, atPort(agent.account, untold.port), { proxies: [proxy] })).toContain(
    'not told of this host',
  );
  expect(untold.connections).toBe(0);
  expect(await greeting(space, { ...agent.account, token: proxy.token }, { proxies: [proxy] })).toMatch(
    /^Agent \S+ it refused the token/,
  );
  expect(await greeting(space, atPort(agent.account, deadPort), { proxies: [proxy] })).toContain(
    'cannot connect to the host',
  );
  expect(
    await greeting(space, agent.account, { proxies: [{ ...proxy, token: agent.account.token }] }),
  ).toMatch(/proxy \S+ it refused the token/);
  expect(await greeting(space, { ...agent.account, ca: proxy.ca }, { proxies: [proxy] })).toContain(
    'not trusted',
  );
  expect(await greeting(space, agent.account, { proxies: [atPort(proxy, deadPort), proxy] })).toContain(
    'serves',
  );
  const noise = randomBytes(24 * 1024 ** 2);
  space.write('logs/noise', noise);
  const relayed = await open(space, agent.account, { proxies: [proxy] });
  const reads = [1, 2].map(() => readAll(relayed, { path: space.path('logs') }, [{ path: 'noise' }]));
  for (const [{ bytes }] of await Promise.all(reads)) expect(bytes.equals(noise)).toBe(true);
  expect(await failureOf((await open(space, proxy)).list({ path: space.path('logs') }))).toContain('outside');
});

test('keeps one connection for many calls, outlives a restart, and keeps a quiet watch alive', async () => {
  const space = new Workspace();
  const agent = await startAgent(space);
  const link = await startLink(space, agent.port);
  const transport = await open(space, atPort(agent.account, link.port));
  const folder = { path: space.path('logs') };
  for (let count = 0; count < 3; count++) await transport.list(folder);
  expect(link.connections).toBe(1);
  await agent.restart();
  expect((await transport.list(folder)).files).toEqual([]);

  const impatient = await open(space, { ...agent.account, timeout: '1s' });
  const changes = impatient.watch(folder, new AbortController().signal);
  await changes.next();
  const next = changes.next();
  const pulseBytes = 16;
  const before = impatient.wireBytes;
  await until(() => expect(impatient.wireBytes).toBeGreaterThan(before + 6 * pulseBytes));
  space.write('logs/a.log', 'x');
  expect((await next).value.relist).toBe(true);
});

describe('compression', () => {
  const text = Buffer.alloc(256 * 1024, lines('a', 1, 20_000));

  test('follows the account, and never makes noise larger', async () => {
    const space = new Workspace();
    space.write('logs/text', text);
    space.write('logs/noise', randomBytes(text.length));
    const { account } = await startAgent(space);
    async function shareOnWire(compression, path) {
      const transport = await open(space, { ...account, compression });
      const [{ bytes }] = await readAll(transport, { path: space.path('logs') }, [{ path }]);
      expect(bytes.equals(fs.readFileSync(space.path(`logs/${path}`)))).toBe(true);
      return transport.wireBytes / bytes.length;
    }
    expect(await shareOnWire('always', 'text')).toBeLessThan(0.3);
    expect(await shareOnWire('always', 'noise')).toBeCloseTo(1, 2);
    expect(await shareOnWire('never', 'text')).toBeCloseTo(1, 2);
  });

  test('is chosen only while the link is slower than the compressor', async () => {
    let idleMs = 0;
    const compressor = new Compressor(false, () => idleMs);
    async function countCompressed(megabytesPerSecond) {
      let count = 0;
      for (let packet = 0; packet < 500; packet++) {
        const { length } = compressor.compress([text], text.length, 'auto') ?? text;
        await compressor.timing(length, async () => void (idleMs += length / megabytesPerSecond / 1000));
        if (packet >= 400 && length < text.length) count += 1;
      }
      return count;
    }
    expect([await countCompressed(500), await countCompressed(5), await countCompressed(500)]).toEqual([
      0, 100, 0,
    ]);
  });
});
