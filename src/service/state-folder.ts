import { accessSync, chmodSync, constants, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { makeFolder, systemDisk } from '../storage/disk.ts';
import { lock, type Unlock } from '../storage/lock.ts';

export function claimStateFolder(stateDir: string): Unlock {
  try {
    makeFolder(systemDisk, stateDir, 0o700);
    // A folder that was made for us becomes private. One that holds other things is not ours to change.
    if (readdirSync(stateDir).length === 0) chmodSync(stateDir, 0o700);
    accessSync(stateDir, constants.W_OK);
  } catch (cause) {
    throw new Error(`Cannot keep state in ${stateDir}. Name another folder with stateDir or --state-dir`, {
      cause,
    });
  }
  return lock(
    join(stateDir, 'lock'),
    (holder) =>
      `The state folder ${stateDir} is in use by ${holder}. Stop that one, or give this one its own stateDir.`,
  );
}
