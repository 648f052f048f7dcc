import * as z from 'zod';
import { duration } from '../../platform/options.ts';
import { accountName } from '../../remote/accounts/options/parts.ts';
import { bucketFolderOf } from '../../remote/objects/address.ts';

export const uploadOptions = z
  .strictObject({
    account: accountName('s3', 'oss', 'sftp')
      .optional()
      .describe('The account of the bucket or host. A folder needs none.'),
    to: z
      .string()
      .trim()
      .min(1)
      .describe(
        '`s3://BUCKET/PREFIX`, `oss://BUCKET/PREFIX`, or a folder on the `sftp` host or on this one.',
      ),
    keepLocal: duration
      .optional()
      .describe(
        'Delete the local file of an uploaded archive this long after its last record. Default: only the other limits do.',
      ),
  })
  .superRefine(({ account, to }, context) => {
    const scheme = /^(\w+):\/\//.exec(to)?.[1];
    if (scheme === undefined) return;
    if (!bucketFolderOf(to))
      context.addIssue({
        code: 'custom',
        path: ['to'],
        message: 'write s3://BUCKET/PREFIX, oss://BUCKET/PREFIX or the path of a folder',
      });
    else if (account === undefined)
      context.addIssue({ code: 'custom', path: ['to'], message: `name its ${scheme} account in account` });
  })
  .describe('Sends each finished archive to a bucket, an SFTP host or a folder.');

export type UploadOptions = z.output<typeof uploadOptions>;
