// What an appender has written, in order, as another process can see it while rolls go on.
import { lstatSync, type Stats } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import type { ArchiveRecord } from '../../../archives/catalogue-entries.ts';
import { loadCatalogue, nameOfPath, pathOfName } from '../../../archives/catalogue-files.ts';
import { byAge, Catalogue } from '../../../archives/catalogue.ts';
import { identityOf, type LogFile } from '../../../archives/log-files.ts';
import { compressionOf } from '../../../compression/suffix.ts';
import { isTaken, statOf, unlessMissing } from '../../../storage/disk.ts';
import { factsOf } from '../archives/listing.ts';
import { inheritedCatalogue } from '../archives/open-catalogue.ts';
import { periodOf } from '../archives/planner.ts';
import { reconcile, type Reconciled } from '../archives/reconcile.ts';
import { Ledger } from '../ledger.ts';
import { adoptRoutes, readLedger } from '../location.ts';
import type { Settings } from '../settings.ts';
import { locate } from '../writing/outputs.ts';

export interface Inventory {
  /** Oldest first. */
  readonly files: readonly LogFile[];
  /** Archives that were recorded and are not there, though no limit took them. */
  readonly missing: readonly string[];
}

/** The ledger and the catalogue as the archiver would have them, if it had caught up with the disk. */
export interface OutputState extends Reconciled {
  readonly ledger: Ledger;
  readonly catalogue: Catalogue;
  /** Records from this sequence number on are not stored yet. */
  readonly firstUnstored: number;
}

/** It changes with every file that is begun, rolled, moved or archived. */
function shapeOf({ nextId, plan, files, catalogue }: Ledger): string {
  const inodes = plan?.moves.map(({ from }) => statOf(from)?.ino);
  const placed = plan?.placements.map(({ to }) => to !== undefined && isTaken(to));
  return JSON.stringify([
    nextId,
    plan,
    inodes,
    placed,
    catalogue?.nextSequence,
    [...files.values()].map(({ id, roll }) => [id, roll]),
  ]);
}

/** The journal and the catalogue learn of a plan's steps only after they are done, so those are looked up on disk. */
export function outputStateOf(settings: Settings, ledger: Ledger): OutputState {
  const { outputFolder, naming } = settings;
  const catalogue = inheritedCatalogue(ledger, outputFolder) ?? loadCatalogue(outputFolder).catalogue;
  const firstUnstored = catalogue.nextSequence;
  adoptRoutes(naming, ledger, catalogue);
  const { moves = [], placements = [] } = ledger.plan ?? {};
  const done = moves.filter(({ from, stamp }) => String(statOf(from)?.ino) !== stamp.split(':')[0]);
  for (const { sequence = 0, to } of done) {
    if (to === undefined) catalogue.apply({ type: 'deleted', sequence, reason: '' });
    else catalogue.apply({ type: 'renamed', names: [[sequence, nameOfPath(outputFolder, to)]] });
  }
  if (moves.length > 0) {
    ledger.apply({ moved: done });
    ledger.plan = undefined;
  }
  const reconciled = reconcile(settings, ledger, catalogue, (entry) => catalogue.apply(entry));
  for (const { id, to } of moves.length > 0 ? [] : placements) {
    const facts = to === undefined ? undefined : factsOf(to);
    if (!facts) continue;
    const [file, name] = [ledger.files.get(id)!, nameOfPath(outputFolder, to!)];
    ledger.files.delete(id);
    if (catalogue.named(name)) continue;
    const known = { fileId: id, route: file.route, periodMs: periodOf(file, settings) };
    catalogue.apply({
      type: 'archived',
      archive: {
        sequence: catalogue.nextSequence,
        name,
        bytes: facts.size,
        modifiedMs: facts.lastWriteMs,
        ...known,
      },
    });
  }
  return { ...reconciled, ledger, catalogue, firstUnstored };
}

/** The ledger's paths have their links resolved. A link there now was put in a file's place, and could lead anywhere. */
function plainFileAt(path: string): Stats | undefined {
  const stats = unlessMissing(() => lstatSync(path, { throwIfNoEntry: false }));
  return stats?.isFile() ? stats : undefined;
}

/**
 * The journal runs ahead of the disk, and the writer catches up while we look. So a slot ends at the file that the
 * writer is first seen to be at: what came after it would leave a gap, or be another file under the same path.
 */
function* unarchived({ files }: Ledger): Generator<LogFile> {
  const endedSlots = new Set<string>();
  for (const file of files.values()) {
    const { id, slot, route, roll, sealed, foundLength } = file;
    if (endedSlots.has(slot)) continue;
    const path = sealed ? roll!.stagedPath : locate(file);
    const stats = plainFileAt(path);
    if (!sealed && (!stats || path !== roll?.stagedPath)) endedSlots.add(slot);
    if (!stats || (!sealed && path !== locate(file))) continue;
    const state = sealed ? 'queued' : roll ? 'rolled' : 'writing';
    yield { key: String(id), route, path, compression: '', state, foundLength, ...identityOf(stats) };
  }
}

function archiveOf(record: ArchiveRecord, outputFolder: string, isStored: boolean): LogFile | undefined {
  const { fileId, sequence, route, upload, name } = record;
  const path = pathOfName(outputFolder, name);
  const stats = record.local ? undefined : plainFileAt(path);
  const key =
    fileId === undefined ? (isStored ? `s${sequence}` : `@${stats?.ino}-${stats?.mtimeMs}`) : String(fileId);
  // State format 1 has checksums that are not in the catalogue yet.
  const known = {
    key,
    route,
    compression: compressionOf(name),
    record: isStored || record.adler32 !== undefined ? record : undefined,
  };
  if (stats) return { ...known, state: 'archived', path, ...identityOf(stats) };
  return (
    upload && {
      ...known,
      state: 'uploaded',
      path: upload.url,
      size: record.bytes,
      modifiedMs: record.modifiedMs,
      inode: -sequence,
      birthMs: 0,
    }
  );
}

/** With no state, these are all that is known of the files being written. */
function* unrecordedLiveFiles({ naming }: Settings, { files, session }: Ledger): Generator<LogFile> {
  const { active } = naming;
  const isIdle = [...files.values()].every(({ sealed }) => sealed);
  const paths =
    !active || !isIdle
      ? []
      : naming.routeBy.length === 0
        ? [naming.activePath('')!]
        : session.phase === 'new'
          ? Array.from(active.candidates(), ({ path }) => path)
          : [];
  for (const path of paths) {
    const [name, stats] = [naming.archiveName(path) ? undefined : naming.activeName(path), statOf(path)];
    if (name && stats?.isFile())
      yield {
        key: `@${stats.ino}`,
        route: name.route,
        path,
        compression: '',
        state: 'writing',
        ...identityOf(stats),
      };
  }
}

function list(settings: Settings, { ledger, catalogue, firstUnstored }: OutputState): Inventory {
  const { outputFolder } = settings;
  const files = [...catalogue.records.values()]
    .sort(byAge)
    .flatMap((record) => archiveOf(record, outputFolder, record.sequence < firstUnstored) ?? []);
  const paths = new Set(files.map(({ path }) => path));
  for (const file of [...unarchived(ledger), ...unrecordedLiveFiles(settings, ledger)]) {
    if (!paths.has(file.path)) files.push(file);
    paths.add(file.path);
  }
  const lost = [...ledger.formatOneArchives.keys()].filter(
    (path) => settings.naming.archiveName(path) && !isTaken(path),
  );
  return {
    files,
    missing: [...Array.from(catalogue.missing, ({ name }) => pathOfName(outputFolder, name)), ...lost],
  };
}

/** Lists again until no roll or archive has come between the journal and the folder. No state folder is an empty one. */
export async function takeInventory(settings: Settings, stateDir: string | undefined): Promise<Inventory> {
  for (;;) {
    const ledger = readLedger(settings, stateDir);
    const shape = shapeOf(ledger);
    const inventory = list(settings, outputStateOf(settings, ledger));
    if (shapeOf(readLedger(settings, stateDir)) === shape) return inventory;
    await sleep(5);
  }
}
