import { Cron } from 'croner';
import { describeError } from './errors.ts';
import { fromQuartz } from './quartz.ts';
import { timeZoneNamed } from './time-zone.ts';
import { formatDuration, parseDuration } from './units.ts';

export type Schedule =
  | { readonly kind: 'on-arrival' }
  | { readonly kind: 'interval'; readonly everyMs: number }
  | { readonly kind: 'cron'; readonly expression: string };

/** Croner knows IANA names, and takes a fixed offset as minutes. */
function zoneOptions(name: string | undefined): { timezone?: string; utcOffset?: number } {
  if (name === undefined) return {};
  const zone = timeZoneNamed(name);
  const isFixed = /^(?:GMT|UTC)(?:[+-]|$)/.test(zone.id);
  return isFixed ? { utcOffset: zone.offsetMsAt(0) / 60_000 } : { timezone: zone.id };
}

/** Five fields are Unix, where 0 is Sunday. Six or seven are Quartz: seconds come first and 1 is Sunday. */
function cronFor(expression: string, timeZone: string | undefined): Cron {
  const isQuartz = expression.split(' ').length > 5;
  return new Cron(isQuartz ? fromQuartz(expression) : expression, {
    ...zoneOptions(timeZone),
    alternativeWeekdays: isQuartz,
    // Many write "every five" as 0/5.
    sloppyRanges: true,
  });
}

function checkCron(expression: string): void {
  let firstRun: Date | null;
  try {
    // From the epoch, so that a line whose years have passed does not stop a service from starting.
    firstRun = cronFor(expression, 'UTC').nextRun(new Date(0));
  } catch (error) {
    const reason = describeError(error).replace(/^CronPattern: /, '');
    // oxlint-disable-next-line preserve-caught-error -- the cause is already in the message
    throw new Error(`"${expression}" is not a cron line: ${reason}`);
  }
  if (!firstRun) throw new Error(`"${expression}" never comes: no month has such a day`);
}

/** The line with single spaces, or nothing if the text does not have the shape of one. */
function cronLineIn(text: string): string | undefined {
  const fields = text.trim().split(/\s+/);
  const line = fields.join(' ');
  // Croner would take text with a colon for a date, and run once.
  const isCron = !line.includes(':') && (line.startsWith('@') || (fields.length >= 5 && fields.length <= 7));
  return isCron ? line : undefined;
}

/** Checks a cron line, and returns it with single spaces. */
export function parseCron(text: string): string {
  const line = cronLineIn(text);
  if (line === undefined)
    throw new Error(`"${text}" is not a cron line: write 5 to 7 fields, such as 0 0 * * *`);
  checkCron(line);
  return line;
}

/** A cron line's last time that is not after `timeMs`, and its first time after it. */
export function cronTimesAround(
  text: string,
  timeMs: number,
  timeZone: string | undefined,
): { previousMs: number | undefined; nextMs: number | undefined } {
  const cron = cronFor(cronLineIn(text)!, timeZone);
  const nextSecond = new Date(Math.floor(timeMs / 1000) * 1000 + 1000);
  return {
    previousMs: cron.previousRuns(1, nextSecond)[0]?.getTime(),
    nextMs: cron.nextRun(new Date(timeMs))?.getTime(),
  };
}

/** Reads `on-arrival`, a duration or a cron line. */
export function parseSchedule(text: string): Schedule {
  return /^\s*on[\s_-]*arrival\s*$/i.test(text) ? { kind: 'on-arrival' } : parseTimes(text, 'on-arrival');
}

/** `words` are what else could have been written, the one for "without delay" last. */
function parseTimes(text: string, words: string): Exclude<Schedule, { kind: 'on-arrival' }> {
  if (cronLineIn(text) !== undefined) return { kind: 'cron', expression: parseCron(text) };
  const line = text.trim().replaceAll(/\s+/g, ' ');
  if (!/^[\d.]+ ?[a-z]*$/i.test(line)) {
    throw new Error(
      `"${line}" is not a schedule: write ${words}, a duration such as 30s, or a cron line of 5 to 7 fields`,
    );
  }
  const everyMs = parseDuration(line);
  if (everyMs === 0)
    throw new Error(`"${line}" is no interval: write ${words.split(' ').at(-1)} for no delay`);
  return { kind: 'interval', everyMs };
}

export type TaskSchedule =
  | Exclude<Schedule, { kind: 'on-arrival' }>
  | { readonly kind: 'startup' }
  | { readonly kind: 'manual' }
  | { readonly kind: 'continuous' };

/** Reads `startup`, `manual`, `continuous`, a duration or a cron line. */
export function parseTaskSchedule(text: string): TaskSchedule {
  const word = text.toLowerCase().replaceAll(/[\s_-]/g, '');
  if (word === 'startup' || word === 'manual' || word === 'continuous') return { kind: word };
  return parseTimes(text, 'startup, manual, continuous');
}

/** The first run after `afterMs`. There is none for a schedule that is a word, or once a cron line's years have passed. */
export function nextRunMs(
  schedule: Schedule | TaskSchedule,
  afterMs: number,
  timeZone: string | undefined,
): number | undefined {
  if (schedule.kind === 'interval') return afterMs + schedule.everyMs;
  if (schedule.kind !== 'cron') return undefined;
  return cronFor(schedule.expression, timeZone).nextRun(new Date(afterMs))?.getTime();
}

/** Words that complete "It forwards ..." or "It runs ...". */
export function describeSchedule(schedule: Schedule | TaskSchedule): string {
  if (schedule.kind === 'startup') return 'at start-up';
  if (schedule.kind === 'manual') return 'only when asked';
  if (schedule.kind === 'continuous') return 'continuously';
  if (schedule.kind === 'on-arrival') return 'on arrival';
  if (schedule.kind === 'interval') return `every ${formatDuration(schedule.everyMs)}`;
  return `on the cron schedule "${schedule.expression}"`;
}
