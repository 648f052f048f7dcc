import type { Announcements } from '../pipeline/appender.ts';
import type { ComponentContext } from '../pipeline/component.ts';
import { unlessAborted } from '../platform/async.ts';
import { BackgroundJob } from '../platform/background-job.ts';
import { type Clock, within } from '../platform/clock.ts';
import { describeError } from '../platform/errors.ts';
import { formatSize } from '../platform/units.ts';
import type { ArchiveJob, ArchiveStore } from './archive-store.ts';
import { pathOfName } from './catalogue-files.ts';

const LAST_ALERTS_MS = 8000;
const MOST_AT_ONCE = 10_000;

/** Delivers `ARCHIVE_FINISHED` for each new archive, at least once and in order. */
export class Announcer implements ArchiveJob {
  readonly background: BackgroundJob;
  readonly #store: ArchiveStore;
  readonly #announcements: Announcements;
  readonly #clock: Clock;
  readonly #reportFailure: (error?: unknown) => void;
  #gatheringUntil: number | undefined;
  #isClosing = false;

  constructor(store: ArchiveStore, announcements: Announcements, { clock, report }: ComponentContext) {
    this.#store = store;
    this.#announcements = announcements;
    this.#clock = clock;
    this.#reportFailure = (error) => {
      if (error) report('notification-failed', `${describeError(error)}. It is tried again.`);
    };
    this.background = new BackgroundJob(clock, (signal) => this.#pass(signal), this.#reportFailure, {
      firstDelayMs: 1000,
      maxDelayMs: 60_000,
    });
  }

  /** What cannot be delivered in a few seconds waits for the next start. */
  finish(): Promise<void> {
    this.#isClosing = true;
    return within(this.#clock, LAST_ALERTS_MS, this.background.run().catch(this.#reportFailure));
  }

  async #pass(signal: AbortSignal): Promise<number | undefined> {
    const store = this.#store;
    const { gatherMs, deliver } = this.#announcements;
    const due = store.catalogue.records
      .values()
      .filter(({ sequence, origin }) => sequence > (store.notes.announced ?? Infinity) && !origin)
      .toArray();
    if (due.length === 0) return undefined;
    const waitMs = (this.#gatheringUntil ??= this.#clock.elapsed() + gatherMs) - this.#clock.elapsed();
    if (waitMs > 0 && !this.#isClosing) return waitMs;
    while (due.length > 0) {
      const records = due.splice(0, gatherMs > 0 ? MOST_AT_ONCE : 1);
      const notices = records.map(({ name, textBytes = 0 }) => {
        const path = pathOfName(store.outputFolder, name);
        return { path, message: `Archived ${path} (${formatSize(textBytes)} of records).` };
      });
      await unlessAborted(signal, 'the service stopped first', deliver(notices));
      await store.note({ announced: records.at(-1)!.sequence });
    }
    this.#gatheringUntil = undefined;
    return undefined;
  }
}
