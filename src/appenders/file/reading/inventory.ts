// What an appender has written, in order, as another process can see it while rolls go on.
import { lstatSync, type Stats, statSync } from 'node:fs';
import { type FileHandle, open } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Compression, compressionOf } from '../../../compression/suffix.ts';
import { isTaken, statOf, unlessMissing } from '../../../storage/disk.ts';
import { codeOf } from '../../../platform/errors.ts';
import { namesOnDisk, oldestFirst } from '../archives/listing.ts';
import type { ArchiveRecord, Ledger } from '../ledger.ts';
import { readLedger } from '../location.ts';
import type { Settings } from '../settings.ts';
import { locate } from '../writing/outputs.ts';

/** One file of output, wherever it is in its life. */
export interface Piece {
  /** The same through every rename, and through compression. */
  readonly key: string;
  readonly route: string;
  readonly path: string;
  readonly inode: number;
  /** A deleted file's inode goes to the next one made, so that alone does not say which file this is. */
  readonly birthMs: number;
  readonly mtimeMs: number | undefined;
  readonly compression: Compression;
  readonly state: 'writing' | 'rolled' | 'finished';
  readonly record?: ArchiveRecord | undefined;
  /** What it held when the appender took it on, if it is not yet archived. */
  readonly foundLength?: number;
}

export interface Inventory {
  readonly pieces: readonly Piece[];
  /** Archives that were recorded and are not there, though retention did not take them. */
  readonly missing: readonly string[];
}

interface CaughtUp {
  readonly ledger: Ledger;
  /** Rolled files whose archives are made, and that may not be deleted yet. */
  readonly leftovers: ReadonlySet<string>;
  /** Changes with every file that is begun, rolled, moved or archived. */
  readonly shape: string;
}

// Without `statx`, Node gives the change time instead, which every write moves. A new file's two times may be equal
// anywhere, so an old folder is asked.
const root = statSync('/');
const birthOf = (stats: Stats): number => (root.birthtimeMs === root.ctimeMs ? 0 : stats.birthtimeMs);

/** The journal learns of an archive plan's steps only after they are done, so they are looked up on disk. */
function catchUp(settings: Settings, stateDir: string): CaughtUp {
  const leftovers = new Set<string>();
  const ledger = readLedger(settings, stateDir);
  const { moves = [], placements = [] } = ledger.plan ?? {};
  const inodeOf = (stamp: string): string | undefined => stamp.split(':')[0];
  const isDone = moves.map(({ from, stamp }) => String(statOf(from)?.ino) !== inodeOf(stamp));
  ledger.apply({ moved: moves.filter((_, index) => isDone[index]) });
  for (const { id, to } of moves.length > 0 ? [] : placements) {
    if (to === undefined || !isTaken(to)) continue;
    const { stagedPath } = ledger.files.get(id)!.roll!;
    if (stagedPath !== to) leftovers.add(stagedPath);
    ledger.files.delete(id);
    // Its checksum is not recorded yet, which a length of -1 stands for.
    ledger.archives.set(to, { id, checksum: 0, length: -1 });
  }
  const files = [...ledger.files.values()].map(({ id, roll }) => [id, roll]);
  return { ledger, leftovers, shape: JSON.stringify([ledger.nextId, moves, isDone, placements, files]) };
}

/** The ledger's paths have their links resolved. A link there now was put in a file's place, and could lead anywhere. */
function plainFileAt(path: string): Stats | undefined {
  const stats = unlessMissing(() => lstatSync(path));
  return stats?.isFile() ? stats : undefined;
}

/**
 * The journal runs ahead of the disk, and the writer catches up while we look. So a slot ends at the file that the
 * writer is first seen to be at: what came after it would leave a gap, or be another file under the same path.
 */
function* unarchived({ files }: Ledger): Generator<Piece> {
  const endedSlots = new Set<string>();
  for (const file of files.values()) {
    const { id, slot, route, roll, sealed, foundLength } = file;
    if (endedSlots.has(slot)) continue;
    const path = sealed ? roll!.stagedPath : locate(file);
    const stats = plainFileAt(path);
    if (!sealed && (!stats || path !== roll?.stagedPath)) endedSlots.add(slot);
    if (!stats || (!sealed && path !== locate(file))) continue;
    const state = sealed ? 'finished' : roll ? 'rolled' : 'writing';
    yield {
      key: String(id),
      route,
      path,
      inode: stats.ino,
      birthMs: birthOf(stats),
      mtimeMs: undefined,
      compression: '',
      state,
      foundLength,
    };
  }
}

function list({ naming, retention, options }: Settings, { ledger, leftovers }: CaughtUp): Inventory {
  const names = options.filePattern === undefined ? [] : [...namesOnDisk(naming)];
  const archives = names.filter(({ path }) => !leftovers.has(path));
  const pieces: Piece[] = oldestFirst(archives, ledger, retention.numbering === 'min').map(
    ({ path, name, stamp }) => {
      const record = ledger.archives.get(path);
      const stats = plainFileAt(path);
      return {
        key: record ? String(record.id) : stamp,
        route: name.route,
        path,
        inode: stats?.ino ?? -1,
        birthMs: stats ? birthOf(stats) : -1,
        mtimeMs: stats?.mtimeMs,
        compression: compressionOf(path),
        state: 'finished',
        record: record && record.length >= 0 ? record : undefined,
      };
    },
  );
  const paths = new Set(pieces.map(({ path }) => path));
  const missing = [...ledger.archives.keys()].filter(
    (path) => !paths.has(path) && naming.archiveName(path) && !isTaken(path),
  );
  for (const piece of unarchived(ledger)) {
    if (!paths.has(piece.path)) pieces.push(piece);
    paths.add(piece.path);
  }
  const isIdle = [...ledger.files.values()].every(({ sealed }) => sealed);
  const unrecorded = naming.routeBy.length === 0 && isIdle ? naming.activePath('') : undefined;
  const stats = unrecorded === undefined || paths.has(unrecorded) ? undefined : statOf(unrecorded);
  if (stats?.isFile()) {
    pieces.push({
      key: `@${stats.ino}`,
      route: '',
      path: unrecorded!,
      inode: stats.ino,
      birthMs: birthOf(stats),
      mtimeMs: undefined,
      compression: '',
      state: 'writing',
    });
  }
  return { pieces, missing };
}

/** Lists again until no roll or archive has come between the journal and the folder. */
export async function takeInventory(settings: Settings, stateDir: string): Promise<Inventory> {
  for (;;) {
    const before = catchUp(settings, stateDir);
    const inventory = list(settings, before);
    if (catchUp(settings, stateDir).shape === before.shape) return inventory;
    await sleep(5);
  }
}

/** Undefined if the piece has moved since the inventory. */
export async function openPiece({ path, inode, birthMs, mtimeMs }: Piece): Promise<FileHandle | undefined> {
  try {
    const handle = await open(path);
    const stats = await handle.stat();
    const isSame = stats.ino === inode && birthOf(stats) === birthMs;
    if (isSame && (mtimeMs ?? stats.mtimeMs) === stats.mtimeMs) return handle;
    await handle.close();
    return undefined;
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return undefined;
    throw error;
  }
}
