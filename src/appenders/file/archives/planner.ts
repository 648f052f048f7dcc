import type { ArchiveRecord } from '../../../archives/catalogue-entries.ts';
import { pathOfName } from '../../../archives/catalogue-files.ts';
import { CatalogueWriter } from '../../../archives/catalogue-writer.ts';
import { Catalogue } from '../../../archives/catalogue.ts';
import type { Clock } from '../../../platform/clock.ts';
import { isTaken } from '../../../storage/disk.ts';
import { type ArchivePlan, Ledger, type Move, type OutputFile } from '../ledger.ts';
import type { Settings } from '../settings.ts';
import { type Newcomer, planArchives, type Situation } from './archive-plan.ts';
import { expiryOf } from './expiry.ts';
import { factsOf, type NamedFile } from './listing.ts';
import { observeFiles, reconcile } from './reconcile.ts';
import { deletesAnything } from './retention.ts';

/** One plan's files all keep their plain copies until it ends, so it takes on only so much. */
const PLAN_BYTES = 256 * 1024 * 1024;
/** Others can add archives and change their times, so every file is looked at now and then. */
const OBSERVE_MS = 3_600_000;
/** A folder of this many archives is listed for every plan, and a larger one once in as many milliseconds. */
const FEW_ARCHIVES = 200;

/** What `planArchives` needs to know, but for the newcomers and the time. */
export function situationOf(
  settings: Settings,
  ledger: Ledger,
  catalogue: Catalogue,
  otherNames: readonly NamedFile[],
): Omit<Situation, 'newcomers' | 'nowMs'> {
  const { naming, retention, outputFolder } = settings;
  return {
    catalogue,
    otherNames,
    retention,
    liveBytes:
      retention.maxAppenderBytes < Infinity
        ? ledger.writing.values().reduce((sum, { length }) => sum + length, 0)
        : 0,
    nameOf: ({ name }) => naming.archiveName(pathOfName(outputFolder, name)),
    highestIndex: (group) => Math.max(catalogue.series.of(group), ledger.series.of(group)),
    reserved: (route) => (!naming.active && ledger.writing.has(route) ? 1 : 0),
  };
}

/** Makes the next archive plan from the catalogue, which it keeps in line with the folder. */
export class Planner {
  readonly #settings: Settings;
  readonly #ledger: Ledger;
  readonly #writer: CatalogueWriter;
  readonly #clock: Clock;
  #otherNames: NamedFile[] = [];
  #listedAt = -Infinity;
  #observedMs = -Infinity;

  constructor(settings: Settings, ledger: Ledger, writer: CatalogueWriter, clock: Clock) {
    this.#settings = settings;
    this.#ledger = ledger;
    this.#writer = writer;
    this.#clock = clock;
  }

  /** When an archive may next be too old. */
  get nextExpiryMs(): number {
    const { retention } = this.#settings;
    if (Math.min(retention.maxAgeMs, retention.keepLocalMs) === Infinity) return Infinity;
    let soonest = this.#observedMs + OBSERVE_MS;
    for (const { archives } of this.#writer.catalogue.routes.values())
      for (const record of archives) soonest = Math.min(soonest, expiryOf(record, retention));
    return soonest;
  }

  /** The folder is not as the catalogue says. */
  distrust(): void {
    this.#listedAt = -Infinity;
  }

  reconcileIfDue(): void {
    const writer = this.#writer;
    const { size } = writer.catalogue.records;
    const isObserving = Math.abs(this.#clock.now() - this.#observedMs) >= OBSERVE_MS;
    if (
      size >= FEW_ARCHIVES &&
      this.#clock.elapsed() - this.#listedAt < size &&
      !writer.isGone &&
      !isObserving
    )
      return;
    this.#otherNames = reconcile(this.#settings, this.#ledger, writer.catalogue, (entry) =>
      writer.add(entry),
    ).otherNames;
    this.#listedAt = this.#clock.elapsed();
    if (isObserving) this.#observedMs = this.#clock.now();
    if ((isObserving || size < FEW_ARCHIVES) && deletesAnything(this.#settings.retention))
      observeFiles(this.#settings, writer.catalogue);
  }

  /** `freeBytes` is what the disk has for the new archives. Undefined if there is nothing to do. */
  next(freeBytes: () => number): ArchivePlan | undefined {
    const { naming, outputFolder } = this.#settings;
    const sealed = [...this.#ledger.files.values()].filter((file) => file.sealed);
    // Recovery can leave a rolled file empty, and an empty file must never push an archive out.
    const empty = sealed.filter(({ length }) => length === 0);
    if (empty.length > 0) return { moves: [], placements: empty.map(({ id }) => ({ id })) };

    const { deletions, renames, placements } = planArchives({
      ...situationOf(this.#settings, this.#ledger, this.#writer.catalogue, this.#otherNames),
      newcomers: this.#newcomers(sealed, sealed.length > 1 ? Math.min(PLAN_BYTES, freeBytes()) : PLAN_BYTES),
      nowMs: this.#clock.now(),
    });
    const moveOf = ({ name, sequence }: ArchiveRecord): Move => {
      const from = pathOfName(outputFolder, name);
      return { from, sequence, stamp: factsOf(from)?.stamp ?? '' };
    };
    const moves = [
      ...deletions.map(({ record, reason }) => ({ ...moveOf(record), reason })),
      ...renames.map(({ record, name }) => ({ ...moveOf(record), to: naming.archivePath(name) })),
    ];
    if (moves.length + placements.length === 0) return undefined;
    return {
      moves,
      placements: placements.map(({ newcomer: { id, isStray }, name }) => ({
        id,
        isStray,
        to: name && naming.archivePath(name),
      })),
    };
  }

  #newcomers(sealed: readonly OutputFile[], mostBytes: number): Newcomer[] {
    const { naming } = this.#settings;
    const newcomers: Newcomer[] = [];
    const ended = new Map<string, number>();
    let bytes = 0;
    for (const file of sealed) {
      if ((bytes += file.length) > mostBytes && newcomers.length > 0) break;
      const own = naming.active ? undefined : naming.directName(file.roll!.stagedPath);
      const isNumbered =
        own !== undefined && (naming.compression === '' || !isTaken(naming.archivePath(own)));
      const dated = own ?? naming.archive.nameAt(file.roll!.dateMs, file.route);
      // Going through the path gives a file from an earlier configuration the route that it has in this one.
      const name = naming.archiveName(naming.archivePath(dated)) ?? dated;
      const periodMs = periodOf(file, this.#settings);
      const isStray = periodMs !== undefined && this.#isStray(file, name.route, periodMs, ended);
      newcomers.push({
        id: file.id,
        name,
        route: name.route,
        isNumbered,
        periodMs,
        isStray: isStray || undefined,
      });
    }
    return newcomers;
  }

  /**
   * Whether a file holds only records that came outside their period. One that filled up always counts. `ended` has,
   * for each route, the latest period whose last file has been seen.
   */
  #isStray(file: OutputFile, route: string, periodMs: number, ended: Map<string, number>): boolean {
    const { maxBytes } = this.#settings.triggers;
    if (file.length > maxBytes) return false;
    const archives = this.#writer.catalogue.routes.get(route)?.archives;
    const endedMs =
      ended.get(route) ??
      archives?.findLast(({ isStray, textBytes = 0 }) => !isStray && textBytes <= maxBytes)?.periodMs;
    if (file.slot.includes('@') || periodMs <= (endedMs ?? -Infinity)) return true;
    ended.set(route, periodMs);
    return false;
  }
}

/** Under `rollBy: record`, the date of a rolled file. One in the future counts as today's, or it could outlive all others. */
export function periodOf({ roll, lastWriteMs }: OutputFile, { triggers }: Settings): number | undefined {
  return triggers.byRecord ? Math.min(roll!.dateMs, lastWriteMs) : undefined;
}
