// Makes generations of the new files of one survey, each in its place in its family's order.
import { randomUUID } from 'node:crypto';
import { type Generation, isHeld, EMPTY_FINGERPRINT, textOf } from '../../repository/generation.ts';
import type { ListedFile } from '../../tailing/files/transport.ts';
import { type Families, groupBy } from './families.ts';
import type { Matcher } from './matching.ts';
import { factsOf, isBlank } from './sighting.ts';
import type { Visit } from './visit.ts';

interface Newcomers {
  readonly fresh: readonly ListedFile[];
  /** Those that are not wanted. */
  readonly leftOut: readonly ListedFile[];
  readonly twins: ReadonlySet<ListedFile>;
  /** Where the listing has a known generation, if it has. */
  readonly fileOf: (known: Generation) => ListedFile | undefined;
}

const logOf = ({ log, id }: Generation): string => log ?? id;

export class Admission {
  /** The families with files that must wait for the next listing. */
  readonly waiting = new Set<string>();
  readonly #visit: Visit;
  readonly #known: readonly Generation[];
  readonly #now: number;
  /** The new places of held generations, by log. */
  readonly #orders = new Map<string, number>();

  constructor(visit: Visit, known: readonly Generation[], now: number) {
    this.#visit = visit;
    this.#known = known;
    this.#now = now;
  }

  /** Nothing has been forwarded of those that are held, so they are put in order anew. */
  async *admit(
    families: Families,
    matcher: Matcher,
    { fresh, leftOut, twins, fileOf }: Newcomers,
  ): AsyncGenerator<Generation> {
    const held = new Map<ListedFile, Generation>();
    for (const each of this.#known.filter(isHeld)) {
      const file = fileOf(each);
      if (file && families.nameOf(file.path) === each.name) held.set(file, each);
    }
    const kin = groupBy(fresh, ({ path }) => families.nameOf(path));
    let order = this.#visit.session.repository.inventory.lastOrder;
    // Those that have gone have only their times to be placed by.
    const present = new Set([...held.values()].map(logOf));
    const absent = groupBy(
      this.#known
        .filter((each) => isHeld(each) && !isBlank(each) && !present.has(logOf(each)))
        .sort((a, b) => a.order - b.order),
      ({ name }) => name,
    );
    const placeAbsent = (queue: Generation[] = [], untilMs = Infinity): void => {
      while (queue.length > 0 && queue[0]!.mtimeMs <= untilMs)
        this.#orders.set(logOf(queue.shift()!), ++order);
    };
    for (const { file, name, sinceMs } of families.arrange([...fresh, ...held.keys()], leftOut, fileOf)) {
      placeAbsent(absent.get(name), file.path === name ? Infinity : file.mtimeMs);
      const known = held.get(file);
      if (known) this.#orders.set(logOf(known), ++order);
      // A generation that must wait for the next listing keeps its place before the later ones.
      if (matcher.shaken.has(file)) this.waiting.add(name);
      if (known || this.waiting.has(name)) continue;
      let mayRepeat = twins.has(file);
      for (const member of file.path === name ? [] : families.members(name))
        mayRepeat ||= await matcher.beginsLike(file, textOf(member));
      const isAlone = families.members(name).length + kin.get(name)!.length === 1;
      const place = { name, sinceMs, order: ++order, heldAt: isAlone ? undefined : this.#now };
      yield this.#generationOf(file, place, mayRepeat);
    }
    for (const queue of absent.values()) placeAbsent(queue);
  }

  /** The changes, with the held generations in their new places. */
  reordered(changed: Generation[], dropped: readonly Generation[]): Generation[] {
    if (this.#orders.size === 0) return changed;
    const all = new Map(changed.map((each) => [each.id, each]));
    for (const each of this.#known.filter(isHeld)) {
      const order = this.#orders.get(logOf(each));
      if (order !== undefined) all.set(each.id, { ...(all.get(each.id) ?? each), order });
    }
    for (const { id } of dropped) all.delete(id);
    return [...all.values()];
  }

  #generationOf(
    file: ListedFile,
    place: Pick<Generation, 'name' | 'sinceMs' | 'order' | 'heldAt'>,
    mayRepeat: boolean,
  ): Generation {
    const id = newId();
    return {
      id,
      directory: this.#visit.directory.key,
      ...place,
      path: file.path,
      ...factsOf(file, this.#now),
      length: 0,
      fingerprint: EMPTY_FINGERPRINT,
      changedAt: this.#now,
      log: mayRepeat ? undefined : id,
    };
  }
}

/** Never one that was used before, even if the record has been lost. */
export const newId = (): string => randomUUID().slice(-17);
