import { Serial, unlessAborted } from '../platform/async.ts';
import { Alarm } from '../platform/clock.ts';
import { Journal, type Model, peek } from '../platform/journal.ts';
import type { Appender, AppenderContext, Delivery, Provenance } from './appender.ts';
import { type Mark, Progress } from './progress.ts';

/** A destination that cannot store positions with its data. */
export interface Sink {
  /** Whether a batch that is sent again must be the very same batch, so that ids made from it stay the same. */
  readonly wantsExactRepeats?: boolean;
  open?(): Promise<void>;
  write(delivery: Delivery): Promise<void>;
  /** Resolves once everything written so far is safe. */
  flush?(): Promise<void>;
  close?(): Promise<void>;
}

const COMMIT_INTERVAL_MS = 1000;
const SILENCE_MS = 30_000;

type Entry = { readonly sending: Provenance } | { readonly marks: Mark[]; readonly settled: number };

class Deliveries implements Model<Entry> {
  readonly progress = new Progress();
  /** The batches handed to the sink since the last commit, if it wants exact repeats. */
  readonly unsettled: Provenance[] = [];

  apply(entry: Entry): void {
    if ('sending' in entry) return void this.unsettled.push(entry.sending);
    this.progress.advance(entry.marks);
    this.unsettled.splice(0, entry.settled);
  }

  snapshot(): Entry[] {
    return [{ marks: this.progress.marks(), settled: 0 }, ...this.unsettled.map((sending) => ({ sending }))];
  }
}

export function savedProgress(stateDir: string): Progress {
  return peek(stateDir, new Deliveries()).progress;
}

/** Makes an appender of a sink by saving positions after the sink has the records. A crash repeats the last second. */
export class AtLeastOnce implements Appender {
  readonly #sink: Sink;
  readonly #context: AppenderContext;
  readonly #deliveries = new Deliveries();
  readonly #journal: Journal<Entry>;
  readonly #commits = new Serial(() => this.#commit());
  readonly #alarm: Alarm;
  #unsaved = new Progress();
  /** How many of the unsettled batches the sink has taken. */
  #taken = 0;
  #isOpen = false;
  #hasFailed = false;

  constructor(sink: Sink, context: AppenderContext) {
    this.#sink = sink;
    this.#context = context;
    this.#journal = new Journal(context, this.#deliveries);
    this.#alarm = new Alarm(context.clock, () => void this.#commits.run().catch(context.fail));
  }

  async open(): Promise<Progress> {
    await this.#ask(() => this.#sink.open?.());
    this.#isOpen = true;
    const { unsettled, progress } = this.#deliveries;
    if (unsettled.length === 0) return progress;
    // From the first batch that cannot be rebuilt, records are simply read again from the saved positions.
    for (const provenance of unsettled) {
      const rendered = await this.#context.rebuild(provenance);
      if (!rendered) break;
      await this.#send({ provenance, rendered });
    }
    this.#taken = unsettled.length;
    await this.#commits.run();
    return progress;
  }

  async append(delivery: Delivery): Promise<void> {
    const { wantsExactRepeats = false } = this.#sink;
    if (wantsExactRepeats) {
      await this.#context.secureSources();
      this.#journal.record({ sending: delivery.provenance });
      await this.#journal.sync();
    }
    await this.#send(delivery);
    this.#taken += Number(wantsExactRepeats);
    this.#alarm.ringWithin(COMMIT_INTERVAL_MS);
  }

  async close(): Promise<void> {
    this.#alarm.cancel();
    await this.#commits.run();
    this.#journal.compact();
    this.#isOpen = false;
    await this.#ask(() => this.#sink.close?.());
  }

  async abandon(): Promise<void> {
    this.#alarm.cancel();
    await this.#commits.idle();
    this.#journal.close();
    // The failure that led here is already reported; a second one from the same sink adds nothing.
    if (this.#isOpen) await this.#ask(() => this.#sink.close?.()).catch(() => {});
  }

  /** A sink can hang. That shows in `status`, and holds up a stop or a reload only until it is overdue. */
  async #ask(call: () => Promise<void> | undefined): Promise<void> {
    const { overdue, clock, trouble } = this.#context;

    const cancel = clock.after(SILENCE_MS, () =>
      trouble('destination', new Error('The destination has stopped answering')),
    );
    try {
      await unlessAborted(overdue, 'The destination did not answer before the stop', call());
    } finally {
      cancel();
      trouble('destination');
    }
  }

  async #send(delivery: Delivery): Promise<void> {
    const { source, partition, to } = delivery.provenance;
    if (delivery.rendered.bytes.length > 0) await this.#ask(() => this.#sink.write(delivery));
    this.#unsaved.advance([[source, partition, to]]);
  }

  async #commit(): Promise<void> {
    const [reached, settled] = [this.#unsaved, this.#taken];
    [this.#unsaved, this.#taken] = [new Progress(), 0];
    if (this.#hasFailed) throw new Error('An earlier commit failed');
    // A later commit must not save positions past records whose flush failed.
    this.#hasFailed = true;
    await this.#ask(() => this.#sink.flush?.());
    await this.#context.secureSources();
    this.#journal.record({ marks: reached.marks(), settled });
    this.#deliveries.progress.sweep(this.#context.isKnown);
    await this.#journal.sync();
    this.#hasFailed = false;
    this.#context.committed(reached);
  }
}
