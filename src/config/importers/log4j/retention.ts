// A rollover strategy, as options that keep at least as many files, bytes and days as it did.
import { exactDuration } from '../elements.ts';
import { limitsOf, type Limits, tightest } from './deletion.ts';
import type { Plugin } from './plugin.ts';
import type { Triggers } from './triggers.ts';

const DEFAULT_MAX = 7;
const SIZE_UNITS = ['TB', 'GB', 'MB', 'KB', 'B'].map((unit, at) => [unit, 1024 ** (4 - at)] as const);

export interface Archives {
  readonly isDirect: boolean;
  /** Ours has no `fileName`, so `maxFiles` counts the file being written too. */
  readonly holdsLiveFile: boolean;
  readonly isDated: boolean;
  readonly hasIndex: boolean;
  readonly samples: readonly string[];
}

export const isStrategy = ({ element }: Plugin): boolean => /strategy$/i.test(element.name);

function exactSize(bytes: number): string {
  const [unit, size] = SIZE_UNITS.find(([, each]) => bytes % each === 0)!;
  return `${bytes / size}${unit}`;
}

/** How many archives of one date Log4j keeps, if there is a limit and it can be told. */
function windowOf(strategy: Plugin | undefined, isDirect: boolean): number | undefined {
  const numberOf = (name: string, otherwise: number): number => {
    const text = strategy?.limit(name) ?? String(otherwise);
    if (/^-?\d+$/.test(text)) return Number(text);
    strategy?.note(`${name} is not a fixed number, and is not carried over.`);
    return Infinity;
  };
  let most: number;
  if (isDirect) {
    const maxFiles = numberOf('maxFiles', -1);
    most = maxFiles < 0 ? Infinity : maxFiles < 2 ? DEFAULT_MAX : maxFiles;
  } else {
    const [min, max] = [Math.max(numberOf('min', 1), 1), numberOf('max', DEFAULT_MAX)];
    if (min > 1) strategy?.note('indexes start at 1, not at its min.');
    most = max < min ? Math.max(min, DEFAULT_MAX) : max;
  }
  return most < Infinity ? most : undefined;
}

const mayHoldStrategy = (part: Plugin): boolean =>
  part.is('include') ||
  (!part.is('Policies') && part.parts.some((inner) => isStrategy(inner) || mayHoldStrategy(inner)));

export function retentionOf(
  appender: Plugin,
  strategy: Plugin | undefined,
  archives: Archives,
  triggers: Triggers,
): Record<string, unknown> {
  const { isDirect, holdsLiveFile, isDated, hasIndex, samples } = archives;
  const isKnown = strategy?.is('DefaultRolloverStrategy', 'DirectWriteRolloverStrategy') ?? true;
  if (!isKnown) appender.note(`<${strategy!.element.name}> is not carried over.`);
  const index = (isDirect ? undefined : strategy?.limit('fileIndex')?.toLowerCase()) ?? 'max';
  const window = windowOf(strategy, isDirect);
  // An arbiter or an included file may hold a strategy that comes before the one that we see.
  const isSole = appender.parts.every((part) => !mayHoldStrategy(part));
  const perDate = isKnown && isSole && !['nomax', '?'].includes(index) ? window : undefined;

  const limits: Limits[] = isDated ? [] : [{ files: perDate }];
  for (const action of isKnown && isSole ? (strategy?.parts ?? []) : []) {
    if (action.is('Delete')) {
      const own = limitsOf(action, samples);
      limits.push(holdsLiveFile && own.files ? { ...own, files: own.files + 1 } : own);
    } else appender.note(`<${action.element.name}> is not carried over.`);
  }
  const { files, ageMs, bytes } = tightest(limits);
  // With no %i, Log4j overwrites a date's archive at each roll by size, where we keep every one.
  const countsOtherFiles =
    triggers.mayRollMore || (isDated && !hasIndex && triggers.options.sizeTrigger !== undefined);
  const maxFiles = countsOtherFiles ? undefined : files;
  if (maxFiles !== files)
    appender.note(
      `there may be more archives than Log4j made, so its limit of ${files} is not carried over.`,
    );
  if (isDated && hasIndex && perDate !== undefined)
    appender.note(
      `Log4j kept ${perDate} archives for each date. maxFiles counts across dates, so that limit is not carried over.`,
    );

  const deletes = (maxFiles ?? ageMs ?? bytes) !== undefined;
  if (!deletes) appender.note('nothing is ever deleted. To limit its archives, set maxAge or maxTotalSize.');
  // Log4j takes any word that it does not know for min.
  const isMin = !['max', 'nomax', '?'].includes(index);
  if (isMin && !deletes) appender.note('the newest archive now has the highest index.');
  const countsUp = maxFiles === undefined && !(isMin && deletes);
  return {
    fileIndex: countsUp ? 'nomax' : isMin ? 'min' : undefined,
    maxFiles,
    maxAge: ageMs && exactDuration(ageMs),
    maxTotalSize: bytes && exactSize(bytes),
  };
}
