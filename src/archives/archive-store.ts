// What an appender's archiver shares with the jobs that run beside it: hashing, notifications and uploads.
import type { CatalogueEntry } from './catalogue-entries.ts';
import type { Catalogue } from './catalogue.ts';
import type { OpenFile } from './log-files.ts';

export interface ArchiveStore {
  /** The hidden folder beside the output. */
  readonly outputFolder: string;
  /** Kept up to date. It changes only through `append`. */
  readonly catalogue: Catalogue;
  /** Resolves once the entries are durable. Limits are applied again after it. */
  append(entries: readonly CatalogueEntry[]): Promise<void>;
  /** Opens an archive's local file, even while a window is renumbered. Undefined if it has none. */
  open(sequence: number): Promise<OpenFile | undefined>;
  /** The archive's SHA-256, which is taken now if it has none yet. Undefined if it has neither that nor a local file. */
  sha256Of(sequence: number): Promise<string | undefined>;
}

/** Background work on finished archives. It retries by itself, and finds what is left to do from stored facts. */
export interface ArchiveJob {
  /** Called once the catalogue agrees with the folder after a start, and then whenever it has changed. */
  wake(): void;
  /**
   * Called when the appender closes, after the last archive is made. `isFinal` is true at the end of `run --once`,
   * which fails if this does. Otherwise the job may leave work for the next start.
   */
  finish(isFinal: boolean): Promise<void>;
  /** Gives up what is under way, which also ends `finish`. It never fails, and may be called twice. */
  stop(): Promise<void>;
}
