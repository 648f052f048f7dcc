// Works out, as data, how rolled files become archives. Rolls are played one by one in memory and only the net
// result is planned, so a hundred rolls in a window of ten cost ten renames.
import type { ArchiveRecord } from '../../../archives/catalogue-entries.ts';
import { Catalogue } from '../../../archives/catalogue.ts';
import type { FileName } from '../names/file-pattern.ts';
import { type Candidate, type Deletions, expiredIn, keepNewest } from './expiry.ts';
import { groupOf, type NamedFile } from './listing.ts';
import type { Retention } from './retention.ts';

export interface Newcomer extends Candidate {
  readonly id: number;
  readonly name: FileName;
  /** It was written straight to this name, and keeps its index. */
  readonly isNumbered: boolean;
}

export interface Situation {
  readonly catalogue: Catalogue;
  /** Archive names that something else holds. */
  readonly otherNames: readonly NamedFile[];
  /** Oldest first. */
  readonly newcomers: readonly Newcomer[];
  readonly retention: Retention;
  readonly nowMs: number;
  readonly liveBytes: number;
  /** Undefined for an archive of an earlier pattern. */
  readonly nameOf: (record: ArchiveRecord) => FileName | undefined;
  /** The highest index that a series has ever had. */
  readonly highestIndex: (group: string) => number;
  /** How many files being written count towards a route's `maxFiles`. */
  readonly reserved: (route: string) => number;
}

export interface PlannedArchives {
  readonly deletions: { readonly record: ArchiveRecord; readonly reason: string }[];
  /** In this order, each name is free by the time it is needed. */
  readonly renames: { readonly record: ArchiveRecord; readonly name: FileName }[];
  /** With no name, retention would take it at once. */
  readonly placements: { readonly newcomer: Newcomer; readonly name: FileName | undefined }[];
}

interface Numbered {
  readonly name: FileName;
  readonly group: string;
  index: number;
}

const isNewcomer = (candidate: Candidate): candidate is Newcomer => 'id' in candidate;

/** Log4j's window. Where gaps or a lowered limit would give an index of 0 or above the limit, the series is closed up. */
function renumber(series: Numbered[], newcomer: Numbered, { numbering, maxFiles }: Retention): void {
  series.sort((a, b) => a.index - b.index);
  const [lowest, highest] = [series[0]?.index ?? 0, series.at(-1)?.index ?? 0];
  if (highest >= maxFiles) {
    const slides = numbering === 'max' && highest === maxFiles && lowest > 1;
    for (const [at, item] of series.entries()) item.index = slides ? item.index - 1 : at + 1;
  }
  if (numbering === 'min') for (const item of series) item.index += 1;
  newcomer.index = numbering === 'min' ? 1 : (series.at(-1)?.index ?? 0) + 1;
}

/** Gives indexes to newcomers, and to the archives that a window moves for them. */
class Numberer {
  readonly numbered = new Map<Candidate, Numbered | undefined>();
  readonly #situation: Situation;
  readonly #highest = new Map<string, number>();
  /** A series in which something else holds a name cannot be shifted safely, so it just counts up. */
  readonly #blocked = new Set<string>();

  constructor(situation: Situation) {
    this.#situation = situation;
    for (const { name, isFile } of situation.otherNames) {
      this.#highest.set(groupOf(name), Math.max(this.#highest.get(groupOf(name)) ?? 0, name.index));
      if (!isFile) this.#blocked.add(groupOf(name));
    }
  }

  number(newcomer: Newcomer, kept: readonly Candidate[]): void {
    const { retention, highestIndex } = this.#situation;
    const item = this.#of(newcomer)!;
    const { group } = item;
    if (newcomer.isNumbered) return;
    if (retention.numbering === 'nomax' || this.#blocked.has(group)) {
      item.index = Math.max(this.#highest.get(group) ?? 0, highestIndex(group)) + 1;
      this.#highest.set(group, item.index);
    } else {
      const series = kept
        .flatMap((other) => this.#of(other) ?? [])
        .filter((other) => other.group === group && other !== item);
      renumber(series, item, retention);
    }
  }

  #of(candidate: Candidate): Numbered | undefined {
    return this.numbered.getOrInsertComputed(candidate, () => {
      const name = isNewcomer(candidate)
        ? candidate.name
        : this.#situation.nameOf(candidate as ArchiveRecord);
      return name && { name, group: groupOf(name), index: name.index };
    });
  }
}

function playRoute(
  route: string,
  newcomers: readonly Newcomer[],
  situation: Situation,
  numberer: Numberer,
  deletions: Deletions,
): void {
  const { catalogue, retention, reserved } = situation;
  const { archives = [], counted = 0 } = catalogue.routes.get(route) ?? {};
  const room = Math.max(retention.maxFiles - reserved(route), 0);
  const movesOthers =
    counted + newcomers.length >= room || (retention.numbering !== 'nomax' && newcomers.length > 0);
  let kept: Candidate[] = movesOthers ? archives.filter((record) => !deletions.has(record)) : [];
  for (const newcomer of newcomers) {
    // A late file is older than the archives before it.
    const before = kept.findLastIndex(
      ({ periodMs = -Infinity }) => periodMs <= (newcomer.periodMs ?? Infinity),
    );
    kept = keepNewest(kept.toSpliced(before + 1, 0, newcomer), room, retention, deletions);
    if (!deletions.has(newcomer)) numberer.number(newcomer, kept);
  }
  keepNewest(kept, room, retention, deletions);
}

export function planArchives(situation: Situation): PlannedArchives {
  const { catalogue, retention, newcomers, nowMs, liveBytes } = situation;
  const deletions = expiredIn(catalogue, retention, nowMs, liveBytes);
  const numberer = new Numberer(situation);
  const arriving = Map.groupBy(newcomers, ({ route }) => route);
  for (const route of new Set([...catalogue.routes.keys(), ...arriving.keys()]))
    playRoute(route, arriving.get(route) ?? [], situation, numberer, deletions);

  const nameOf = (candidate: Candidate): FileName | undefined => {
    const item = deletions.has(candidate) ? undefined : numberer.numbered.get(candidate);
    return item && { ...item.name, index: item.index };
  };
  const moved = [...numberer.numbered]
    .flatMap(([record, item]) =>
      item && nameOf(record) && !isNewcomer(record) ? { record: record as ArchiveRecord, ...item } : [],
    )
    .sort((a, b) => a.name.index - b.name.index);
  const down = moved.filter(({ name, index }) => index < name.index);
  const up = moved.filter(({ name, index }) => index > name.index);
  return {
    deletions: [...deletions].flatMap(([record, reason]) =>
      isNewcomer(record) ? [] : { record: record as ArchiveRecord, reason },
    ),
    renames: [...down, ...up.toReversed()].map(({ record }) => ({ record, name: nameOf(record)! })),
    placements: newcomers.map((newcomer) => ({ newcomer, name: nameOf(newcomer) })),
  };
}
