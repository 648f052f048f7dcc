// Which archives the limits delete. Nothing here looks at the disk.
import type { ArchiveRecord } from '../../../archives/catalogue-entries.ts';
import { byAge, Catalogue } from '../../../archives/catalogue.ts';
import { formatDuration, formatSize } from '../../../platform/units.ts';
import type { Retention } from './retention.ts';

/** What the limits go by, of an archive or of a rolled file that is to become one. */
export type Candidate = Pick<ArchiveRecord, 'route' | 'periodMs' | 'isStray' | 'upload'>;

/** Why each is to be deleted. */
export type Deletions = Map<Candidate, string>;

/** Nothing is deleted before it is uploaded. */
const mayGo = ({ upload }: Candidate, { awaitsUpload }: Retention): boolean =>
  !awaitsUpload || upload !== undefined;

/** When an archive is too old, or has been kept for long enough after its upload. */
export function expiryOf(record: ArchiveRecord, retention: Retention): number {
  if (!mayGo(record, retention)) return Infinity;
  const keptUntilMs = record.upload ? record.modifiedMs + retention.keepLocalMs : Infinity;
  return Math.min(
    (record.periodMs ?? record.modifiedMs) + retention.maxAgeMs + 1,
    retention.keepLocalMs === 0 ? 0 : keptUntilMs,
  );
}

function deleteOld(
  archives: readonly ArchiveRecord[],
  retention: Retention,
  nowMs: number,
  deletions: Deletions,
): void {
  for (const record of archives) {
    if (expiryOf(record, retention) > nowMs) continue;
    const isTooOld = nowMs - (record.periodMs ?? record.modifiedMs) > retention.maxAgeMs;
    deletions.set(
      record,
      isTooOld
        ? `it is older than maxAge, ${formatDuration(retention.maxAgeMs)}`
        : 'it is uploaded, and keepLocal has passed',
    );
  }
}

/** The newest archive is never deleted for its size. */
function deleteExcess(
  archives: readonly ArchiveRecord[],
  limit: number,
  reason: string,
  retention: Retention,
  deletions: Deletions,
): void {
  let bytes = archives.reduce((sum, record) => sum + (deletions.has(record) ? 0 : record.bytes), 0);
  for (const record of bytes > limit ? archives.toSorted(byAge).slice(0, -1) : []) {
    if (bytes <= limit) break;
    if (deletions.has(record) || !mayGo(record, retention)) continue;
    deletions.set(record, reason);
    bytes -= record.bytes;
  }
}

/** The limits of age and size. `liveBytes` is the size of the files being written. */
export function expiredIn(
  catalogue: Catalogue,
  retention: Retention,
  nowMs: number,
  liveBytes: number,
): Deletions {
  const { maxAgeMs, keepLocalMs, maxTotalBytes, maxAppenderBytes } = retention;
  const deletions: Deletions = new Map();
  let total = liveBytes;
  for (const { archives, bytes } of catalogue.routes.values()) {
    total += bytes;
    if (Math.min(maxAgeMs, keepLocalMs) < Infinity) deleteOld(archives, retention, nowMs, deletions);
    if (bytes > maxTotalBytes)
      deleteExcess(
        archives,
        maxTotalBytes,
        `the archives exceed maxTotalSize, ${formatSize(maxTotalBytes)}`,
        retention,
        deletions,
      );
  }
  if (total > maxAppenderBytes) {
    const all = [...catalogue.routes.values()].flatMap(({ archives }) => archives);
    const reason = `the appender's files exceed maxAppenderSize, ${formatSize(maxAppenderBytes)}`;
    deleteExcess(all, maxAppenderBytes - liveBytes, reason, retention, deletions);
  }
  return deletions;
}

/**
 * Applies `maxFiles` to one route's archives, oldest first, and returns those that stay. Files of stray records do not
 * count, so they never shorten history. They go when all that is as old as they are has gone.
 */
export function keepNewest(
  archives: readonly Candidate[],
  room: number,
  retention: Retention,
  deletions: Deletions,
): Candidate[] {
  const counted = archives.filter(({ isStray }) => !isStray);
  const oldestKept = counted[Math.max(counted.length - room, 0)];
  if (counted.length < room) return [...archives];
  for (const archive of archives) {
    if (archive === oldestKept) break;
    const isOfKeptPeriod = archive.isStray && archive.periodMs! >= (oldestKept?.periodMs ?? Infinity);
    if (!isOfKeptPeriod && mayGo(archive, retention))
      deletions.set(archive, `only the newest ${retention.maxFiles} files are kept`);
  }
  return archives.filter((archive) => !deletions.has(archive));
}
