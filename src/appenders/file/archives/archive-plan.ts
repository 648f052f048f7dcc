// Works out, as data, how rolled files become archives. Rolls are played one by one in memory and only the net
// result is planned, so a hundred rolls in a window of ten cost ten renames.
import { formatDuration, formatSize } from '../../../platform/units.ts';
import type { ArchivePlan, Move } from '../ledger.ts';
import type { FileName } from '../names/file-pattern.ts';
import { type Archive, grouped, groupOf, type NamedFile } from './listing.ts';
import type { Retention } from './retention.ts';

export interface Newcomer {
  readonly id: number;
  readonly name: FileName;
  /** It was written straight to this name, and keeps its index. */
  readonly isNumbered: boolean;
  /** Under `rollBy: record`, the date of its records. A late file is older than the archives before it. */
  readonly dateMs: number | undefined;
}

export interface Situation {
  /** Every name that is in use. */
  readonly names: readonly NamedFile[];
  /** The archives that retention may renumber or delete, oldest first. */
  readonly archives: readonly Archive[];
  /** Oldest first. */
  readonly newcomers: readonly Newcomer[];
  readonly retention: Retention;
  readonly nowMs: number;
  readonly pathOf: (name: FileName) => string;
  /** How many files being written count towards a route's `maxFiles`. */
  readonly reserved: (route: string) => number;
}

interface Item {
  readonly origin: Archive | Newcomer;
  readonly group: string;
  index: number;
  /** Why it is to be deleted. */
  doom?: string;
}

function itemOf(origin: Archive | Newcomer): Item {
  return { origin, group: groupOf(origin.name), index: origin.name.index };
}

function dateOf({ origin }: Item): number {
  return ('id' in origin ? origin : origin.record)?.dateMs ?? -Infinity;
}

/** Takes from the front of `kept` what is too old or too much. The newest archive is never deleted for its size. */
function expire(kept: Item[], archives: readonly Archive[], { retention, nowMs }: Situation): Item[] {
  let totalBytes = archives.reduce((sum, { size }) => sum + size, 0);
  for (const [at, { size, lastWriteMs }] of archives.entries()) {
    const item = kept[at]!;
    if (nowMs - lastWriteMs > retention.maxAgeMs) {
      item.doom = `it is older than maxAge, ${formatDuration(retention.maxAgeMs)}`;
    } else if (totalBytes > retention.maxTotalBytes && at < archives.length - 1) {
      item.doom = `the archives exceed maxTotalSize, ${formatSize(retention.maxTotalBytes)}`;
    }
    if (item.doom) totalBytes -= size;
  }
  return kept.filter((item) => !item.doom);
}

/** Log4j's window. Where gaps or a lowered limit would give an index of 0 or above the limit, the series is closed up. */
function renumber(series: Item[], newcomer: Item, { numbering, maxFiles }: Retention): void {
  series.sort((a, b) => a.index - b.index);
  const [lowest, highest] = [series[0]?.index ?? 0, series.at(-1)?.index ?? 0];
  if (highest >= maxFiles) {
    const slides = numbering === 'max' && highest === maxFiles && lowest > 1;
    for (const [at, item] of series.entries()) item.index = slides ? item.index - 1 : at + 1;
  }
  if (numbering === 'min') for (const item of series) item.index += 1;
  newcomer.index = numbering === 'min' ? 1 : (series.at(-1)?.index ?? 0) + 1;
}

function playRoute(
  route: string,
  archives: Archive[],
  newcomers: Newcomer[],
  situation: Situation,
  numberer: Numberer,
): Item[] {
  const { maxFiles } = situation.retention;
  const items = archives.map(itemOf);
  const kept = expire(items, archives, situation);
  const trim = (): void => {
    const excess = Math.max(kept.length + situation.reserved(route) - maxFiles, 0);
    for (const item of kept.splice(0, excess)) item.doom = `only the newest ${maxFiles} files are kept`;
  };
  for (const newcomer of newcomers) {
    const item = itemOf(newcomer);
    items.push(item);
    kept.splice(kept.findLastIndex((other) => dateOf(other) <= (newcomer.dateMs ?? Infinity)) + 1, 0, item);
    trim();
    if (!newcomer.isNumbered && !item.doom) numberer(item, kept);
  }
  trim();
  return items;
}

type Numberer = (newcomer: Item, kept: readonly Item[]) => void;

function numbererFor({ names, retention }: Situation): Numberer {
  const highest = new Map<string, number>();
  for (const { name } of names)
    highest.set(groupOf(name), Math.max(highest.get(groupOf(name)) ?? 0, name.index));
  // A series in which something else holds a name cannot be shifted safely, so it just counts up.
  const blocked = new Set(names.filter((file) => !file.isFile).map((file) => groupOf(file.name)));
  return (newcomer, kept) => {
    const { group } = newcomer;
    if (retention.numbering === 'nomax' || blocked.has(group)) {
      newcomer.index = (highest.get(group) ?? 0) + 1;
      highest.set(group, newcomer.index);
    } else {
      renumber(
        kept.filter((item) => item.group === group && item !== newcomer),
        newcomer,
        retention,
      );
    }
  };
}

export function planArchives(situation: Situation): ArchivePlan {
  const archives = grouped(situation.archives, ({ name }) => name.route);
  const newcomers = grouped(situation.newcomers, ({ name }) => name.route);
  const numberer = numbererFor(situation);
  const items = [...new Set([...archives.keys(), ...newcomers.keys()])].flatMap((route) =>
    playRoute(route, archives.get(route) ?? [], newcomers.get(route) ?? [], situation, numberer),
  );

  const deletions: Move[] = [];
  const down: Move[] = [];
  const up: Move[] = [];
  const placements: { id: number; to?: string }[] = [];
  for (const { origin, index, doom } of items.toSorted((a, b) => a.origin.name.index - b.origin.name.index)) {
    const to = situation.pathOf({ ...origin.name, index });
    if ('id' in origin) placements.push(doom ? { id: origin.id } : { id: origin.id, to });
    else if (doom) deletions.push({ from: origin.path, stamp: origin.stamp, reason: doom });
    else if (index !== origin.name.index)
      (index < origin.name.index ? down : up).push({ from: origin.path, to, stamp: origin.stamp });
  }
  // Renumbering keeps the order within a series, so in this order each name is free by the time it is needed.
  return {
    moves: [...deletions, ...down, ...up.toReversed()],
    placements: placements.sort((a, b) => a.id - b.id),
  };
}
