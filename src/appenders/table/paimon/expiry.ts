/* oxlint-disable no-underscore-dangle -- the names are Paimon's */
// Removes old snapshots, and the files that only they use, as the table's options say.
import { inParallel } from '../../../platform/async.ts';
import type { Table } from '../catalog.ts';
import { idsIn } from '../file-catalog.ts';
import { type Storage, storageBelow } from '../storage.ts';
import { manifestPath, Manifests, MissingFile } from './manifests.ts';
import { parseMetadata, type Schema, type Snapshot } from './metadata.ts';
import { retentionOf } from './retention.ts';
import { isWriteOnly } from './writer-options.ts';

const DELETIONS_AT_ONCE = 8;

async function earliestOf(table: Table): Promise<Snapshot | undefined> {
  const hint = Number((await table.storage.read('snapshot/EARLIEST'))?.toString());
  const hinted = hint > 0 && !(hint > 1 && (await table.snapshot(hint - 1))) && (await table.snapshot(hint));
  if (hinted) return hinted;
  const [id] = await idsIn(table.storage, 'snapshot');
  if (id === undefined) return undefined;
  await table.storage.write('snapshot/EARLIEST', Buffer.from(String(id)));
  return table.snapshot(id);
}

async function filesIn(storage: Storage, folder: string, prefix: string): Promise<Buffer[]> {
  const names = (await storage.list(folder)).filter(
    ({ name, isFolder }) => !isFolder && name.startsWith(prefix),
  );
  const files = await Promise.all(names.map(({ name }) => storage.read(`${folder}/${name}`)));
  return files.filter((bytes) => bytes !== undefined);
}

/** Those of tags, and the first of each branch, whose later ones share with the table only what the first does. */
async function pinnedSnapshots(storage: Storage): Promise<Snapshot[]> {
  const files = await filesIn(storage, 'tag', 'tag-');
  for (const { name, isFolder } of await storage.list('branch')) {
    if (!isFolder) continue;
    const branch = storageBelow(storage, `branch/${name}`);
    files.push(...(await filesIn(branch, 'tag', 'tag-')));
    const [id] = await idsIn(branch, 'snapshot');
    if (id === undefined) continue;
    const first = await branch.read(`snapshot/snapshot-${id}`);
    if (!first) throw new Error(`Snapshot ${id} of ${branch.location} has vanished`);
    files.push(first);
  }
  return files.map((bytes) => parseMetadata(bytes, `A tag or branch of ${storage.location}`) as Snapshot);
}

/** With a retention of its own for the changelog, streaming readers go on to use an expired snapshot's files. */
function isLeftToOthers(options: Schema['options']): boolean {
  const keepsChangelog = Object.keys(options).some((key) => /^changelog\.(?:num|time)-retained/.test(key));
  return keepsChangelog || isWriteOnly(options);
}

/** The snapshots to expire, and after them the first to keep. */
async function rangeToExpire(table: Table, latestId: number, nowMs: number): Promise<Snapshot[]> {
  const { ms, least, most, perRun } = retentionOf(table.schema.options);
  const earliest = latestId > least ? await earliestOf(table) : undefined;
  if (!earliest) return [];
  const range = [earliest];
  for (let id = earliest.id + 1; id <= Math.min(latestId - least + 1, earliest.id + perRun); id++) {
    // A snapshot is in use until the next takes its place, so it is the next one's age that counts.
    const next = await table.snapshot(id);
    if (!next || (next.timeMillis > nowMs - ms && latestId - id + 1 < most)) break;
    range.push(next);
  }
  const consumers = range.length > 1 ? await filesIn(table.storage, 'consumer', 'consumer-') : [];
  const needed = consumers.map(
    (bytes) => (JSON.parse(String(bytes)) as { nextSnapshot: number }).nextSnapshot,
  );
  return range.filter(({ id }) => needed.every((first) => id <= first));
}

/** Each step can be done again, so a crash or a second writer only leaves work for the next run. */
export async function expireSnapshots(table: Table, latestId: number, nowMs: number): Promise<void> {
  const { storage } = table;
  if (table.isManaged || isLeftToOthers(table.schema.options)) return;
  const range = await rangeToExpire(table, latestId, nowMs);
  if (range.length < 2) return;
  const [expired, kept] = [range.slice(0, -1), range.at(-1)!];
  const manifests = new Manifests(table);
  const pinned = await pinnedSnapshots(storage);
  const remove = (paths: Iterable<string>): Promise<void> =>
    inParallel(paths, DELETIONS_AT_ONCE, (path) => storage.delete(path));

  const inUse = new Set<string>();
  for (const snapshot of [kept, ...pinned]) {
    const names = (await manifests.of(snapshot)).map(({ _FILE_NAME }) => _FILE_NAME);
    for (const name of [...names, ...listsOf(snapshot)]) inUse.add(name);
  }

  const deleted = new Set(await deletedBy(range.slice(1), manifests));
  for (const snapshot of deleted.size > 0 ? pinned : [])
    for (const path of await manifests.pathsIn(snapshot)) deleted.delete(path);
  await remove(deleted);

  const lists = expired.flatMap(listsOf);
  const members = new Set<string>();
  for (const list of lists)
    for (const { _FILE_NAME } of await manifests.list(list).catch(unlessGone)) members.add(_FILE_NAME);
  for (const names of [[...members], lists])
    await remove(names.filter((name) => !inUse.has(name) && !name.includes('/')).map(manifestPath));
  for (const { id } of expired) await storage.delete(`snapshot/snapshot-${id}`);
  await storage.write('snapshot/EARLIEST', Buffer.from(String(kept.id)));
}

/** The data files that these snapshots delete, as a compaction does. */
async function deletedBy(snapshots: readonly Snapshot[], manifests: Manifests): Promise<string[]> {
  const deleted = new Set<string>();
  for (const snapshot of snapshots) {
    // If a manifest is gone, another run has been here, and it removed that snapshot's data files first.
    const delta = await manifests.list(snapshot.deltaManifestList).catch(unlessGone);
    if (deleted.size === 0 && delta.every(({ _NUM_DELETED_FILES }) => _NUM_DELETED_FILES === 0)) continue;
    const entries = (
      await Promise.all(delta.map((meta) => manifests.entries(meta).catch(unlessGone)))
    ).flat();
    const pathsOf = (kind: number): string[] =>
      entries.flatMap((entry) =>
        entry._KIND === kind && !entry._FILE._EXTERNAL_PATH ? manifests.pathsOf(entry) : [],
      );
    for (const path of pathsOf(1)) deleted.add(path);
    // A file that only moves to another level is deleted and added.
    for (const path of pathsOf(0)) deleted.delete(path);
  }
  return [...deleted];
}

function listsOf({ baseManifestList, deltaManifestList }: Snapshot): string[] {
  return [baseManifestList, deltaManifestList];
}

function unlessGone(error: unknown): never[] {
  if (error instanceof MissingFile) return [];
  throw error;
}
