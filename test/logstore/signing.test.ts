// Each expected signature is one that the service's maker publishes, in its documentation or its client's tests.
import { expect, test } from 'vitest';
import { escapePath, subdomain } from '../../src/remote/cloud-request.ts';
import { signDlf4, signOss, signS3, signSlsV1, signSlsV4 } from '../../src/remote/signing.ts';

const at = (time, region, id, secret, token?) => ({
  nowMs: Date.parse(time),
  region,
  keys: { id, secret, token },
});

test('SLS version 1', () => {
  const headers = {
    date: 'Mon, 3 Jan 2010 08:33:47 GMT',
    'x-log-apiversion': '0.6.0',
    'x-log-bodyrawsize': '0',
  };
  const signing = at('2010-01-03', '', 'mockAccessKeyID', 'mockAccessKeySecret');
  expect(signSlsV1({ method: 'GET', path: '/logstores', headers }, signing).headers.authorization).toBe(
    'LOG mockAccessKeyID:Rwm6cTKzoti4HWoe+GKcb6Kv07E=',
  );
});

const body = Buffer.from('adasd= -asd zcas');
const busy = {
  headers: { hello: 'world', 'x-log-test': 'het123', 'x-acs-ppp': 'dds' },
  query: { ' abc': 'efg', ' agc ': '', '': 'efg', 'A-bc': 'eFg' },
};
const awkward = {
  path: '/logstores/hello/a+*~bb/cc',
  query: { ...busy.query, 'abs-ij*asd/vc': 'a~js+d ada', 'a abAas123/vc': 'a~jdad a2ADFs+d ada' },
};

test.for([
  ['8a10a5e723cb2e75964816de660b2c16a58af8bc0261f7f0722d832468c76ce8', 'cn-shanghai', { body }],
  ['a98f5632e93836e63839cd836a54055f480020a9364ca944e2d34f2eb9bf1bed', 'cn-hangzhou', { ...busy, body }],
  ['5a66d8f8051983e0e9d08e0f960ef9252ef971eead5bb5c7acec8617a2eb2701', 'cn-hangzhou', busy],
  [
    'd92741852500791d662a8d469ff61627c0559ecd86c3f59b7bf6772b6c62666a',
    'cn-hangzhou',
    { ...busy, method: 'GET' },
  ],
  [
    '2c204068e961a8813a6bcf7ac422f7fa6e9bf9a5da493e0165dfe100854d18ff',
    'cn-hangzhou',
    { ...busy, ...awkward, body },
  ],
])('SLS version 4: %s', ([signature, region, request]) => {
  const signing = at('2022-08-08T03:23:30Z', region, 'acsddda21dsd', 'zxasdasdasw2');
  expect(
    signSlsV4({ method: 'POST', path: '/logstores', headers: {}, ...request }, signing).headers.authorization,
  ).toBe(
    `SLS4-HMAC-SHA256 Credential=acsddda21dsd/20220808/${region}/sls/aliyun_v4_request,Signature=${signature}`,
  );
});

test('OSS version 4', () => {
  const request = {
    method: 'PUT',
    path: escapePath('/1234+-/123/1.txt'),
    query: {
      param1: 'value1',
      '+param1': 'value3',
      '|param1': 'value4',
      '+param2': '',
      '|param2': '',
      param2: '',
    },
    headers: { 'x-oss-head1': 'value', abc: 'value', 'content-type': 'text/plain' },
  };
  expect(
    signOss(request, at('2023-12-16T16:20:57Z', 'cn-hangzhou', 'ak', 'sk'), 'bucket').headers.authorization,
  ).toBe(
    'OSS4-HMAC-SHA256 Credential=ak/20231216/cn-hangzhou/oss/aliyun_v4_request,Signature=e21d18daa82167720f9b1047ae7e7f1ce7cb77a31e8203a7d5f4624fa0284afe',
  );
});

test('DLF version 4', () => {
  const request = {
    method: 'POST',
    path: '/v1/paimon/databases',
    query: { k2: 'v2', k1: 'v1' },
    headers: { 'content-type': 'application/json' },
    body: Buffer.from('{"name":"database","options":{"a":"b"}}'),
  };
  const signing = at(
    '2023-12-03T12:12:12Z',
    'cn-hangzhou',
    'access-key-id',
    'access-key-secret',
    'securityToken',
  );
  expect(signDlf4(request, signing).headers.authorization).toBe(
    'DLF4-HMAC-SHA256 Credential=access-key-id/20231203/cn-hangzhou/DlfNext/aliyun_v4_request,Signature=c72caf1d40b55b1905d891ee3e3de48a2f8bebefa7e39e4f277acc93c269c5e3',
  );
});

test.for([
  [
    'f0e8bdb87c964420e857bd35b5d6ed310bd44f0170aba48dd91039c6036bdb41',
    { path: '/test.txt' },
    { range: 'bytes=0-9' },
  ],
  [
    '34b48302e7b5fa45bde8084f4b7868a86f0a534bc59db6670ed5711ef69dc6f7',
    { path: '/', query: { prefix: 'J', 'max-keys': '2' } },
    {},
  ],
])('S3 version 4: %s', ([signature, request, more]) => {
  const signing = at('2013-05-24', 'us-east-1', 'EXAMPLE', 'wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY');
  const headers = { host: 'examplebucket.s3.amazonaws.com', ...more };
  expect(signS3({ method: 'GET', headers, ...request }, signing).headers.authorization).toContain(
    `,Signature=${signature}`,
  );
});

test.for([
  [
    'https://cn-hangzhou.log.aliyuncs.com',
    'https://shop.cn-hangzhou.log.aliyuncs.com',
    'shop.cn-hangzhou.log.aliyuncs.com',
  ],
  ['http://[::1]:81', 'http://[::1]:81', 'shop.[::1]:81'],
  ['http://localhost:81', 'http://localhost:81', 'shop.localhost:81'],
])('a project at %s', ([endpoint, origin, host]) => {
  expect(subdomain(endpoint, 'shop')).toEqual({ origin, host });
});
