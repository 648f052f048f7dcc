// Paimon's table options that ask something of a writer, and that Skidway does not do.
import type { Schema } from './metadata.ts';

/** Upkeep, which a dedicated compaction job does if the table is `write-only`, and a catalog if it manages the table. */
const UPKEEP =
  /^(?:partition\.(?:expiration|timestamp-|mark-done|idle-time|time-interval|end-input)|end-input\.|consumer\.expiration-time|record-level\.|tag\.(?!automatic-creation$)|clustering\.|full-compaction\.|compaction\.|num-sorted-run\.|snapshot\.(?:clean-empty|expire\.execution|watermark))/;
/** These shape the files that a writer makes, or have it tell other systems. */
const WRITING =
  /^(?:file-index\.|metadata\.iceberg\.|metastore\.|commit\.(?:callback|force-)|data-file\.(?:external|prefix|thin)|manifest\.(?:compression|target|merge|full)|parquet\.|orc\.|file\.(?:block-size|suffix|compression\.)|target-file-size|write-buffer|bucket-key|sequence\.|fields\..*\.(?:default-value|stats-mode))/;
/** These are harmless with this value. */
const OFF: Readonly<Record<string, string>> = {
  'changelog-producer': 'none',
  'metadata.stats-mode': 'none',
  'tag.automatic-creation': 'none',
};

export function isWriteOnly(options: Schema['options']): boolean {
  return options['write-only']?.toLowerCase() === 'true';
}

/** A sentence for each option that Skidway would pass over, by its key. */
export function unsupportedOptions(
  options: Schema['options'],
  { isManaged, compression }: { isManaged: boolean; compression: string },
): Map<string, string> {
  const found = new Map<string, string>();
  for (const [key, written] of Object.entries(options)) {
    const value = written.toLowerCase();
    if (value === OFF[key] || value === 'false') continue;
    if (UPKEEP.test(key) || key === 'tag.automatic-creation') {
      if (!isManaged && !isWriteOnly(options))
        found.set(
          key,
          `Skidway does not do what ${key} asks: leave that to a Paimon compaction job, with write-only: true`,
        );
    } else if (key === 'file.compression') {
      if (value !== compression)
        found.set(key, `Skidway compresses as its own compression option says, not as ${key} does`);
    } else if (WRITING.test(key) || Object.hasOwn(OFF, key))
      found.set(key, `Skidway does not do what ${key} asks of a writer`);
  }
  return found;
}
