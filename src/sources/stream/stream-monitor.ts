import type { StreamInfo } from '@nats-io/jetstream';
import type { Bus } from '../../remote/jetstream/bus.ts';
import { requireLimitsRetention } from '../../remote/jetstream/describe.ts';
import { partitionFilters } from '../../remote/jetstream/subjects.ts';
import { Serial, Signal } from '../../platform/async.ts';
import type { Report } from '../../platform/events.ts';
import type { Journal } from '../../storage/journal.ts';
import type { SourceStateEntry, SourceState, Span, SeenMessage } from './source-state.ts';

export async function requireStream(bus: Bus, stream: string): Promise<StreamInfo> {
  const info = await bus.streamInfo(stream);
  if (!info) throw new Error(`There is no stream ${stream}. A \`stream\` appender creates it when it starts`);
  // With no leader, any replica answers, however far behind it is.
  if (info.config.num_replicas > 1 && !info.cluster?.leader)
    throw new Error(`The stream ${stream} has no leader`);
  requireLimitsRetention(info);
  return info;
}

/**
 * Whether the stream was deleted and made again since it held this message. Its time of creation cannot tell alone:
 * that changes when it is restored from a backup, and replicas disagree about it after a restart.
 */
export function isRemade({ seq, timeMs }: SeenMessage, { created, state }: StreamInfo): boolean {
  if (Date.parse(created) <= timeMs) return false;
  return state.messages === 0
    ? state.last_seq < seq
    : state.first_seq <= seq && Date.parse(state.first_ts) > timeMs;
}

/** What is known of the stream as a whole. */
export class StreamMonitor {
  readonly bus: Bus;
  readonly stream: string;
  readonly state: SourceState;
  /** When the tracks to read, or what may be read of them, could have changed. */
  readonly changed = new Signal();
  /** Both are set by the first `refresh`. */
  info!: StreamInfo;
  filters: readonly string[] = [];
  readonly #journal: Journal<SourceStateEntry>;
  readonly #report: Report;
  readonly #refreshes = new Serial(() => this.#refresh());
  /** Whether a server may have restarted since the witness was last seen. */
  #isInDoubt = true;

  constructor(
    bus: Bus,
    stream: string,
    source: { state: SourceState; journal: Journal<SourceStateEntry>; report: Report },
  ) {
    this.bus = bus;
    this.stream = stream;
    this.state = source.state;
    this.#journal = source.journal;
    this.#report = source.report;
  }

  refresh(): Promise<void> {
    return this.#refreshes.run();
  }

  idle(): Promise<void> {
    return this.#refreshes.idle();
  }

  noteQuiet(filter: string, quiet: Span): void {
    const known = this.state.quiet.get(filter);
    if (quiet.to > Math.max(known?.to ?? -1, quiet.from)) this.#journal.record({ filter, quiet });
  }

  /** For a partition that nobody has read yet: what went before its oldest message is no gap. */
  beginAtOldest(filter: string): void {
    this.noteQuiet(filter, { from: 0, to: this.info.state.first_seq - 1 });
  }

  /** How far a reader has in effect come, when it is past this sequence number. */
  reach(filter: string, after: number): number {
    const quiet = this.state.quiet.get(filter);
    return quiet && quiet.from <= after ? Math.max(after, quiet.to) : after;
  }

  /** An estimate of one partition's stored bytes: so many messages, and an even share of those after `seq`. */
  bytesAfter(seq: number, messages = 0): number {
    const { state } = this.info;
    const later = Math.max(state.last_seq - Math.max(seq, state.first_seq - 1), 0) / this.filters.length;
    return Math.ceil(((messages + later) * state.bytes) / Math.max(state.messages, 1));
  }

  async #refresh(): Promise<void> {
    const { state } = this;
    const wasInDoubt = this.#isInDoubt;
    this.#isInDoubt = true;
    const info = await requireStream(this.bus, this.stream);
    const { messages, first_seq, last_seq, last_ts } = info.state;
    const [filters, epoch] = [partitionFilters(info.config), state.epoch];
    const latest = { seq: last_seq, timeMs: Date.parse(last_ts) };
    const wasRemade = state.stream === this.stream && isRemade(state.witness, info);
    const isNew = wasRemade || state.stream !== this.stream;
    const hasLostItsEnd = !isNew && (await this.#hasLostItsEnd(latest, wasInDoubt));
    if (isNew) this.#journal.record({ epoch: epoch + 1, stream: this.stream });
    if (wasRemade)
      this.#report(
        'gap',
        `The stream ${this.stream} was deleted and made again. What was unread in the old one is lost.`,
      );
    if (hasLostItsEnd) {
      this.#report(
        'gap',
        `The stream ${this.stream} has lost its last messages, up to number ${state.witness.seq}, and has used their numbers again, so new messages up to that number may be passed over. \`skidway replay\` sends all again.`,
      );
    }

    if (messages > 0 && (last_seq > state.witness.seq || hasLostItsEnd))
      this.#journal.record({ witness: latest });
    state.forgetBefore(first_seq);
    const hasChanged = isNew || filters.join() !== this.filters.join();
    [this.info, this.filters, this.#isInDoubt] = [info, filters, last_seq < state.witness.seq];
    if (hasChanged) this.changed.notify();
  }

  /** A lone server that loses power forgets what it had not synced. */
  async #hasLostItsEnd(latest: SeenMessage, isInDoubt: boolean): Promise<boolean> {
    const { seq, timeMs } = this.state.witness;
    if (latest.seq < seq) return latest.timeMs > timeMs;
    const message = isInDoubt && seq > 0 ? await this.bus.message(this.stream, { seq }) : undefined;
    return message !== undefined && message.timeMs !== timeMs;
  }
}
