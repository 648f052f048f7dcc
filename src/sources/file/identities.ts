// A log described so that a source with other state can recognise it.
import { relative, resolve } from 'node:path';
import type { PartitionIdentity } from '../../pipeline/source.ts';
import { compare, type Fingerprint } from '../../tailing/fingerprint.ts';
import type { Log } from './catalog.ts';
import type { LogFiles } from './log-files.ts';

interface LogIdentity {
  /** In full and from the configuration's folder, since either can stay the same through a move. */
  readonly names: readonly string[];
  readonly fingerprint: Fingerprint;
}

export function identityOf({ name, fingerprint }: Log, baseDir: string): LogIdentity {
  return { names: [name, relative(baseDir, name)], fingerprint };
}

/** The generation that starts with all that was seen of the log. Its fingerprint is brought as far, to cover the position. */
export async function recognise(
  files: LogFiles,
  identity: PartitionIdentity,
  baseDir: string,
): Promise<Log | undefined> {
  const { names, fingerprint } = identity as LogIdentity;
  for (const log of new Set(names.flatMap((name) => files.catalog.family(resolve(baseDir, name))))) {
    // A compressed generation that was skipped unopened is never sent, so it needs no position.
    if (log.inflated === 0) continue;
    if ((await files.using(log, (content) => compare(fingerprint, content))) !== 'same') continue;
    if (fingerprint.offset > log.fingerprint.offset)
      files.journal.record({ seen: log.id, fingerprint, size: log.size, mtimeMs: log.mtimeMs });
    return log;
  }
  return undefined;
}
