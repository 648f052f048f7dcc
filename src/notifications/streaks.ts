import { Journal, type Model, type StatePlace } from '../storage/journal.ts';
import type { NotificationOptions } from './options.ts';

interface Streak {
  readonly failures: number;
  readonly firstMs: number;
  /** When each rule last alerted. */
  readonly alertedMs: readonly (number | null)[];
}

type Entry = readonly [subject: string, streak?: Streak];

class Subjects implements Model<Entry> {
  readonly streaks = new Map<string, Streak>();

  apply([subject, streak]: Entry): void {
    if (streak) this.streaks.set(subject, streak);
    else this.streaks.delete(subject);
  }

  snapshot(): Entry[] {
    return [...this.streaks];
  }
}

/** Counts failures in a row, and says which deserve an alert. The counts are saved, since each `--once` is a new process. */
export class Streaks {
  readonly #options: NotificationOptions;
  readonly #subjects = new Subjects();
  readonly #journal: Journal<Entry>;

  constructor(options: NotificationOptions, place: StatePlace) {
    this.#options = options;
    this.#journal = new Journal(place, this.#subjects);
  }

  /** Returns, for each rule, whether it is to alert. */
  fail(subject: string, nowMs: number): boolean[] {
    const { failureNumberOfRetries, failureRetriesTime = 0, rules } = this.#options;
    const { failures = 0, firstMs = nowMs, alertedMs = [] } = this.#subjects.streaks.get(subject) ?? {};
    // A clock that is set back must not silence alerts.
    const hasPassed = (ms: number, sinceMs: number): boolean => Math.abs(nowMs - sinceMs) >= ms;
    const isLasting = failures + 1 >= failureNumberOfRetries && hasPassed(failureRetriesTime, firstMs);
    const alerts = rules.map((rule, at) => {
      const quietMs = rule.failureNotificationKeepSendTime ?? this.#options.failureNotificationKeepSendTime;
      return isLasting && hasPassed(quietMs ?? 0, alertedMs[at] ?? -Infinity);
    });
    const latestMs = alerts.map((isAlerting, at) => (isAlerting ? nowMs : (alertedMs[at] ?? null)));
    this.#record([subject, { failures: failures + 1, firstMs, alertedMs: latestMs }]);
    return alerts;
  }

  end(subject: string): void {
    if (this.#subjects.streaks.has(subject)) this.#record([subject]);
  }

  endAllBut(isFailing: (subject: string) => boolean): void {
    for (const subject of this.#subjects.streaks.keys()) if (!isFailing(subject)) this.end(subject);
  }

  close(): void {
    this.#journal.close();
  }

  #record(entry: Entry): void {
    try {
      this.#journal.record(entry);
    } catch {
      // A full disk is the very thing to alert about, so the count goes on in memory.
      this.#subjects.apply(entry);
    }
  }
}
