// A catalogue is stored as numbered segments of JSON lines. Each line holds the SHA-256 of the line before it, so the
// hash of the last line, the head, vouches for all of them. Only the last segment is ever appended to, and it alone is
// needed to read the catalogue.
import { hash } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { dirname, isAbsolute, join, relative, resolve } from 'node:path';
import { Refusal } from '../platform/errors.ts';
import { unlessMissing } from '../storage/disk.ts';
import { CATALOGUE_FORMAT, type CatalogueEntry } from './catalogue-entries.ts';
import { Catalogue } from './catalogue.ts';

export type StoredEntry = CatalogueEntry & {
  /** The hash of the line before. It is null in the first line of an output's first catalogue. */
  readonly previous: string | null;
  readonly time: string;
};

export interface Line {
  /** Undefined if the line cannot be read. */
  readonly entry: StoredEntry | undefined;
  /** With the line feed. */
  readonly bytes: Buffer;
  /** The offset in its segment just past the line. */
  readonly end: number;
}

const SEGMENT_NAME = /^catalogue-(\d+)\.jsonl$/;

export function segmentPath(outputFolder: string, number: number): string {
  return join(outputFolder, `catalogue-${String(number).padStart(6, '0')}.jsonl`);
}

/** The numbers of the segments in an output's hidden folder, oldest first. */
export function segmentNumbers(outputFolder: string): number[] {
  return (unlessMissing(() => readdirSync(outputFolder)) ?? [])
    .flatMap((name) => SEGMENT_NAME.exec(name)?.slice(1).map(Number) ?? [])
    .sort((a, b) => a - b);
}

/** An archive's search index. It is deleted when no copy of the archive is left. */
export function indexPath(outputFolder: string, sequence: number): string {
  return join(outputFolder, 'index', `${sequence}.idx`);
}

export function pathOfName(outputFolder: string, name: string): string {
  return resolve(dirname(outputFolder), name);
}

/** The name that the catalogue stores for a path. */
export function nameOfPath(outputFolder: string, path: string): string {
  return isAbsolute(path) ? relative(dirname(outputFolder), path) : path;
}

export function hashOfLine(bytes: Buffer): string {
  return hash('sha256', bytes);
}

export function encodeEntry(entry: CatalogueEntry, previous: string | undefined, timeMs: number): Buffer {
  return Buffer.from(`${JSON.stringify({ time: new Date(timeMs), ...entry, previous: previous ?? null })}\n`);
}

function decodeEntry(bytes: Buffer): StoredEntry | undefined {
  try {
    const entry = JSON.parse(bytes.toString()) as StoredEntry;
    return typeof entry.type === 'string' ? entry : undefined;
  } catch {
    return undefined;
  }
}

/** A segment's lines. What cannot be read at its end is an append that is under way or was interrupted, and is left out. */
export function readSegment(path: string): Line[] {
  const segment = unlessMissing(() => readFileSync(path)) ?? Buffer.alloc(0);
  const lines: Line[] = [];
  for (let start = 0, end; (end = segment.indexOf(10, start) + 1) > 0; start = end) {
    const bytes = segment.subarray(start, end);
    lines.push({ entry: decodeEntry(bytes), bytes, end });
  }
  const first = lines[0]?.entry;
  if (first?.type === 'summary' && first.format > CATALOGUE_FORMAT)
    throw new Refusal(
      `${path} is a catalogue of format ${first.format}, from a later Skidway. Run that version.`,
    );
  return lines.slice(0, lines.findLastIndex(({ entry }) => entry) + 1);
}

/** Applies a line, and says whether that was possible. A damaged line is for `verify` to report, and stops nothing. */
export function applyLine(catalogue: Catalogue, { entry }: Line): boolean {
  try {
    if (entry) catalogue.apply(entry);
    return entry !== undefined;
  } catch {
    return false;
  }
}

export interface LoadedCatalogue {
  readonly catalogue: Catalogue;
  /** The number of the last segment, or 0 if there is no catalogue. */
  readonly segment: number;
  readonly lines: readonly Line[];
}

/** Reads the catalogue in an output's hidden folder. It is safe while a service appends to it. */
export function loadCatalogue(outputFolder: string): LoadedCatalogue {
  const catalogue = new Catalogue();
  const segment = segmentNumbers(outputFolder).at(-1) ?? 0;
  const lines = readSegment(segmentPath(outputFolder, segment));
  for (const line of lines) applyLine(catalogue, line);
  return { catalogue, segment, lines };
}
