// What became of a commit whose outcome is not known, going by what the table shows.
import type { Table } from '../catalog.ts';
import { Manifests } from '../paimon/manifests.ts';
import { parseMetadata, type Snapshot } from '../paimon/metadata.ts';
import { filesBeside } from '../storage.ts';
import type { Attempt, RecentCommit } from './table-state.ts';

/** `open` is not committed, but can still be; `void` cannot, as its files are gone. */
type Outcome = 'won' | 'open' | 'void' | 'unknown';

export const snapshotOf = (attempt: Attempt): Snapshot =>
  parseMetadata(Buffer.from(attempt.snapshot), 'The saved commit') as Snapshot;

export async function outcomeOf(table: Table, attempt: Attempt): Promise<Outcome> {
  const { id, deltaManifestList } = snapshotOf(attempt);
  const latest = await table.latestSnapshot();
  const isTaken = latest !== undefined && latest.id >= id;
  const winner = isTaken ? await table.snapshot(id) : undefined;
  const isOurs = winner?.deltaManifestList === deltaManifestList;
  // With its base gone, ours may stand in the place of an expired snapshot, which the later ones were built on.
  if (isOurs && (latest?.id === id || (await table.snapshot(id - 1)))) return 'won';
  // Files that the oldest snapshot does not mention were never committed, or else expiry has deleted them.
  const evidence = !isTaken
    ? []
    : winner && !isOurs
      ? [latest]
      : [latest, await oldestAfter(table, id, latest)];
  for (const later of evidence) {
    const paths = await new Manifests(table).pathsIn(later);
    if (attempt.files.some(({ path }) => paths.has(path))) return 'won';
  }
  if (isOurs) await table.storage.delete(`snapshot/snapshot-${id}`);
  if (await allExist(table, attempt.paths)) return 'open';
  return isTaken && !winner ? 'unknown' : 'void';
}

/**
 * Paimon's own writers commit by a rename, which replaces a snapshot of the same id. Our rows are then lost, unless
 * the next snapshot was built on ours first.
 */
export async function wasOverwritten(
  table: Table,
  { id, deltaManifestList, files }: RecentCommit,
): Promise<boolean> {
  const found = await table.snapshot(id);
  if (!found || found.deltaManifestList === deltaManifestList) return false;
  for (const later of [await table.snapshot(id + 1), await table.latestSnapshot()]) {
    const paths = later && (await new Manifests(table).pathsIn(later));
    if (files.some(({ path }) => paths?.has(path))) return false;
  }
  return true;
}

async function oldestAfter(table: Table, expiredId: number, latest: Snapshot): Promise<Snapshot> {
  let [expired, oldest] = [expiredId, latest];
  while (oldest.id - expired > 1) {
    const id = Math.floor((expired + oldest.id) / 2);
    const snapshot = await table.snapshot(id);
    if (snapshot) oldest = snapshot;
    else expired = id;
  }
  return oldest;
}

export async function allExist(table: Table, paths: readonly string[]): Promise<boolean> {
  const present = new Set(await filesBeside(table.storage, paths));
  return paths.every((path) => present.has(path));
}
