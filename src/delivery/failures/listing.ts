// Reads an appender's failed records without changing anything, whether the service is running or not.
import { join } from 'node:path';
import { jsonOf } from '../../layout/flow-record.ts';
import type { AppenderDefinition } from '../../pipeline/appender.ts';
import type { FailedRecord } from '../../pipeline/failures.ts';
import { readFailures } from './files.ts';
import { listFailureFiles } from './folder.ts';

export type FolderKind = 'temporary' | 'permanent' | 'setAside';

export interface FailurePage {
  /** Newest first. */
  readonly records: FailedRecord[];
  readonly total: number;
}

export function failureFoldersOf(
  definition: Pick<AppenderDefinition, 'errorFolders'>,
  stateDir: string,
): Partial<Record<FolderKind, string>> & Record<'permanent' | 'setAside', string> {
  return {
    permanent: join(stateDir, 'failed'),
    setAside: join(stateDir, 'set-aside'),
    ...definition.errorFolders?.(stateDir),
  };
}

/** Files before the page are passed over by their names alone. */
export function pageOf(
  folders: Partial<Record<FolderKind, string>>,
  limit: number,
  offset: number,
): FailurePage {
  const files = Object.entries(folders)
    .flatMap(([kind, folder]) => listFailureFiles(folder).map((file) => ({ ...file, kind, folder })))
    .sort((a, b) => (a.name < b.name ? 1 : -1));
  const records: FailedRecord[] = [];
  let total = 0;
  for (const { name, count, kind, folder } of files) {
    const skipped = Math.max(offset - total, 0);
    total += count;
    if (skipped >= count || records.length >= limit) continue;
    const failures = readFailures(join(folder, name)).reverse();
    for (const { id, time, reason, record } of failures.slice(skipped, skipped + limit - records.length))
      records.push({
        id,
        time,
        reason,
        message: record.message ?? jsonOf(record.fields!),
        isPermanent: kind !== 'temporary',
      });
  }
  return { records, total };
}
