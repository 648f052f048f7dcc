// What the catalogue stores. A change to these types is a change to a format that users keep for years.

export const CATALOGUE_FORMAT = 1;

/** Where an archive was uploaded to. */
export interface Upload {
  /** The account's name in the configuration. A folder needs none. */
  readonly account?: string | undefined;
  /** The whole address of the copy, such as `s3://logs/app/host-id/app-7.log.gz`. It never changes. */
  readonly url: string;
  readonly timeMs: number;
}

/** The checksums of an archive's text, taken while it was written. They stand in until it has a SHA-256. */
export interface TextChecksums {
  readonly crc32?: number | undefined;
  readonly adler32?: number | undefined;
}

/** All that is known of one archive. A fact is absent if another program wrote some of the archive's records. */
export interface ArchiveRecord extends TextChecksums {
  /** The archive's identity. It counts from 1 across routes, and is never used again. */
  readonly sequence: number;
  /** Its path, relative to the folder that holds the hidden folder. A window changes it at each roll. */
  readonly name: string;
  readonly route: string;
  /** The id that it had while it was written. Only archives that the appender made have one. */
  readonly fileId?: number | undefined;
  /** `found`: it was there when the catalogue or the pattern was new. `inserted`: somebody put it there later. */
  readonly origin?: 'found' | 'inserted' | undefined;
  /** When its first and last records were forwarded or, under `rollBy: record`, the range of their own timestamps. */
  readonly firstMs?: number | undefined;
  readonly lastMs?: number | undefined;
  readonly records?: number | undefined;
  /** Its size before compression. */
  readonly textBytes?: number | undefined;
  /** Its size as stored. */
  readonly bytes: number;
  /** The time of the last write to its text. */
  readonly modifiedMs: number;
  /** Of the file as stored, in hexadecimal. A large plain archive, or one that was found, gets it a little later. */
  readonly sha256?: string | undefined;
  /** True if it no longer matched its text checksums when its SHA-256 was taken. */
  readonly wasChanged?: true | undefined;
  /** Under `rollBy: record`, the date of its period. Archives are ordered by this before their sequence numbers. */
  readonly periodMs?: number | undefined;
  /** True if it holds records that came outside their period. Such an archive does not count for `maxFiles`. */
  readonly isStray?: true | undefined;
  readonly upload?: Upload | undefined;
  /**
   * Absent while the local file exists. `missing`: somebody else took it away. `deleted`: a limit did. The record of
   * a deleted archive is kept only if the archive was uploaded.
   */
  readonly local?: 'missing' | 'deleted' | undefined;
}

/** A series is the names that differ only in their index. */
export type SeriesIndex = readonly [series: string, index: number];

/** The appender's names, relative to the same folder as the archives' names. */
export interface Patterns {
  readonly fileName?: string | undefined;
  readonly filePattern: string;
}

/** The first entry of each segment repeats what the earlier segments add up to. */
export interface Summary {
  readonly type: 'summary';
  readonly format: number;
  readonly nextSequence: number;
  readonly nextFileId: number;
  readonly patterns: Patterns | undefined;
  readonly series: readonly SeriesIndex[];
  readonly archives: readonly ArchiveRecord[];
}

export type CatalogueEntry =
  | Summary
  | { readonly type: 'configured'; readonly patterns: Patterns }
  | { readonly type: 'archived'; readonly archive: ArchiveRecord; readonly series?: SeriesIndex | undefined }
  | {
      readonly type: 'hashed';
      readonly sequence: number;
      readonly sha256: string;
      readonly wasChanged?: true | undefined;
    }
  /** The archives now have these names. A missing one is back. */
  | { readonly type: 'renamed'; readonly names: readonly (readonly [sequence: number, name: string])[] }
  | { readonly type: 'uploaded'; readonly sequence: number; readonly upload: Upload }
  | { readonly type: 'deleted'; readonly sequence: number; readonly reason: string }
  | { readonly type: 'missing'; readonly sequence: number }
  /** The entries up to `lostHead` were once written, and were gone at a start. */
  | { readonly type: 'truncated'; readonly lostHead: string; readonly nextSequence: number };
