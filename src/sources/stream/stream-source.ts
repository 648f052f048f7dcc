import { Bus, explained, failure, type Message } from '../../remote/jetstream/bus.ts';
import type { NatsAccount } from '../../remote/jetstream/connect.ts';
import type { Range, Records } from '../../pipeline/batch.ts';
import type { Details } from '../../pipeline/component.ts';
import type { Reader, Source, SourceContext } from '../../pipeline/source.ts';
import { inParallel, Serial } from '../../platform/async.ts';
import { Alarm } from '../../platform/clock.ts';
import { UsageError } from '../../platform/errors.ts';
import { Journal } from '../../storage/journal.ts';
import type { ReaderResources } from './fetcher.ts';
import { Group } from './group/group.ts';
import { type SourceStateEntry, SourceState } from './source-state.ts';
import type { StreamSourceOptions } from './options.ts';
import { parseTrack, offsetOf } from './positions.ts';
import { wholeStream, type Assignment } from './assignment.ts';
import { StreamReader } from './stream-reader.ts';
import { Unpacker } from './unpacker.ts';
import { StreamMonitor } from './stream-monitor.ts';

export const DEFAULT_LEASE_MS = 8000;
const MAX_FAILURES_ONCE = 5;

interface StreamContext extends SourceContext {
  /** Whether an appender that reads this source takes no records now. Only a running service can say. */
  readonly hasHaltedReaders?: () => boolean;
}

export class StreamSource implements Source {
  readonly #options: StreamSourceOptions;
  readonly #account: NatsAccount;
  readonly #context: StreamContext;
  readonly #state = new SourceState();
  readonly #readers: StreamReader[] = [];
  readonly #maintenance = new Serial(() => this.#maintain());
  readonly #alarm: Alarm;
  #journal: Journal<SourceStateEntry> | undefined;
  /** Kept from one attempt to start to the next, so that a member joins its group once. */
  #parts: Omit<ReaderResources, 'endSeq'> | undefined;
  #resources: ReaderResources | undefined;
  #failures = 0;
  #isClosed = false;

  constructor(options: StreamSourceOptions, account: NatsAccount, context: StreamContext) {
    this.#options = options;
    this.#account = account;
    this.#context = context;
    this.#alarm = new Alarm(context.clock, () => void this.#maintenance.run());
  }

  reader(wake: () => void): Reader {
    const reader = new StreamReader(wake);
    this.#readers.push(reader);
    return reader;
  }

  async start(): Promise<void> {
    this.#journal ??= new Journal(this.#context, this.#state);
    try {
      const parts = (this.#parts ??= await this.#connect(this.#journal));
      const { monitor, assignment } = parts;
      await monitor.refresh();
      await assignment.maintain();
      if (this.#context.readOnly) await this.#findIdlePartitions(monitor);
      this.#resources = { ...parts, endSeq: monitor.info.state.last_seq };
    } catch (error) {
      if (!this.#context.readOnly) throw explained(error);
      return this.#context.reportHealth('start', explained(error));
    }
    for (const reader of this.#readers) reader.attach(this.#resources);
    if (this.#context.readOnly) return this.#context.reportHealth('start');
    this.#alarm.ringWithin(this.#resources.assignment.maintainEveryMs);
    void this.#followChanges(this.#resources.monitor);
  }

  async reread({ partition, from, to }: Range): Promise<Records | undefined> {
    const { monitor, unpacker } = this.#resources!;
    const [start, end] = [offsetOf(from), offsetOf(to)];
    const lastSeq = end.after + Math.sign(end.sections);
    if (from === to) return unpacker.empty(lastSeq).open();
    await monitor.refresh();
    if (!this.knows(partition)) return undefined;
    if (monitor.info.state.last_seq < Math.min(lastSeq, this.#state.witness.seq))
      throw new Error(`The stream's leader does not have message ${lastSeq} yet`);
    const messages: Message[] = [];
    for (let seq = start.after + 1; seq <= lastSeq;) {
      const message = await monitor.bus.message(monitor.stream, {
        seq,
        next_by_subj: parseTrack(partition).filter,
      });
      if (!message || message.seq > lastSeq) break;
      messages.push(message);
      seq = message.seq + 1;
    }
    const [batch] = await unpacker.batchesOf(messages, start);
    return batch?.from === from && batch.to === to ? batch.open() : undefined;
  }

  knows(partition: string): boolean {
    return parseTrack(partition).epoch === this.#state.epoch;
  }

  async checkpoint(): Promise<void> {
    await this.#journal?.sync();
  }

  /** The stream keeps what has not been fetched. But nobody else can deliver what is claimed, so that goes out. */
  async catchUp(): Promise<void> {
    await this.#resources?.assignment.stopClaiming();
  }

  async close(): Promise<void> {
    const { monitor, assignment } = this.#parts ?? {};
    this.#isClosed = true;
    this.#alarm.cancel();
    const fetching = Promise.all(this.#readers.map((reader) => reader.close()));
    try {
      await this.#maintenance.idle();
      await assignment?.leave();
    } catch (error) {
      throw failure(`Cannot leave the group ${this.#options.group}`, error);
    } finally {
      await monitor?.bus.close();
      monitor?.changed.notify();
      await Promise.all([fetching, monitor?.idle()]);
      this.#journal?.compact();
    }
  }

  details(): Details {
    if (!this.#resources) return {};
    const { monitor, assignment } = this.#resources;
    const { messages, bytes } = monitor.info.state;
    const lags = this.#readers.flatMap((reader) => reader.lag());
    const partitions = monitor.filters.map((partition) => ({
      partition,
      lagBytes: Math.max(0, ...lags.filter(({ name }) => name === partition).map((lag) => lag.bytes)),
    }));
    return { stream: monitor.stream, messages, storedBytes: bytes, partitions, ...assignment.details() };
  }

  async adoptStranded(): Promise<number> {
    const { name } = this.#context;
    if (this.#options.group === undefined)
      throw new UsageError(`The source ${name} is in no group, so it has no claims.`);
    if (!(this.#resources?.assignment instanceof Group))
      throw new Error(`The source ${name} is failing. See \`skidway status\``);
    return this.#resources.assignment.adoptStranded();
  }

  async #connect(journal: Journal<SourceStateEntry>): Promise<Omit<ReaderResources, 'endSeq'>> {
    const { stream, group, lease: leaseMs = DEFAULT_LEASE_MS } = this.#options;
    const context = this.#context;
    const bus = await Bus.open(this.#account, context.baseDir);
    const monitor = new StreamMonitor(bus, stream, { state: this.#state, journal, report: context.report });
    const assignment: Assignment =
      group === undefined
        ? wholeStream(monitor)
        : new Group(monitor, {
            group,
            leaseMs,
            context,
            journal,
            deliveredTo: (track) => Math.min(...this.#readers.map((reader) => reader.releasedTo(track))),
            isFailing: () => context.hasHaltedReaders?.() ?? false,
          });
    return { context, monitor, assignment, unpacker: new Unpacker(bus, stream, context) };
  }

  /** With no consumer to count for it, `status` would take an idle partition for one that is behind. */
  #findIdlePartitions(monitor: StreamMonitor): Promise<void> {
    return inParallel(monitor.filters, 8, async (filter) => {
      const last = await monitor.bus.message(monitor.stream, { last_by_subj: filter });
      this.#state.quiet.set(filter, { from: last?.seq ?? 0, to: monitor.info.state.last_seq });
    });
  }

  async #followChanges(monitor: StreamMonitor): Promise<void> {
    for (await monitor.changed.wait(); !this.#isClosed; await monitor.changed.wait())
      for (const reader of this.#readers) reader.follow();
  }

  async #maintain(): Promise<void> {
    const { monitor, assignment } = this.#resources!;
    const { clock, reportHealth, once } = this.#context;
    const startedAt = clock.elapsed();
    if (this.#isClosed) return;
    try {
      await monitor.refresh();
      await assignment.maintain();
      this.#failures = 0;
      reportHealth('stream');
    } catch (error) {
      reportHealth('stream', explained(error));
      // A run that is still waiting to learn its assignment would never end.
      if (once && ++this.#failures >= MAX_FAILURES_ONCE) await assignment.stopClaiming();
      monitor.changed.notify();
    }
    if (!this.#isClosed) this.#alarm.ringWithin(startedAt + assignment.maintainEveryMs - clock.elapsed());
  }
}
