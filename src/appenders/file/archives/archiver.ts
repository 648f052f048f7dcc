import { dirname, join } from 'node:path';
import { indexPath, nameOfPath, pathOfName } from '../../../archives/catalogue-files.ts';
import { CatalogueWriter } from '../../../archives/catalogue-writer.ts';
import { byAge } from '../../../archives/catalogue.ts';
import type { AppenderContext } from '../../../pipeline/appender.ts';
import { inParallel, Mutex, Signal } from '../../../platform/async.ts';
import { BackgroundJob } from '../../../platform/background-job.ts';
import { Alarm } from '../../../platform/clock.ts';
import { formatSize } from '../../../platform/units.ts';
import { isTaken, syncPath, unlessMissing } from '../../../storage/disk.ts';
import { freeSpaceOf } from '../../../storage/free-space.ts';
import { Journal } from '../../../storage/journal.ts';
import type { Permissions } from '../../../storage/permissions.ts';
import {
  type Archived,
  type ArchivePlan,
  Ledger,
  type LedgerEntry,
  type Move,
  type OutputFile,
} from '../ledger.ts';
import type { Settings } from '../settings.ts';
import { factsOf, groupOf } from './listing.ts';
import { openCatalogue } from './open-catalogue.ts';
import { place, type Placed } from './place.ts';
import { periodOf, Planner } from './planner.ts';

/** Past either bound, writing waits for the archives. */
const QUEUE_BYTES = 512 * 1024 * 1024;
const QUEUE_FILES = 4096;
/** Expiry goes by the wall clock, which can jump. */
const LONGEST_WAIT_MS = 10_000;

export interface ArchiverSetting {
  readonly context: AppenderContext;
  readonly ledger: Ledger;
  readonly journal: Journal<LedgerEntry>;
  readonly settings: Settings;
  readonly permissions: Permissions;
}

/**
 * Compresses, renumbers and deletes, off the write path. A plan is journalled first, and finished after a restart.
 * What it did is durable in the catalogue before the journal forgets the plan.
 */
export class Archiver {
  readonly background: BackgroundJob;
  readonly writer: CatalogueWriter;
  /** Held while archives are being renamed or deleted, when the catalogue's names may be wrong. */
  readonly moving = new Mutex();
  /** Called after each pass, when the catalogue agrees with the folder. */
  onChange = (): void => {};
  readonly #setting: ArchiverSetting;
  readonly #planner: Planner;
  readonly #progressed = new Signal();
  readonly #expiryAlarm: Alarm;

  constructor(setting: ArchiverSetting) {
    const { context, permissions, settings, ledger } = setting;
    const { disk, clock } = context;
    const place = { disk, clock, permissions, folder: settings.outputFolder, outputId: ledger.location!.id };
    this.#setting = setting;
    this.writer = openCatalogue(place, ledger);
    this.#planner = new Planner(settings, ledger, this.writer, clock);
    const reportHealth = (error?: unknown): void => {
      context.reportHealth('archives', error);
      this.#progressed.notify();
    };
    this.background = new BackgroundJob(clock, () => this.#pass(), reportHealth);
    this.#expiryAlarm = new Alarm(clock, () => this.#awaitExpiry());
  }

  async stop(): Promise<void> {
    const stopped = this.background.stop();
    this.#progressed.notify();
    await stopped;
    this.#expiryAlarm.cancel();
  }

  /** The size of the rolled files that wait. */
  get queuedBytes(): number {
    const { files, writing } = this.#setting.ledger;
    return files.size === writing.size
      ? 0
      : files.values().reduce((sum, { roll, length }) => sum + (roll ? length : 0), 0);
  }

  get isFull(): boolean {
    const { files, writing } = this.#setting.ledger;
    const count = files.size - writing.size;
    return count >= 2 && (count > QUEUE_FILES || this.queuedBytes > QUEUE_BYTES);
  }

  /** Waits for the archives until `isEnough` holds. It gives up if they are failing, since the wait could be endless. */
  async progressUntil(isEnough: () => boolean): Promise<boolean> {
    await this.#progressed.until(
      () => isEnough() || this.background.isFailing || this.background.signal.aborted,
    );
    return isEnough();
  }

  /** Makes the catalogue durable, and then notes in the state how far it has come. */
  async syncCatalogue(): Promise<void> {
    const { ledger, journal } = this.#setting;
    await this.writer.sync();
    const catalogue = this.writer.position;
    if (catalogue && catalogue.head !== ledger.catalogue?.head) journal.record({ catalogue });
  }

  #awaitExpiry(): void {
    const waitMs = this.#planner.nextExpiryMs - this.#setting.context.clock.now();
    if (waitMs <= 0) this.background.wake();
    else if (waitMs < Infinity) this.#expiryAlarm.ringWithin(Math.min(waitMs, LONGEST_WAIT_MS));
  }

  async #pass(): Promise<void> {
    const { ledger, journal, settings } = this.#setting;
    if (ledger.plan?.moves.length) await this.moving.run(() => this.#makeRoom(ledger.plan!.moves));
    this.#planner.reconcileIfDue();
    for (
      let plan;
      (plan = ledger.plan ?? this.#planner.next(() => freeSpaceOf(settings.naming.archive.root).freeBytes));
    ) {
      this.background.signal.throwIfAborted();
      if (!ledger.plan) journal.record({ plan });
      await journal.sync();
      const { moves, placements } = plan;
      if (moves.length > 0) await this.moving.run(() => this.#makeRoom(moves));
      await this.#placeAll(placements);
      this.#progressed.notify();
      this.onChange();
    }
    await this.syncCatalogue();
    this.onChange();
    this.#awaitExpiry();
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
    const moved = moves.filter(({ to, stamp }) => to === undefined || factsOf(to)?.stamp === stamp);
    if (moved.length < moves.length) this.#planner.distrust();
    this.#catalogueMoves(moved);
    await this.syncCatalogue();
    // A new archive might get a deleted one's stamp, so this must be durable before any is placed.
    journal.record({ moved });
    await journal.sync();
  }

  #catalogueMoves(moves: readonly Move[]): void {
    const { context, settings } = this.#setting;
    const { catalogue } = this.writer;
    const names: [number, string][] = [];
    for (const { sequence = 0, to, reason = '', stamp } of moves) {
      const record = catalogue.records.get(sequence);
      if (!record || record.local) continue;
      if (to !== undefined) {
        if (pathOfName(settings.outputFolder, record.name) !== to)
          names.push([sequence, nameOfPath(settings.outputFolder, to)]);
        continue;
      }
      // The limit would by now have taken the older archives that somebody moved away, so they are not missed any more.
      const older = record.upload
        ? []
        : [...catalogue.missing].filter((other) => other.route === record.route && byAge(other, record) < 0);
      for (const gone of [...older, record]) {
        this.writer.add({
          type: 'deleted',
          sequence: gone.sequence,
          reason: gone === record && stamp ? reason : `it was missing, and ${reason}`,
        });
        if (!gone.upload)
          unlessMissing(() => context.disk.unlink(indexPath(settings.outputFolder, gone.sequence)));
      }
    }
    if (names.length > 0) this.writer.add({ type: 'renamed', names });
  }

  async #placeAll(placements: ArchivePlan['placements']): Promise<void> {
    const { context, ledger, journal } = this.#setting;
    const results = new Map<number, Placed>();
    let turn: Promise<unknown> = Promise.resolve();
    // While one archive is being synced, the next keeps the cores busy.
    await inParallel(placements, 2, async ({ id, to }) => {
      if (to === undefined) return;
      const placed = this.#place(ledger.files.get(id)!, to, turn);
      turn = placed;
      results.set(id, await placed);
    });
    // If somebody has taken a name meanwhile, the file stays in the queue and the next plan finds another.
    const done = placements.filter(({ id }) => results.get(id) !== 'taken');
    await this.#syncFoldersOf(done.flatMap(({ to }) => to ?? []));
    const archived = done.map((placement) => this.#catalogueResult(placement, results.get(placement.id)));
    const leftovers = done.flatMap(({ id, to }) => {
      const { stagedPath } = ledger.files.get(id)!.roll!;
      return stagedPath === to ? [] : stagedPath;
    });
    // On a full disk, this is what makes room for the catalogue.
    for (const path of leftovers) if (isTaken(path)) context.disk.unlink(path);
    await Promise.all([this.#syncFoldersOf(leftovers), this.syncCatalogue()]);
    journal.record({ archived });
    if (done.length === placements.length) return;
    this.#planner.distrust();
    this.#planner.reconcileIfDue();
  }

  #catalogueResult(
    { id, to, isStray }: ArchivePlan['placements'][number],
    result: Placed | undefined,
  ): Archived {
    const { context, ledger, settings } = this.#setting;
    const { catalogue } = this.writer;
    const file = ledger.files.get(id)!;
    if (result === 'missing')
      context.report(
        'output-changed',
        `${file.roll!.stagedPath} was removed by somebody else before it could be archived.`,
      );
    else if (!result && file.length > 0)
      context.report('deleted', `Deleted a rolled ${file.path} at once: maxFiles newer ones follow it.`);
    if (typeof result !== 'object' || to === undefined) return { id };

    const [name, parsed] = [nameOfPath(settings.outputFolder, to), settings.naming.archiveName(to)];
    const series = parsed && ([groupOf(parsed), parsed.index] as const);
    const known = catalogue.named(name);
    if (known?.fileId === id) return { id, series };
    if (known) this.writer.add({ type: 'missing', sequence: known.sequence });
    const { records, firstMs, lastMs } = file.crc === result.crc32 ? file : ({} as Partial<OutputFile>);
    const facts = {
      fileId: id,
      route: parsed?.route ?? file.route,
      records,
      firstMs,
      lastMs,
      periodMs: periodOf(file, settings),
      isStray,
    };
    this.writer.add({
      type: 'archived',
      series,
      archive: { sequence: catalogue.nextSequence, name, ...facts, ...result },
    });
    context.report('archived', `Archived ${to} (${formatSize(result.textBytes)} of records).`);
    return { id, series };
  }

  async #place(file: OutputFile, to: string, turn: Promise<unknown>): Promise<Placed> {
    const { context, permissions, settings } = this.#setting;
    try {
      return await place(file, to, {
        disk: context.disk,
        permissions,
        level: settings.options.compressionLevel,
        abort: this.background.signal,
        turn,
      });
    } catch (cause) {
      throw new Error(`Cannot make the archive ${to}`, { cause });
    }
  }

  async #syncFoldersOf(paths: readonly string[]): Promise<void> {
    const folders = [...new Set(paths.map((path) => dirname(path)))].filter(isTaken);
    await inParallel(folders, 2, (folder) => syncPath(this.#setting.context.disk, folder));
  }

  #removeEmptyFolders(deepest: string): void {
    const { context, settings } = this.#setting;
    const { root } = settings.naming.archive;
    try {
      for (let folder = deepest; folder.startsWith(join(root, '/')); folder = dirname(folder))
        context.disk.rmdir(folder);
    } catch {
      // The first folder that is not empty ends the climb.
    }
  }
}
