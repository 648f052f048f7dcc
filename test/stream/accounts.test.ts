import { execFileSync } from 'node:child_process';
import { X509Certificate } from 'node:crypto';
import { hostname } from 'node:os';
import { readFileSync } from 'node:fs';
import { nkeys } from '@nats-io/transport-node';
import { expect, test } from 'vitest';
import { connectionOptions } from '../../src/remote/jetstream/connect.ts';
import { testNatsAccount } from '../../src/remote/jetstream/test-account.ts';
import { describeError } from '../../src/platform/errors.ts';
import { skidway } from '../support/command.ts';
import { parsed } from '../support/engine.ts';
import { startNats } from '../support/nats.ts';
import { requireProgram } from '../support/programs.ts';
import { Workspace } from '../support/workspace.ts';
import { writerConfig } from './support.ts';

const WORKS = /^NATS 2\..* has JetStream/;

test('logs in with a password or an NKey, and never repeats a secret', async (context) => {
  const space = new Workspace();
  const key = nkeys.createUser();
  const settings = `authorization { users: [{ user: edge, password: sesame }, { nkey: ${key.getPublicKey()} }] }`;
  const { account } = await startNats(context, space, { settings, client: { user: 'edge', pass: 'sesame' } });
  const attempt = (more) => testNatsAccount({ ...account, ...more }, space.root);
  expect(await attempt({ username: 'edge', password: 'sesame' })).toMatch(WORKS);
  expect(await attempt({ nkeySeed: `${Buffer.from(key.getSeed())}\r\n` })).toMatch(WORKS);
  await expect(attempt({ nkeySeed: 'SUWRONG' })).rejects.toThrow(/^nkeySeed is not the seed of an NKey$/);
  space.write('user.creds', 'nothing');
  await expect(attempt({ credentials: 'user.creds' })).rejects.toThrow(
    "user.creds holds no user's JWT and seed",
  );

  space.configure(writerConfig({ ...account, username: 'edge', password: 'guessed' }));
  const { code, stdout, stderr } = await skidway(space, ['check', '--connect']);
  expect([code, stdout + stderr]).toEqual([1, expect.stringMatching(/Authorization Violation/i)]);
  expect(stdout + stderr).not.toContain('guessed');
});

test('logs in with a token, and sends nothing to a server without the TLS that was asked for', async (context) => {
  const space = new Workspace();
  const { account } = await startNats(context, space, {
    settings: 'authorization { token: sesame }',
    client: { token: 'sesame' },
  });
  expect(await testNatsAccount({ ...account, token: 'sesame' }, space.root)).toMatch(WORKS);
  const servers = [account.servers[0].replace('nats:', 'tls:')];
  await expect(testNatsAccount({ ...account, servers, token: 'sesame' }, space.root)).rejects.toThrow(
    'Cannot connect',
  );
});

test("checks the server's certificate and its name, and shows its own", async (context) => {
  const space = new Workspace();
  const openssl = requireProgram(context, 'openssl');
  for (const name of ['ours', 'other']) {
    const args = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=${name} -addext subjectAltName=IP:127.0.0.1 -keyout ${name}.key -out ${name}.pem`;
    execFileSync(openssl, args.split(' '), { cwd: space.root, stdio: 'ignore' });
  }
  const [cert, key] = ['ours.pem', 'ours.key'].map(space.path);
  const { account } = await startNats(context, space, {
    settings: `tls { cert_file: "${cert}", key_file: "${key}", ca_file: "${cert}", verify: true }`,
    client: { tls: { caFile: cert, certFile: cert, keyFile: key, checkServerIdentity: () => undefined } },
  });
  const attempt = (more) => testNatsAccount({ ...account, ca: cert, cert, key, ...more }, space.root);
  expect(await attempt({})).toMatch(WORKS);
  for (const wrong of [{ ca: 'other.pem' }, { ca: undefined }])
    await expect(attempt(wrong)).rejects.toThrow('Cannot connect');
  expect(await attempt({ cert: undefined, key: undefined }).catch(describeError)).toMatch(
    /^Cannot connect.*cert/,
  );
  const { tls } = connectionOptions({ ...account, servers: ['tls://bus.example:4222'] }, space.root);
  const shown = new X509Certificate(readFileSync(cert)).toLegacyObject();
  expect(tls.checkServerIdentity('localhost', shown).message).toContain('bus.example');
});

test('reads a credentials file with any line ends', () => {
  const [space, key] = [new Workspace(), nkeys.createUser()];
  const block = (name, text) => `-----BEGIN ${name}-----\r\n${text} \r\n------END ${name}------`;
  space.write(
    'user.creds',
    `${block('NATS USER JWT', 'a.b.c')}\r\n\r\n${block('USER NKEY SEED', Buffer.from(key.getSeed()))}`,
  );
  const { authenticator } = connectionOptions({ servers: [], credentials: 'user.creds' }, space.root);
  expect(authenticator('nonce')).toMatchObject({ jwt: 'a.b.c', nkey: key.getPublicKey() });
});

test.for([
  [{ servers: 'nats://u:secret@127.0.0.1' }, 'in options of their own'],
  [{ servers: 'http://127.0.0.1' }, 'such as nats://bus:4222'],
  [{ servers: '127.0.0.1:1, 127.0.0.1:2' }, 'as a list'],
  [{ servers: '127.0.0.1', token: 't', nkeySeed: 's' }, 'choose one way'],
])('refuses the account %o', async ([account, message]) => {
  await expect(parsed(new Workspace(), writerConfig({ type: 'nats', ...account }))).rejects.toThrow(message);
});

test('the example configurations work together', async (context) => {
  const space = new Workspace();
  const { account } = await startNats(context, space);
  space.write('edge/logs/app.log', 'hello\n');
  for (const role of ['edge', 'writer']) {
    const yaml = readFileSync(new URL(`../../config/stream-${role}.yaml`, import.meta.url), 'utf8');
    space.write(`${role}/skidway.yaml`, yaml.replace('nats://127.0.0.1:4222', account.servers[0]));
    for (const command of ['run --once', 'check --connect'])
      expect(await skidway(space, [...command.split(' '), '-c', `${role}/skidway.yaml`])).toMatchObject({
        code: 0,
      });
  }
  expect(space.files('writer/out')).toEqual({ [`${hostname()}/all.log`]: 'app.log hello\n' });
});
