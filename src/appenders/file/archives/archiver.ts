import { dirname } from 'node:path';
import type { AppenderContext } from '../../../pipeline/appender.ts';
import { inParallel, Serial, Signal } from '../../../platform/async.ts';
import { Alarm, backOffMs } from '../../../platform/clock.ts';
import { isTaken, syncPath } from '../../../storage/disk.ts';
import type { Journal } from '../../../storage/journal.ts';
import { formatSize } from '../../../platform/units.ts';
import type { Archived, ArchivePlan, Entry, Ledger, Move, OutputFile } from '../ledger.ts';
import type { Permissions } from '../../../storage/permissions.ts';
import type { Settings } from '../settings.ts';
import { factsOf } from './listing.ts';
import { Planner } from './planner.ts';
import { place, type Placing } from './place.ts';

/** Past either bound, writing waits for the archives. */
const QUEUE_BYTES = 512 * 1024 * 1024;
const QUEUE_FILES = 4096;

export interface ArchiverSetting {
  readonly context: AppenderContext;
  readonly ledger: Ledger;
  readonly journal: Journal<Entry>;
  readonly settings: Settings;
  readonly permissions: Permissions;
}

/** Compresses, renumbers and deletes, off the write path. A plan is journalled first, and finished after a restart. */
export class Archiver {
  readonly #setting: ArchiverSetting;
  readonly #placing: Omit<Placing, 'turn'>;
  readonly #planner: Planner;
  readonly #passes = new Serial(() => this.#pass());
  readonly #progressed = new Signal();
  readonly #stopping = new AbortController();
  readonly #alarm: Alarm;
  #failures = 0;

  constructor(setting: ArchiverSetting) {
    const { context, permissions } = setting;
    const level = setting.settings.options.compressionLevel;
    this.#setting = setting;
    this.#planner = new Planner(setting.settings, setting.ledger, context.clock);
    this.#placing = {
      disk: context.disk,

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
    const waitMs = this.#planner.nextExpiryMs - this.#setting.context.clock.now();
    if (this.#failures > 0 || waitMs <= 0) this.#passInBackground();
    else this.#alarm.ringWithin(waitMs);
  }

  #passInBackground(): void {
    this.#passes.run().catch((error: unknown) => {
      if (this.#stopping.signal.aborted) return;
      this.#setting.context.reportHealth('archives', error);
      this.#alarm.ringWithin(backOffMs(++this.#failures));
      this.#progressed.notify();
    });
  }

  async #pass(): Promise<void> {
    const { context, ledger, journal } = this.#setting;
    for (;;) {
      this.#stopping.signal.throwIfAborted();
      const plan = ledger.plan ?? this.#planner.next();
      if (plan.moves.length + plan.placements.length === 0 && !ledger.plan) break;
      if (!ledger.plan) this.#adopt(plan);
      await journal.sync();
      if (plan.moves.length > 0) await this.#makeRoom(plan.moves);
      await this.#placeAll(plan.placements);
      this.#progressed.notify();
      if (!this.#planner.hasMore) break;
    }
    this.#failures = 0;
    context.reportHealth('archives');
    this.#alarm.ringWithin(this.#planner.nextExpiryMs - context.clock.now());
  }

  #adopt(plan: ArchivePlan): void {
    try {
      this.#setting.journal.record({ plan });
    } catch (error) {
      this.#planner.forgetIndexes();
      throw error;
    }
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
    const archived: Archived[] = [];
    const stagedPathOf = (id: number): string => ledger.files.get(id)!.roll!.stagedPath;
    const results = new Map<number, Awaited<ReturnType<typeof place>>>();
    let turn: Promise<unknown> = Promise.resolve();
    // While one archive is being synced, the next keeps the cores busy.
    await inParallel(placements, 2, async ({ id, to }) => {
      if (to === undefined) return;
      const placed = this.#place(ledger.files.get(id)!, to, turn);
      turn = placed;
      results.set(id, await placed);
    });
    for (const { id, to } of placements) {
      const from = stagedPathOf(id);
      const result = results.get(id) ?? 'unwanted';
      // If somebody has taken the name meanwhile, the file stays in the queue and the next plan finds another.
      if (result === 'taken') {
        this.#planner.forgetIndexes();
        continue;
      }
      archived.push(
        typeof result === 'string'
          ? { id }
          : { id, to, record: { id, ...result, dateMs: this.#planner.dateOf(ledger.files.get(id)!) } },
      );
      if (result === 'missing') {
        context.report('output-changed', `${from} was removed by somebody else before it could be archived.`);
      } else if (result !== 'unwanted') {
        context.report('archived', `Archived ${to} (${formatSize(result.length)} of records).`, 1, to);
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

  async #place(file: OutputFile, to: string, turn: Promise<unknown>): ReturnType<typeof place> {
    try {
      return await place(file, to, { ...this.#placing, turn });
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
    try {
      for (
        let folder = deepest;
        folder.length > settings.naming.archive.root.length;
        folder = dirname(folder)
      )
        context.disk.rmdir(folder);
    } catch {
      // The first folder that is not empty ends the climb.
    }
  }
}
