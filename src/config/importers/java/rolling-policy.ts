// The <rollingPolicy> and <triggeringPolicy> of Logback, which Log4j 1's "extras" package has too.
import { parseSize } from '../../../platform/units.ts';
import {
  finestUnitOf,
  type Limits,
  partsOf,
  type RollingFile,
  type Triggers,
  UNIT_MS,
  unitsOf,
} from '../rolling-file.ts';
import { classOf, fileNameOf, javaSize, type Section, sizeTriggerOf, UNKNOWN } from './section.ts';

const DEFAULT_MAX_INDEX = 7;
const DATE = /%d(?:ate)?\{([^{}]*)\}/g;

type Policy = Pick<RollingFile, 'triggers' | 'limits' | 'isNewestFirst' | 'mayRollMore'>;

/** `%d{yyyy-MM, aux, UTC}` in our syntax. An `aux` date is only printed, and does not set the period. */
function datesOf(pattern: string, keepsAuxiliary: boolean): string {
  return pattern.replaceAll(DATE, (_, written: string) => {
    const [, quoted, plain, rest = ''] = /^\s*(?:"([^"]*)"|([^,]*))(.*)$/s.exec(written)!;
    const words = rest.split(',').map((word) => word.trim());
    if (words.some((word) => /^aux$/i.test(word)) && !keepsAuxiliary) return '_';
    const zone = words.find((word) => word !== '' && !/^aux$/i.test(word));
    return `%d{${quoted ?? plain!.trim()}}${zone ? `{${zone}}` : ''}`;
  });
}

function readFixedWindow(policy: Section): Policy {
  const [min, max] = [policy.count('minIndex', 1), policy.count('maxIndex', DEFAULT_MAX_INDEX)];
  if (min !== 1) policy.note('indexes start at 1, not at its minIndex.');
  const files = min === Infinity || max === Infinity ? undefined : Math.max(max - Math.min(min, 1), 0) + 1;
  return { triggers: {}, limits: { files }, isNewestFirst: true };
}

function totalSizeCapOf(policy: Section): number | undefined {
  const cap = policy.limit('totalSizeCap') ?? '0';
  const size = javaSize(cap);
  if (!size)
    policy.note(
      `totalSizeCap is not a fixed size (${policy.text('totalSizeCap')}), and is not carried over.`,
    );
  return Math.ceil(parseSize(size ?? '0')) || undefined;
}

/** `maxHistory` counts finished periods, which is a count of files only if nothing but time rolls the file. */
function historyOf(
  policy: Section,
  periodMs: number,
  isOneFilePerPeriod: boolean,
  isDirect: boolean,
): Limits {
  const [periods, bytes] = [policy.count('maxHistory', 0), totalSizeCapOf(policy)];
  if (periods <= 0) {
    if (bytes) policy.note('Logback ignores totalSizeCap when there is no maxHistory, so it is left out.');
    return {};
  }
  if (periods === Infinity) return { bytes };
  // The oldest period is kept until the current one ends, and its first file may be a whole period older than its last.
  return isOneFilePerPeriod
    ? { files: periods + Number(isDirect), bytes }
    : { ageMs: (periods + 1) * periodMs, bytes };
}

function readTimeBased(
  policy: Section,
  filePattern: string,
  isDirect: boolean,
  sized: Section | undefined,
): Policy {
  const finest = finestUnitOf(filePattern);
  const primary = unitsOf(datesOf(policy.text('fileNamePattern', false)!, false))[0];
  if (!finest || !primary) throw new Error('it rolls by time, and its fileNamePattern has no date');
  const triggers: Triggers = { timeTrigger: Math.round(UNIT_MS[primary] / UNIT_MS[finest]) };
  if (finest !== primary)
    policy.note(
      `timeTrigger counts the finest unit of any date in filePattern, so it rolls every ${triggers.timeTrigger} ${finest}s.`,
    );
  const limits = historyOf(policy, UNIT_MS[primary], !sized && finest === primary, isDirect);
  if (Object.values(limits).some(Boolean) && partsOf(filePattern).some(({ kind }) => kind === 'index'))
    policy.note('indexes now start at 1, so the old archives with index 0 are yours to delete.');
  return { triggers, limits };
}

export function readRollingPolicy(appender: Section): RollingFile {
  const policy = appender.parts.findLast((part) => part.is('rollingPolicy'));
  const written = policy?.path('fileNamePattern');
  if (!policy || written === undefined) throw new Error('it has no rollingPolicy with a fileNamePattern');
  const filePattern = datesOf(written, true);
  const fileName = fileNameOf(appender, 'file') ?? fileNameOf(policy, 'activeFileName');

  // The size stands in one of three places, depending on the policy and on Logback's version.
  const inner = [...appender.parts, ...policy.parts].filter(({ element }) =>
    /triggeringPolicy$/i.test(element.name),
  );
  const sized = [...inner, policy].find(({ element }) =>
    /^Size(?:Based|AndTimeBased)/.test(classOf(element)),
  );
  for (const part of inner.filter((each) => each !== sized))
    appender.note(`the policy ${classOf(part.element)} is not carried over.`);

  const kind = classOf(policy.element);
  if (!/^(?:FixedWindow|TimeBased|SizeAndTimeBased)RollingPolicy$/.test(kind))
    throw new Error(`its rollingPolicy is ${kind || 'of no class'}, and what that does is not known`);
  const own = kind.startsWith('FixedWindow')
    ? readFixedWindow(policy)
    : readTimeBased(policy, filePattern, fileName === undefined, sized);
  const file: RollingFile = {
    ...own,
    fileName,
    filePattern,
    triggers: { ...(sized && { sizeTrigger: sizeTriggerOf(sized, 'maxFileSize') }), ...own.triggers },
    mayRollMore: sized?.isSurely('maxFileSize', UNKNOWN),
    emptiesAtStart: appender.emptiesAtStart,
    options: { immediateFlush: appender.flag('immediateFlush'), randomAccess: false },
  };
  sized?.noteTheRest('checkIncrement', 'fileNamePattern', 'cleanHistoryOnStart');
  // Skidway applies its limits at every start, and between rolls too.
  policy.noteTheRest('cleanHistoryOnStart', 'activeFileName');
  return file;
}
