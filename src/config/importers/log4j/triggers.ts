// Log4j's triggering policies, as `sizeTrigger`, `timeTrigger` and `modulate`.
import type { DateUnit } from '../../../layout/date-format.ts';
import { nextRunMs, parseSchedule } from '../../../platform/schedule.ts';
import { parseSize } from '../../../platform/units.ts';
import { log4jSize, type Plugin } from './plugin.ts';

const DAY_MS = 86_400_000;
/** At their longest. */
const UNIT_MS: Record<DateUnit, number> = {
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
const CRON_SAMPLES = 60;

export interface Triggers {
  readonly options: { sizeTrigger?: string; timeTrigger?: number; modulate?: true };
  /** We may make more files of the same records, so a count of files would keep less. */
  mayRollMore: boolean;
  rollsOnStartup: boolean;
}

/** Of a file pattern: we go by the finest of its dates, and Log4j by the last `%d`, passing over lookups. */
export interface Units {
  readonly finest: DateUnit | undefined;
  readonly last: DateUnit | undefined;
}

/** How many units lie between a cron line's times. */
function gapsOf(line: string, unit: DateUnit): number[] {
  const schedule = parseSchedule(line);
  const times = [Date.UTC(2030, 0, 1)];
  while (times.length < CRON_SAMPLES) times.push(nextRunMs(schedule, times.at(-1)!, 'UTC') ?? NaN);
  const monthOf = (ms: number): number => new Date(ms).getUTCFullYear() * 12 + new Date(ms).getUTCMonth();
  return times
    .slice(2)
    .map((ms, at) =>
      unit === 'month' ? monthOf(ms) - monthOf(times[at + 1]!) : (ms - times[at + 1]!) / UNIT_MS[unit],
    );
}

function readSize(policy: Plugin, { options }: Triggers): void {
  const written = policy.value('size') ?? '10MB';
  const size = log4jSize(written) ?? '10MB';
  if (!log4jSize(written))
    policy.note(`Log4j cannot read the size "${written}" and uses 10 MB, as does this.`);
  if (options.sizeTrigger && parseSize(options.sizeTrigger) < parseSize(size)) return;
  options.sizeTrigger = parseSize(size) === 0 ? '1B' : size;
}

function readTime(policy: Plugin, triggers: Triggers, { finest, last }: Units): void {
  const [interval, modulate] = [policy.value('interval') ?? '1', policy.flag('modulate')];
  if (!/^0*[1-9]\d*$/.test(interval)) throw new Error(`interval="${interval}" is not a number above 0`);
  if (!finest) return policy.note('its filePattern has no date, so it cannot roll by time.');
  Object.assign(triggers.options, { timeTrigger: Number(interval) }, modulate && { modulate });
  if (finest === last) return;
  triggers.mayRollMore = true;
  triggers.options.timeTrigger = Number(interval) * Math.round(UNIT_MS[last ?? finest] / UNIT_MS[finest]);
  policy.note(
    `timeTrigger counts the finest unit of any date in filePattern, so it rolls every ${triggers.options.timeTrigger} ${finest}s.`,
  );
}

function readCron(policy: Plugin, triggers: Triggers, { finest }: Units): void {
  const line = policy.value('schedule') ?? '0 0 0 * * ?';
  if (!finest)
    return policy.note(`it no longer rolls at "${line}": add a date to filePattern, and a timeTrigger.`);
  let gaps: number[];
  try {
    gaps = gapsOf(line, finest);
  } catch {
    // For a line that we cannot read, Log4j's own default of a day stands in.
    gaps = [DAY_MS / UNIT_MS[finest], NaN];
  }
  const period = Math.max(Math.floor(gaps.filter(Number.isFinite).sort((a, b) => a - b)[0] ?? 1), 1);
  Object.assign(triggers.options, { timeTrigger: period }, period > 1 && { modulate: true });
  triggers.mayRollMore ||= gaps.some((gap) => gap !== period);
  const every = period === 1 ? finest : `${period} ${finest}s`;
  policy.note(`in place of the cron line "${line}", it rolls at the end of every ${every}.`);
}

const POLICIES = [
  { name: 'SizeBasedTriggeringPolicy', setting: 'size', read: readSize },
  { name: 'TimeBasedTriggeringPolicy', setting: 'interval', read: readTime },
  { name: 'CronTriggeringPolicy', setting: 'schedule', read: readCron },
];

export function triggersOf([first, ...others]: readonly Plugin[], units: Units): Triggers {
  const triggers: Triggers = { options: {}, mayRollMore: false, rollsOnStartup: false };
  const read = (policy: Plugin): void => {
    if (policy.is('Policies')) return policy.parts.forEach(read);
    const known = POLICIES.find(({ name }) => policy.is(name));
    if (!known) {
      triggers.rollsOnStartup ||= policy.is('OnStartupTriggeringPolicy');
      return policy.note(`<${policy.element.name}> is not carried over.`);
    }
    known.read(policy, triggers, units);
    // The default that stands in for a setting from the environment may be far below its real value.
    triggers.mayRollMore ||= policy.isSurely(known.setting, '?');
    policy.noteTheRest('evaluateOnStartup');
  };
  if (first) read(first);
  for (const { element, note } of others)
    note(
      `Log4j uses only the first policy or <Policies>, so <${element.name}> on line ${element.line} is left out.`,
    );
  return triggers;
}
