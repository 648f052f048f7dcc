// The stand-in is only as good as its likeness to the service, so Alibaba's own client must get along with it.
import dns from 'node:dns';
import { createRequire } from 'node:module';
import { expect, onTestFinished, test, vi } from 'vitest';
import { encodeGroup } from '../support/sls.ts';
import { setUp } from './support.ts';

const sdk = createRequire(import.meta.url)('@alicloud/sls20201230');

function clientOf(sls, signatureVersion, accessKeySecret = sls.keys.secret) {
  // The client puts the project before the host. Whatever it asks for is the stand-in.
  const lookup = vi
    .spyOn(dns, 'lookup')
    .mockImplementation((_, { all }, done) =>
      all ? done(null, [{ address: '127.0.0.1', family: 4 }]) : done(null, '127.0.0.1', 4),
    );
  onTestFinished(() => lookup.mockRestore());
  return new sdk.default({
    accessKeyId: sls.keys.id,
    accessKeySecret,
    securityToken: sls.keys.token,
    endpoint: `localhost:${new URL(sls.url).port}`,
    protocol: 'http',
    regionId: sls.region,
    signatureVersion,
  });
}

/** Its `pullLogs` leaves out the project and reads protobuf as JSON, so this is the general call beneath that one. */
const pull = (client, query) =>
  client.execute(
    {
      action: 'PullLogs',
      pathname: '/logstores/app/shards/0?type=log',
      method: 'GET',
      authType: 'AK',
      style: 'ROA',
      bodyType: 'byte',
    },
    { hostMap: { project: 'shop' }, query, headers: { accept: 'application/x-protobuf' } },
    {},
  );

test.for(['v1', 'v4'])("Alibaba's client lists, seeks and pulls with signature %s", async (version) => {
  const { sls, put } = await setUp({ shards: 1 });
  sls.keys.token = 'STS+token/1=';
  put(1, { arrivalMs: 1000 });
  put(3, { arrivalMs: 2000 });
  sls.split(0);
  const client = clientOf(sls, version);
  const cursorAt = async (from) =>
    (await client.getCursor('shop', 'app', '0', new sdk.GetCursorRequest({ from }))).body.cursor;

  expect((await client.listLogStores('shop', new sdk.ListLogStoresRequest())).body.total).toBe(1);
  const { body: shards } = await client.listShards('shop', 'app');
  expect(shards.map(({ shardID, status }) => `${shardID} ${status}`)).toEqual([
    '2 readwrite',
    '1 readwrite',
    '0 readonly',
  ]);

  const time = new sdk.GetCursorTimeRequest({ cursor: await cursorAt('2') });
  expect((await client.getCursorTime('shop', 'app', '0', time)).body.cursorTime).toBe('2');

  const first = await pull(client, { cursor: await cursorAt('2'), count: '2' });
  expect(first.body).toEqual(Buffer.concat(['1', '2'].map((n) => encodeGroup([{ n }], { time: 2 }))));
  const rest = await pull(client, { cursor: first.headers['x-log-cursor'], count: '9' });
  expect(rest.headers).toMatchObject({ 'x-log-count': '1', 'x-log-cursor': await cursorAt('end') });

  await expect(client.listShards('shop', 'other')).rejects.toMatchObject({ code: 'LogStoreNotExist' });
  await expect(clientOf(sls, version, 'wrong').listShards('shop', 'app')).rejects.toMatchObject({
    code: 'SignatureNotMatch',
  });
});
