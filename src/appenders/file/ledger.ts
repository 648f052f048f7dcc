import { isAbsolute } from 'node:path';
import { EMPTY_CHECKSUM, joinChecksums } from '../../framing/kernel/adler32.ts';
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
  /** Of all its bytes, if we wrote them all. */
  checksum?: number | undefined;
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

/** The fills of an intent take its rendered bytes in order. */
export type Step =
  | { readonly open: Readonly<OutputFile> }
  | { readonly fill: number; readonly offset: number; readonly length: number; readonly checksum: number }
  | ({ readonly roll: number } & Roll)
  | { readonly drop: number };

/** What is about to be done to the output. It is journalled first, so that recovery can finish it. */
export interface Intent {
  readonly batch?: Provenance;
  readonly steps: readonly Step[];
}

/** The Adler-32 checksum and the length of an archive's text. */
export interface Checksum {
  readonly checksum: number;
  readonly length: number;
}

export interface ArchiveRecord extends Checksum {
  /** The id that it had as an output file. Ids give the order of archives whatever the clock did. */
  readonly id: number;
  /** Under `rollBy: record`, the date of its records, which comes before the id in that order. */
  readonly dateMs?: number | undefined;
}

/** What became of a rolled file. With no `to`, it is gone. */
export interface Archived {
  readonly id: number;
  readonly to?: string;
  readonly record?: ArchiveRecord;
}

/** Deletes an archive, or renames it if there is a `to`. The stamp makes it safe to repeat after a crash. */
export interface Move {
  readonly from: string;
  readonly to?: string;
  readonly stamp: string;
  readonly reason?: string;
}

export interface ArchivePlan {
  /** Makes room, in this order. Emptied once it is done. */
  readonly moves: readonly Move[];
  /** Then each file becomes an archive, or is deleted if retention would take it at once. */
  readonly placements: readonly { readonly id: number; readonly to?: string }[];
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
  readonly archives: [string, ArchiveRecord][];
  readonly plan: ArchivePlan | undefined;
  readonly emptied: string[] | undefined;
}

export type Entry =
  | { readonly intents: readonly Intent[] }
  | { readonly checkpoint: number }
  | { readonly recovered: number; readonly lengths: [id: number, length: number][] }
  | { readonly session: Session; readonly emptying?: boolean }
  | { readonly plan: ArchivePlan }
  | { readonly moved: readonly Move[] }
  | { readonly archived: readonly Archived[] }
  | { readonly snapshot: Snapshot };

/** Keeps the state small however many archives are kept. */
const MOST_ARCHIVE_RECORDS = 10_000;

export function marksOf(intents: readonly Intent[]): Mark[] {
  return intents.flatMap(({ batch }): Mark[] => (batch ? [[batch.source, batch.partition, batch.to]] : []));
}

/** All that a file appender knows, as it will be once every journalled intent is carried out. */
export class Ledger implements Model<Entry> {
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
  archives = new Map<string, ArchiveRecord>();
  plan: ArchivePlan | undefined;
  /** Under `append: false`, the slots already emptied since the start that called for it. */
  emptied: Set<string> | undefined;
  nextId = 1;

  apply(entry: Entry): void {
    if ('intents' in entry) this.#intendAll(entry.intents);
    else if ('checkpoint' in entry) this.#commit(entry.checkpoint);
    else if ('recovered' in entry) this.#recover(entry.recovered, entry.lengths);
    else if ('session' in entry) this.#enter(entry.session, entry.emptying);
    else if ('plan' in entry) this.plan = entry.plan;
    else if ('moved' in entry) this.#move(entry.moved);
    else if ('archived' in entry) this.#archive(entry.archived);
    else this.#restore(entry.snapshot);
  }

  snapshot(): Entry[] {
    const { session, location, pending, lastIntents, nextId, plan } = this;
    const lists = {
      marks: this.progress.marks(),
      files: [...this.files.values()],
      archives: [...this.archives],
      emptied: this.emptied && [...this.emptied],
    };
    return [{ snapshot: { session, location, pending, lastIntents, nextId, plan, ...lists } }];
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
    this.archives = new Map(mapped([...this.archives]));
  }

  #restore(snapshot: Snapshot): void {
    this.location = snapshot.location;
    ({ session: this.session, pending: this.pending, nextId: this.nextId, plan: this.plan } = snapshot);
    this.lastIntents = snapshot.lastIntents;
    this.progress = new Progress(snapshot.marks);
    this.archives = new Map(snapshot.archives);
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
        const before = step.offset === 0 ? EMPTY_CHECKSUM : file.checksum;
        file.checksum = before === undefined ? undefined : joinChecksums(before, step.checksum, step.length);
        file.length = step.offset + step.length;
        file.lastWriteMs = intent.batch?.arrivalMs ?? file.lastWriteMs;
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
    for (const [id, length] of lengths) Object.assign(this.files.get(id)!, { length, checksum: undefined });
  }

  #enter(session: Session, emptying: boolean | undefined): void {
    this.session = session;
    if (emptying !== undefined) this.emptied = emptying ? new Set() : undefined;
  }

  #move(moves: readonly Move[]): void {
    for (const { from, to } of moves) {
      const record = this.archives.get(from);
      this.archives.delete(from);
      if (to === undefined) continue;
      if (record) this.archives.set(to, record);
      else this.archives.delete(to);
    }
    this.plan &&= { ...this.plan, moves: [] };
  }

  #archive(results: readonly Archived[]): void {
    for (const { id, to, record } of results) {
      this.files.delete(id);
      if (to !== undefined && record) this.archives.set(to, record);
    }
    this.plan = undefined;
    if (this.archives.size <= MOST_ARCHIVE_RECORDS * 1.1) return;
    const oldestFirst = [...this.archives].sort(([, a], [, b]) => a.id - b.id);
    this.archives = new Map(oldestFirst.slice(-MOST_ARCHIVE_RECORDS));
  }
}
