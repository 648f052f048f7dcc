import {
  type ArchiveRecord,
  CATALOGUE_FORMAT,
  type CatalogueEntry,
  type Patterns,
  type Summary,
} from './catalogue-entries.ts';
import { HighestIndexes } from './highest-indexes.ts';

/** The archives of one route whose local files exist. */
export interface RouteArchives {
  /** Oldest first. */
  readonly archives: ArchiveRecord[];
  bytes: number;
  /** How many of them count for `maxFiles`. */
  counted: number;
}

type Mutable<T> = { -readonly [Key in keyof T]: T[Key] };

/** Archives that others made come first. Sequence numbers order the rest, whatever the clock did. */
export function byAge(a: ArchiveRecord, b: ArchiveRecord): number {
  return (
    Number(a.fileId !== undefined) - Number(b.fileId !== undefined) ||
    (a.periodMs ?? 0) - (b.periodMs ?? 0) ||
    a.sequence - b.sequence
  );
}

/** What the entries of a catalogue add up to. Its records are updated in place as entries are applied. */
export class Catalogue {
  nextSequence = 1;
  /** Above the `fileId` of every archive so far. */
  nextFileId = 1;
  patterns: Patterns | undefined;
  readonly series = new HighestIndexes(100_000);
  readonly #records = new Map<number, Mutable<ArchiveRecord>>();
  readonly #byName = new Map<string, ArchiveRecord>();
  readonly #routes = new Map<string, RouteArchives>();
  readonly #missing = new Set<ArchiveRecord>();

  /** By sequence number, in its order. An archive that a limit deleted is here only if it was uploaded. */
  get records(): ReadonlyMap<number, ArchiveRecord> {
    return this.#records;
  }

  get routes(): ReadonlyMap<string, Readonly<RouteArchives>> {
    return this.#routes;
  }

  /** The archives that somebody else took away, and that were not uploaded. */
  get missing(): ReadonlySet<ArchiveRecord> {
    return this.#missing;
  }

  /** The archive whose local file has this name. */
  named(name: string): ArchiveRecord | undefined {
    return this.#byName.get(name);
  }

  apply(entry: CatalogueEntry): void {
    switch (entry.type) {
      case 'summary':
        return this.#restore(entry);
      case 'configured':
        this.patterns = entry.patterns;
        return;
      case 'archived':
        if (entry.series) this.series.raise(entry.series);
        return this.#add(entry.archive);
      case 'hashed':
        return this.#annotate(entry.sequence, { sha256: entry.sha256, wasChanged: entry.wasChanged });
      case 'uploaded':
        return this.#annotate(entry.sequence, { upload: entry.upload });
      case 'renamed':
        for (const [sequence, name] of entry.names) this.#rename(sequence, name);
        return;
      case 'deleted':
      case 'missing':
        return this.#remove(entry.sequence, entry.type);
      case 'truncated':
        this.nextSequence = Math.max(this.nextSequence, entry.nextSequence);
    }
  }

  /** Limits go by a local file's size and time as they are now. */
  observe({ sequence, route, bytes }: ArchiveRecord, now: Pick<ArchiveRecord, 'bytes' | 'modifiedMs'>): void {
    this.#routes.get(route)!.bytes += now.bytes - bytes;
    this.#annotate(sequence, { bytes: now.bytes, modifiedMs: now.modifiedMs });
  }

  summary(): Summary {
    const { nextSequence, nextFileId, patterns } = this;
    const lists = {
      series: this.series.list(),
      archives: Array.from(this.#records.values(), (record) => ({ ...record })),
    };
    return { type: 'summary', format: CATALOGUE_FORMAT, nextSequence, nextFileId, patterns, ...lists };
  }

  #restore({ nextSequence, nextFileId, patterns, series, archives }: Summary): void {
    for (const collection of [this.#records, this.#byName, this.#routes, this.#missing]) collection.clear();
    Object.assign(this, { nextSequence, nextFileId, patterns });
    for (const highest of series) this.series.raise(highest);
    for (const archive of archives) this.#add(archive);
  }

  #add(archive: ArchiveRecord): void {
    const record = { ...archive };
    this.#records.set(record.sequence, record);
    this.nextSequence = Math.max(this.nextSequence, record.sequence + 1);
    this.nextFileId = Math.max(this.nextFileId, (record.fileId ?? 0) + 1);
    if (!record.local) this.#link(record);
    else if (!record.upload) this.#missing.add(record);
  }

  #annotate(sequence: number, facts: Partial<ArchiveRecord>): void {
    const record = this.#records.get(sequence);
    if (!record) return;
    Object.assign(record, facts);
    if (record.upload) this.#missing.delete(record);
  }

  #rename(sequence: number, name: string): void {
    const record = this.#records.get(sequence);
    if (!record) return;
    this.#releaseName(record);
    record.name = name;
    this.#byName.set(name, record);
    if (!record.local) return;
    record.local = undefined;
    this.#missing.delete(record);
    this.#link(record);
  }

  #remove(sequence: number, how: 'deleted' | 'missing'): void {
    const record = this.#records.get(sequence);
    if (!record) return;
    if (!record.local) this.#unlink(record);
    record.local = how;
    if (record.upload) return;
    if (how === 'missing') return void this.#missing.add(record);
    this.#missing.delete(record);
    this.#records.delete(sequence);
  }

  #link(record: ArchiveRecord): void {
    const route = this.#routes.getOrInsertComputed(record.route, () => ({
      archives: [],
      bytes: 0,
      counted: 0,
    }));
    route.archives.splice(route.archives.findLastIndex((other) => byAge(other, record) < 0) + 1, 0, record);
    route.bytes += record.bytes;
    route.counted += Number(!record.isStray);
    this.#byName.set(record.name, record);
  }

  #unlink(record: ArchiveRecord): void {
    const route = this.#routes.get(record.route)!;
    route.archives.splice(route.archives.indexOf(record), 1);
    route.bytes -= record.bytes;
    route.counted -= Number(!record.isStray);
    if (route.archives.length === 0) this.#routes.delete(record.route);
    this.#releaseName(record);
  }

  /** While a window is renumbered, another archive may have taken the name already. */
  #releaseName(record: ArchiveRecord): void {
    if (this.#byName.get(record.name) === record) this.#byName.delete(record.name);
  }
}
