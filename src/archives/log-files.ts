// An appender's files as its readers see them: `tail`, `search`, `verify` and the console.
import type { Compression } from '../compression/suffix.ts';
import type { ReadAt } from '../platform/read-at.ts';
import type { ArchiveRecord } from './catalogue-entries.ts';

/** One file of output, wherever it is in its life. */
export interface LogFile {
  /** Stays the same when the file is rolled, compressed, renumbered or uploaded. */
  readonly key: string;
  /** Undefined until it is in the catalogue. */
  readonly sequence: number | undefined;
  /** The escaped values of the route, joined by `/`. It is empty without routing. */
  readonly route: string;
  /**
   * `writing` and `rolled` files can still grow, and may end in half a line. A `queued` one is complete, and waits to
   * be archived. An `uploaded` one is an archive that has no local file.
   */
  readonly state: 'writing' | 'rolled' | 'queued' | 'archived' | 'uploaded';
  /** Where it was when it was listed: a local path or, if it is `uploaded`, an address. */
  readonly path: string;
  readonly compression: Compression;
  /** As stored. */
  readonly size: number;
  readonly modifiedMs: number;
  /** When its first and last records were forwarded or, under `rollBy: record`, their own times. Undefined if unknown. */
  readonly firstMs: number | undefined;
  readonly lastMs: number | undefined;
  readonly record: ArchiveRecord | undefined;
  /** Opens it wherever it is by now. Undefined if it has been deleted since it was listed. */
  open(): Promise<OpenLogFile | undefined>;
}

export interface OpenFile {
  readonly read: ReadAt;
  /** At the time of opening. `read` also gives what is appended later. */
  readonly size: number;
  close(): Promise<void>;
}

/** It stays readable through any roll, renumbering or deletion. */
export interface OpenLogFile extends OpenFile {
  /** The file as it was opened. Take the compression from here, since it may have been archived after the listing. */
  readonly file: LogFile;
}

/** Opens the uploaded copy of an archive. */
export type OpenUploaded = (record: ArchiveRecord) => Promise<OpenFile>;
