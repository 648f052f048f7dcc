import { dirname } from 'node:path';
import type { AppenderContext } from '../../../pipeline/appender.ts';
import { inParallel, Serial, Signal } from '../../../platform/async.ts';
import { Alarm, backOffMs } from '../../../platform/clock.ts';
import { isTaken, syncPath } from '../../../platform/disk.ts';
import type { Journal } from '../../../platform/journal.ts';
import { formatSize } from '../../../platform/units.ts';
import type { ArchivePlan, Checksum, Entry, Ledger, Move, OutputFile } from '../ledger.ts';
import type { Naming } from '../names/naming.ts';
import type { Permissions } from '../permissions.ts';
import { type Newcomer, planArchives } from './archive-plan.ts';
import { factsOf, namesOnDisk, oldestFirst } from './listing.ts';
import { place, type Placing } from './place.ts';
import { deletesAnything, type Retention } from './retention.ts';

/** One plan's files all keep their plain copies until it ends, so it takes on only so much. */
const PLAN_BYTES = 32 * 1024 * 1024;
/** Past either bound, writing waits for the archives. */
const QUEUE_BYTES = 512 * 1024 * 1024;
const QUEUE_FILES = 4096;
/** Archives that others put there can age too, so the folder is looked at now and then. */
const AGE_CHECK_MS = 3_600_000;

export interface ArchiverSetting {
  readonly context: AppenderContext;
  readonly ledger: Ledger;
  readonly journal: Journal<Entry>;
  readonly naming: Naming;
  readonly retention: Retention;
  readonly permissions: Permissions;
  readonly level: number | undefined;
}

/** Compresses, renumbers and deletes, off the write path. A plan is journalled first, and finished after a restart. */
export class Archiver {
  readonly #setting: ArchiverSetting;
  readonly #placing: Placing;
  readonly #passes = new Serial(() => this.#pass());
  readonly #progressed = new Signal();
  readonly #stopping = new AbortController();
  readonly #alarm: Alarm;
  #failures = 0;
  #nextExpiryMs = Infinity;

  constructor(setting: ArchiverSetting) {
    const { context, permissions, level } = setting;
    this.#setting = setting;
    this.#placing = {
      disk: context.disk,
      checksumOf: context.checksumOf,
      permissions,
      level,
      abort: this.#stopping.signal,
    };
    this.#alarm = new Alarm(context.clock, () => this.#onAlarm());
  }

  /** Works in the background, and retries by itself. */
  wake(): void {
    if (this.#failures === 0) this.#passInBackground();
  }

  /** Resolves when all that is sealed is archived. */
  finish(): Promise<void> {
    return this.#passes.run();
  }

  async stop(): Promise<void> {
    this.#stopping.abort(new Error('the appender is closing'));
    this.#progressed.notify();
    await this.#passes.idle();
    this.#alarm.cancel();
  }

  get isFull(): boolean {
    const { files, writing } = this.#setting.ledger;
    const count = files.size - writing.size;
    if (count < 2) return false;
    let bytes = 0;
    for (const file of files.values()) if (file.roll) bytes += file.length;
    return count > QUEUE_FILES || bytes > QUEUE_BYTES;
  }

  /** Fails if the archives are failing, since then the wait could be endless. */
  async roomInQueue(): Promise<void> {
    await this.#progressed.until(() => !this.isFull || this.#failures > 0 || this.#stopping.signal.aborted);
    if (this.isFull) throw new Error('Too many rolled files are waiting to be archived');
  }

  #onAlarm(): void {
    const waitMs = this.#nextExpiryMs - this.#setting.context.clock.now();
    if (this.#failures > 0 || waitMs <= 0) this.#passInBackground();
    else this.#alarm.ringWithin(waitMs);
  }

  #passInBackground(): void {
    this.#passes.run().catch((error: unknown) => {
      if (this.#stopping.signal.aborted) return;
      this.#setting.context.trouble('archives', error);
      this.#alarm.ringWithin(backOffMs(++this.#failures));
      this.#progressed.notify();
    });
  }

  async #pass(): Promise<void> {
    const { context, ledger, journal, retention } = this.#setting;
    for (;;) {
      this.#stopping.signal.throwIfAborted();
      const plan = ledger.plan ?? this.#plan();
      if (plan.moves.length + plan.placements.length === 0 && !ledger.plan) break;
      if (!ledger.plan) journal.record({ plan });
      await journal.sync();
      if (plan.moves.length > 0) await this.#makeRoom(plan.moves);
      await this.#placeAll(plan.placements);
      this.#progressed.notify();
      // New archives can only be held against the limits of size and age once they are made.
      if (this.#sealed().length === 0 && Math.min(retention.maxTotalBytes, retention.maxAgeMs) === Infinity)
        break;
    }
    this.#failures = 0;
    context.trouble('archives');
    this.#alarm.ringWithin(this.#nextExpiryMs - context.clock.now());
  }

  #sealed(): OutputFile[] {
    return [...this.#setting.ledger.files.values()].filter((file) => file.sealed);
  }

  #plan(): ArchivePlan {
    const { context, ledger, naming, retention } = this.#setting;
    // Recovery can leave a rolled file empty, and an empty file must never push an archive out.
    const empty = this.#sealed().filter(({ length }) => length === 0);
    if (empty.length > 0) return { moves: [], placements: empty.map(({ id }) => ({ id })) };

    const newcomers: Newcomer[] = [];
    let bytes = 0;
    for (const { id, route, roll, length } of this.#sealed()) {
      if (bytes >= PLAN_BYTES) break;
      bytes += length;
      const own = naming.active ? undefined : naming.archive.nameOf(roll!.stagedPath);
      const isNumbered =
        own !== undefined && (naming.compression === '' || !isTaken(naming.archivePath(own)));
      const name = own ?? naming.archive.nameAt(roll!.dateMs, route);
      // Going through the path gives a file from an earlier configuration the route that it has in this one.
      newcomers.push({ id, name: naming.archiveName(naming.archivePath(name)) ?? name, isNumbered });
    }
    const deletes = deletesAnything(retention);
    const names = deletes || newcomers.some(({ isNumbered }) => !isNumbered) ? [...namesOnDisk(naming)] : [];
    const archives = deletes ? oldestFirst(names, ledger, retention.numbering === 'min') : [];
    const nowMs = context.clock.now();
    if (retention.maxAgeMs < Infinity) {
      const oldestMs = archives.reduce((oldest, { lastWriteMs }) => Math.min(oldest, lastWriteMs), Infinity);
      this.#nextExpiryMs = Math.min(oldestMs + retention.maxAgeMs + 1, nowMs + AGE_CHECK_MS);
    }
    const reserved = (route: string): number => (!naming.active && ledger.writing.has(route) ? 1 : 0);
    return planArchives({
      names,
      archives,
      newcomers,
      retention,
      nowMs,
      reserved,
      pathOf: (name) => naming.archivePath(name),
    });
  }

  async #makeRoom(moves: readonly Move[]): Promise<void> {
    const { context, journal } = this.#setting;
    for (const { from, to, stamp, reason } of moves) {
      if (factsOf(from)?.stamp !== stamp) continue;
      if (to === undefined) {
        context.disk.unlink(from);
        context.report('deleted', `Deleted ${from}: ${reason}.`);
      } else if (!isTaken(to)) {
        context.disk.rename(from, to);
      }
    }
    await this.#syncFoldersOf(moves.map(({ from }) => from));
    for (const { from, to } of moves) if (to === undefined) this.#removeEmptyFolders(dirname(from));
    // A new archive might get a deleted one's stamp, so this must be durable before any is placed.
    journal.record({
      moved: moves.filter(({ to, stamp }) => to === undefined || factsOf(to)?.stamp === stamp),
    });
    await journal.sync();
  }

  async #placeAll(placements: ArchivePlan['placements']): Promise<void> {
    const { context, ledger, journal } = this.#setting;
    const archived: { id: number; to?: string; checksum?: Checksum }[] = [];
    const stagedPathOf = (id: number): string => ledger.files.get(id)!.roll!.stagedPath;
    for (const { id, to } of placements) {
      const from = stagedPathOf(id);
      const result = to === undefined ? 'unwanted' : await this.#place(from, to);
      // If somebody has taken the name meanwhile, the file stays in the queue and the next plan finds another.
      if (result === 'taken') continue;
      archived.push(typeof result === 'string' ? { id } : { id, to, checksum: result });
      if (result === 'missing') {
        context.report('output-changed', `${from} was removed by somebody else before it could be archived.`);
      } else if (result !== 'unwanted') {
        context.report('archived', `Archived ${to} (${formatSize(result.length)} of records).`);
      } else if (ledger.files.get(id)!.length > 0) {
        context.report(
          'deleted',
          `Deleted a rolled ${ledger.files.get(id)!.path} at once: maxFiles newer ones follow it.`,
        );
      }
    }
    await this.#syncFoldersOf(archived.flatMap(({ to }) => to ?? []));
    const leftovers = archived
      .filter(({ id, to }) => stagedPathOf(id) !== to)
      .map(({ id }) => stagedPathOf(id));
    for (const path of leftovers) if (isTaken(path)) context.disk.unlink(path);
    await this.#syncFoldersOf(leftovers);
    journal.record({ archived });
  }

  async #place(from: string, to: string): ReturnType<typeof place> {
    try {
      return await place(from, to, this.#placing);
    } catch (cause) {
      throw new Error(`Cannot make the archive ${to}`, { cause });
    }
  }

  async #syncFoldersOf(paths: readonly string[]): Promise<void> {
    const folders = [...new Set(paths.map((path) => dirname(path)))].filter(isTaken);
    await inParallel(folders, 2, (folder) => syncPath(this.#setting.context.disk, folder));
  }

  #removeEmptyFolders(deepest: string): void {
    const { context, naming } = this.#setting;
    try {
      for (let folder = deepest; folder.length > naming.archive.root.length; folder = dirname(folder))
        context.disk.rmdir(folder);
    } catch {
      // The first folder that is not empty ends the climb.
    }
  }
}
