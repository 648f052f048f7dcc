import { join } from 'node:path';
import { Serial } from '../platform/async.ts';
import { type Disk, holdingFile, makeFolder, O_WRONLY, replaceFile, writeFully } from './disk.ts';
import type { Report } from '../platform/events.ts';
import {
  BACKUP_NAME,
  type Condition,
  encodeLine,
  encodeSnapshot,
  JOURNAL_NAME,
  loadJournal,
} from './journal-format.ts';

/** State that changes only by entries, so that replaying them rebuilds it. */
export interface Model<Entry> {
  apply(entry: Entry): void;
  /** Entries that rebuild the present state from nothing. */
  snapshot(): Entry[];
}

/** Where one component keeps its state. */
export interface StatePlace {
  readonly disk: Disk;
  readonly stateDir: string;
  readonly report: Report;
  /** Entries change the model but are not saved. For looking at state that another process may own. */
  readonly readOnly?: boolean;
}

/** Fills a model from its journal, changing nothing. */
export function peek<M extends Model<unknown>>(stateDir: string, model: M): M {
  for (const entry of loadJournal(stateDir).entries) model.apply(entry);
  return model;
}

const LEAST_BYTES_BETWEEN_SNAPSHOTS = 2 * 1024 * 1024;

/**
 * Keeps a model on disk. A recorded entry outlives the process at once, and a power failure after `sync`.
 * After a failed write or sync the file is not trusted again: the next use replaces it with a snapshot.
 */
export class Journal<Entry> {
  readonly condition: Condition;
  readonly #place: StatePlace;
  readonly #model: Model<Entry>;
  readonly #path: string;
  readonly #syncs = new Serial(() => this.#sync());
  #fd: number | undefined;
  #length = 0;
  #syncedLength = 0;
  #snapshotAt = 0;
  /** What an earlier run left may have met a failed sync, which the page cache would hide. */
  #trusted = false;

  constructor(place: StatePlace, model: Model<Entry>) {
    const { condition, entries } = loadJournal<Entry>(place.stateDir);
    for (const entry of entries) model.apply(entry);
    this.condition = condition;
    this.#place = place;
    this.#model = model;
    this.#path = join(place.stateDir, JOURNAL_NAME);
    if (condition === 'backup') {
      place.report(
        'state-restored',
        `${this.#path} is damaged, so its backup is used. Unless the last stop was clean, the records forwarded since that backup will repeat.`,
      );
    }
  }

  record(entry: Entry): void {
    if (!this.#place.readOnly) this.#append(encodeLine(entry));
    this.#model.apply(entry);
  }

  sync(): Promise<void> {
    return this.#syncs.run();
  }

  /** Replaces the journal and its backup with a snapshot, durably. */
  compact(): void {
    const { disk, stateDir, readOnly } = this.#place;
    if (readOnly) return;
    this.#trusted = false;
    this.close();
    const snapshot = encodeSnapshot(this.#model.snapshot());
    makeFolder(disk, stateDir, 0o700);
    replaceFile(disk, this.#path, snapshot);
    replaceFile(disk, join(stateDir, BACKUP_NAME), snapshot);
    this.#length = this.#syncedLength = snapshot.length;
    this.#snapshotAt = snapshot.length + Math.max(2 * snapshot.length, LEAST_BYTES_BETWEEN_SNAPSHOTS);
    this.#trusted = true;
  }

  /** Lets go of the file without saving anything. */
  close(): void {
    const fd = this.#fd;
    this.#fd = undefined;
    if (fd !== undefined) this.#place.disk.close(fd);
  }

  #append(line: Buffer): void {
    const { disk } = this.#place;
    if (!this.#trusted || this.#length > this.#snapshotAt) this.compact();
    this.#trusted = false;
    this.#fd ??= disk.open(this.#path, O_WRONLY);
    writeFully(disk, this.#fd, line, this.#length);
    this.#length += line.length;
    this.#trusted = true;
  }

  async #sync(): Promise<void> {
    const { disk } = this.#place;
    if (!this.#trusted) return this.compact();
    if (this.#syncedLength === this.#length) return;
    // A compaction during the wait sets both lengths anew, so they are settled before it.
    this.#syncedLength = this.#length;
    try {
      await holdingFile(disk, disk.open(this.#path, O_WRONLY), (fd) => disk.sync(fd));
    } catch (error) {
      this.#trusted = false;
      throw error;
    }
  }
}
