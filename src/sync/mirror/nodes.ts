// A task's nodes and directories, with every default and list of hosts worked out.
import { posix, resolve } from 'node:path';
import type { ConfigContext } from '../../pipeline/component.ts';
import type { Filter } from '../../tailing/files/filter.ts';
import type { ChecksumOptions, DirectoryOptions, Layout, NodeOptions } from './options.ts';

export interface Directory extends DirectoryOptions {
  /** What the record knows it by. */
  readonly key: string;
  /** Where its copies go, below the repository. */
  readonly home: string;
  readonly filter: Filter;
}

export interface Node extends Omit<NodeOptions, 'hosts' | 'directories'> {
  /** Its place in the task's `nodes`. */
  readonly index: number;
  /** What messages and `origin.host` call it. */
  readonly name: string;
  readonly host: string | undefined;
  /** Its folder, below the repository. */
  readonly home: string;
  readonly isLocal: boolean;
  readonly checksum: ChecksumOptions | undefined;
  readonly directories: readonly Directory[];
}

const tidyPath = (...parts: string[]): string => posix.join(...parts).replace(/(?<=.)\/$/, '');

export function isLocal({ account }: NodeOptions, { accounts }: ConfigContext): boolean {
  return account === undefined || accounts[account]?.type === 'local';
}

export function nodesOf(task: Layout, setting: ConfigContext): Node[] {
  return task.nodes.flatMap((options, index) =>
    (options.hosts ?? [undefined]).map((host) => {
      const { repositoryDirectory, account, key } = options;
      const name = host ?? tidyPath(repositoryDirectory ?? account ?? 'local');
      const home = host === undefined ? name : tidyPath(repositoryDirectory ?? '', host);
      const baseDir = isLocal(options, setting) ? setting.baseDir : undefined;
      return {
        ...options,
        index,
        name,
        host,
        home,
        key: key !== undefined && host !== undefined ? `${key}/${host}` : key,
        isLocal: baseDir !== undefined,
        proxies: options.proxies ?? task.proxies,
        checksum: options.checksum ?? task.checksum,
        directories: directoriesOf(options.directories, home, baseDir),
      };
    }),
  );
}

function directoriesOf(list: DirectoryOptions[], nodeHome: string, baseDir: string | undefined): Directory[] {
  const uses = new Map<string, number>();
  return list.map((options) => {
    const { filesToInclude, filesToExclude, directoriesToInclude, directoriesToExclude } = options;
    const written = tidyPath(options.syncDirectory);
    // One folder can be named twice, with different filters.
    const use = uses.get(written) ?? 0;
    uses.set(written, use + 1);
    return {
      ...options,
      syncDirectory: baseDir === undefined ? written : resolve(baseDir, written),
      key: `${nodeHome}:${use}:${written}`,
      home: tidyPath(nodeHome, options.repositoryDirectory ?? ''),
      filter: {
        filesToInclude,
        filesToExclude,
        directoriesToInclude,
        directoriesToExclude,
        depth: options.subdirsScanLevel,
      },
    };
  });
}
