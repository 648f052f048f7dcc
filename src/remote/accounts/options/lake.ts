import * as z from 'zod';
import { choice, parsedBy } from '../../../platform/options.ts';
import { accountBasics, accountName, httpUrl, secret, trustedCertificates } from './parts.ts';

/** A server's origin. Cloud consoles show a bare host name, which means HTTPS. */
export const endpoint = parsedBy((text) => {
  const url = URL.parse(text.includes('://') ? text : `https://${text.trim()}`);
  if (!url || !['http:', 'https:'].includes(url.protocol) || url.href !== `${url.origin}/`)
    throw new Error('write a host name, or http:// or https:// with a host and nothing after it');
  return url.origin;
});

export const regionName = z.string().regex(/^[\w-]+$/, { error: 'write the id of a region, with no spaces' });

const accessKeyId = z.string().trim().min(1).describe('The id of the access key.');
const keySecret = secret.describe('The secret of the access key.');
const temporaryToken = secret.optional().describe('The token that comes with a temporary key.');

export const alibabaKeys = { accessKeyId, accessKeySecret: keySecret, securityToken: temporaryToken };

export const s3Account = z
  .strictObject({
    type: z.literal('s3'),
    ...accountBasics,
    endpoint: endpoint.optional().describe("Default: Amazon's, in `region`."),
    region: regionName.default('us-east-1').describe("The bucket's region."),
    accessKeyId: accessKeyId
      .optional()
      .describe(
        'The id of the access key. Default: the standard AWS chain of environment, profile, web identity and instance role.',
      ),
    secretAccessKey: keySecret.optional(),
    sessionToken: temporaryToken,
    profile: z
      .string()
      .optional()
      .describe("The profile in AWS's files, in place of a key. Default: `AWS_PROFILE`."),
    pathStyle: z
      .boolean()
      .optional()
      .describe("Name the bucket in the path, not in the host. Default: true, except at Amazon's endpoints."),
    ca: trustedCertificates,
  })
  .refine(
    ({ accessKeyId: id, secretAccessKey, sessionToken }) =>
      id ? secretAccessKey : !(secretAccessKey ?? sessionToken),
    {
      error: 'give both accessKeyId and secretAccessKey, or neither',
    },
  )
  .refine(({ accessKeyId: id, profile }) => !(id && profile), { error: 'give either a key or a profile' })
  .describe(
    'Amazon S3 or a server like it, for uploads and tables. It must honour `If-None-Match` on writes.',
  );

export const ossAccount = z
  .strictObject({
    type: z.literal('oss'),
    ...accountBasics,
    endpoint: endpoint.describe('Without the bucket, such as `oss-cn-hangzhou.aliyuncs.com`.'),
    region: regionName.optional().describe("The bucket's region. Default: the one that `endpoint` names."),
    ...alibabaKeys,
    ca: trustedCertificates,
  })
  .describe('Alibaba Cloud Object Storage Service, for uploads and tables.');

export const catalogAccount = z
  .strictObject({
    type: z.literal('catalog'),
    ...accountBasics,
    url: httpUrl.describe('The REST catalog, such as `https://dlfnext.cn-hangzhou.aliyuncs.com`.'),
    catalog: z.string().min(1).describe('The name of the catalog, which Paimon calls its warehouse.'),
    token: secret.optional().describe('A bearer token. For DLF, give an access key instead.'),
    accessKeyId: accessKeyId.optional(),
    accessKeySecret: keySecret.optional(),
    securityToken: temporaryToken,
    signature: choice('dlf4', 'openapi')
      .optional()
      .describe('How an access key signs. Default: `openapi` for `dlfnext` hosts, else `dlf4`.'),
    region: regionName
      .optional()
      .describe('For `dlf4`, and for the OSS keys that it hands out. Default: the one that `url` names.'),
    ossEndpoint: endpoint
      .optional()
      .describe(
        "The OSS endpoint to use with those keys. Default: the catalog's, which may be reachable only inside Alibaba's network.",
      ),
    storage: accountName('s3', 'oss')
      .optional()
      .describe("The account that writes tables' files. Default: the keys that the catalog hands out."),
    ca: trustedCertificates,
  })
  .refine(({ accessKeyId: id, accessKeySecret }) => (id === undefined) === (accessKeySecret === undefined), {
    error: 'give both accessKeyId and accessKeySecret, or neither',
  })
  .refine(({ token, accessKeyId: id }) => (token === undefined) !== (id === undefined), {
    error: 'give either token, or accessKeyId and accessKeySecret',
  })
  .refine(
    ({ token, securityToken, signature, region }) => !(token && (securityToken ?? signature ?? region)),
    {
      error: 'securityToken, signature and region go with an access key, not with token',
    },
  )
  .refine(({ ossEndpoint, storage }) => !(ossEndpoint && storage), {
    path: ['ossEndpoint'],
    error: 'the storage account has its own endpoint: remove one of the two',
  })
  .describe('A Paimon REST catalog, such as Alibaba Cloud Data Lake Formation (DLF), for tables.');
