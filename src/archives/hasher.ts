import { compressionOf } from '../compression/suffix.ts';
import type { Ending } from '../pipeline/appender.ts';
import type { ComponentContext } from '../pipeline/component.ts';
import { BackgroundJob } from '../platform/background-job.ts';
import type { ArchiveJob, ArchiveStore } from './archive-store.ts';
import type { ArchiveRecord } from './catalogue-entries.ts';
import { digestOf, sha256Of, textMismatch } from './checksums.ts';

/** SHA-256 is slower than copying, so a run leaves most of its own plain archives to the next. */
const BYTES_AT_CLOSE = 32 * 1024 * 1024;

/** Gives an archive its SHA-256, after checking it against the checksum that was taken as it was written. */
export async function hashArchive(
  store: ArchiveStore,
  record: ArchiveRecord,
  signal: AbortSignal,
): Promise<void> {
  const file = record.sha256 === undefined ? await store.open(record) : undefined;
  if (!file) return;
  try {
    const options = { wantsAdler: record.adler32 !== undefined, signal };
    const digest =
      record.textBytes === undefined
        ? undefined
        : await digestOf(file, compressionOf(record.name), options).catch(() => null);
    const sha256 = digest?.sha256 ?? (await sha256Of(file.read, signal));
    const wasChanged = digest === null || (digest && textMismatch(record, digest)) ? true : undefined;
    if (record.sha256 === undefined)
      await store.append({ type: 'hashed', sequence: record.sequence, sha256, wasChanged });
  } finally {
    await file.close();
  }
}

/** Hashes the archives that were found, and the plain ones, when forwarding is idle. */
export class Hasher implements ArchiveJob {
  readonly background: BackgroundJob;
  readonly #store: ArchiveStore;
  readonly #firstOfRun: number;
  #ending: Ending | undefined;

  constructor(store: ArchiveStore, { clock, reportHealth }: ComponentContext) {
    this.#store = store;
    this.#firstOfRun = store.catalogue.nextSequence;
    this.background = new BackgroundJob(
      clock,
      (signal) => this.#pass(signal),
      (error) => reportHealth('hashes', error),
    );
  }

  async finish(ending: Ending): Promise<void> {
    this.#ending = ending;
    if (ending !== 'reload') await this.background.run();
  }

  async #pass(signal: AbortSignal): Promise<number | undefined> {
    const store = this.#store;
    let allowance = BYTES_AT_CLOSE;
    for (const record of store.catalogue.records.values()) {
      if (record.sha256 !== undefined || record.local) continue;
      const isOverdue = this.#ending === 'finished' && record.sequence < this.#firstOfRun;
      if (!this.#ending && store.msUntilIdle() > 0) return store.msUntilIdle();
      if (this.#ending && !isOverdue && (allowance -= record.bytes) < 0) break;
      await hashArchive(store, record, signal);
    }
    return undefined;
  }
}
