// Works out from a listing what has become of each generation, and which files are new. It changes nothing.
import { SHORTEST_HEAD_BYTES } from '../../tailing/fingerprint.ts';
import { type Generation, isGone, textOf } from '../../repository/generation.ts';
import { isWithin } from '../../tailing/files/paths.ts';
import type { ListedFile, Listing } from '../../tailing/files/transport.ts';
import { Admission } from './admission.ts';
import { Families } from './families.ts';
import { isStill, Matcher } from './matching.ts';
import { FRESH_COPY_MS, SHRUNK_MS } from './patience.ts';
import { isBlank, looksUnchanged, seenAs } from './sighting.ts';
import type { Visit } from './visit.ts';
import { wishesOf } from './wishes.ts';

export interface Findings {
  /** New generations, and known ones that are not as they were. */
  readonly changed: Generation[];
  /** Blank ones whose files have changed. Those are now new files. */
  readonly dropped: Generation[];
  /** Known ones that cannot be judged yet, and must be left alone. */
  readonly doubtful: Set<string>;
  /** The source changed under the survey. */
  readonly isShaken: boolean;
}

export function survey(visit: Visit, listing: Listing): Promise<Findings> {
  return new Survey(visit, listing).run();
}

class Survey {
  readonly #visit: Visit;
  readonly #listing: Listing;
  readonly #now: number;
  readonly #known: Generation[];
  /** The files that no generation is yet known to be. */
  readonly #unclaimed = new Map<string, ListedFile>();
  readonly #unchanged = new Map<Generation, ListedFile>();
  readonly #seen = new Map<Generation, ListedFile>();
  readonly #admission: Admission;
  readonly #findings = {
    changed: [] as Generation[],
    dropped: [] as Generation[],
    doubtful: new Set<string>(),
    isShaken: false,
  };

  constructor(visit: Visit, listing: Listing) {
    this.#visit = visit;
    this.#listing = listing;
    this.#now = visit.session.context.clock.now();
    this.#known = visit.generations();
    this.#admission = new Admission(visit, this.#known, this.#now);
    for (const file of listing.files) this.#unclaimed.set(file.path, file);
  }

  async run(): Promise<Findings> {
    const suspects = this.#known.filter((each) => !isGone(each) && !this.#isAccountedFor(each));
    const shrunk = await this.#checkInPlace(suspects);
    const missing = suspects.filter((each) => !this.#seen.has(each) && !this.#findings.doubtful.has(each.id));
    if (this.#unclaimed.size > 0) await this.#placeNewcomers(missing, shrunk);
    const gone = missing.filter((each) => !this.#seen.has(each) && !this.#findings.doubtful.has(each.id));
    const strangersMs = gone.length > 0 ? this.#latestStrangerMs() : undefined;
    for (const each of gone)
      this.#findings.changed.push({ ...each, goneAt: this.#now, strangersMs, isFinished: undefined });
    for (const [each, file] of this.#seen) this.#findings.changed.push(seenAs(each, file, this.#now));
    const { changed, dropped } = this.#findings;
    return this.#postponed({ ...this.#findings, changed: this.#admission.reordered(changed, dropped) });
  }

  /** Blank generations hold the places of files that are yet to be read, so they go only when all those are settled. */
  #postponed(findings: Findings): Findings {
    const { changed, dropped, doubtful } = findings;
    const names = new Set(
      dropped.map(({ name }) => name).filter((name) => this.#admission.waiting.has(name)),
    );
    const isKept = ({ name }: Generation): boolean => names.has(name);
    const kept = this.#known.filter((each) => isKept(each) && !isGone(each));
    const [paths, others] = [new Set(kept.map(({ path }) => path)), changed.filter((each) => !isKept(each))];
    // No two generations may have one path.
    if (others.some((each) => !isGone(each) && paths.has(each.path))) return findings;
    for (const { id } of kept) doubtful.add(id);
    return { ...findings, changed: others, dropped: dropped.filter((each) => !isKept(each)) };
  }

  #latestStrangerMs(): number | undefined {
    const names = new Set(this.#known.map(({ name }) => name));
    const unread = this.#known.filter((each) => isBlank(each) && !isGone(each));
    const strangers = [...this.#unclaimed.values(), ...unread].filter(({ path }) => !names.has(path));
    if (strangers.length === 0) return undefined;
    return strangers.reduce((latest, { mtimeMs }) => Math.max(latest, mtimeMs), -Infinity);
  }

  #isAccountedFor(generation: Generation): boolean {
    const file = this.#unclaimed.get(generation.path);
    if (file && looksUnchanged(generation, file)) {
      this.#unchanged.set(generation, file);
      return this.#unclaimed.delete(file.path);
    }
    if (this.#listing.unreadable.some(({ path }) => isWithin(path, generation.path))) this.#doubt(generation);
    else if (isBlank(generation)) this.#findings.dropped.push(generation);
    else return false;
    return true;
  }

  /** More of its log has turned up elsewhere, so a file that only begins as it did, with a banner say, is not it. */
  #isOutdone(gone: Generation): boolean {
    const { log } = gone;
    const members = log === undefined ? [] : this.#visit.session.repository.inventory.holding(log);
    return members.some((each) => textOf(each).offset > textOf(gone).offset);
  }

  #doubt({ id, path }: Generation): void {
    this.#findings.doubtful.add(id);
    this.#unclaimed.delete(path);
  }

  #claim(pairs: Iterable<[Generation, ListedFile]>): void {
    for (const [generation, file] of pairs) {
      this.#seen.set(generation, file);
      this.#unclaimed.delete(file.path);
    }
  }

  /** Most files that have changed have only grown. Returns those that agree as far as they go, but lack bytes. */
  async #checkInPlace(suspects: readonly Generation[]): Promise<Generation[]> {
    const asked = suspects.filter(({ path, inode }) => this.#unclaimed.get(path)?.inode === inode);
    const answers = await this.#visit.ask(
      asked.map(({ path, fingerprint }) => ({ path, fingerprint, to: 0 })),
    );
    const shrunk: Generation[] = [];
    for (const [index, generation] of asked.entries()) {
      const [answer, file] = [answers[index]!, this.#unclaimed.get(generation.path)!];
      if (answer.outcome === 'unreadable') await this.#visit.fail('read', file.path, answer.reason);
      else if (!isStill(file, answer)) this.#findings.isShaken = true;
      if (!isStill(file, answer)) this.#doubt(generation);
      else if (answer.outcome === 'read') this.#claim([[generation, file]]);
      else if (answer.outcome !== 'different' && file.size >= SHORTEST_HEAD_BYTES) shrunk.push(generation);
    }
    return shrunk;
  }

  async #placeNewcomers(missing: readonly Generation[], shrunk: readonly Generation[]): Promise<void> {
    const listed = new Map(this.#listing.files.map((file) => [file.path, file]));
    const families = new Families(this.#known, listed);
    const matcher = new Matcher(this.#visit, families);
    const isWanted = wishesOf(this.#visit, families, this.#findings.dropped, this.#now);
    const open = (): ListedFile[] =>
      [...this.#unclaimed.values()].filter((file) => !matcher.unsettled.has(file));

    await matcher.doubtDoubles(open(), [...this.#unchanged.keys()]);
    const inPlace = [...this.#seen.keys()];
    const oldestMs = missing.reduce((oldest, { mtimeMs }) => Math.min(oldest, mtimeMs), Infinity);
    const likely = open().filter((file) => file.mtimeMs >= oldestMs || isWanted(file));
    const gone = this.#known.filter((each) => isGone(each) && !this.#isOutdone(each));
    this.#claim(await matcher.findMoved(likely, [...gone, ...missing]));
    for (const each of shrunk)
      if (!this.#seen.has(each) && !this.#visit.patience.hasLasted(each.id, SHRUNK_MS)) this.#doubt(each);

    const twins = new Set(await matcher.findTwins(open().filter(isWanted), listed));
    const others = open().filter((file) => isWanted(file) && !twins.has(file));
    const replaced = await matcher.findReplaced(others, inPlace);
    for (const each of replaced.keys()) this.#unclaimed.set(each.path, this.#seen.get(each)!);
    this.#claim(replaced);
    for (const { path, size } of twins)
      if (!this.#visit.patience.hasLasted(`${size} ${path}`, FRESH_COPY_MS)) this.#unclaimed.delete(path);

    await matcher.readHeadsOfRotated(open().filter(isWanted));
    const fresh = [...open(), ...matcher.shaken].filter(isWanted);
    const leftOut = open().filter((file) => !isWanted(file));
    const fileOf = (known: Generation): ListedFile | undefined =>
      this.#seen.get(known) ?? this.#unchanged.get(known);
    for await (const each of this.#admission.admit(families, matcher, { fresh, leftOut, twins, fileOf }))
      this.#findings.changed.push(each);
    this.#findings.isShaken ||= matcher.shaken.size > 0;
  }
}
