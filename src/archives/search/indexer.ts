import { rmSync } from 'node:fs';
import type { ComponentContext } from '../../pipeline/component.ts';
import { Mutex } from '../../platform/async.ts';
import { BackgroundJob } from '../../platform/background-job.ts';
import { statOf } from '../../storage/disk.ts';
import type { ArchiveJob, ArchiveStore } from '../archive-store.ts';
import type { ArchiveRecord } from '../catalogue-entries.ts';
import { indexPath, pathOfName } from '../catalogue-files.ts';
import { identityOf } from '../log-files.ts';
import { candidateBlocks, LEAST_INDEXED_BYTES } from './index-file.ts';
import { SearchThreads } from './search-threads.ts';

/** Makes the indexes of finished archives, when forwarding is idle. */
export class Indexer implements ArchiveJob {
  readonly background: BackgroundJob;
  readonly #store: ArchiveStore;
  readonly #turns = new Mutex();
  /** The archives below this have been looked at in this run. */
  #nextSequence = 0;
  #threads: SearchThreads | undefined;
  #waiting = 0;

  constructor(store: ArchiveStore, { clock }: ComponentContext) {
    this.#store = store;
    this.background = new BackgroundJob(
      clock,
      (signal) => this.#pass(signal),
      () => {},
    );
    this.background.signal.addEventListener('abort', () => this.#threads?.[Symbol.dispose]());
  }

  /** What is left is indexed at the next idle moment, or by the first search. */
  async finish(): Promise<void> {}

  /** The path of an archive's index. An index is only a shortcut, so a failure to make it is no error. */
  async indexOf(record: ArchiveRecord): Promise<string | undefined> {
    if (record.bytes < LEAST_INDEXED_BYTES) return undefined;
    const path = indexPath(this.#store.outputFolder, record.sequence);
    this.#waiting += 1;
    await this.#turns.run(() => this.#ensure(record, path)).catch(() => {});
    this.#waiting -= 1;
    this.background.wake();
    return path;
  }

  async #ensure(record: ArchiveRecord, path: string): Promise<void> {
    const archivePath = pathOfName(this.#store.outputFolder, record.name);
    const stats = record.local ? undefined : statOf(archivePath);
    if (!stats || this.background.signal.aborted || candidateBlocks(path, identityOf(stats), [])) return;
    await (this.#threads ??= new SearchThreads(true, 1)).index(archivePath, stats.ino, path);
    // A limit may have deleted the archive meanwhile.
    if (!this.#store.catalogue.records.has(record.sequence)) rmSync(path, { force: true });
  }

  async #pass(signal: AbortSignal): Promise<number | undefined> {
    const store = this.#store;
    for (const record of store.catalogue.records.values()) {
      if (record.sequence < this.#nextSequence || signal.aborted) continue;
      if (store.msUntilIdle() > 0) return store.msUntilIdle();
      await this.indexOf(record);
      this.#nextSequence = record.sequence + 1;
    }
    if (this.#waiting > 0) return undefined;
    this.#threads?.[Symbol.dispose]();
    this.#threads = undefined;
    return undefined;
  }
}
