import { accessSync, constants, statfsSync } from 'node:fs';
import { scriptWarnings } from '../../notifications/programs.ts';
import type { CheckReport, ConfigContext } from '../../pipeline/component.ts';
import { statOf } from '../../storage/disk.ts';
import { describeError } from '../../platform/errors.ts';
import { peek } from '../../storage/journal.ts';
import { groupIdOf } from '../../storage/permissions.ts';
import { formatDuration, formatSize } from '../../platform/units.ts';
import { Inventory } from '../../repository/inventory.ts';
import type { TaskContext } from '../task.ts';
import { transportOf } from './node.ts';
import { type Node, nodesOf } from './nodes.ts';
import type { MirrorTaskOptions } from './options.ts';
import { confirmPresence } from './repository.ts';

const DAY_MS = 86_400_000;
const LEAST_FREE_BYTES = 100 * 1024 ** 2;
const MOST_NAMES = 4;

const listed = (names: readonly string[]): string =>
  names.length > MOST_NAMES
    ? `${names.slice(0, MOST_NAMES - 1).join(', ')} and ${names.length - MOST_NAMES + 1} more`
    : names.join(', ');

export function checkMirror(
  options: MirrorTaskOptions,
  setting: ConfigContext,
  checkReport: CheckReport,
  context: TaskContext,
): void {
  const { explain, warn } = checkReport;
  const nodes = nodesOf(options, setting);
  for (const index of options.nodes.keys())
    explain(describeNodes(nodes.filter((node) => node.index === index)));
  for (const { syncDirectory } of nodes.filter(({ isLocal }) => isLocal).flatMap((node) => node.directories))
    if (!statOf(syncDirectory)?.isDirectory()) warn(`${syncDirectory} is not a folder.`);
  const sendsMail =
    nodes.some(({ checksum }) => checksum?.enabled && checksum.mailRecipients.length > 0) ||
    options.notifications?.rules.some(({ tasks }) => tasks.some(({ type }) => type === 'mail'));
  if (sendsMail && !Object.values(setting.accounts).some(({ type }) => type === 'smtp'))
    warn('It has mail to send, and there is no account of the type smtp to send it through.');
  scriptWarnings(options.notifications, setting.baseDir).forEach(warn);
  groupIdOf(options.group);
  checkRepository(options, checkReport, context);
}

function describeNodes(nodes: readonly Node[]): string {
  const { directories, account, proxies = [], checksum, isLocal } = nodes[0]!;
  const through = proxies.length > 0 && !isLocal ? `, through ${proxies.join(' or ')}` : '';
  const from = isLocal ? 'on this machine' : `with the account ${account}${through}`;
  const checking = checksum?.enabled
    ? `, and compares ${checksum.algorithm} checksums every ${formatDuration(checksum.interval)}`
    : '';
  const what = listed(directories.map(({ syncDirectory }) => syncDirectory));
  return `It copies ${what} of ${listed(nodes.map(({ name }) => name))}, ${from}${checking}.`;
}

function checkRepository(
  { repository, timeToKeep }: MirrorTaskOptions,
  { explain, warn }: CheckReport,
  context: TaskContext,
): void {
  const [root, inventory] = [repository!, peek(context.stateDir, new Inventory())];
  confirmPresence(root, undefined, context.name);
  try {
    accessSync(root, constants.W_OK | constants.X_OK);
  } catch (cause) {
    throw new Error(`Cannot write to the repository ${root}`, { cause });
  }
  try {
    confirmPresence(root, inventory, context.name);
  } catch (error) {
    warn(`${describeError(error)}.`);
  }
  const { bavail, bsize } = statfsSync(root);
  const free = bavail * bsize;
  const copies = [...inventory.generations.values()].filter(({ stored }) => stored !== undefined);
  const sizeOf = (some: typeof copies): number => some.reduce((sum, { length }) => sum + length, 0);
  const kept = timeToKeep === undefined ? 'for ever' : `for ${formatDuration(timeToKeep)}`;
  explain(
    `The repository ${root} has ${formatSize(free)} free, and ${formatSize(sizeOf(copies))} of copies. They are kept ${kept}.`,
  );
  // Whole files are counted, so a file that has grown for longer than a day makes this too high.
  const perDay = sizeOf(copies.filter(({ mtimeMs }) => context.clock.now() - mtimeMs < DAY_MS));
  const needed = timeToKeep === undefined ? 0 : (perDay * timeToKeep) / DAY_MS - sizeOf(copies);
  if (needed > free)
    warn(
      `The files written in the last day hold ${formatSize(perDay)}. At that rate, timeToKeep needs ${formatSize(needed - free)} more than is free.`,
    );
  else if (free < LEAST_FREE_BYTES) warn('The repository is nearly full.');
}

/** Reaches every node and lists its directories. */
export async function tryNodes(options: MirrorTaskOptions, setting: ConfigContext): Promise<string> {
  const nodes = nodesOf(options, setting);
  const faults: string[] = [];
  let [files, bytes] = [0, 0];
  const tryNode = async (node: Node): Promise<void> => {
    const transport = await transportOf(node, setting);
    try {
      for (const { syncDirectory, filter, timeInterval } of node.directories) {
        const listing = await transport.list({
          path: syncDirectory,
          filter: { ...filter, maxAgeMs: timeInterval },
        });
        files += listing.files.length;
        for (const { size } of listing.files) bytes += size;
      }
    } finally {
      transport.close();
    }
  };
  await Promise.all(
    nodes.map((node) =>
      tryNode(node).catch((error: unknown) => faults.push(`${node.name}: ${describeError(error)}`)),
    ),
  );
  if (faults.length > 0) throw new Error(faults.sort().join('; '));
  return `Every node answers. Files to mirror: ${files}, of ${formatSize(bytes)}.`;
}
