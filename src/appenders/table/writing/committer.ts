// A commit is saved as an attempt before it is sent. An attempt names its snapshot's id, and only one snapshot can
// ever have that id, so reading it tells whether the attempt won: after a lost answer just as after a crash.
import { randomUUID } from 'node:crypto';
import { jsonOf } from '../../../layout/flow-record.ts';
import { inParallel } from '../../../platform/async.ts';
import { backOffMs, sleep } from '../../../platform/clock.ts';
import type { PartitionStatistics, Table } from '../catalog.ts';
import { finishedPathOf } from '../local-storage.ts';
import { type DataFile, Manifests, MissingFile } from '../paimon/manifests.ts';
import type { Snapshot } from '../paimon/metadata.ts';
import { tableNameOf } from '../location.ts';
import { Unreachable } from '../../../remote/unreachable.ts';
import { filesBeside } from '../storage.ts';
import type { Destination } from './destination.ts';
import type { Attempt, TableState, CommitProgress } from './table-state.ts';
import { allExist, outcomeOf, snapshotOf, wasOverwritten } from './commit-outcome.ts';
import type { Joined } from './compactor.ts';

type Pending = Omit<Attempt, 'snapshot' | 'basePaths'>;

const SNAPSHOT_VERSION = 3;
const MAX_RACES = 20;
const DELETIONS_AT_ONCE = 8;
/** A commit that is still there after this long is not checked again. */
const RECENT_MS = 60_000;
const NO_PROGRESS = { marks: [], failedRows: 0 };

const rowsIn = (files: readonly DataFile[]): number => files.reduce((sum, { rows }) => sum + rows, 0);

export class Committer {
  /** Whether it has built on another writer's snapshot. */
  hasMetOthers = false;
  readonly #destination: Destination;
  readonly #state: TableState;

  constructor(destination: Destination, state: TableState) {
    this.#destination = destination;
    this.#state = state;
  }

  /** Gives the id of the new snapshot, if there were files for one. */
  async commit(files: readonly DataFile[], reached: CommitProgress): Promise<number | undefined> {
    if (files.length > 0) return this.#commit({ ...reached, files });
    await this.#settle(reached);
    return undefined;
  }

  /** Gives no id if another writer has meanwhile removed one of the files that it replaces. */
  async commitCompaction(joined: readonly Joined[]): Promise<number | undefined> {
    if (joined.length === 0) return undefined;
    const { storage } = await this.#destination.refresh();
    for (const { file, bytes } of joined) {
      this.#state.record({ writing: file.path });
      await this.#destination.withRetries(() => storage.write(file.path, bytes));
    }
    const [files, replaces] = [joined.map(({ file }) => file), joined.flatMap((each) => each.replaces)];
    const id = await this.#commit({ ...NO_PROGRESS, files, replaces });
    if (id !== undefined)
      this.#destination.context.report(
        'compacted',
        `Joined ${replaces.length} files into ${files.length}, as snapshot ${id}.`,
      );
    return id;
  }

  /** Commits again the files of each recent commit that another writer has overwritten. */
  async restoreOverwritten(): Promise<void> {
    const { table, context, options } = this.#destination;
    if (!table) return;
    const checkedMs = context.clock.now();
    for (const commit of this.#state.recent) {
      if (!(await this.#destination.withRetries(() => wasOverwritten(table, commit)))) continue;
      const { id, files } = commit;
      const what = `snapshot ${id} of ${tableNameOf(options)}, with ${rowsIn(files)} rows of ours`;
      if (
        await this.#destination.withRetries(() =>
          allExist(
            table,
            files.map(({ path }) => path),
          ),
        )
      ) {
        await this.#commit({ ...NO_PROGRESS, files, restores: id });
        context.report('recovered', `Another writer overwrote ${what}, so those were committed again.`);
      } else {
        await this.#settle({ ...NO_PROGRESS, restores: id });
        const bytes = files.reduce((sum, file) => sum + file.bytes, 0);
        context.report('bytes-lost', `Another writer overwrote ${what}, and their files are gone.`, bytes);
      }
    }
    const recent = this.#state.recent.filter(({ timeMs }) => checkedMs - timeMs < RECENT_MS);
    if (recent.length < this.#state.recent.length) this.#state.record({ recent });
  }

  async #commit(change: Omit<Pending, 'delta' | 'paths'>): Promise<number | undefined> {
    const table = await this.#destination.refresh();
    const pending = await this.#destination.withRetries(async (): Promise<Pending> => {
      const paths = change.files.map(({ path }) => path);
      const manifests = new Manifests(table);
      const note = this.#noting(paths);
      const delta = await manifests.writeList(
        [await manifests.write(change.files, change.replaces, note)],
        note,
      );
      return { ...change, delta, paths };
    });
    return this.#publish(table, pending);
  }

  /** Finishes a commit that was under way. Says whether all that was written since the last one now counts. */
  async recover(): Promise<boolean> {
    const { table, context } = this.#destination;
    const { attempt } = this.#state;
    if (!table || !attempt) return false;
    const snapshot = snapshotOf(attempt);
    const outcome = await this.#destination.withRetries(() => outcomeOf(table, attempt));
    if (attempt.replaces && outcome !== 'won') {
      // Its request may still arrive, so its files must stay unless it is settled.
      if (outcome === 'open') await this.#publish(table, attempt);
      return outcome === 'open';
    }
    if (outcome === 'won') await this.#settle(attempt, snapshot);
    else if (outcome === 'open') await this.#publish(table, attempt);
    else if (outcome === 'unknown') {
      const rows = `the ${rowsIn(attempt.files)} rows of snapshot ${snapshot.id}`;
      context.report(
        'possible-repeats',
        `The table no longer shows whether ${rows} were committed, so they are written again.`,
      );
    }
    if (outcome === 'unknown' || outcome === 'void') return false;
    context.report('recovered', `Finished the commit of ${rowsIn(attempt.files)} rows that was under way.`);
    return true;
  }

  /** Deletes what was written and never committed. A state folder can come from a backup, so the table is asked first. */
  async discard(): Promise<void> {
    const { table, context } = this.#destination;
    const { written, totals, user } = this.#state;
    await this.#destination.withRetries(async () => {
      const latest = await table?.latestSnapshot();
      if (latest?.commitUser === user && latest.commitIdentifier > totals.commits)
        context.report(
          'possible-repeats',
          'The state folder is older than the table, so some rows will repeat.',
        );
      if (!table || written.length === 0) return;
      for (const path of await unfinished(table, written)) await table.storage.delete(path);
      await this.#deleteAllBut(table, latest ? await new Manifests(table).pathsIn(latest) : new Set());
    });
    await this.#state.save({ marks: [], totals });
  }

  #noting(paths: string[]): (path: string) => void {
    return (path) => {
      this.#state.record({ writing: path });
      paths.push(path);
    };
  }

  async #publish(table: Table, pending: Pending): Promise<number | undefined> {
    const destination = this.#destination;
    for (let races = 0; races < MAX_RACES; races++) {
      const result = await destination.withRetries(() => this.#try(table, pending));
      if (result === 'conflict') {
        await this.discard();
        return undefined;
      }
      if (result) {
        const attempt = this.#state.attempt!;
        const snapshot = snapshotOf(attempt);
        // What is left over belongs to races that were lost. It does no harm if it stays.
        await this.#deleteAllBut(table, new Set([...attempt.paths, ...attempt.basePaths])).catch(() => {});
        await this.#settle(attempt, snapshot);
        return snapshot.id;
      }
      await sleep(destination.context.clock, (Math.random() * backOffMs(races)) / 10);
    }
    throw new Unreachable(
      `Other writers won ${MAX_RACES} races in a row to commit to ${table.storage.location}`,
    );
  }

  /** Says whether the rows are now in the table. A compaction that can never be committed has a `conflict`. */
  async #try(table: Table, pending: Pending): Promise<boolean | 'conflict'> {
    const latest = await table.latestSnapshot();
    let snapshot = this.#state.attempt && snapshotOf(this.#state.attempt);
    if (snapshot && snapshot.id <= (latest?.id ?? 0)) {
      const winner = await table.snapshot(snapshot.id);
      const isLost = winner !== undefined && winner.deltaManifestList !== snapshot.deltaManifestList;
      const outcome = isLost ? 'open' : await outcomeOf(table, this.#state.attempt!);
      if (outcome === 'won') return true;
      if (outcome !== 'open')
        throw new Unreachable(`Snapshot ${snapshot.id} expired before the outcome of its commit was known`);
    }
    // While its id is free, an earlier request may still arrive, so the very same one is sent again.
    if (snapshot?.id !== (latest?.id ?? 0) + 1) {
      const prepared = await this.#prepare(table, pending, latest);
      if (prepared === 'conflict') return prepared;
      snapshot = prepared;
    }
    this.hasMetOthers ||=
      latest !== undefined && !latest.commitUser.startsWith('skidway-') && !table.isManaged;
    return snapshot !== undefined && table.commit(snapshot, latest, statisticsOf(pending.files));
  }

  /** Gives nothing if another writer has got so far ahead that `base` has expired. */
  async #prepare(
    table: Table,
    pending: Pending,
    base: Snapshot | undefined,
  ): Promise<Snapshot | 'conflict' | undefined> {
    const manifests = new Manifests(table);
    const basePaths: string[] = [];
    const note = this.#noting(basePaths);
    let metas;
    try {
      const before = base ? await manifests.of(base) : [];
      metas = pending.replaces
        ? !base?.indexManifest && (await manifests.baseForCompaction(before, pending.replaces, note))
        : await manifests.merged(before, note);
    } catch (error) {
      if (error instanceof MissingFile && (await table.latestSnapshot())?.id !== base?.id) return undefined;
      throw error;
    }
    if (!metas) return 'conflict';
    const baseList = await manifests.writeList(metas, note);
    const rows = rowsIn(pending.files) - rowsIn(pending.replaces ?? []);
    const snapshot: Snapshot = {
      version: SNAPSHOT_VERSION,
      id: (base?.id ?? 0) + 1,
      uuid: randomUUID(),
      schemaId: Math.max(table.schema.id, base?.schemaId ?? 0),
      baseManifestList: baseList.name,
      baseManifestListSize: baseList.bytes,
      deltaManifestList: pending.delta.name,
      deltaManifestListSize: pending.delta.bytes,
      ...(base?.indexManifest && { indexManifest: base.indexManifest }),
      commitUser: this.#state.user,
      commitIdentifier: this.#state.totals.commits + 1,
      commitKind: pending.replaces ? 'COMPACT' : 'APPEND',
      timeMillis: this.#destination.context.clock.now(),
      totalRecordCount: (base?.totalRecordCount ?? 0) + rows,
      deltaRecordCount: rows,
      ...((base?.watermark ?? null) !== null && { watermark: base!.watermark }),
      ...(base?.statistics && base.schemaId >= table.schema.id && { statistics: base.statistics }),
    };
    await this.#state.save({ attempt: { ...pending, basePaths, snapshot: jsonOf(snapshot) } });
    return snapshot;
  }

  #deleteAllBut({ storage }: Table, kept: ReadonlySet<string>): Promise<void> {
    const unused = this.#state.written.filter((path) => !kept.has(path));
    return inParallel(unused, DELETIONS_AT_ONCE, (path) => storage.delete(path));
  }

  async #settle(
    { marks, failedRows, retried, files = [], replaces, restores }: CommitProgress & Partial<Pending>,
    snapshot?: Snapshot,
  ): Promise<void> {
    const before = this.#state.totals;
    const totals = {
      ...before,
      rows: before.rows + (replaces || restores !== undefined ? 0 : rowsIn(files)),
      failedRows: before.failedRows + failedRows,
      ...(snapshot && {
        commits: before.commits + 1,
        snapshotId: snapshot.id,
        committedMs: snapshot.timeMillis,
      }),
    };
    // A catalog takes commits one at a time, and a compaction that is overwritten loses no rows.
    const won =
      snapshot && !replaces && !this.#destination.table!.isManaged
        ? {
            id: snapshot.id,
            deltaManifestList: snapshot.deltaManifestList,
            timeMs: snapshot.timeMillis,
            files,
          }
        : undefined;
    await this.#state.save({ marks, totals, retried, won, restores });
  }
}

/** What a crash left of writing these paths. */
async function unfinished(table: Table, paths: readonly string[]): Promise<string[]> {
  const wanted = new Set(paths);
  return (await filesBeside(table.storage, paths)).filter((path) => wanted.has(finishedPathOf(path) ?? ''));
}

function statisticsOf(files: readonly DataFile[]): PartitionStatistics[] {
  const partitions = new Map<string, PartitionStatistics>();
  for (const { partition, spec, rows, bytes, createdMs } of files) {
    const { recordCount = 0, fileSizeInBytes = 0, fileCount = 0 } = partitions.get(partition) ?? {};
    partitions.set(partition, {
      spec,
      recordCount: recordCount + rows,
      fileSizeInBytes: fileSizeInBytes + bytes,
      fileCount: fileCount + 1,
      lastFileCreationTime: createdMs,
    });
  }
  return [...partitions.values()];
}
