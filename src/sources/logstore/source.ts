import type { AccountOf } from '../../remote/accounts/accounts.ts';
import type { Range, Records } from '../../pipeline/batch.ts';
import type { Details } from '../../pipeline/component.ts';
import type { Reader, Source, SourceContext } from '../../pipeline/source.ts';
import { Signal } from '../../platform/async.ts';
import { within } from '../../platform/clock.ts';
import { codeOf } from '../../platform/errors.ts';
import type { Origin } from '../../platform/record.ts';
import { jsonLinesOf } from './json-lines.ts';
import { Logstore, MOST_GROUPS_PER_PULL } from './logstore.ts';
import type { LogstoreSourceOptions } from './options.ts';
import { placeOf } from './places.ts';
import { Project } from './project.ts';
import { ShardReader } from './reader.ts';
import { Retention } from './retention.ts';
import { Shards } from './shards.ts';
import { Starts } from './starts.ts';

/** A service that is slower than this to answer is waited for while the other sources work. */
const STARTING_MS = 3000;
/** How long `status` and `preview` wait for it. */
const LOOKING_MS = 10_000;

export class LogstoreSource implements Source {
  readonly #context: SourceContext;
  readonly #origin: Origin;
  readonly #logstore: Logstore;
  readonly #shards: Shards;
  readonly #readers: ShardReader[] = [];
  readonly #polled = new Signal();

  constructor(options: LogstoreSourceOptions, account: AccountOf<'sls'>, context: SourceContext) {
    const store = `${account.project}/${options.logstore}`;
    const logstore = new Logstore(new Project(account, context), options.logstore);
    const starts = new Starts(options.startAt, store, logstore, context);
    const onChange = (): void => {
      this.#polled.notify();
      for (const reader of this.#readers) reader.notify();
    };
    this.#context = context;
    this.#origin = {
      source: context.name,
      host: new URL(account.endpoint).hostname,
      path: store,
      file: options.logstore,
    };
    this.#logstore = logstore;
    this.#shards = new Shards({ store, logstore, starts, pollMs: options.pollInterval, onChange }, context);
  }

  reader(wake: () => void): Reader {
    const reader = new ShardReader(this.#shards, this.#origin, this.#context, wake);
    this.#readers.push(reader);
    return reader;
  }

  async start(): Promise<void> {
    const { clock, readOnly, reportHealth } = this.#context;
    this.#shards.watch();
    if (!readOnly) return within(clock, STARTING_MS, this.#polled.wait());
    const looking = this.#polled.until(() => this.#shards.isSettled).then(() => this.#shards.weigh());
    await within(clock, LOOKING_MS, looking);
    if (!this.#shards.isSettled)
      reportHealth('shards', new Error(`No answer from ${this.#logstore.project.host}`));
  }

  async reread({ partition, from, to }: Range): Promise<Records | undefined> {
    const [prefix, end] = [`${this.#shards.store}/`, placeOf(to).cursor];
    if (!partition.startsWith(prefix)) return undefined;
    const retention = new Retention(this.#logstore, Number(partition.slice(prefix.length)));
    const parts: Buffer[] = [];
    try {
      // A range came in one pull, so one that takes more groups than that has missed its end.
      for (let { cursor } = placeOf(from), left = MOST_GROUPS_PER_PULL; cursor !== end;) {
        const pull = left > 0 && (await retention.pull(cursor, end, left));
        if (!pull || 'begin' in pull || pull.to === cursor) return undefined;
        left -= pull.groups;
        parts.push(pull.bytes);
        cursor = pull.to;
      }
    } catch (error) {
      if (codeOf(error) === 'ShardNotExist') return undefined;
      throw error;
    }
    // Protobuf lists can be joined end to end.
    return { origin: this.#origin, ...jsonLinesOf(Buffer.concat(parts), Buffer.alloc(0)) };
  }

  /** A position is kept until its shard is gone and that has been noticed. */
  knows(partition: string): boolean {
    return (
      this.#shards.known?.has(partition) !== false || this.#readers.some((reader) => reader.awaits(partition))
    );
  }

  /** Whatever has been read is with the service, and a position means the same to it for ever. */
  async checkpoint(): Promise<void> {}

  async catchUp(): Promise<void> {
    for (const reader of this.#readers) reader.stop();
  }

  async close(): Promise<void> {
    await this.catchUp();
    await Promise.all([this.#shards.stop(), this.#logstore.project.close()]);
  }

  details(): Details {
    const shards = [...(this.#shards.known?.values() ?? [])].map(({ id, listed, ancestors }) => ({
      shard: id,
      state: listed.isWritable ? 'writable' : 'read-only',
      keys: `${listed.beginKey} to ${listed.endKey}`,
      follows: ancestors.map((ancestor) => ancestor.id).join(', ') || 'none',
    }));
    return { logstore: this.#shards.store, shards };
  }
}
