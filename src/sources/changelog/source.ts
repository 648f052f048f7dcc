import type { Batch, Range, Records } from '../../pipeline/batch.ts';
import type { Details } from '../../pipeline/component.ts';
import type { BackgroundLoop } from '../../platform/background-loop.ts';
import type { Reader, Source, SourceContext } from '../../pipeline/source.ts';
import { type Segment, Spool } from '../../spool/spool.ts';
import { SpoolReaders } from '../../spool/spool-readers.ts';
import { Signal } from '../../platform/async.ts';
import { formatSize } from '../../platform/units.ts';
import { Client } from './client.ts';
import { Crew } from './crew.ts';
import { addressesOf } from './discovery.ts';
import type { Surroundings } from './follower.ts';
import type { ChangelogSourceOptions } from './options.ts';
import { linesOf, recordsIn } from './records.ts';
import { Store } from './store.ts';

const MOST_UNSAVED_BYTES = 4 * 1024 ** 2;
/** A batch ends where its log's lines do, so to fill a large block would mostly be wasted. */
const READ_BYTES = 256 * 1024;

/** Fetches change logs into a spool, from which appenders read. */
export class ChangelogSource implements Source {
  readonly #options: ChangelogSourceOptions;
  readonly #context: SourceContext;
  readonly #spool: Spool;
  readonly #readers: SpoolReaders;
  readonly #changed = new Signal();
  #store: Store | undefined;
  #work: { readonly crew: Crew; readonly client: Client; readonly done: Promise<void> } | undefined;
  #hasEnded = false;

  constructor(options: ChangelogSourceOptions, context: SourceContext) {
    this.#options = options;
    this.#context = context;
    this.#spool = new Spool(context.disk, context.stateDir);
    this.#readers = new SpoolReaders(this.#spool, context, {
      name: 'fetched changes',
      keepsAll: context.hasAbsentReaders,
      read: (segment, from, block) => this.#read(segment, from, block.subarray(0, READ_BYTES)),
      hasEnded: () => this.#hasEnded,
      onRelease: () => this.#changed.notify(),
    });
  }

  reader(wake: () => void): Reader {
    return this.#readers.add(wake);
  }

  async start(): Promise<void> {
    const [options, context] = [this.#options, this.#context];
    const store = (this.#store ??= new Store(context, this.#spool, () => this.#notify()));
    if (context.readOnly) return;
    const origins = new Set(addressesOf(options).map(({ origin }) => origin));
    const client = new Client(
      options,
      context.baseDir,
      options.enableSSE && !context.once ? origins.size : 0,
    );
    const around: Surroundings = {
      options,
      context,
      client,
      room: (loop) => this.#room(store, loop),
      take: (log, { changes, place }) => store.move(log.key, place, linesOf(log, changes)),
    };
    const crew = new Crew(around, store);
    const done = crew.run().then(() => (context.once ? this.#end() : undefined));
    this.#work = { crew, client, done };
    this.#notify();
  }

  async reread({ partition, from, to }: Range): Promise<Records | undefined> {
    const segment = this.#spool.find(partition);
    if (!segment || segment.length < Number(to)) return undefined;
    return this.#read(segment, Number(from), Buffer.allocUnsafeSlow(Number(to) - Number(from)));
  }

  knows(partition: string): boolean {
    return this.#spool.find(partition) !== undefined;
  }

  /** Nothing is handed on before it is durable. */
  async checkpoint(): Promise<void> {}

  /** What is not fetched yet stays on the server. */
  async catchUp(): Promise<void> {
    this.#work?.crew.stop();
    this.#notify();
    await this.#work?.client.close();
    await this.#work?.done;
    await this.#end();
  }

  async close(): Promise<void> {
    await this.catchUp();
    this.#readers.discard();
  }

  details(): Details {
    const crew = this.#work?.crew;
    const logs = crew?.followers.map(({ log, place }) => ({
      name: log.name,
      address: log.key,
      stage: place.stage,
      events: crew.hasEvents(log),
    }));
    return logs ? { logs } : {};
  }

  async #end(): Promise<void> {
    await this.#store?.close();
    this.#hasEnded = true;
    this.#notify();
  }

  #notify(): void {
    this.#changed.notify();
    this.#readers.wakeAll();
  }

  async #room(store: Store, loop: BackgroundLoop): Promise<boolean> {
    const { reportHealth, once } = this.#context;
    const { maxSpoolSize } = this.#options;
    for (; !loop.isOver && !store.isClosed; await this.#changed.wait()) {
      if (this.#readers.owedBytes + store.unsavedBytes < maxSpoolSize) {
        reportHealth('room');
        if (store.unsavedBytes < MOST_UNSAVED_BYTES) return true;
        continue;
      }
      const waiting = `${formatSize(maxSpoolSize)} of changes wait for an appender that is behind or switched off`;
      reportHealth(
        'room',
        new Error(`Fetching has paused: ${waiting}. Mend or remove it, or raise maxSpoolSize`),
      );
      // The appender may have given up, and then there is nothing to wait for.
      if (once) break;
    }
    return false;
  }

  #read(segment: Segment, from: number, block: Buffer): Batch | undefined {
    const available = (this.#store?.durableLength(segment) ?? 0) - from;
    if (available <= 0) return undefined;
    const lines = this.#spool.read(segment, block.subarray(0, available), from);
    const records = recordsIn(lines, this.#context.name);
    if (records) return { ...records, partition: segment.id, from, to: from + records.used };
    if (block.length >= available) throw new Error(`The spool in ${this.#context.stateDir} is damaged`);
    return this.#read(segment, from, Buffer.allocUnsafeSlow(Math.min(block.length * 4, available)));
  }
}
