import * as z from 'zod';
import { accountName } from '../../remote/accounts/options/parts.ts';
import { checkedBy, choice, duration, listOf, permissionOptions, size } from '../../platform/options.ts';
import { taskOptions } from '../options.ts';

const folderInside = checkedBy((text) => {
  if (/^[/\\]|(?:^|[/\\])\.\.(?:[/\\]|$)|\0/.test(text))
    throw new Error(`"${text}" could lead out of the repository: write a relative path with no ".."`);
});

const host = checkedBy((text) => {
  if (!/^(?:\w[\w.-]*|\[[\da-f:.]+\])(?::\d{1,5})?$/i.test(text))
    throw new Error(
      `"${text}" is not a host: write a name or an address, and a port if need be (web-1:7421)`,
    );
});

const patterns = listOf(z.string()).default([]);
const period = duration.refine((ms) => ms > 0, 'must be more than 0');
const amount = size.refine((bytes) => bytes > 0, 'must be more than 0');
const proxies = listOf(accountName('agent')).optional();

const checksumOptions = z.strictObject({
  enabled: z.boolean().default(true).describe('Set to false to compare only when asked.'),
  algorithm: choice('MD5', 'SHA-1').describe('The checksum to use.'),
  interval: period.describe('How often copies are compared with their sources.'),
  retryAttempts: z
    .int()
    .min(0, 'must be from 0 to 100')
    .max(100, 'must be from 0 to 100')
    .default(3)
    .describe('How many more times a copy that differs is compared before the alert.'),
  mailRecipients: listOf(z.string()).default([]).describe('Who is told, through the first `smtp` account.'),
});

const directoryOptions = z.strictObject({
  syncDirectory: z.string().min(1).describe('The folder on the node.'),
  repositoryDirectory: folderInside.optional().describe("A subfolder of the node's folder to copy it to."),
  filesToInclude: patterns.describe(
    'Wildcards or regexes. Their rotated generations come too. Default: all.',
  ),
  filesToExclude: patterns.describe('Files to leave out, in any letter case.'),
  directoriesToInclude: patterns.describe('Subfolders to take files from. Default: all.'),
  directoriesToExclude: patterns.describe('Subfolders to leave out, in any letter case.'),
  subdirsScanLevel: z
    .int()
    .min(0, 'must be 0 or more')
    .optional()
    .describe('How many levels of subfolders to enter: 0 is the folder alone. Default: all.'),
  timeInterval: period.optional().describe('Begins to copy only files that changed within this time.'),
  markCompletedTime: duration
    .prefault('10s')
    .describe('How long a copied file must stay unchanged before `FILE_COMPLETED`.'),
});

const nodeOptions = z.strictObject({
  account: accountName('local', 'agent', 'sftp').optional().describe('Default: this machine.'),
  hosts: listOf(host)
    .optional()
    .describe('Makes one such node of each `HOST` or `HOST:PORT`, in a folder of that name.'),
  repositoryDirectory: folderInside
    .optional()
    .describe(
      "The node's folder, and its name. With `hosts`, a folder above theirs. Default: the account's name.",
    ),
  key: z.string().optional().describe('A unique id, for the metric log.'),
  proxies: proxies.describe("In place of the task's. An empty list connects directly."),
  checksum: checksumOptions.optional().describe("In place of the task's."),
  multiReaders: z.boolean().default(false).describe('Copies several files at once.'),
  numberOfReaders: z
    .int()
    .refine((count) => count === -1 || (count >= 1 && count <= 256), 'must be from 1 to 256, or -1')
    .default(-1)
    .describe('How many, with `multiReaders`. `-1` is 4.'),
  maxQueueSize: amount.prefault('50MB').describe('The most that may be fetched and not yet safe on disk.'),
  dataBlocksSize: amount.prefault('1MB').describe('The size of the blocks that are fetched, up to 4MB.'),
  readDataThroughput: amount.optional().describe('The most to fetch in a second. Default: no limit.'),
  directories: listOf(directoryOptions)
    .refine((list) => list.length > 0, 'name at least one directory')
    .describe('What to copy.'),
});

/** What a task's XML can say too. */
export const layoutOptions = z.strictObject({
  repository: z.string().optional().describe('The folder that holds the copies. It must exist.'),
  timeToKeep: period
    .optional()
    .describe('Deletes a copy this long after its last bytes came, once it is forwarded. Default: never.'),
  checksum: checksumOptions.optional().describe('Compares copies with their sources now and then.'),
  proxies: proxies.describe('Agents that relay to the nodes. The first that answers is used.'),
  nodes: listOf(nodeOptions).default([]).describe('The hosts to copy from.'),
  notifications: taskOptions.notifications,
});

export const mirrorTaskOptions = z
  .strictObject({
    type: z.literal('mirror'),
    ...taskOptions,
    path: z.string().optional().describe('A task XML, in place of `repository`, `nodes` and the rest.'),
    ...layoutOptions.shape,
    ...permissionOptions,
    partialLineWait: duration
      .prefault('5m')
      .describe('How long a file must be seen unchanged before a last line with no end is forwarded.'),
  })
  .describe('Copies logs from other hosts into a repository, and keeps them up to date.');

export type MirrorTaskOptions = z.output<typeof mirrorTaskOptions>;
export type Layout = z.output<typeof layoutOptions>;
export type NodeOptions = z.output<typeof nodeOptions>;
export type DirectoryOptions = z.output<typeof directoryOptions>;
export type ChecksumOptions = z.output<typeof checksumOptions>;
