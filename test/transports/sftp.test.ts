import { execFileSync } from 'node:child_process';
import { generateKeyPairSync } from 'node:crypto';
import { once } from 'node:events';
import ssh2 from 'ssh2';
import { expect, test } from 'vitest';
import { makeSshKey, startProxy, startSshd } from '../support/hosts.ts';
import { requireProgram } from '../support/programs.ts';
import { lines, Workspace } from '../support/workspace.ts';
import { failureOf, open, pathsOf, readAll, withoutPrivileges, writeGuardedLogs } from './support.ts';

const LOGGED_IN = 'no failure';
const loggingIn = (space, account, route?) =>
  failureOf(open(space, account, route).then((transport) => transport.greet()));

test('verifies the host key against known_hosts as OpenSSH writes it', async (context) => {
  const space = new Workspace();
  const { account, port, hostKeys } = await startSshd(context, space, {
    hostKeyTypes: ['ed25519', 'ecdsa', 'rsa'],
  });
  const name = `[127.0.0.1]:${port}`;
  const stranger = makeSshKey(context, space, 'stranger');
  const knowing = (text) => (
    space.write('known', text),
    loggingIn(space, { ...account, knownHosts: 'known' })
  );

  for (const key of Object.values(hostKeys)) expect(await knowing(`${name} ${key}\n`)).toBe(LOGGED_IN);
  const hashed = execFileSync(requireProgram(context, 'ssh-keyscan'), ['-H', '-p', port, '127.0.0.1'], {
    stdio: 'pipe',
    encoding: 'utf8',
  });
  expect(hashed).toMatch(/^\|1\|/m);
  expect(await knowing(hashed)).toBe(LOGGED_IN);
  expect(
    await knowing(
      `\ufeff  web,${name}\t${hostKeys.ed25519} a note\r\n# old\r\n${name} ${stranger}\r\nbroken`,
    ),
  ).toBe(LOGGED_IN);
  expect(await knowing(`127.0.0.? ${hostKeys.ecdsa}`)).toBe(LOGGED_IN);

  expect(await knowing(`${name} ${stranger}\n127.0.0.1 ${hostKeys.ed25519}`)).toMatch(
    /SHA256:\S+ is not the one in/,
  );
  expect(await knowing(`${name} ${hostKeys.rsa}\n@revoked * ${hostKeys.rsa}`)).toContain('is revoked');
  for (const text of [
    '',
    `[127.0.0.1]:1 ${hostKeys.rsa}`,
    `*,!*127.* ${hostKeys.rsa}`,
    `# ${name} ${hostKeys.rsa}`,
  ])
    expect(await knowing(text)).toContain(`has no key for ${name}: add what \`ssh-keyscan`);
  expect(await knowing(`@cert-authority * ${hostKeys.ed25519}`)).toContain(
    '@cert-authority is not supported',
  );
  expect(await loggingIn(space, { ...account, knownHosts: 'none' })).toContain('cannot read');
});

test('logs in with keys of each type, and says what is wrong with one', async (context) => {
  const space = new Workspace();
  const { account, port } = await startSshd(context, space);
  for (const type of ['rsa', 'ecdsa']) {
    const key = makeSshKey(context, space, type, type);
    expect(await loggingIn(space, { ...account, privateKey: type })).toContain('refused the login');
    space.append('sshd/authorized_keys', `${key}\n`);
    space.write(type, `\ufeff${space.read(type).replaceAll('\n', ' \r\n')}`);
    expect(await loggingIn(space, { ...account, privateKey: type })).toBe(LOGGED_IN);
  }
  space.append('sshd/authorized_keys', `${makeSshKey(context, space, 'locked', 'ed25519', 'open sesame')}\n`);
  expect(await loggingIn(space, { ...account, privateKey: 'locked' })).toContain('no passphrase given');
  expect(await loggingIn(space, { ...account, privateKey: 'locked', passphrase: 'open sesame' })).toBe(
    LOGGED_IN,
  );
  expect(await loggingIn(space, { ...account, privateKey: 'rsa.pub' })).toContain('is a public key');
  expect(
    await loggingIn(space, { ...account, host: undefined, port: 1 }, { host: `127.0.0.1:${port}` }),
  ).toBe(LOGGED_IN);
});

test('takes a key in PKCS#8, and names a certificate as the cause of a refusal', async (context) => {
  const space = new Workspace();
  const { account } = await startSshd(context, space);
  const keygen = (...args) => execFileSync('ssh-keygen', ['-q', ...args], { cwd: space.root, stdio: 'pipe' });
  for (const [type, passphrase] of [
    ['rsa', undefined],
    ['ecdsa', 'open sesame'],
  ]) {
    space.append('sshd/authorized_keys', `${makeSshKey(context, space, type, type)}\n`);
    keygen('-p', '-m', 'PKCS8', '-N', passphrase ?? '', '-f', type);
    expect(space.read(type)).toMatch(/BEGIN (ENCRYPTED )?PRIVATE KEY/);
    expect(await loggingIn(space, { ...account, privateKey: type, passphrase })).toBe(LOGGED_IN);
  }
  expect(await loggingIn(space, { ...account, privateKey: 'ecdsa' })).toContain('give passphrase');
  space.write('ed', generateKeyPairSync('ed25519').privateKey.export({ type: 'pkcs8', format: 'pem' }));
  expect(await loggingIn(space, { ...account, privateKey: 'ed' })).toContain('ed25519 key in PKCS#8');

  for (const name of ['authority', 'signed']) makeSshKey(context, space, name);
  keygen('-s', 'authority', '-I', 'id', 'signed.pub');
  for (const privateKey of ['signed', 'signed-cert.pub'])
    expect(await loggingIn(space, { ...account, privateKey })).toContain(
      'cannot log in with an SSH certificate',
    );
});

// OpenSSH checks passwords only against the system's own users.
test.for(['password', 'keyboard-interactive'])(
  'gives a password by %s, and only to a known host',
  async (method, context) => {
    const space = new Workspace();
    const hostKey = makeSshKey(context, space, 'host');
    const heard = [];
    const server = new ssh2.Server({ hostKeys: [space.read('host')] }, (client) => {
      client
        .on('error', () => {})
        .on('authentication', (attempt) => {
          const hear = (words) => (heard.push(words), attempt.reject([]));
          if (attempt.method !== method) attempt.reject([method]);
          else if (method === 'password') hear(attempt.password);
          else attempt.prompt('Password: ', ([answer]) => hear(answer));
        });
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    space.cleanUps.push(() => server.close());
    const account = {
      type: 'sftp',
      host: '127.0.0.1',
      port: server.address().port,
      username: 'logs',
      password: 'words',
      knownHosts: 'known',
    };
    space.write('known', `127.0.0.1 ${makeSshKey(context, space, 'stranger')}`);
    expect([await loggingIn(space, account), heard]).toEqual([expect.stringContaining('is not the one'), []]);
    space.write('known', `127.0.0.1 ${hostKey}`);
    expect([await loggingIn(space, account), heard]).toEqual([
      expect.stringContaining('refused the login'),
      ['words'],
    ]);
  },
);

test('goes through a proxy, and compresses when told to', async (context) => {
  const space = new Workspace();
  const { account, port } = await startSshd(context, space);
  const proxies = [(await startProxy(space, [port])).account];
  const text = lines('a', 1, 50_000);
  space.write('logs/a.log', text);
  const transport = await open(space, { ...account, compression: 'always' }, { proxies });
  const [{ bytes }] = await readAll(transport, { path: space.path('logs') }, [{ path: 'a.log' }]);
  expect(bytes.toString() === text).toBe(true);
  expect(transport.wireBytes).toBeLessThan(bytes.length / 2);
});

test('tells what is unreadable from what is empty', async (context) => {
  const space = new Workspace();
  writeGuardedLogs(space);
  const { account } = await startSshd(context, space, { wrapper: withoutPrivileges(context) });
  const transport = await open(space, account);
  const folder = { path: space.path('logs') };
  const { files, unreadable } = await transport.list(folder);
  expect([pathsOf(files), pathsOf(unreadable)]).toEqual([
    ['open/a', 'secret'],
    ['dim', 'shut'],
  ]);
  expect((await readAll(transport, folder, [{ path: 'secret' }]))[0].reason).toBe('permission is denied');
});
