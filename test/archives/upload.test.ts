import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { gunzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { systemClock } from '../../src/platform/clock.ts';
import { Refused } from '../support/cloud.ts';
import { launch, skidway, startService } from '../support/command.ts';
import { runOnce, startEngine } from '../support/engine.ts';
import { startSshd } from '../support/hosts.ts';
import { startObjectStore } from '../support/object-store.ts';
import { seeded } from '../support/random.ts';
import { lines, rolling, simpleConfig, until, Workspace } from '../support/workspace.ts';

const TEXT = lines('n', 1, 300);

async function inBucket(space, type = 's3', prefix = 'logs') {
  const store = await startObjectStore(space, type);
  const objects = () => [...store.objects].map(([key, bytes]) => [key, bytes]);
  return {
    store,
    accounts: { far: store.account },
    upload: { account: 'far', to: `${type}://lake/${prefix}` },
    objects,
  };
}

const filesIn = (space) => () =>
  space.names('far').map((name) => [name, readFileSync(space.path(`far/${name}`))]);

const PLACES = {
  s3: (space) => inBucket(space),
  oss: (space) => inBucket(space, 'oss'),
  folder: async (space) => ({ accounts: {}, upload: { to: 'far' }, objects: filesIn(space) }),
  async sftp(space, context) {
    const { account } = await startSshd(context, space, { isWritable: true });
    return {
      accounts: { far: account },
      upload: { account: 'far', to: space.path('far') },
      objects: filesIn(space),
    };
  },
};

function configFor({ accounts, upload }, appender = {}, keepLocal = '0s') {
  return simpleConfig({
    accounts,
    appender: { ...rolling(500, '.gz'), ...appender, upload: { ...upload, keepLocal } },
  });
}

const indexIn = (key) => Number(/(\d+)\.log/.exec(key)[1]);
const archivesIn = ({ objects }) =>
  objects()
    .filter(([key]) => /app-\d+\.log/.test(key))
    .sort(([a], [b]) => indexIn(a) - indexIn(b));
const textIn = (place) =>
  archivesIn(place)
    .map(([key, bytes]) => (key.endsWith('.gz') ? gunzipSync(bytes) : bytes))
    .join('');

test.for(Object.keys(PLACES))(
  'each archive goes to %s once, where tail and verify reach it',
  async (kind, context) => {
    const space = new Workspace();
    const place = await PLACES[kind](space, context);
    space.configure(configFor(place, { fileIndex: 'max', maxFiles: 2 }));
    for (const half of [lines('n', 1, 150), lines('n', 151, 300)]) {
      space.append('logs/app.log', half);
      expect(await skidway(space, ['run', '--once', '-q'])).toMatchObject({ code: 0, stderr: '' });
    }
    expect([space.names(), textIn(place) + space.read('out/app.log')]).toEqual([['app.log'], TEXT]);
    expect(archivesIn(place)[0][0]).toMatch(/(^|\/)[\w.-]+-[\da-f]{16}\/app-1\.log\.gz$/);
    const catalogue = place
      .objects()
      .filter(([key]) => key.includes('catalogue'))
      .sort(([a], [b]) => (a < b ? -1 : 1));
    expect(catalogue.map(([, bytes]) => bytes).join('')).toBe(
      space.read('out/.app.log.skidway/catalogue-000001.jsonl'),
    );
    expect((await skidway(space, ['tail', '--all'])).stdout).toBe(TEXT);
    expect((await skidway(space, ['verify'])).code).toBe(0);
    const [[key, bytes]] = archivesIn(place);
    bytes[12] ^= 1;
    if (!place.store) space.write(`far/${key}`, bytes);
    expect(await skidway(space, ['verify'])).toMatchObject({
      code: 1,
      stdout: expect.stringMatching(/^damaged .*app-1/),
    });
  },
);

test('an outage shows as lag, no limit deletes meanwhile, and it is outlasted', async () => {
  const space = new Workspace();
  const place = await inBucket(space);
  const config = configFor(place, { fileIndex: 'max', maxFiles: 1, maxTotalSize: 1, maxAge: '1ms' });
  space.configure(config);
  space.write('logs/app.log', TEXT);
  const end = place.store.spoil(/./, new Refused(503, 'SlowDown'), Infinity);
  expect((await runOnce(space, config)).engine.summary().isHealthy).toBe(false);
  expect(space.output()).toBe(TEXT);
  const { engine } = await startEngine(space, config);
  expect(engine.status().appenders[0].details.uploadsWaiting).toBe(
    space.names().filter((name) => name.endsWith('.gz')).length,
  );
  end();
  await until(() =>
    expect([
      space.names().filter((name) => !name.startsWith('.')),
      engine.status().appenders[0].errors,
    ]).toEqual([['app.log'], []]),
  );
  expect(textIn(place) + space.read('out/app.log')).toBe(TEXT);
});

test('two outputs with the same names do not collide, and an object in the way is not overwritten', async () => {
  const [first, second] = [new Workspace(), new Workspace()];
  const place = await inBucket(first, 's3', 'env=prod/c++ (eu)/web%2D1');
  for (const space of [first, second]) {
    space.write('logs/app.log', 'a\nb\n');
    await runOnce(space, configFor(place, { sizeTrigger: 1 }));
  }
  const keys = archivesIn(place).map(([key]) => key);
  expect(keys).toEqual(
    Array(2).fill(expect.stringMatching(/^env=prod\/c\+\+ \(eu\)\/web%2D1\/[^/]+\/app-1\.log\.gz$/)),
  );
  const taken = keys[0].replace('app-1', 'app-2');
  place.store.objects.set(taken, Buffer.from('theirs'));
  first.append('logs/app.log', 'c\n');
  first.configure(configFor(place, { sizeTrigger: 1 }));
  expect((await skidway(first, ['run', '--once'])).code).toBe(0);
  expect([String(place.store.objects.get(taken)), (await skidway(first, ['tail', '--all'])).stdout]).toEqual([
    'theirs',
    'a\nb\nc\n',
  ]);
});

test.for([
  ['an error after status 200', () => ({ body: '   <Error><Code>InternalError</Code></Error>' })],
  ['an answer cut short', () => ({ body: '  <CompleteMultipartUploadResult><Key>' })],
  ['a lost answer', 'lose'],
] as const)('a large archive goes in parts, through %s', async ([, fault]) => {
  const space = new Workspace();
  const place = await inBucket(space);
  const text = `${randomBytes(9_000_000)
    .toString('hex')
    .replaceAll(/.{999}/g, '$&\n')}\nlast\n`;
  space.write('logs/app.log', text);
  place.store.spoil(/^POST .*uploadId/, fault);
  await runOnce(space, configFor(place, { filePattern: 'out/app-%i.log', sizeTrigger: '17MB' }), {
    clock: systemClock,
  });
  expect(place.store.calls.filter((call) => call.includes('partNumber=3')).length).toBeGreaterThan(1);
  expect([
    space.names(),
    archivesIn(place).length,
    textIn(place) + space.read('out/app.log') === text,
  ]).toEqual([['app.log'], 1, true]);
  expect(place.store.uploads.size).toBe(0);
});

test('a key that may only put uploads once through a lost answer, and a reader is told what it lacks', async () => {
  const space = new Workspace();
  const place = await inBucket(space);
  place.store.isPutOnly = true;
  place.store.spoil(/^PUT .*app-2/, 'lose');
  space.configure(configFor(place));
  space.write('logs/app.log', TEXT);
  expect((await skidway(space, ['run', '--once'])).code).toBe(0);
  expect(textIn(place) + space.read('out/app.log')).toBe(TEXT);
  for (const args of [['verify'], ['tail', '--all']])
    expect(await skidway(space, args)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('GetObject'),
    });
  expect((await skidway(space, ['verify', '--local'])).code).toBe(0);
});

test('kills at any moment leave each record once, across disk and bucket', async () => {
  const space = new Workspace();
  const [place, random] = [await inBucket(space), seeded(22)];
  space.configure(configFor(place, { fileIndex: 'min', maxFiles: 3 }));
  for (let kill = 0; kill < 12; kill++) {
    const service = await startService(space);
    const calls = place.store.calls.length + 1 + random.below(12);
    space.append('logs/app.log', lines('n', kill * 400 + 1, kill * 400 + 400));
    await until(() => expect(place.store.calls.length).toBeGreaterThan(calls - 6));
    await service.kill('SIGKILL');
  }
  expect((await skidway(space, ['run', '--once'])).code).toBe(0);
  expect(textIn(place) + space.read('out/app.log')).toBe(lines('n', 1, 4800));
  expect((await skidway(space, ['verify'])).code).toBe(0);
});

describe('with no key in the account', () => {
  const KEY = {
    AccessKeyId: 'lent',
    SecretAccessKey: 'lent-secret',
    Token: 'lent-token',
    Expiration: '2099-01-01T00:00:00Z',
  };
  const members = Object.entries({ ...KEY, SessionToken: KEY.Token })
    .map(([name, value]) => `<${name}>${value}</${name}>`)
    .join('');
  /** Stands in for both the instance's metadata service and STS. */
  const answerTo = ({ method, url }) => {
    if (method === 'POST')
      return `<AssumeRoleWithWebIdentityResponse><AssumeRoleWithWebIdentityResult><Credentials>${members}</Credentials></AssumeRoleWithWebIdentityResult></AssumeRoleWithWebIdentityResponse>`;
    return url.endsWith('/role') ? JSON.stringify(KEY) : 'role';
  };

  test.for([
    [
      'the environment',
      () => ({
        AWS_ACCESS_KEY_ID: 'lent',
        AWS_SECRET_ACCESS_KEY: 'lent-secret',
        AWS_SESSION_TOKEN: 'lent-token',
      }),
    ],
    ['a profile', () => ({ AWS_PROFILE: 'logs' })],
    [
      'a web identity',
      (url) => ({
        AWS_WEB_IDENTITY_TOKEN_FILE: 'jwt',
        AWS_ROLE_ARN: 'arn:aws:iam::1:role/logs',
        AWS_ENDPOINT_URL_STS: url,
      }),
    ],
    [
      'an instance role',
      (url) => ({ AWS_EC2_METADATA_DISABLED: '', AWS_EC2_METADATA_SERVICE_ENDPOINT: url }),
    ],
    ['nowhere', () => ({})],
  ] as const)('keys come from %s', async ([source, environmentFor]) => {
    const space = new Workspace();
    const place = await inBucket(space);
    await using lender = createServer((request, response) => response.end(answerTo(request)));
    await once(lender.listen(0, '127.0.0.1'), 'listening');
    place.store.keys.set('lent', { secret: KEY.SecretAccessKey, token: KEY.Token });
    const { type, endpoint, region } = place.store.account;
    space.configure(configFor({ ...place, accounts: { far: { type, endpoint, region } } }));
    space.write('logs/app.log', TEXT);
    space.write('jwt', 'token');
    space.write(
      '.aws/credentials',
      '[logs]\naws_access_key_id=lent\naws_secret_access_key=lent-secret\naws_session_token=lent-token\n',
    );
    const environment = {
      HOME: space.root,
      AWS_EC2_METADATA_DISABLED: 'true',
      ...environmentFor(`http://127.0.0.1:${lender.address().port}`),
    };
    const run = launch(
      space,
      ['run', '--once'],
      ['env', '-i', ...Object.entries(environment).map((pair) => pair.join('='))],
    );
    expect(await run.exited, run.stderr).toBe(source === 'nowhere' ? 1 : 0);
    expect(source === 'nowhere' ? run.stderr : textIn(place) + space.read('out/app.log')).toContain(
      source === 'nowhere' ? 'no keys were found' : TEXT,
    );
  });
});
