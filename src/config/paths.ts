// The options that name files and folders on this machine, and the slips that people make in them.
import { homedir } from 'node:os';

const PATH_OPTIONS: ReadonlySet<unknown> = new Set([
  'ca',
  'cert',
  'credentials',
  'datadir',
  'exclude',
  'fileName',
  'filePattern',
  'key',
  'knownHosts',
  'module',
  'path',
  'paths',
  'permanentErrorsFolder',
  'privateKey',
  'repository',
  'rotatedPaths',
  'stateDir',
  'temporaryErrorsFolder',
  'warehouse',
]);

/** Where such a key is an option of ours. Elsewhere it can be a component's name, a field's, or a plug-in's option. */
export function isPathOption(path: readonly PropertyKey[]): boolean {
  const keys = path.filter((key) => typeof key === 'string');
  if (keys[0] === 'tests') return false;
  if (keys[0] === 'flows') return ['module', 'module.path'].includes(keys.slice(2).join('.'));
  if (keys[2] === 'notifications') return keys.slice(3).join('.') === 'rules.tasks.ca';
  return PATH_OPTIONS.has(keys[keys[0] === 'forwarders' ? 4 : keys.length === 1 ? 0 : 2]);
}

/** Nobody means a folder that is named `~`, or a name that ends in a space. */
export function meantPath(written: string): string {
  return written.trim().replace(/^~(?=\/|$)/, homedir);
}
