import type { Clock } from '../../../platform/clock.ts';
import { isTaken } from '../../../storage/disk.ts';
import type { ArchivePlan, Ledger, OutputFile } from '../ledger.ts';
import type { Settings } from '../settings.ts';
import { type Newcomer, planArchives } from './archive-plan.ts';
import { type Archive, groupOf, type NamedFile, namesOnDisk, oldestFirst } from './listing.ts';
import { deletesAnything } from './retention.ts';

/** One plan's files all keep their plain copies until it ends, so it takes on only so much. */
const PLAN_BYTES = 256 * 1024 * 1024;
/** Archives that others put there can age too, so the folder is looked at now and then. */
const AGE_CHECK_MS = 3_600_000;

/** Gathers what the next archive plan needs to know, looking at no more of the folder than it must. */
export class Planner {
  /** When an archive may next be too old. */
  nextExpiryMs = Infinity;
  readonly #settings: Settings;
  readonly #ledger: Ledger;
  readonly #clock: Clock;
  /** The routes of the last plan's new archives, which can be held against size and age only once they are made. */
  #unweighed = new Set<string>();
  /** With no retention, the newest name in each series of the last plan is all that there is to know. */
  #newest = new Map<string, NamedFile>();
  #hasSeenAll = false;

  constructor(settings: Settings, ledger: Ledger, clock: Clock) {
    this.#settings = settings;
    this.#ledger = ledger;
    this.#clock = clock;
  }

  get hasMore(): boolean {
    return this.#unweighed.size > 0 || this.#sealed().length > 0;
  }

  /** The last plan was not carried out, or somebody else has made a file with an archive's name. */
  forgetIndexes(): void {
    this.#newest.clear();
  }

  /** A date in the future counts as today's, or a few stray records could outlive every real archive. */
  dateOf({ roll, lastWriteMs }: OutputFile): number | undefined {
    return this.#settings.triggers.byRecord ? Math.min(roll!.dateMs, lastWriteMs) : undefined;
  }

  next(): ArchivePlan {
    const { naming, retention } = this.#settings;
    // Recovery can leave a rolled file empty, and an empty file must never push an archive out.
    const empty = this.#sealed().filter(({ length }) => length === 0);
    if (empty.length > 0) return { moves: [], placements: empty.map(({ id }) => ({ id })) };

    const newcomers = this.#newcomers();
    const deletes = deletesAnything(retention) || retention.numbering === 'min';
    const names = deletes ? [...namesOnDisk(naming)] : this.#newestNames(newcomers);
    const plan = planArchives({
      names,
      archives: deletes ? this.#archives(names, newcomers) : [],
      newcomers,
      retention,
      nowMs: this.#clock.now(),
      reserved: (route) => (!naming.active && this.#ledger.writing.has(route) ? 1 : 0),
      pathOf: (name) => naming.archivePath(name),
    });
    if (newcomers.length > 0) this.#newest.clear();
    for (const { to = '' } of plan.placements) {
      const name = naming.archiveName(to);
      if (name) this.#newest.set(groupOf(name), { path: to, name, isFile: true });
    }
    return plan;
  }

  #sealed(): OutputFile[] {
    return [...this.#ledger.files.values()].filter((file) => file.sealed);
  }

  #newcomers(): Newcomer[] {
    const { naming } = this.#settings;
    const newcomers: Newcomer[] = [];
    let bytes = 0;
    for (const file of this.#sealed()) {
      if (bytes >= PLAN_BYTES) break;
      bytes += file.length;
      const own = naming.active ? undefined : naming.archive.nameOf(file.roll!.stagedPath);
      const isNumbered =
        own !== undefined && (naming.compression === '' || !isTaken(naming.archivePath(own)));
      const dated = own ?? naming.archive.nameAt(file.roll!.dateMs, file.route);
      // Going through the path gives a file from an earlier configuration the route that it has in this one.
      const name = naming.archiveName(naming.archivePath(dated)) ?? dated;
      newcomers.push({ id: file.id, name, isNumbered, dateMs: this.dateOf(file) });
    }
    return newcomers;
  }

  #newestNames(newcomers: readonly Newcomer[]): NamedFile[] {
    const isKnown = newcomers.every(({ isNumbered, name }) => isNumbered || this.#newest.has(groupOf(name)));
    return [...(isKnown ? this.#newest.values() : namesOnDisk(this.#settings.naming))];
  }

  /** The archives of the routes that have changed; of all routes at first, and when one may have grown too old. */
  #archives(names: readonly NamedFile[], newcomers: readonly Newcomer[]): Archive[] {
    const { retention, naming } = this.#settings;
    const nowMs = this.#clock.now();
    const changed = new Set(newcomers.map(({ name }) => name.route));
    const takesAll = !this.#hasSeenAll || nowMs >= this.nextExpiryMs || !naming.active;
    const wanted = names.filter(
      ({ name }) => takesAll || changed.has(name.route) || this.#unweighed.has(name.route),
    );
    const archives = oldestFirst(wanted, this.#ledger, retention.numbering === 'min');
    this.#hasSeenAll = true;
    this.#unweighed = Math.min(retention.maxTotalBytes, retention.maxAgeMs) < Infinity ? changed : new Set();
    if (retention.maxAgeMs < Infinity) {
      const expiries = archives
        .map(({ lastWriteMs }) => lastWriteMs + retention.maxAgeMs + 1)
        .filter((ms) => ms > nowMs);
      this.nextExpiryMs = expiries.reduce(
        (a, b) => Math.min(a, b),
        takesAll ? nowMs + AGE_CHECK_MS : this.nextExpiryMs,
      );
    }
    return archives;
  }
}
