import type { DateUnit } from '../../../layout/date-format.ts';
import { firstInstantFrom, type TimeZone } from '../../../platform/time-zone.ts';

export interface Period {
  readonly startMs: number;
  /** The first instant of the next period. */
  readonly endMs: number;
  /** The time that its archives are named for. */
  readonly dateMs: number;
}

/** How a trigger divides time. */
export interface PeriodRule {
  /** The period of a file that begins at `timeMs`. It always holds `timeMs`. */
  from(timeMs: number): Period;
}

const HOUR_MS = 3_600_000;
const DAY_MS = 24 * HOUR_MS;

/** Wall-clock times are held as if they were UTC, so that no arithmetic on them meets a clock change. */
interface Calendar {
  floor(wallMs: number): number;
  add(wallMs: number, units: number): number;
  /** The unit's number within the next larger one, from 0, which `modulate` makes a multiple of the interval. */
  ordinal(wallMs: number): number;
}

const modulo = (value: number, divisor: number): number => ((value % divisor) + divisor) % divisor;
const dayOfYear = (wallMs: number): number =>
  Math.floor((wallMs - Date.UTC(new Date(wallMs).getUTCFullYear())) / DAY_MS);

function evenUnits(unitMs: number, ordinal: Calendar['ordinal'], originMs = 0): Calendar {
  return {
    floor: (wallMs) => wallMs - modulo(wallMs - originMs, unitMs),
    add: (wallMs, units) => wallMs + units * unitMs,
    ordinal,
  };
}

function clockUnits(unitMs: number, perCycle: number): Calendar {
  return evenUnits(unitMs, (wallMs) => modulo(Math.floor(wallMs / unitMs), perCycle));
}

function monthUnits(months: number, ordinal: (date: Date) => number): Calendar {
  const add = (wallMs: number, units: number): number => {
    const date = new Date(wallMs - modulo(wallMs, DAY_MS));
    return date.setUTCMonth(date.getUTCMonth() - (date.getUTCMonth() % months) + units * months, 1);
  };
  return { floor: (wallMs) => add(wallMs, 0), add, ordinal: (wallMs) => ordinal(new Date(wallMs)) };
}

/** Weeks start on Sunday, as `w` numbers them. */
const FIRST_SUNDAY_MS = 3 * DAY_MS;

const CALENDARS: Record<DateUnit, Calendar> = {
  millisecond: clockUnits(1, 1000),
  second: clockUnits(1000, 60),
  minute: clockUnits(60_000, 60),
  hour: clockUnits(HOUR_MS, 24),
  halfDay: clockUnits(12 * HOUR_MS, 2),
  day: evenUnits(DAY_MS, dayOfYear),
  week: evenUnits(7 * DAY_MS, (wallMs) => Math.floor(dayOfYear(wallMs + 6 * DAY_MS) / 7), FIRST_SUNDAY_MS),
  month: monthUnits(1, (date) => date.getUTCMonth()),
  year: monthUnits(12, (date) => date.getUTCFullYear()),
};

const MOST_CACHED = 4096;

/** The time trigger: where a period that begins with a given record starts and ends. */
export class Periods implements PeriodRule {
  readonly #calendar: Calendar;
  readonly #zone: TimeZone;
  readonly #interval: number;
  readonly #modulate: boolean;
  readonly #cache = new Map<number, Period>();

  constructor(calendar: { unit: DateUnit; zone: TimeZone }, interval: number, modulate: boolean) {
    this.#calendar = CALENDARS[calendar.unit];
    this.#zone = calendar.zone;
    this.#interval = interval;
    this.#modulate = modulate;
  }

  from(timeMs: number): Period {
    let period = this.#cache.get(timeMs);
    if (!period) {
      if (this.#cache.size >= MOST_CACHED) this.#cache.clear();
      const bounds = this.#compute(timeMs);
      period = { ...bounds, dateMs: bounds.endMs - 1 };
      this.#cache.set(timeMs, period);
    }
    return period;
  }

  #compute(timeMs: number): Omit<Period, 'dateMs'> {
    const offsetMs = this.#zone.offsetMsAt(timeMs);
    const wallStart = this.#calendar.floor(timeMs + offsetMs);
    const skipped = this.#modulate ? this.#calendar.ordinal(wallStart) % this.#interval : 0;
    const wallEnd = this.#calendar.add(wallStart, this.#interval - skipped);
    // Short periods go by elapsed time, so that the hour that repeats when clocks go back gets files of its own.
    if (wallEnd - wallStart <= HOUR_MS) return { startMs: wallStart - offsetMs, endMs: wallEnd - offsetMs };
    const endMs = firstInstantFrom(wallEnd, this.#zone);
    return {
      startMs: firstInstantFrom(wallStart, this.#zone),
      endMs: endMs > timeMs ? endMs : wallEnd - offsetMs,
    };
  }
}
