import { cronTimesAround } from '../../../platform/schedule.ts';
import type { Period, PeriodRule } from './periods.ts';

/** The end of the period after a cron line's last year. */
const NEVER_MS = Date.UTC(9000, 0, 1);
const MOST_CACHED = 64;

/** The cron trigger: a period runs from one time of the cron line to the next. */
export class CronPeriods implements PeriodRule {
  readonly #expression: string;
  readonly #timeZone: string | undefined;
  /** Newest first. Evaluating a cron line is slow, and every batch asks for its period. */
  readonly #cache: Period[] = [];

  constructor(expression: string, timeZone: string | undefined) {
    this.#expression = expression;
    this.#timeZone = timeZone;
  }

  from(timeMs: number): Period {
    const cached = this.#cache.find(({ startMs, endMs }) => startMs <= timeMs && timeMs < endMs);
    if (cached) return cached;
    const { previousMs, nextMs = NEVER_MS } = cronTimesAround(this.#expression, timeMs, this.#timeZone);
    // As in Log4j, the archive is named for the start: a roll at 02:00 on Tuesday gives Monday's file.
    const period = { startMs: previousMs ?? -NEVER_MS, endMs: nextMs, dateMs: previousMs ?? nextMs - 1 };
    if (this.#cache.unshift(period) > MOST_CACHED) this.#cache.pop();
    return period;
  }
}
