import { statfsSync } from 'node:fs';
import { dirname } from 'node:path';
import { unlessMissing } from './disk.ts';

/** Of the file system that holds a path, or would hold it. */
export function freeSpaceOf(path: string): { freeBytes: number; totalBytes: number } {
  const stats = unlessMissing(() => statfsSync(path));
  if (!stats) return freeSpaceOf(dirname(path));
  // Some file systems, such as those of FUSE, give no sizes.
  if (stats.blocks === 0) return { freeBytes: Infinity, totalBytes: Infinity };
  return { freeBytes: stats.bavail * stats.bsize, totalBytes: stats.blocks * stats.bsize };
}
