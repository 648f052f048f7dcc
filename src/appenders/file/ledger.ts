import { isAbsolute } from 'node:path';
import type { JobNotes } from '../../archives/archive-store.ts';
import type { SeriesIndex } from '../../archives/catalogue-entries.ts';
import type { CataloguePosition } from '../../archives/catalogue-writer.ts';
import { HighestIndexes } from '../../archives/highest-indexes.ts';
import type { Provenance } from '../../pipeline/appender.ts';
import { type Mark, Progress } from '../../pipeline/progress.ts';
import type { Model } from '../../storage/journal.ts';

/** A file that is being written, or is rolled and waits to be archived. */
export interface OutputFile {
  readonly id: number;
  readonly route: string;
  /** Its route; or, for a file of records from outside the current period, its route and their period. */
  readonly slot: string;
  readonly path: string;
  /** The name that a roll will rename it to, if it has a fixed name. Chosen this early so that recovery knows it. */
  readonly stagedPath?: string | undefined;
  /** The time that began its period. An empty file may have none yet. */
  readonly begunMs?: number;
  /** What it held when we took it on. */
  readonly foundLength: number;
  length: number;
  /** The CRC-32 of all its bytes, its number of records and the range of their times, if we wrote them all. */
  crc?: number | undefined;
  records?: number;
  firstMs?: number;
  lastMs?: number;
  lastWriteMs: number;
  roll?: Roll;
  /** Rolled and checkpointed: recovery will not touch it again, so it may be archived. */
  sealed?: true;
}

export interface Roll {
  /** Where it waits. This is its own path if it needs no rename. */
  readonly stagedPath: string;
  /** The time that its archive is named for. */
  readonly dateMs: number;
}

export interface Fill {
  readonly fill: number;
  readonly offset: number;
  readonly length: number;
  /** The CRC-32 of its bytes, carried on from `crcBefore`. */
  readonly crc?: number;
  readonly crcBefore?: number;
  /** State format 1 has the Adler-32 of its bytes instead. */
  readonly checksum?: number;
  readonly records?: number;
  /** Under `rollBy: record`, the earliest and latest of their times. */
  readonly timesMs?: readonly [number, number] | undefined;
}

export function applyFill(
  file: OutputFile,
  { offset, length, crc, records = 0, timesMs }: Fill,
  arrivalMs: number,
): void {
  const [firstMs, lastMs] = timesMs ?? [arrivalMs, arrivalMs];
  file.crc = offset === 0 || file.crc !== undefined ? crc : undefined;
  file.records = (file.records ?? 0) + records;
  file.firstMs = Math.min(file.firstMs ?? Infinity, firstMs);
  file.lastMs = Math.max(file.lastMs ?? -Infinity, lastMs);
  file.length = offset + length;
  file.lastWriteMs = arrivalMs;
}

/** The fills of an intent take its rendered bytes in order. */
export type Step =
  | { readonly open: Readonly<OutputFile> }
  | Fill
  | ({ readonly roll: number } & Roll)
  | { readonly drop: number };

/** What is about to be done to the output. It is journalled first, so that recovery can finish it. */
export interface Intent {
  readonly batch?: Provenance;
  readonly steps: readonly Step[];
}

/** What state format 1 knew of an archive: its id as an output file, and the Adler-32 and length of its text. */
interface FormatOneArchive {
  readonly id: number;
  readonly checksum: number;
  readonly length: number;
  readonly dateMs?: number | undefined;
}

/** A rolled file that has become an archive in the catalogue, or is gone. */
export interface Archived {
  readonly id: number;
  readonly series?: SeriesIndex | undefined;
  /** These two are of state format 1. */
  readonly to?: string;
  readonly record?: FormatOneArchive;
}

/** Deletes an archive, or renames it if there is a `to`. The stamp makes it safe to repeat after a crash. */
export interface Move {
  readonly from: string;
  readonly to?: string;
  readonly sequence?: number;
  readonly stamp: string;
  readonly reason?: string;
}

export interface ArchivePlan {
  /** Makes room, in this order. Emptied once it is done. */
  readonly moves: readonly Move[];
  /** Then each file becomes an archive, or is deleted if retention would take it at once. */
  readonly placements: readonly {
    readonly id: number;
    readonly to?: string | undefined;
    readonly isStray?: true | undefined;
  }[];
}

/** What the last start, stop or failed sync left behind. */
export interface Session {
  readonly phase: 'new' | 'running' | 'suspect' | 'stopped' | 'reloading';
  readonly bootId?: string;
  readonly filePattern?: string | undefined;
}

/** Where the output was when the ledger was saved. The ledger's paths are moved along when that changes. */
export interface Location {
  readonly id: string;
  /** Tells this state from any other that has written the same output. */
  readonly stateId: string;
  /** The configuration's folder. */
  readonly baseDir: string;
  /** The hidden folder, and the folders of the files being written and of the archives: relative if configured so. */
  readonly paths: { readonly hidden: string; readonly active: string; readonly archives: string };
  /** The hidden folder of the name that the appender had before, until its catalogue has been taken over. */
  readonly previousFolder?: string | undefined;
}

interface Snapshot {
  readonly location?: Location | undefined;
  readonly session: Session;
  readonly marks: Mark[];
  readonly files: OutputFile[];
  readonly pending: Intent[];
  readonly lastIntents: number;
  readonly nextId: number;
  readonly archives: [string, FormatOneArchive][];
  readonly catalogue?: CataloguePosition | undefined;
  readonly series?: SeriesIndex[];
  readonly notes?: JobNotes;
  readonly plan: ArchivePlan | undefined;
  readonly emptied: string[] | undefined;
}

export type LedgerEntry =
  | { readonly intents: readonly Intent[] }
  | { readonly checkpoint: number }
  | { readonly adopted: readonly Mark[] }
  | { readonly recovered: number; readonly lengths: [id: number, length: number][] }
  | { readonly session: Session; readonly emptying?: boolean }
  | { readonly plan: ArchivePlan }
  | { readonly moved: readonly Move[] }
  | { readonly archived: readonly Archived[] }
  | { readonly catalogue: CataloguePosition }
  | { readonly notes: JobNotes }
  | { readonly snapshot: Snapshot };

/** Keeps the state small. The catalogue remembers many more. */
const MOST_SERIES = 2000;

export function marksOf(intents: readonly Intent[]): Mark[] {
  return intents.flatMap(({ batch }): Mark[] => (batch ? [[batch.source, batch.partition, batch.to]] : []));
}

/** All that a file appender knows, as it will be once every journalled intent is carried out. */
export class Ledger implements Model<LedgerEntry> {
  session: Session = { phase: 'new' };
  location: Location | undefined;
  /** The positions of the last checkpoint. */
  progress = new Progress();
  /** The intents since then. */
  pending: Intent[] = [];
  /** How many intents were last journalled together. All before those were carried out by then. */
  lastIntents = 0;
  readonly files = new Map<number, OutputFile>();
  /** The files that are not rolled, by slot. */
  readonly writing = new Map<string, OutputFile>();
  /** By path, until they are in the catalogue. */
  formatOneArchives = new Map<string, FormatOneArchive>();
  catalogue: CataloguePosition | undefined;
  /** With this, no name is used twice even if the catalogue is shipped away with the archives. */
  readonly series = new HighestIndexes(MOST_SERIES);
  notes: JobNotes = {};
  plan: ArchivePlan | undefined;
  /** Under `append: false`, the slots already emptied since the start that called for it. */
  emptied: Set<string> | undefined;
  nextId = 1;

  apply(entry: LedgerEntry): void {
    if ('intents' in entry) this.#intendAll(entry.intents);
    else if ('checkpoint' in entry) this.#commit(entry.checkpoint);
    else if ('adopted' in entry) this.progress.advance(entry.adopted);
    else if ('recovered' in entry) this.#recover(entry.recovered, entry.lengths);
    else if ('session' in entry) this.#enter(entry.session, entry.emptying);
    else if ('plan' in entry) this.plan = entry.plan;
    else if ('moved' in entry) this.#move(entry.moved);
    else if ('archived' in entry) this.#archive(entry.archived);
    else if ('catalogue' in entry) this.#noteCatalogue(entry.catalogue);
    else if ('notes' in entry) this.notes = { ...this.notes, ...entry.notes };
    else this.#restore(entry.snapshot);
  }

  snapshot(): LedgerEntry[] {
    const { session, location, pending, lastIntents, nextId, plan, catalogue, notes } = this;
    const lists = {
      marks: this.progress.marks(),
      files: [...this.files.values()],
      archives: [...this.formatOneArchives],
      series: this.series.list(),
      emptied: this.emptied && [...this.emptied],
    };
    return [
      { snapshot: { session, location, pending, lastIntents, nextId, plan, catalogue, notes, ...lists } },
    ];
  }

  /** Replaces every absolute path that it holds. */
  mapPaths(map: (path: string) => string): void {
    const mapped = <T>(value: T): T =>
      JSON.parse(JSON.stringify(value), (_, each: unknown) =>
        typeof each === 'string' && isAbsolute(each) ? map(each) : each,
      ) as T;
    const files = mapped([...this.files.values()]);
    this.files.clear();
    this.writing.clear();
    for (const file of files) this.#add(file);
    this.pending = this.pending.map((intent) => ({ ...intent, steps: mapped(intent.steps) }));
    this.plan &&= mapped(this.plan);
    this.formatOneArchives = new Map(mapped([...this.formatOneArchives]));
  }

  #restore(snapshot: Snapshot): void {
    this.location = snapshot.location;
    ({ session: this.session, pending: this.pending, nextId: this.nextId, plan: this.plan } = snapshot);
    this.lastIntents = snapshot.lastIntents;
    this.progress = new Progress(snapshot.marks);
    this.formatOneArchives = new Map(snapshot.archives);
    this.catalogue = snapshot.catalogue;
    this.notes = snapshot.notes ?? {};
    for (const highest of snapshot.series ?? []) this.series.raise(highest);
    this.emptied = snapshot.emptied && new Set(snapshot.emptied);
    for (const file of snapshot.files) this.#add(file);
  }

  #add(file: OutputFile): void {
    this.files.set(file.id, file);
    if (!file.roll) this.writing.set(file.slot, file);
  }

  #intendAll(intents: readonly Intent[]): void {
    this.lastIntents = intents.length;
    for (const intent of intents) this.#intend(intent);
  }

  #intend(intent: Intent): void {
    this.pending.push(intent);
    for (const step of intent.steps) {
      if ('open' in step) {
        this.#add({ ...step.open });
        this.nextId = step.open.id + 1;
        this.emptied?.add(step.open.slot);
      } else if ('fill' in step) {
        const file = this.files.get(step.fill)!;
        applyFill(file, step, intent.batch?.arrivalMs ?? file.lastWriteMs);
      } else {
        const file = this.files.get('roll' in step ? step.roll : step.drop)!;
        this.writing.delete(file.slot);
        if ('roll' in step) file.roll = { stagedPath: step.stagedPath, dateMs: step.dateMs };
        else this.files.delete(file.id);
      }
    }
  }

  #commit(count: number): void {
    const intents = this.pending.splice(0, count);
    this.progress.advance(marksOf(intents));
    for (const step of intents.flatMap(({ steps }) => steps)) {
      if ('roll' in step) this.files.get(step.roll)!.sealed = true;
    }
  }

  /** The intents after `count` moved no position, but their rolls stand, and their files are as long as `lengths` says. */
  #recover(count: number, lengths: [number, number][]): void {
    this.pending = this.pending.map((intent, index) => (index < count ? intent : { steps: intent.steps }));
    this.#commit(this.pending.length);
    for (const [id, length] of lengths) Object.assign(this.files.get(id)!, { length, crc: undefined });
  }

  /** The first entries of a catalogue take in all that the state knew before. */
  #noteCatalogue(position: CataloguePosition): void {
    this.catalogue = position;
    this.formatOneArchives.clear();
    this.location &&= { ...this.location, previousFolder: undefined };
  }

  #enter(session: Session, emptying: boolean | undefined): void {
    this.session = session;
    if (emptying !== undefined) this.emptied = emptying ? new Set() : undefined;
  }

  #move(moves: readonly Move[]): void {
    for (const { from, to } of moves) {
      const record = this.formatOneArchives.get(from);
      this.formatOneArchives.delete(from);
      if (to === undefined) continue;
      if (record) this.formatOneArchives.set(to, record);
      else this.formatOneArchives.delete(to);
    }
    this.plan &&= { ...this.plan, moves: [] };
  }

  #archive(results: readonly Archived[]): void {
    for (const { id, to, record, series } of results) {
      if (series) this.series.raise(series);
      this.files.delete(id);
      if (to !== undefined && record) this.formatOneArchives.set(to, record);
    }
    this.plan = undefined;
  }
}
