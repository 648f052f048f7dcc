import { Bus, explained, failure, type Message } from '../../remote/jetstream/bus.ts';
import type { NatsAccount } from '../../remote/jetstream/connect.ts';
import type { Range, Records } from '../../pipeline/batch.ts';
import type { Details } from '../../pipeline/component.ts';
import type { Reader, Source, SourceContext } from '../../pipeline/source.ts';
import { inParallel, Serial } from '../../platform/async.ts';
import { Alarm } from '../../platform/clock.ts';
import { UsageError } from '../../platform/errors.ts';
import { Journal } from '../../storage/journal.ts';
import type { Supply } from './fetcher.ts';
import { Group } from './group/group.ts';
import { type Entry, Memory } from './memory.ts';
import type { StreamSourceOptions } from './options.ts';
import { parseTrack, placeOf } from './place.ts';
import { everything, type Share } from './share.ts';
import { StreamReader } from './stream-reader.ts';
import { Unpacker } from './unpacker.ts';
import { Watch } from './watch.ts';

export const DEFAULT_LEASE_MS = 8000;
const MOST_FAILURES_ONCE = 5;

interface StreamContext extends SourceContext {
  /** Whether an appender that reads this source takes no records now. Only a running service can say. */
  readonly hasHaltedReaders?: () => boolean;
}

export class StreamSource implements Source {
  readonly #options: StreamSourceOptions;
  readonly #account: NatsAccount;
  readonly #context: StreamContext;
  readonly #memory = new Memory();
  readonly #readers: StreamReader[] = [];
  readonly #tending = new Serial(() => this.#tend());
  readonly #alarm: Alarm;
  #journal: Journal<Entry> | undefined;
  /** Kept from one attempt to start to the next, so that a member joins its group once. */
  #parts: Omit<Supply, 'endSeq'> | undefined;
  #supply: Supply | undefined;
  #failures = 0;
  #isClosed = false;

  constructor(options: StreamSourceOptions, account: NatsAccount, context: StreamContext) {
    this.#options = options;
    this.#account = account;
    this.#context = context;
    this.#alarm = new Alarm(context.clock, () => void this.#tending.run());
  }

  reader(wake: () => void): Reader {
    const reader = new StreamReader(wake);
    this.#readers.push(reader);
    return reader;
  }

  async start(): Promise<void> {
    this.#journal ??= new Journal(this.#context, this.#memory);
    try {
      const parts = (this.#parts ??= await this.#connect(this.#journal));
      const { watch, share } = parts;
      await watch.refresh();
      await share.tend();
      if (this.#context.readOnly) await this.#findIdlePartitions(watch);
      this.#supply = { ...parts, endSeq: watch.info.state.last_seq };
    } catch (error) {
      if (!this.#context.readOnly) throw explained(error);
      return this.#context.reportHealth('start', explained(error));
    }
    for (const reader of this.#readers) reader.attach(this.#supply);
    if (this.#context.readOnly) return this.#context.reportHealth('start');
    this.#alarm.ringWithin(this.#supply.share.tendMs);
    void this.#followChanges(this.#supply.watch);
  }

  async reread({ partition, from, to }: Range): Promise<Records | undefined> {
    const { watch, unpacker } = this.#supply!;
    const [start, end] = [placeOf(from), placeOf(to)];
    const lastSeq = end.after + Math.sign(end.sections);
    if (from === to) return unpacker.empty(lastSeq).open();
    await watch.refresh();
    if (!this.knows(partition)) return undefined;
    if (watch.info.state.last_seq < Math.min(lastSeq, this.#memory.witness.seq))
      throw new Error(`The stream's leader does not have message ${lastSeq} yet`);
    const messages: Message[] = [];
    for (let seq = start.after + 1; seq <= lastSeq;) {
      const message = await watch.bus.message(watch.stream, {
        seq,
        next_by_subj: parseTrack(partition).filter,
      });
      if (!message || message.seq > lastSeq) break;
      messages.push(message);
      seq = message.seq + 1;
    }
    const [piece] = await unpacker.piecesOf(messages, start);
    return piece?.from === from && piece.to === to ? piece.open() : undefined;
  }

  knows(partition: string): boolean {
    return parseTrack(partition).epoch === this.#memory.epoch;
  }

  async checkpoint(): Promise<void> {
    await this.#journal?.sync();
  }

  /** The stream keeps what has not been fetched. But nobody else can deliver what is claimed, so that goes out. */
  async catchUp(): Promise<void> {
    await this.#supply?.share.windDown();
  }

  async close(): Promise<void> {
    const { watch, share } = this.#parts ?? {};
    this.#isClosed = true;
    this.#alarm.cancel();
    const fetching = Promise.all(this.#readers.map((reader) => reader.close()));
    try {
      await this.#tending.idle();
      await share?.leave();
    } catch (error) {
      throw failure(`Cannot leave the group ${this.#options.group}`, error);
    } finally {
      await watch?.bus.close();
      watch?.changed.notify();
      await Promise.all([fetching, watch?.idle()]);
      this.#journal?.compact();
    }
  }

  details(): Details {
    if (!this.#supply) return {};
    const { watch, share } = this.#supply;
    const { messages, bytes } = watch.info.state;
    const lags = this.#readers.flatMap((reader) => reader.lag());
    const partitions = watch.filters.map((partition) => ({
      partition,
      lagBytes: Math.max(0, ...lags.filter(({ name }) => name === partition).map((lag) => lag.bytes)),
    }));
    return { stream: watch.stream, messages, storedBytes: bytes, partitions, ...share.details() };
  }

  async adoptStranded(): Promise<number> {
    const { name } = this.#context;
    if (this.#options.group === undefined)
      throw new UsageError(`The source ${name} is in no group, so it has no claims.`);
    if (!(this.#supply?.share instanceof Group))
      throw new Error(`The source ${name} is failing. See \`skidway status\``);
    return this.#supply.share.adoptStranded();
  }

  async #connect(journal: Journal<Entry>): Promise<Omit<Supply, 'endSeq'>> {
    const { stream, group, lease: leaseMs = DEFAULT_LEASE_MS } = this.#options;
    const context = this.#context;
    const bus = await Bus.open(this.#account, context.baseDir);
    const watch = new Watch(bus, stream, { memory: this.#memory, journal, report: context.report });
    const share: Share =
      group === undefined
        ? everything(watch)
        : new Group(watch, {
            group,
            leaseMs,
            context,
            journal,
            deliveredTo: (track) => Math.min(...this.#readers.map((reader) => reader.releasedTo(track))),
            isFailing: () => context.hasHaltedReaders?.() ?? false,
          });
    return { context, watch, share, unpacker: new Unpacker(bus, stream, context) };
  }

  /** With no consumer to count for it, `status` would take an idle partition for one that is behind. */
  #findIdlePartitions(watch: Watch): Promise<void> {
    return inParallel(watch.filters, 8, async (filter) => {
      const last = await watch.bus.message(watch.stream, { last_by_subj: filter });
      this.#memory.quiet.set(filter, { from: last?.seq ?? 0, to: watch.info.state.last_seq });
    });
  }

  async #followChanges(watch: Watch): Promise<void> {
    for (await watch.changed.wait(); !this.#isClosed; await watch.changed.wait())
      for (const reader of this.#readers) reader.follow();
  }

  async #tend(): Promise<void> {
    const { watch, share } = this.#supply!;
    const { clock, reportHealth, once } = this.#context;
    const startedAt = clock.elapsed();
    if (this.#isClosed) return;
    try {
      await watch.refresh();
      await share.tend();
      this.#failures = 0;
      reportHealth('stream');
    } catch (error) {
      reportHealth('stream', explained(error));
      // A run that is still waiting to learn its share would never end.
      if (once && ++this.#failures >= MOST_FAILURES_ONCE) await share.windDown();
      watch.changed.notify();
    }
    if (!this.#isClosed) this.#alarm.ringWithin(startedAt + share.tendMs - clock.elapsed());
  }
}
