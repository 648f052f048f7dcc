import { dirname, join, resolve, win32 } from 'node:path';
import { accountProblem } from '../../remote/accounts/accounts.ts';
import type { ConfigContext } from '../../pipeline/component.ts';
import { realPathOf } from '../../storage/disk.ts';
import { describeError } from '../../platform/errors.ts';
import type { Problem } from '../../platform/problems.ts';
import { checkPattern } from '../../tailing/files/filter.ts';
import { isWithin } from '../../tailing/files/paths.ts';
import { isLocal, nodesOf } from './nodes.ts';
import type { Layout, MirrorTaskOptions, NodeOptions } from './options.ts';

type Complain = (path: PropertyKey[], message: string) => void;

/** The folders that nodes write, and whose each is. */
type Claims = Map<string, string>;

const FILTERS = ['filesToInclude', 'filesToExclude', 'directoriesToInclude', 'directoriesToExclude'] as const;

/** Runs as the configuration is loaded, on all tasks of this type. A problem's path starts at its task's name. */
export async function completeMirrorTasks(
  written: Record<string, MirrorTaskOptions>,
  setting: ConfigContext,
): Promise<{ tasks: Record<string, MirrorTaskOptions>; problems: Problem[] }> {
  const tasks: Record<string, MirrorTaskOptions> = {};
  const problems: Problem[] = [];
  const claims: Claims = new Map();
  for (const [name, task] of Object.entries(written)) {
    const complain: Complain = (path, message) => problems.push({ path: [name, ...path], message });
    const finish = (layout: Layout, complainOfLayout: Complain): void => {
      const repository = layout.repository && resolve(setting.baseDir, layout.repository);
      tasks[name] = { ...task, ...layout, repository };
      checkLayout(tasks[name], setting, complainOfLayout);
      if (repository) claimFolders(name, tasks[name], setting, claims, complainOfLayout);
    };
    if (task.path !== undefined) await readXml(task, task.path, setting, complain, finish);
    else if (task.repository === undefined || task.nodes.length === 0)
      complain([], 'give it the path of a task XML, or a repository and nodes');
    else finish(task, complain);
  }
  return { tasks, problems };
}

async function readXml(
  task: MirrorTaskOptions,
  path: string,
  setting: ConfigContext,
  complain: Complain,
  finish: (layout: Layout, complain: Complain) => void,
): Promise<void> {
  const [{ XmlReader }, { readTaskXml }] = await Promise.all([
    import('./xml/reader.ts'),
    import('./xml/task.ts'),
  ]);
  const [file, xml] = [resolve(setting.baseDir, path), new XmlReader()];
  for (const key of ['repository', 'timeToKeep', 'checksum', 'proxies', 'nodes'] as const) {
    if (key === 'nodes' ? task.nodes.length > 0 : task[key] !== undefined)
      complain([key], `a task with a path takes this from its XML: write it in ${path}`);
  }
  let layout: Layout | undefined;
  try {
    layout = readTaskXml(file, xml);
  } catch (error) {
    const reason = describeError(error);
    return complain(
      ['path'],
      reason.startsWith('line ') ? `${path}, ${reason}` : `cannot read ${path}: ${reason}`,
    );
  }
  if (layout?.notifications && task.notifications)
    complain(['notifications'], `${path} has notifications too: keep them in one place`);
  if (layout) {
    const repository = layout.repository && resolve(dirname(file), layout.repository);
    const notifications = layout.notifications ?? task.notifications;
    for (const node of layout.nodes.filter((each) => isLocal(each, setting)))
      for (const each of node.directories) each.syncDirectory = resolve(dirname(file), each.syncDirectory);
    finish({ ...layout, repository, notifications }, (at, message) => xml.complainOf(at, message));
  }
  for (const { line, message } of xml.mistakes.toSorted((a, b) => a.line - b.line))
    complain(['path'], `${path}, line ${line}: ${message}`);
}

function checkLayout(layout: Layout, setting: ConfigContext, complain: Complain): void {
  const checkProxies = ({ proxies = [] }: Pick<Layout, 'proxies'>, at: PropertyKey[]): void => {
    for (const [index, name] of proxies.entries()) {
      const problem = accountProblem(setting.accounts, name, ['agent']) ?? lacksAddress(name, setting);
      if (problem) complain([...at, 'proxies', index], problem);
    }
  };
  checkProxies(layout, []);
  const keys = new Set<string>();
  for (const [index, node] of layout.nodes.entries()) {
    checkProxies(node, ['nodes', index]);
    checkNode(node, setting, (path, message) => complain(['nodes', index, ...path], message));
    if (node.key === undefined) continue;
    if (keys.has(node.key)) complain(['nodes', index, 'key'], `another node has the key "${node.key}"`);
    keys.add(node.key);
  }
}

function lacksAddress(name: string, { accounts }: ConfigContext): string | undefined {
  const account = accounts[name];
  if (account?.type === 'agent' && !account.url) return `the account "${name}" has no url: give it one`;
  if (account?.type === 'sftp' && !account.host) return `the account "${name}" has no host: give it one`;
  return undefined;
}

function checkNode(node: NodeOptions, setting: ConfigContext, complain: Complain): void {
  const { account, hosts } = node;
  if (account !== undefined) {
    const problem =
      accountProblem(setting.accounts, account, ['local', 'agent', 'sftp']) ??
      (hosts ? undefined : lacksAddress(account, setting));
    if (problem) complain(['account'], problem);
  }
  if (hosts && isLocal(node, setting)) complain(['hosts'], 'hosts need an account of the type agent or sftp');
  if (hosts?.length === 0) complain(['hosts'], 'name at least one host');
  for (const [index, directory] of node.directories.entries()) {
    if (!isLocal(node, setting) && !win32.isAbsolute(directory.syncDirectory))
      complain(['directories', index, 'syncDirectory'], 'write an absolute path on the node');
    for (const key of FILTERS) {
      try {
        directory[key].forEach(checkPattern);
      } catch (error) {
        complain(['directories', index, key], describeError(error));
      }
    }
  }
}

/** Each node has a folder to itself, so no two can ever write one path. */
function claimFolders(
  task: string,
  layout: Layout,
  setting: ConfigContext,
  claims: Claims,
  complain: Complain,
): void {
  const root = realPathOf(layout.repository!);
  for (const { index, name, home, host } of nodesOf(layout, setting)) {
    const folder = join(root, home);
    const at = ['nodes', index, host === undefined ? 'repositoryDirectory' : 'hosts'];
    const other = [...claims].find(([taken]) => isWithin(taken, folder) || isWithin(folder, taken));
    if (folder === root) complain(at, 'name a folder inside the repository');
    else if (other) complain(at, `${folder} overlaps the folder of ${other[1]}: give each node its own`);
    else claims.set(folder, `the node ${name} of the task ${task}`);
  }
}
