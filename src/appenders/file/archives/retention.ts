import type { FileAppenderOptions } from '../options.ts';

/** Limits that are off are `Infinity`. Each applies to one route, but for `maxAppenderBytes`. */
export interface Retention {
  readonly numbering: 'max' | 'min' | 'nomax';
  readonly maxFiles: number;
  readonly maxAgeMs: number;
  readonly maxTotalBytes: number;
  readonly maxAppenderBytes: number;
  /** Whether an archive must be uploaded before any limit deletes it. */
  readonly awaitsUpload: boolean;
  readonly keepLocalMs: number;
}

export function retentionOf(options: FileAppenderOptions, hasIndex: boolean): Retention {
  const { fileName, filePattern, fileIndex, maxFiles, maxAge, maxTotalSize } = options;
  const counts = fileIndex !== 'nomax' && filePattern !== undefined;
  // Only files with a real index that were rolled from a fixed name are renumbered, and under `max` only in a window.
  const renumbers =
    counts && hasIndex && fileName !== undefined && (fileIndex === 'min' || maxFiles !== undefined);
  return {
    numbering: renumbers ? fileIndex : 'nomax',
    maxFiles: (counts ? maxFiles : undefined) ?? Infinity,
    maxAgeMs: maxAge ?? Infinity,
    maxTotalBytes: maxTotalSize ?? Infinity,
    maxAppenderBytes: options.maxAppenderSize ?? Infinity,
    awaitsUpload: options.upload !== undefined,
    keepLocalMs: options.upload?.keepLocal ?? Infinity,
  };
}

export function deletesAnything({
  maxFiles,
  maxAgeMs,
  maxTotalBytes,
  maxAppenderBytes,
  keepLocalMs,
}: Retention): boolean {
  return Math.min(maxFiles, maxAgeMs, maxTotalBytes, maxAppenderBytes, keepLocalMs) < Infinity;
}

/** Options that Log4j accepts and passes over. They are accepted here too, but never in silence. */
export function unusedOptions({ fileName, fileIndex, maxFiles }: FileAppenderOptions): string[] {
  const notes = [];
  if (fileIndex === 'nomax' && maxFiles !== undefined) {
    notes.push('maxFiles deletes nothing, because fileIndex is nomax. Remove one of the two.');
  }
  if (fileIndex === 'min' && fileName === undefined) {
    notes.push('fileIndex is min, but indexes count up, because with no fileName nothing is renamed.');
  }
  return notes;
}
