import * as z from 'zod';
import { accountName } from '../../remote/accounts/options/parts.ts';
import { listOf, parsedBy } from '../../platform/options.ts';
import { taskOptions } from '../options.ts';
import { parseCollection } from './collection-path.ts';

const patterns = listOf(z.string().trim().min(1));
const name = z.string().trim().min(1).optional();

export const collectionTaskOptions = z
  .strictObject({
    type: z.literal('collection'),
    ...taskOptions,
    account: accountName('exist', 'webdav').describe('The server: an `exist` or `webdav` account.'),
    datadir: z.string().min(1).describe('The directory to publish, with everything below it.'),
    collection: parsedBy(parseCollection).describe(
      'Where it goes, as `/db/apps/site/data` or `xmldb:exist:///db/apps/site/data`. It is created if absent.',
    ),
    removeNotInSource: z.boolean().default(true).describe('Remove from the collection what `datadir` lacks.'),
    allowedRemovals: z
      .int()
      .min(0)
      .default(0)
      .describe('A run may remove this many documents even if they are more than half of the collection.'),
    clearCache: z
      .boolean()
      .default(true)
      .describe("Clear eXist's compiled queries after a change, which needs a DBA. WebDAV has no cache."),
    owner: name.describe(
      "eXist only: the owner of what is published. Default: that of the collection's parent.",
    ),
    group: name.describe(
      "eXist only: the group of what is published. Default: that of the collection's parent.",
    ),
    filesToInclude: patterns.default([]).describe('Publish only files that match, such as `*.xml`.'),
    filesToExclude: patterns.default([]).describe('Neither publish nor remove files that match.'),
    directoriesToExclude: patterns.default([]).describe('Neither publish nor remove folders that match.'),
    publishVersionControl: z
      .boolean()
      .default(false)
      .describe('Publish `.git`, `.hg` and `.svn` too. They hold every past version, and often passwords.'),
    followOutsideLinks: z
      .boolean()
      .default(false)
      .describe('Publish what links lead to outside `datadir` too.'),
    concurrency: z.int().min(1).max(64).default(8).describe('How many requests run at a time.'),
  })
  .describe('Publishes a directory to an eXist-db collection or a WebDAV folder.');

export type CollectionTaskOptions = z.output<typeof collectionTaskOptions>;
