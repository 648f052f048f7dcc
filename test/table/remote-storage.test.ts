import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { MockAgent } from 'undici';
import { describe, expect, test } from 'vitest';
import { accountOptions } from '../../src/remote/accounts/options.ts';
import { regionIn } from '../../src/remote/exchange.ts';
import { callObjects } from '../../src/remote/objects/request.ts';
import { openObjectStorage } from '../../src/appenders/table/remote/object-storage.ts';
import { Unreachable } from '../../src/remote/unreachable.ts';
import { testLakeAccount } from '../../src/appenders/table/test-account.ts';
import { systemClock } from '../../src/platform/clock.ts';
import { Refused } from '../support/cloud.ts';
import { startObjectStore } from '../support/object-store.ts';
import { requireProgram } from '../support/programs.ts';
import { until, Workspace } from '../support/workspace.ts';

const AWKWARD = ['day=a%2Fb', 'a b+c&d<e', "é (1)*!'~=?#"];
const bytes = (text) => Buffer.from(text);
const failureOf = (promise) =>
  promise.then(
    () => expect.unreachable(),
    (error) => error,
  );

async function setUp(type) {
  const space = new Workspace();
  const store = await startObjectStore(space, type);
  const open = (changes = {}, warehouse = `${type}://lake/w`) => {
    const account = accountOptions.parse({ ...store.account, ...changes });
    const storage = openObjectStorage(account, warehouse, { baseDir: space.root, clock: systemClock });
    space.cleanUps.push(() => storage.close());
    return storage;
  };
  return { space, store, open };
}

describe.for(['s3', 'oss'])('%s', (type) => {
  const secretOption = type === 's3' ? 'secretAccessKey' : 'accessKeySecret';

  test('reads, writes, lists and deletes files of any name, with a temporary key', async () => {
    const { store, open } = await setUp(type);
    store.keys.get('owner').token = 'token/+=';
    store.pageSize = 2;
    store.objects.set('w/top/', bytes(''));
    const storage = open();
    for (const name of AWKWARD) {
      await storage.write(`top/${name}/${name}`, bytes(name));
      await storage.write(`top/${name}.x`, bytes(''));
      expect(store.objects.get(`w/top/${name}/${name}`)).toEqual(bytes(name));
      expect(await storage.read(`top/${name}/${name}`)).toEqual(bytes(name));
      expect(await storage.list(`top/${name}`)).toEqual([{ name, isFolder: false }]);
    }
    expect(new Set(await storage.list('top'))).toEqual(
      new Set(
        AWKWARD.flatMap((name) => [
          { name, isFolder: true },
          { name: `${name}.x`, isFolder: false },
        ]),
      ),
    );
    expect(await storage.list('')).toEqual([{ name: 'top', isFolder: true }]);
    expect(await storage.list('none')).toEqual([]);
    await storage.delete(`top/${AWKWARD[0]}.x`);
    await storage.delete('none');
    expect(await storage.read(`top/${AWKWARD[0]}.x`)).toBeUndefined();
  });

  test('lets one of several writers create a file, and leaves nothing else', async () => {
    const { store, open } = await setUp(type);
    const won = await Promise.all([0, 1, 2, 3].map((writer) => open().create('s/1', bytes(`${writer}`))));
    expect(won.filter(Boolean)).toHaveLength(1);
    expect([...store.objects]).toEqual([['w/s/1', bytes(`${won.indexOf(true)}`)]]);
  });

  test('creates nothing on a server that would overwrite', async () => {
    const { store, open } = await setUp(type);
    store.alwaysOverwrites = true;
    await expect(open().create('s/1', bytes('x'))).rejects.toThrow('commits could be lost');
    expect(store.objects.size).toBe(0);
  });

  test.for([
    'lose',
    'lose-503',
    'drop',
    new Refused(503, 'SlowDown'),
    new Refused(409, 'ConditionalRequestConflict'),
  ])('leaves the outcome open after %s', async (how) => {
    const { store, open } = await setUp(type);
    const storage = open();
    for (const pattern of [/^PUT .*tmp$/, /^PUT .*s\/1$/]) {
      store.spoil(pattern, how);
      await expect(storage.create('s/1', bytes('x'))).rejects.toThrow(Unreachable);
    }
    expect(await storage.create('s/1', bytes('x'))).toBe(how !== 'lose' && how !== 'lose-503');
    expect([...store.objects.keys()]).toEqual(['w/s/1']);
  });

  test('never takes a refusal or a strange answer for a missing file', async () => {
    const { store, open } = await setUp(type);
    await expect(open({}, `${type}://pond`).read('a')).rejects.toThrow('Create the bucket');
    await expect(open({ region: 'eu-west-1' }).read('a')).rejects.toThrow("Set the account's region");
    store.spoil(/./, () => ({ status: 404, body: '<html>Not here' }));
    await expect(open().read('a')).rejects.toThrow('status 404');
    store.spoil(/./, () => ({ body: '<html/>' }));
    await expect(open().list('a')).rejects.toThrow('cannot be read');
  });

  test('says that a secret is wrong, and quotes no token', async () => {
    const { store, open } = await setUp(type);
    store.keys.get('owner').token = 'tok3n';
    const error = await failureOf(open({ [secretOption]: 'wrong' }).read('a'));
    expect(error).not.toBeInstanceOf(Unreachable);
    expect(error.message).toMatch(/security-token:\(hidden\).*Check the key's secret$/);
  });

  test('ends a call that is under way as it closes', async () => {
    const { store, open } = await setUp(type);
    const storage = open();
    store.spoil(/./, 'hang');
    const failure = failureOf(storage.read('a'));
    await until(() => expect(store.calls).toHaveLength(1));
    await storage.close();
    expect(await failure).toBeInstanceOf(Unreachable);
  });

  test('tests an account', async () => {
    const { store } = await setUp(type);
    const tested = (changes = {}) =>
      testLakeAccount(accountOptions.parse({ ...store.account, ...changes }), '/');
    expect(await tested()).toBe('Buckets that the key can see: 1.');
    await expect(tested({ accessKeyId: 'stranger' })).rejects.toThrow('Check accessKeyId');
    store.keys.get('owner').prefix = 'w/';
    expect(await tested()).toContain('may not list buckets');
  });
});

test('a warehouse may be written loosely, but must suit its account', async () => {
  const { open } = await setUp('s3');
  expect(open({}, 'S3://lake//a b/').location).toBe('s3://lake/a b');
  expect(open({}, 's3://lake').location).toBe('s3://lake');
  for (const warehouse of ['oss://lake/w', 's3://lake/../w', 's3://la@ke/w'])
    expect(() => open({}, warehouse)).toThrow('write s3://BUCKET/PREFIX');
});

test.for([
  [{ region: 'eu-west-1' }, 'logs', 'https://logs.s3.eu-west-1.amazonaws.com/k'],
  [{}, 'my.logs', 'https://s3.us-east-1.amazonaws.com/my.logs/k'],
  [{ endpoint: 'store.example:9000' }, 'logs', 'https://store.example:9000/logs/k'],
  [{ endpoint: 'store.example', pathStyle: false }, 'logs', 'https://logs.store.example/k'],
])('an S3 account with %o addresses the bucket %s as %s', async ([options, bucket, url]) => {
  const account = accountOptions.parse({ type: 's3', accessKeyId: 'a', secretAccessKey: 'b', ...options });
  const client = new MockAgent();
  client.disableNetConnect();
  const { origin, pathname } = new URL(url);
  client.get(origin).intercept({ path: pathname }).reply(200, url);
  expect((await callObjects(client, account, { method: 'GET', bucket, key: 'k' }, 0)).body.toString()).toBe(
    url,
  );
});

test.for([
  ['oss-cn-hangzhou.aliyuncs.com', 'cn-hangzhou'],
  ['oss-ap-southeast-1-internal.aliyuncs.com', 'ap-southeast-1'],
  ['cn-beijing-vpc.dlf.aliyuncs.com', 'cn-beijing'],
  ['dlfnext.us-west-1.aliyuncs.com', 'us-west-1'],
  ['oss-accelerate.aliyuncs.com', undefined],
])('the region of %s is %s', ([host, region]) => {
  expect(regionIn(`https://${host}`)).toBe(region);
});

test("the S3 stand-in agrees with rclone's client, and refuses it a wrong secret", async (context) => {
  const rclone = requireProgram(context, 'rclone');
  const { space, store, open } = await setUp('s3');
  store.pageSize = 1;
  for (const name of AWKWARD.slice(0, 2)) await open().write(`${name}/f`, bytes(name));
  const run = (secret, ...args) => {
    const options = {
      provider: 'Other',
      endpoint: store.url,
      region: store.region,
      'list-version': 2,
      'access-key-id': 'owner',
      'secret-access-key': secret,
    };
    const flags = Object.entries(options).map(([name, value]) => `--s3-${name}=${value}`);
    return promisify(execFile)(rclone, [...flags, '--retries=1', ...args], { env: { HOME: space.root } });
  };
  const secret = store.account.secretAccessKey;
  expect((await run(secret, 'lsf', ':s3:lake/w')).stdout).toBe('a b+c&d<e/\nday=a%2Fb/\n');
  expect((await run(secret, 'cat', `:s3:lake/w/${AWKWARD[1]}/f`)).stdout).toBe(AWKWARD[1]);
  await expect(run('wrong', 'lsf', ':s3:lake')).rejects.toThrow('SignatureDoesNotMatch');
});
