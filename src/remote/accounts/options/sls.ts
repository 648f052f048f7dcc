import * as z from 'zod';
import { choice } from '../../../platform/options.ts';
import { alibabaKeys, endpoint, regionName } from './lake.ts';
import { accountBasics, trustedCertificates } from './parts.ts';

export const slsAccount = z
  .strictObject({
    type: z.literal('sls'),
    ...accountBasics,
    endpoint: endpoint.describe('Without the project, such as `cn-hangzhou.log.aliyuncs.com`.'),
    project: z
      .string()
      .regex(/^[a-z0-9][a-z0-9-]*$/, {
        error: 'write the name of a project: lower-case letters, digits and -',
      })
      .describe('The project that holds the Logstores.'),
    ...alibabaKeys,
    signature: choice('v1', 'v4').default('v1').describe('How requests are signed. `v4` needs `region`.'),
    region: regionName.optional().describe('For `signature: v4`, such as `cn-hangzhou`.'),
    ca: trustedCertificates,
  })
  .refine(({ signature, region }) => (signature === 'v4') === (region !== undefined), {
    error: 'give both `signature: v4` and region, or neither',
  })
  .describe('A project of Alibaba Cloud Simple Log Service, for `logstore` sources.');
