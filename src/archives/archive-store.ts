// What an appender's archiver shares with the jobs that run beside it: hashing, indexing, notifications and uploads.
import type { Ending } from '../pipeline/appender.ts';
import { BackgroundJob } from '../platform/background-job.ts';
import type { ArchiveRecord, CatalogueEntry } from './catalogue-entries.ts';
import { Catalogue } from './catalogue.ts';
import type { OpenFile } from './log-files.ts';

/** What the jobs keep in the appender's state. */
export interface JobNotes {
  /** The last archive that notifications were delivered for. Absent while there are none to deliver. */
  readonly announced?: number | null;
  /** The archives of which an upload may have arrived, though no answer said so. */
  readonly attempted?: readonly number[];
  /** The folder under the upload's address, which must outlast a new host name. */
  readonly uploadFolder?: { readonly outputId: string; readonly name: string };
  /** How much of the catalogue is uploaded to `to`, and up to where the part that is being sent goes. */
  readonly uploadedCatalogue?: {
    readonly to: string;
    readonly segment: number;
    readonly start: number;
    readonly end?: number;
  };
}

export interface ArchiveStore {
  /** The hidden folder beside the output. */
  readonly outputFolder: string;
  readonly outputId: string;
  /** Kept up to date. It changes only through `append`. */
  readonly catalogue: Catalogue;
  readonly notes: JobNotes;
  /** Resolves once the entry is durable. Limits are applied again after it. */
  append(entry: CatalogueEntry): Promise<void>;
  /** Resolves once the notes are durable. */
  note(notes: JobNotes): Promise<void>;
  /** How much of a segment of the catalogue will never change. */
  durableLength(segment: number): number;
  /** Opens an archive's local file, even while a window is renumbered. Undefined if it has none. */
  open(record: ArchiveRecord): Promise<OpenFile | undefined>;
  /** The archive's name in a bucket, where no name is used twice. */
  lastingName(record: ArchiveRecord): string;
  /** How long to wait before work that must not slow a backlog. */
  msUntilIdle(): number;
}

/** Background work on finished archives. It finds what is left to do from stored facts, so it outlasts a restart. */
export interface ArchiveJob {
  readonly background: BackgroundJob;
  /** Called when the appender closes, after the last archive is made. `run --once` fails if this does. */
  finish(ending: Ending): Promise<void>;
  close?(): Promise<void>;
}
