import { execFileSync } from 'node:child_process';
import { constants, fchmodSync, fchownSync } from 'node:fs';
import { dirname } from 'node:path';
import { type Disk, makeFolder, O_CREAT } from './disk.ts';
import { codeOf } from '../platform/errors.ts';

export interface Permissions {
  readonly mode: number;
  readonly groupId: number | undefined;
}

export function groupIdOf(group: string | number | undefined): number | undefined {
  if (typeof group !== 'string') return group;
  if (/^\d+$/.test(group)) return Number(group);
  try {
    // Asking the system, not reading /etc/group, also finds groups from a directory service.
    return Number(execFileSync('getent', ['group', '--', group], { encoding: 'utf8' }).split(':')[2]);
  } catch (cause) {
    throw new Error(`Cannot find the group "${group}". Check the name, or give its number`, { cause });
  }
}

/** Opens a file, creating it and its folder if need be. Only a new file gets the permissions, whatever the umask. */
export function openOrCreate(
  disk: Disk,
  path: string,
  flags: number,
  { mode, groupId }: Permissions,
): number {
  makeFolder(disk, dirname(path));
  let fd: number;
  try {
    fd = disk.open(path, flags | O_CREAT | constants.O_EXCL, mode & 0o700);
  } catch (error) {
    if (codeOf(error) === 'EEXIST') return disk.open(path, flags);
    throw error;
  }
  try {
    if (groupId !== undefined) fchownSync(fd, -1, groupId);
    fchmodSync(fd, mode);
    return fd;
  } catch (cause) {
    // Some network shares have one fixed mode. That is no reason to stop, unless a group was asked for.
    if (groupId === undefined) return fd;
    disk.close(fd);
    disk.unlink(path);
    throw new Error(`Cannot give ${path} to group ${groupId}. Run as a member of that group`, { cause });
  }
}
