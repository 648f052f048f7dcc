// What a rollover strategy deletes.
import { type Section, UNKNOWN } from '../java/section.ts';
import { type Limits, type RollingFile, tightest } from '../rolling-file.ts';
import { limitsOf } from './deletion.ts';

const DEFAULT_MAX = 7;

export interface Archives {
  readonly isDirect: boolean;
  /** True if ours has no `fileName`, so that `maxFiles` counts the file being written too. */
  readonly holdsLiveFile: boolean;
  readonly isDated: boolean;
  readonly hasIndex: boolean;
  readonly samples: readonly string[];
}

export const isStrategy = ({ element }: Section): boolean => /strategy$/i.test(element.name);

/** How many archives of one date Log4j keeps. It is `Infinity` if there is no limit, or none that is known. */
function windowOf(strategy: Section | undefined, isDirect: boolean): number {
  if (!strategy) return isDirect ? Infinity : DEFAULT_MAX;
  if (isDirect) {
    const maxFiles = strategy.count('maxFiles', -1);
    return maxFiles < 0 ? Infinity : maxFiles < 2 ? DEFAULT_MAX : maxFiles;
  }
  const [min, max] = [Math.max(strategy.count('min', 1), 1), strategy.count('max', DEFAULT_MAX)];
  if (min > 1) strategy.note('indexes start at 1, not at its min.');
  return max < min ? Math.max(min, DEFAULT_MAX) : max;
}

const mayHoldStrategy = (part: Section): boolean =>
  part.is('include') ||
  (!part.is('Policies') && part.parts.some((inner) => isStrategy(inner) || mayHoldStrategy(inner)));

export function readStrategy(
  appender: Section,
  strategy: Section | undefined,
  { isDirect, holdsLiveFile, isDated, hasIndex, samples }: Archives,
): Pick<RollingFile, 'limits' | 'isNewestFirst'> {
  const isKnown = strategy?.is('DefaultRolloverStrategy', 'DirectWriteRolloverStrategy') ?? true;
  if (!isKnown) appender.note(`<${strategy!.element.name}> is not carried over.`);
  const index = (isDirect ? undefined : strategy?.limit('fileIndex')?.toLowerCase()) ?? 'max';
  const window = windowOf(strategy, isDirect);
  // Log4j takes any word that it does not know for min.
  const isNewestFirst = !['max', 'nomax', UNKNOWN].includes(index);
  // An arbiter or an included file may hold a strategy that comes before the one that we see.
  if (!isKnown || appender.parts.some(mayHoldStrategy)) return { limits: {}, isNewestFirst };

  const limits: Limits[] = [];
  const hasWindow = window < Infinity && !['nomax', UNKNOWN].includes(index);
  if (hasWindow && !isDated) limits.push({ files: window });
  else if (hasWindow && hasIndex)
    appender.note(
      `Log4j kept ${window} archives for each date. maxFiles counts across dates, so that limit is not carried over.`,
    );
  for (const action of strategy?.parts ?? []) {
    if (action.is('Delete')) {
      const own = limitsOf(action, samples);
      limits.push(holdsLiveFile && own.files ? { ...own, files: own.files + 1 } : own);
    } else appender.note(`<${action.element.name}> is not carried over.`);
  }
  return { limits: tightest(limits), isNewestFirst };
}
