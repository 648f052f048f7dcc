// The model that Log4j, Logback and logrotate files are all read into, and its translation to a file appender.
// One rule holds for every importer: the result never deletes what the other tool would have kept.
import { outputsCollide } from '../../appenders/file/conflicts.ts';
import { parseParts, type Part } from '../../appenders/file/names/file-pattern.ts';
import { type FileAppenderOptions, fileAppenderOptions } from '../../appenders/file/options.ts';
import { compressionOf } from '../../compression/suffix.ts';
import type { DateUnit } from '../../layout/date-format.ts';
import { DATE_UNITS } from '../../layout/date-letters.ts';
import { timeZoneNamed } from '../../platform/time-zone.ts';
import { exactDuration } from './elements.ts';
import type { Note } from './imported.ts';
import { withFallbacks, withPlaceholders } from './placeholders.ts';

const DAY_MS = 86_400_000;
/** Each unit at its longest. */
export const UNIT_MS: Record<DateUnit, number> = {
  millisecond: 1,
  second: 1000,
  minute: 60_000,
  hour: 3_600_000,
  halfDay: DAY_MS / 2,
  day: DAY_MS,
  week: 7 * DAY_MS,
  month: 31 * DAY_MS,
  year: 366 * DAY_MS,
};
const SIZE_UNITS = ['TB', 'GB', 'MB', 'KB', 'B'].map((unit, at) => [unit, 1024 ** (4 - at)] as const);
const OTHER_COMPRESSION = /\.(?:bz2|xz|lz4|deflate|pack200)$/;

export interface Triggers {
  sizeTrigger?: string;
  timeTrigger?: number;
  modulate?: true;
  cronTrigger?: string;
  startupTrigger?: string;
}

/** An archive is deleted when it is beyond any one of these. */
export interface Limits {
  readonly files?: number;
  readonly ageMs?: number;
  readonly bytes?: number;
}

export interface RollingFile {
  /** Both names are in Skidway's syntax. Without a `fileName`, records go straight to the pattern's name. */
  readonly fileName: string | undefined;
  readonly filePattern: string;
  readonly triggers: Triggers;
  /** True if Skidway may make more files of the same records, so that a count of files would keep less. */
  readonly mayRollMore?: boolean;
  /** True if index 1 is the newest archive. */
  readonly isNewestFirst?: boolean;
  /** The limits that the tool applied, whether written or its defaults. */
  readonly limits: Limits;
  readonly compressionLevel?: number;
  /** True if the tool emptied the file at each start. */
  readonly emptiesAtStart?: boolean;
  /** Options that need no translation. */
  readonly options?: Record<string, unknown>;
}

export interface ImportedAppender {
  /** How notes refer to it. */
  readonly title: string;
  readonly options: Record<string, unknown>;
  /** As a configuration would load them, in an empty environment. */
  readonly loaded: FileAppenderOptions;
}

/** For a name in which `%` has no meaning. */
export const escapePercent = (name: string): string => name.replaceAll('%', '%%');

export const partsOf = (pattern: string): Part[] =>
  parseParts(withPlaceholders(pattern), timeZoneNamed('UTC'));

/** The unit of each date in a pattern, in order. */
export const unitsOf = (pattern: string): DateUnit[] =>
  partsOf(pattern).flatMap((part) => (part.kind === 'date' ? (part.format.unit ?? []) : []));

/** The unit that `timeTrigger` counts. */
export function finestUnitOf(pattern: string): DateUnit | undefined {
  const units = unitsOf(pattern);
  return DATE_UNITS.find((unit) => units.includes(unit));
}

export function tightest(all: readonly Limits[]): Limits {
  const least = (key: keyof Limits): number | undefined =>
    all
      .map((limits) => limits[key])
      .filter((value) => value !== undefined)
      .sort((a, b) => a - b)[0];
  return { files: least('files'), ageMs: least('ageMs'), bytes: least('bytes') };
}

/** In the largest unit that needs no rounding. */
export function exactSize(bytes: number): string {
  const [unit, size] = SIZE_UNITS.find(([, each]) => bytes % each === 0)!;
  return `${bytes / size}${unit}`;
}

function retentionOf({ limits, mayRollMore, isNewestFirst }: RollingFile, note: Note): object {
  const { files, ageMs, bytes } = limits;
  if (files !== undefined && mayRollMore)
    note(`Skidway may make more archives of the same records, so the limit of ${files} is not carried over.`);
  else if (files === 0) note('it kept no archives, and the least that Skidway keeps is one.');
  const maxFiles = files === undefined || mayRollMore ? undefined : Math.max(files, 1);
  if ((maxFiles ?? ageMs ?? bytes) === undefined)
    note('nothing is ever deleted. To limit its archives, set maxAge or maxTotalSize.');
  return {
    fileIndex: isNewestFirst ? 'min' : maxFiles === undefined ? 'nomax' : undefined,
    maxFiles,
    maxAge: ageMs && exactDuration(ageMs),
    maxTotalSize: bytes && exactSize(bytes),
  };
}

function optionsOf(file: RollingFile, note: Note): Record<string, unknown> {
  const { fileName, triggers } = file;
  const filePattern = file.filePattern.replace(OTHER_COMPRESSION, '.gz');
  if (filePattern !== file.filePattern) note('new archives are .gz, and the older ones are left alone.');
  // A roll at start-up archived the file before it was emptied. With no fileName, our file is itself an archive.
  const empties = file.emptiesAtStart && !triggers.startupTrigger && fileName !== undefined;
  const options = {
    type: 'file',
    fileName,
    filePattern,
    ...triggers,
    ...retentionOf(file, note),
    compressionLevel: compressionOf(withFallbacks(filePattern)) ? file.compressionLevel : undefined,
    append: empties ? false : undefined,
    ...file.options,
  };
  return Object.fromEntries(Object.entries(options).filter(([, value]) => value !== undefined));
}

/** Throws the reason if the result would not load, or would share files with one of the `others`. */
export function toAppender(
  file: RollingFile,
  title: string,
  others: readonly ImportedAppender[],
  note: Note,
): ImportedAppender {
  const options = optionsOf(file, note);
  const values = Object.entries(options).map(([key, value]) => [
    key,
    typeof value === 'string' ? withFallbacks(value) : value,
  ]);
  const { data: loaded, error } = fileAppenderOptions.safeParse(Object.fromEntries(values));
  if (!loaded)
    throw new Error(error.issues.map(({ path, message }) => `${path.join('.')}: ${message}`).join('; '));
  const rival = others.find((other) => outputsCollide(loaded, other.loaded, '/'));
  if (rival)
    throw new Error(`it shares files with ${rival.title}: give it names of its own, and import again`);
  return { title, options, loaded };
}
