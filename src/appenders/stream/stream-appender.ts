import { randomBytes } from 'node:crypto';
import { crc32 } from 'node:zlib';
import { Bus, explained, failure } from '../../remote/jetstream/bus.ts';
import type { NatsAccount } from '../../remote/jetstream/connect.ts';
import { pack } from '../../remote/jetstream/format.ts';
import { partitionCount } from '../../remote/jetstream/subjects.ts';
import type { Appender, AppenderContext, Delivery } from '../../pipeline/appender.ts';
import { Progress } from '../../pipeline/progress.ts';
import { inParallel, Serial, Signal } from '../../platform/async.ts';
import { Alarm } from '../../platform/clock.ts';
import { Journal } from '../../storage/journal.ts';
import { outgoingRecords, sectionOf } from '../../wire/sections.ts';
import { type PublisherEntry, type Head, PublisherState } from './publisher-state.ts';
import type { StreamAppenderOptions } from './options.ts';
import { Outbox } from './outbox.ts';
import { recover } from './recovery.ts';
import { Sender } from './sender.ts';
import { findOrCreateStream, requireSuitable, unusedOptions } from './set-up.ts';

/** Outlasts an appender. A slow link looks like a dead server, so each failed round doubles the time limits. */
export interface ConnectionState {
  readonly account: NatsAccount;
  timeoutFactor: number;
  publisher?: string | undefined;
}

const COMMIT_MS = 1000;
const MAX_TIMEOUT_FACTOR = 32;
const QUICK_ROUND_MS = 500;

/**
 * Publishes batches exactly once, in rounds of at most one message for each partition.
 *
 * 1. The round's id is journalled and synced, and so are the sources.
 * 2. Each message carries that id and its source positions, and is stored only if it follows the last one that the
 *    journal knows on its subject. So no subject is ever more than one message ahead of the journal.
 * 3. The positions are journalled. After any failure, `recover` takes them from each subject's last message.
 */
export class StreamAppender implements Appender {
  readonly #options: StreamAppenderOptions;
  readonly #connection: ConnectionState;
  readonly #context: AppenderContext;
  readonly #state = new PublisherState();
  readonly #journal: Journal<PublisherEntry>;
  readonly #outbox = new Outbox();
  readonly #room = new Signal();
  readonly #sending = new Serial(() => this.#sendAll());
  readonly #commitAlarm: Alarm;
  readonly #disconnect = (): void => void this.#bus?.close();
  #bus: Bus | undefined;
  #sender!: Sender;
  #partitions = 0;
  /** The last sequence number that the stream is known to have reached. */
  #horizon = 0;
  #unsynced = new Progress();
  #failure: Error | undefined;

  constructor(options: StreamAppenderOptions, connection: ConnectionState, context: AppenderContext) {
    this.#options = options;
    this.#connection = connection;
    this.#context = context;
    this.#journal = new Journal(context, this.#state);
    this.#commitAlarm = new Alarm(context.clock, () => void this.#commit().catch(context.fail));
  }

  async open(): Promise<Progress> {
    const [state, journal, context] = [this.#state, this.#journal, this.#context];
    const bus = (this.#bus = await Bus.open(
      this.#connection.account,
      context.baseDir,
      this.#connection.timeoutFactor,
    ));
    context.overdue.addEventListener('abort', this.#disconnect);
    try {
      const info = await findOrCreateStream(bus, this.#options);
      requireSuitable(info);
      const lastSeqs = await recover(bus, info, { state, journal, report: context.report });
      this.#sender = new Sender(bus, info, { publisher: state.publisher!, lastSeqs }, context);
      this.#connection.publisher = state.publisher;
      this.#partitions = partitionCount(info.config);
      this.#horizon = info.state.last_seq;
      const unused = unusedOptions(info, this.#options);
      if (unused) context.report('option-unused', unused);
    } catch (error) {
      throw explained(error);
    }
    await journal.sync();
    return state.progress;
  }

  async append(delivery: Delivery): Promise<void> {
    const { provenance, records, rendered } = delivery;
    const hasRecords = rendered.bytes.length > 0;
    const pieces = hasRecords
      ? await pack(sectionOf(outgoingRecords(delivery, this.#options.flow !== undefined)))
      : [];
    await this.#room.until(() => !this.#outbox.isFull || this.#failure !== undefined);
    if (this.#failure) throw this.#failure;
    this.#outbox.add({
      // A log keeps this name through rotation, so its generations stay in order.
      partition: crc32(`${records.origin.host} ${records.origin.path}`) % this.#partitions,
      mark: [provenance.source, provenance.partition, provenance.to],
      pieces,
    });
    this.#sending.run().catch(this.#context.fail);
  }

  async close(): Promise<void> {
    await this.#sending.run();
    await this.#commit();
    this.#journal.compact();
  }

  async abandon(): Promise<void> {
    this.#failure ??= new Error('The appender is closed');
    this.#context.overdue.removeEventListener('abort', this.#disconnect);
    await this.#bus?.close();
    await this.#sending.idle();
    this.#commitAlarm.cancel();
    this.#journal.close();
  }

  async #sendAll(): Promise<void> {
    try {
      while (!this.#failure && !this.#outbox.isEmpty) await this.#sendRound();
    } catch (error) {
      const cause = this.#context.overdue.aborted ? new Error('The stop came first') : error;
      this.#failure ??= failure(`Cannot publish to the stream ${this.#options.stream}`, cause);
      this.#connection.timeoutFactor = Math.min(2 * this.#connection.timeoutFactor, MAX_TIMEOUT_FACTOR);
      this.#room.notify();
    }
    if (this.#failure) throw this.#failure;
  }

  async #sendRound(): Promise<void> {
    const [state, journal] = [this.#state, this.#journal];
    const messages = this.#outbox.take(this.#sender.payloadBytes);
    this.#room.notify();
    const partitions = [...messages].filter(([, { bytes }]) => bytes > 0).map(([partition]) => partition);
    const id = `${state.rounds + 1}-${randomBytes(6).toString('hex')}`;
    journal.record({ begin: { id, partitions, horizon: this.#horizon } });
    await Promise.all([this.#commit(), this.#context.checkpointSources()]);

    const heads: [number, Head][] = [];
    const startedAt = performance.now();
    await inParallel(partitions, partitions.length, async (partition) => {
      const seq = await this.#sender.send(
        partition,
        messages.get(partition)!,
        id,
        state.heads.get(partition),
      );
      heads.push([partition, { seq, round: id }]);
      this.#horizon = Math.max(this.#horizon, seq);
    });
    if (performance.now() - startedAt < QUICK_ROUND_MS) this.#connection.timeoutFactor = 1;
    const marks = [...messages.values()].flatMap((outgoing) => [...outgoing.marks.values()]);
    journal.record({ end: id, heads, marks });
    state.progress.sweep(this.#context.isKnown);
    this.#unsynced.advance(marks);
    this.#commitAlarm.ringWithin(COMMIT_MS);
    this.#context.reportHealth('room');
  }

  async #commit(): Promise<void> {
    const reached = this.#unsynced;
    this.#unsynced = new Progress();
    this.#commitAlarm.cancel();
    await this.#journal.sync();
    this.#context.committed(reached);
  }
}
