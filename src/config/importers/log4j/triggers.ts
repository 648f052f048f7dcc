// Log4j's triggering policies.
import type { DateUnit } from '../../../layout/date-format.ts';
import { describeError } from '../../../platform/errors.ts';
import { cronTimesAround, parseCron } from '../../../platform/schedule.ts';
import { parseSize } from '../../../platform/units.ts';
import { type Section, sizeTriggerOf, UNKNOWN } from '../java/section.ts';
import { type Triggers, UNIT_MS } from '../rolling-file.ts';

const CRON_SAMPLES = 30;

export interface Rolling {
  readonly triggers: Triggers;
  mayRollMore: boolean;
}

/** Of a file pattern. Skidway goes by the finest of its dates, and Log4j by the last `%d` that is not a lookup. */
export interface Units {
  readonly finest: DateUnit | undefined;
  readonly last: DateUnit | undefined;
}

/** Whether a cron line can come twice within one unit of time, so that two archives get the same date. */
export function comesTwiceIn(line: string, unit: DateUnit): boolean {
  const after = (ms: number): number => cronTimesAround(line, ms, 'UTC').nextMs ?? Infinity;
  // A unit's length is its longest, and February is a tenth shorter.
  const shortestMs = UNIT_MS[unit] * 0.9;
  let time = after(Date.UTC(2030, 0, 1));
  for (let count = 0; count < CRON_SAMPLES && time < Infinity; count++) {
    const next = after(time);
    if (next - time < shortestMs) return true;
    time = next;
  }
  return false;
}

function readSize(policy: Section, { triggers }: Rolling): void {
  const size = sizeTriggerOf(policy, 'size');
  if (!triggers.sizeTrigger || parseSize(size) < parseSize(triggers.sizeTrigger)) triggers.sizeTrigger = size;
}

function readTime(policy: Section, rolling: Rolling, { finest, last }: Units): void {
  const [interval, modulate] = [policy.value('interval') ?? '1', policy.flag('modulate')];
  if (!/^0*[1-9]\d*$/.test(interval)) throw new Error(`interval="${interval}" is not a number above 0`);
  if (!finest) return policy.note('its filePattern has no date, so it cannot roll by time.');
  const timeTrigger = Number(interval) * Math.round(UNIT_MS[last ?? finest] / UNIT_MS[finest]);
  Object.assign(rolling.triggers, { timeTrigger }, modulate && { modulate });
  if (finest === last) return;
  rolling.mayRollMore = true;
  policy.note(
    `timeTrigger counts the finest unit of any date in filePattern, so it rolls every ${timeTrigger} ${finest}s.`,
  );
}

function readCron(policy: Section, { triggers }: Rolling): void {
  const everyMidnight = '0 0 0 * * ?';
  const line = policy.value('schedule') ?? everyMidnight;
  try {
    parseCron(line);
    triggers.cronTrigger = line;
  } catch (error) {
    triggers.cronTrigger = everyMidnight;
    policy.note(`it rolls at midnight, since its schedule cannot be read: ${describeError(error)}.`);
  }
}

function readStartup(policy: Section, { triggers }: Rolling): void {
  const minSize = policy.value('minSize') ?? '1';
  if (Number(minSize) === 0) policy.note('an empty file is no longer archived at start-up.');
  triggers.startupTrigger = /^0*[1-9]\d*$/.test(minSize) ? `${Number(minSize)}B` : '1B';
}

const POLICIES = [
  { name: 'SizeBasedTriggeringPolicy', setting: 'size', read: readSize },
  { name: 'TimeBasedTriggeringPolicy', setting: 'interval', read: readTime },
  { name: 'CronTriggeringPolicy', setting: 'schedule', read: readCron },
  { name: 'OnStartupTriggeringPolicy', setting: 'minSize', read: readStartup },
];

export function readPolicies([first, ...others]: readonly Section[], units: Units): Rolling {
  const rolling: Rolling = { triggers: {}, mayRollMore: false };
  const read = (policy: Section): void => {
    if (policy.is('Policies')) return policy.parts.forEach(read);
    const known = POLICIES.find(({ name }) => policy.is(name));
    if (!known) return policy.note(`<${policy.element.name}> is not carried over.`);
    known.read(policy, rolling, units);
    // The default that stands in for a setting from the environment may be far below its real value.
    rolling.mayRollMore ||= policy.isSurely(known.setting, UNKNOWN);
    policy.noteTheRest('evaluateOnStartup');
  };
  if (first) read(first);
  for (const { element, note } of others)
    note(
      `Log4j uses only the first policy or <Policies>, so <${element.name}> on line ${element.line} is left out.`,
    );
  const { triggers } = rolling;
  if (triggers.cronTrigger && triggers.timeTrigger) {
    first!.note(`the cron line "${triggers.cronTrigger}" is left out, since timeTrigger ends its periods.`);
    delete triggers.cronTrigger;
  }
  return rolling;
}
