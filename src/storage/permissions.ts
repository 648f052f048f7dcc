import { execFileSync } from 'node:child_process';
import { constants, fchmodSync, fchownSync } from 'node:fs';
import { dirname } from 'node:path';
import { type Disk, makeFolder, O_CREAT } from './disk.ts';
import { codeOf } from '../platform/errors.ts';

const DEFAULT_MODE = 0o640;
const OWNER_READ_WRITE = 0o600;
const GROUP_BITS = 0o070;

export interface Permissions {
  readonly mode: number;
  readonly groupId: number | undefined;
  /** True if the user wrote the mode. It then applies whatever a file is made from. */
  readonly isModeFixed: boolean;
  /** The mode's group bits are meant for this group. A file that cannot be given to it goes without them. */
  readonly originalGroupId?: number | undefined;
}

export function permissionsOf(options: {
  readonly fileMode?: number | undefined;
  readonly group?: string | number | undefined;
}): Permissions {
  const { fileMode, group } = options;
  return { mode: fileMode ?? DEFAULT_MODE, groupId: groupIdOf(group), isModeFixed: fileMode !== undefined };
}

/** The permissions of a file that is made from `original`: nobody may read it who could not read that. */
export function restrictedTo(
  permissions: Permissions,
  original: { readonly mode: number; readonly gid?: number | undefined },
): Permissions {
  if (permissions.isModeFixed) return permissions;
  const isPublic = (original.mode & constants.S_IROTH) !== 0;
  return {
    ...permissions,
    mode: permissions.mode & (original.mode | OWNER_READ_WRITE),
    originalGroupId: isPublic ? undefined : original.gid,
  };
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

/** False if this user is not in the group. */
function giveTo(fd: number, groupId: number): boolean {
  try {
    fchownSync(fd, -1, groupId);
    return true;
  } catch {
    return false;
  }
}

/** Opens a file, creating it and its folder if need be. Only a new file gets the permissions, whatever the umask. */
export function openOrCreate(
  disk: Disk,
  path: string,
  flags: number,
  { mode, groupId, originalGroupId }: Permissions,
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
    const hasRightGroup =
      groupId !== undefined || originalGroupId === undefined || giveTo(fd, originalGroupId);
    fchmodSync(fd, hasRightGroup ? mode : mode & ~GROUP_BITS);
    return fd;
  } catch (cause) {
    // Some network shares have one fixed mode. That is no reason to stop, unless a group was asked for.
    if (groupId === undefined) return fd;
    disk.close(fd);
    disk.unlink(path);
    throw new Error(`Cannot give ${path} to group ${groupId}. Run as a member of that group`, { cause });
  }
}
