import type { Appender, AppenderContext, Delivery, Ending } from '../../pipeline/appender.ts';
import { REPLAY_SOURCE } from '../../pipeline/failures.ts';
import type { Progress } from '../../pipeline/progress.ts';
import { sleep } from '../../platform/clock.ts';
import { SetAsideRecords } from './set-aside.ts';
import type { FailureStore } from './store.ts';

/** How often a full store looks whether somebody has made room. */
const RESCAN_MS = 1000;

/** Stands in front of every appender. It saves what the flow set aside, and holds records back while the store is full. */
export class FailureKeepingAppender implements Appender {
  readonly takesSeveral: true | undefined;
  readonly #inner: Appender;
  readonly #store: FailureStore;
  readonly #context: AppenderContext;
  readonly #setAside: SetAsideRecords;
  /** Once a batch has been left for the next run, no later one may go ahead of it. */
  #isInterrupted = false;

  constructor(create: (context: AppenderContext) => Appender, store: FailureStore, context: AppenderContext) {
    this.#store = store;
    this.#context = context;
    this.#setAside = new SetAsideRecords(store.setAside, context, context.isKnown);
    this.#inner = create({
      ...context,
      rebuild: async (provenance) => {
        const delivery = await context.rebuild(provenance);
        if (delivery?.rendered.setAside) await this.#setAside.addRebuilt(delivery);
        return delivery;
      },
      committed: (progress) => {
        this.#setAside.commit(progress);
        context.committed(progress);
      },
    });
    this.takesSeveral = this.#inner.takesSeveral;
  }

  async open(): Promise<Progress> {
    await this.#store.open();
    const progress = await this.#inner.open();
    await this.#setAside.recover(progress);
    this.#store.replays.release(progress.of(REPLAY_SOURCE));
    return progress;
  }

  async append(...deliveries: Delivery[]): Promise<void> {
    if (this.#store.fullFolder() && deliveries.some(({ provenance }) => provenance.source !== REPLAY_SOURCE))
      await this.#waitForRoom();
    if (this.#isInterrupted) return;
    for (const delivery of deliveries) {
      const { provenance, records, rendered } = delivery;
      const { unparsed = 0, setAside = [] } = rendered;
      if (unparsed > 0)
        this.#context.report(
          'unparsed',
          `${unparsed} records from ${records.origin.path} could not be parsed.`,
          unparsed,
        );
      if (provenance.source === REPLAY_SOURCE) this.#store.noteFailedAgain(setAside.length);
      await this.#setAside.add(delivery);
    }
    await this.#inner.append(...deliveries);
  }

  close(ending: Ending): Promise<void> {
    return this.#inner.close(ending);
  }

  async abandon(): Promise<void> {
    await this.#inner.abandon();
    this.#store.noteClosed();
  }

  retryFailures(ids: readonly string[] | undefined): Promise<number> {
    return this.#store.retry(ids, () => this.#inner.retryFailures?.(ids));
  }

  /** A flow or destination that fails everything must not copy a whole source into the state folder. */
  async #waitForRoom(): Promise<void> {
    const { clock, stopping, once, reportHealth, name } = this.#context;
    for (let full; !this.#isInterrupted && (this.#store.scan(), (full = this.#store.fullFolder()));) {
      const error = new Error(
        `New records wait, since ${full.path} is full. Remove the cause and run \`skidway replay ${name}\`, or delete files there, or raise ${full.option}`,
      );
      if (once) {
        await this.#inner.close('stop');
        throw error;
      }
      reportHealth('failed-records', error);
      await sleep(clock, RESCAN_MS, stopping);
      this.#isInterrupted = stopping.aborted;
    }
    if (!this.#isInterrupted) reportHealth('failed-records');
  }
}
