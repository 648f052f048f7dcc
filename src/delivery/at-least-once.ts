import { crc32 } from 'node:zlib';
import { Serial, unlessAborted } from '../platform/async.ts';
import { Alarm, type Cancel } from '../platform/clock.ts';
import { Journal, peek } from '../storage/journal.ts';
import type { Appender, AppenderContext, Delivery, Ending, Provenance } from '../pipeline/appender.ts';
import { DeliveryState, type DeliveryEvent, type BatchPrefix } from './delivery-state.ts';
import { Progress } from '../pipeline/progress.ts';

/** How far a sink has come in one batch. With exact repeats it is saved, so that a slow batch is not begun anew. */
export interface BatchProgress {
  /** Whether an earlier run may have sent some of the batch. */
  readonly isRepeat: boolean;
  /** How many records to pass over. */
  readonly from: number;
  /** Says that the destination is about to see so many records, from the first. `recall` depends on it. */
  readonly offer: (count: number) => void;
  /** Says that so many records, from the first, are safe once `flush` has resolved. */
  readonly reach: (count: number) => void;
}

/** A destination that cannot store positions with its data. */
export interface Sink {
  /** Whether a batch that is sent again must be the very same batch, so that ids made from it stay the same. */
  readonly wantsExactRepeats?: boolean;
  /** How soon after a write its position is saved. Default: a second. */
  readonly commitIntervalMs?: number | undefined;
  open?(): Promise<void>;
  /** Before anything is sent again, it is shown in order each stretch of records that the destination may have seen. */
  recall?(delivery: Delivery, from: number, to: number): void;
  /** Once the appender is stopping, a sink that wants exact repeats may leave the rest of a batch for next time. */
  write(delivery: Delivery, batchProgress: BatchProgress): Promise<'interrupted' | void>;
  /** Resolves once everything written so far is safe. */
  flush?(): Promise<void>;
  /** The sources have ended. Resolves when work of the sink's own has too. */
  finish?(): Promise<void>;
  close?(): Promise<void>;
}

const COMMIT_INTERVAL_MS = 1000;
const SILENCE_MS = 30_000;
const WHOLE_BATCH: BatchPrefix = { count: Number.MAX_SAFE_INTEGER, checksum: 0 };

export function savedProgress(stateDir: string): Progress {
  return peek(stateDir, new DeliveryState()).progress;
}

/** Makes an appender of a sink by saving positions after the sink has the records. A crash repeats what came since. */
export class AtLeastOnce implements Appender {
  readonly #sink: Sink;
  readonly #context: AppenderContext;
  readonly #state = new DeliveryState();
  readonly #journal: Journal<DeliveryEvent>;
  readonly #commits = new Serial(() => this.#commit());
  readonly #alarm: Alarm;
  #unsaved = new Progress();
  /** How many of the unsettled batches the sink has taken. */
  #taken = 0;
  /** What it has taken of the next. */
  #part: BatchPrefix | undefined;
  #isInterrupted = false;
  /** Grows whenever the sink is seen to work. */
  #signsOfLife = 0;
  #isOpen = false;
  #hasFailed = false;

  constructor(sink: Sink, context: AppenderContext) {
    this.#sink = sink;
    this.#context = context;
    this.#journal = new Journal(context, this.#state);
    this.#alarm = new Alarm(context.clock, () => void this.#commits.run().catch(context.fail));
  }

  async open(): Promise<Progress> {
    await this.#ask(() => this.#sink.open?.());
    this.#isOpen = true;
    const { progress, part } = this.#state;
    const unsettled = [...this.#state.unsettled];
    if (unsettled.length === 0) return progress;
    this.#part = part;
    if (this.#sink.recall) await this.#recall(unsettled);
    this.#noteBoot();
    await this.#journal.sync();
    for (const [index, provenance] of unsettled.entries()) {
      const delivery = await this.#context.rebuild(provenance);
      if (!delivery) {
        // From here on, records are simply read again from the saved positions.
        this.#taken += unsettled.length - index;
        this.#part = undefined;
        break;
      }
      await this.#send(delivery, true);
      if (this.#isInterrupted) break;
    }
    await this.#commits.run();
    return progress;
  }

  async append(delivery: Delivery): Promise<void> {
    if (this.#isInterrupted) return;
    if (this.#sink.wantsExactRepeats) {
      await this.#context.checkpointSources();
      this.#noteBoot();
      this.#journal.record({ sending: delivery.provenance });
      await this.#journal.sync();
    }
    await this.#send(delivery, false);
    this.#commitSoon();
  }

  async close(ending: Ending): Promise<void> {
    if (ending === 'finished') await this.#ask(() => this.#sink.finish?.());
    this.#alarm.cancel();
    await this.#commits.run();
    if (this.#state.bootId !== null) this.#journal.record({ bootId: null });
    this.#journal.compact();
    this.#isOpen = false;
    await this.#ask(() => this.#sink.close?.());
  }

  async abandon(): Promise<void> {
    const wasOpen = this.#isOpen;
    this.#isOpen = false;
    this.#alarm.cancel();
    await this.#commits.idle();
    this.#journal.close();
    // The failure that led here is already reported; a second one from the same sink adds nothing.
    if (wasOpen) await this.#ask(() => this.#sink.close?.()).catch(() => {});
  }

  #noteBoot(): void {
    const { bootId } = this.#context.disk;
    if (this.#state.bootId !== bootId) this.#journal.record({ bootId });
  }

  #commitSoon(): void {
    this.#alarm.ringWithin(this.#sink.commitIntervalMs ?? COMMIT_INTERVAL_MS);
  }

  /** Where it is not known how far the last batch got, all of it counts as seen. */
  async #recall(unsettled: readonly Provenance[]): Promise<void> {
    const { part, offered, bootId } = this.#state;
    const hasLostPower = bootId !== null && bootId !== this.#context.disk.bootId;
    for (const [index, provenance] of unsettled.entries()) {
      const delivery = await this.#context.rebuild(provenance);
      if (!delivery) return;
      const checksum = crc32(delivery.rendered.bytes);
      const isLast = index === unsettled.length - 1;
      if (isLast && (hasLostPower || (offered.count > 0 && offered.checksum !== checksum)))
        this.#journal.record({ offered: WHOLE_BATCH });
      const from = index === 0 && part?.checksum === checksum ? part.count : 0;
      this.#sink.recall?.(delivery, from, isLast ? this.#state.offered.count : Infinity);
    }
  }

  /** A sink can hang. That shows in `status`, and holds up a stop or a reload only until it is overdue. */
  async #ask(call: () => Promise<void> | undefined): Promise<void> {
    const { overdue, clock, reportHealth } = this.#context;
    let cancel: Cancel;
    const watch = (before: number): void => {
      cancel = clock.after(SILENCE_MS, () => {
        if (this.#signsOfLife === before)
          reportHealth('destination', new Error('The destination has stopped answering'));
        watch(this.#signsOfLife);
      });
    };
    watch(this.#signsOfLife);
    try {
      await unlessAborted(overdue, 'The destination did not answer before the stop', call());
    } finally {
      cancel!();
      reportHealth('destination');
    }
  }

  async #send(delivery: Delivery, isRepeat: boolean): Promise<void> {
    const { provenance, rendered } = delivery;
    const { wantsExactRepeats = false } = this.#sink;
    const checksum = wantsExactRepeats ? crc32(rendered.bytes) : 0;
    if (this.#part?.checksum !== checksum) this.#part = undefined;
    const reach = (count: number): void => {
      this.#signsOfLife += 1;
      if (!wantsExactRepeats || !this.#isOpen) return;
      this.#part = { count, checksum };
      this.#commitSoon();
    };
    const offer = (count: number): void => {
      const { unsettled, offered } = this.#state;
      if (this.#isOpen && provenance === unsettled.at(-1) && count > offered.count)
        this.#journal.record({ offered: { count, checksum } });
    };
    const write = async (): Promise<void> => {
      const batchProgress = { isRepeat, from: this.#part?.count ?? 0, offer, reach };
      this.#isInterrupted = (await this.#sink.write(delivery, batchProgress)) === 'interrupted';
    };
    if (rendered.bytes.length > 0) await this.#ask(write);
    if (this.#isInterrupted) return;
    this.#unsaved.advance([[provenance.source, provenance.partition, provenance.to]]);
    this.#taken += Number(wantsExactRepeats);
    this.#part = undefined;
  }

  async #commit(): Promise<void> {
    const [reached, settled, part] = [this.#unsaved, this.#taken, this.#part];
    [this.#unsaved, this.#taken] = [new Progress(), 0];
    if (this.#hasFailed) throw new Error('An earlier commit failed');
    // A later commit must not save positions past records whose flush failed.
    this.#hasFailed = true;
    await this.#ask(() => this.#sink.flush?.());
    await this.#context.checkpointSources();
    this.#journal.record({ marks: reached.marks(), settled, part });
    this.#state.progress.sweep(this.#context.isKnown);
    await this.#journal.sync();
    this.#hasFailed = false;
    this.#context.committed(reached);
  }
}
