// A source and an appender that have nothing to do with files, to hold the pipeline to its contracts.
import { onTestFinished } from 'vitest';
import { SupervisedSource } from '../../src/pipeline/supervised-source.ts';
import { Lane } from '../../src/pipeline/lane.ts';
import { Pipeline } from '../../src/pipeline/pipeline.ts';
import { Progress } from '../../src/pipeline/progress.ts';
import { systemDisk } from '../../src/storage/disk.ts';
import { Helpers } from '../../src/service/helpers.ts';
import { hastyClock } from '../support/clocks.ts';

const ORIGIN = { source: 'queue', host: 'here', path: 'queue', file: 'queue' };
const RECORDS_PER_BATCH = 2;

/** Shards of structured records. Its positions are text, and it discards what every reader has released. */
export class MemorySource {
  failedStarts = 0;
  #shards = new Map();
  #cursors = [];

  add(shard, ...records) {
    this.#shards.set(shard, [...(this.#shards.get(shard) ?? []), ...records]);
    for (const { wake } of this.#cursors) wake();
  }

  /** How many records of a shard may be discarded. */
  released(shard) {
    return Math.min(...this.#cursors.map(({ released }) => indexAt(released.get(shard))));
  }

  reader(wake) {
    const cursor = { wake, positions: new Map(), released: new Map() };
    this.#cursors.push(cursor);
    const unread = ([shard, records]) => records.length - indexAt(cursor.positions.get(shard));
    return {
      seek: (positions) => (cursor.positions = new Map(positions)),
      release: (positions) => (cursor.released = new Map([...cursor.released, ...positions])),
      hasEnded: () => false,
      lag: () => [...this.#shards].map((entry) => ({ name: entry[0], bytes: unread(entry) })),
      read: async () => {
        const [partition, records] = [...this.#shards].find((entry) => unread(entry) > 0) ?? [];
        if (!records || this.failedStarts > 0) return undefined;
        const from = cursor.positions.get(partition) ?? '#0';
        const to = `#${Math.min(indexAt(from) + RECORDS_PER_BATCH, records.length)}`;
        cursor.positions.set(partition, to);
        return { partition, from, to, ...this.#recordsOf({ partition, from, to }) };
      },
    };
  }

  async start() {
    if (this.failedStarts > 0 && --this.failedStarts > 0) throw new Error('no connection');
    for (const { wake } of this.#cursors) wake();
  }

  reread = async (range) => this.#recordsOf(range);
  knows = (shard) => this.#shards.has(shard);
  checkpoint = async () => {};
  catchUp = async () => {};
  close = async () => {};

  #recordsOf({ partition, from, to }) {
    if (indexAt(from) < this.released(partition)) throw new Error(`${partition}${from} was released`);
    const records = this.#shards.get(partition).slice(indexAt(from), indexAt(to));
    let end = 0;
    return {
      origin: ORIGIN,
      bytes: Buffer.from(records.map(({ message }) => `${message}\n`).join('')),
      ends: Uint32Array.from(records, ({ message }) => (end += Buffer.byteLength(message) + 1)),
      details: records.map(({ details = {} }) => details),
    };
  }
}

const indexAt = (position = '#0') => Number(position.slice(1));

/** Like a table: what it is given counts only once it is committed, together with the positions. */
export class LateStore {
  committed = '';
  staged = '';
  deliveries = [];
  /** How each instance was opened and ended. */
  history = [];
  /** Runs before each append, and may wait or throw. */
  beforeAppend = async () => {};
  context;
  #saved = new Progress();
  #marks = [];

  commit() {
    const reached = new Progress(this.#marks.splice(0));
    [this.committed, this.staged] = [this.committed + this.staged, ''];
    this.#saved.advance(reached.marks());
    this.context.committed(reached);
  }

  create = (context) => ({
    open: async () => {
      this.context = context;
      this.history.push(context.occasion);
      return new Progress(this.#saved.marks());
    },
    append: async ({ provenance, rendered }) => {
      await this.beforeAppend();
      this.deliveries.push({ provenance, text: rendered.bytes.toString() });
      this.staged += rendered.bytes.toString();
      this.#marks.push([provenance.source, provenance.partition, provenance.to]);
    },
    close: async (ending) => {
      this.history.push(ending);
      this.commit();
    },
    abandon: async () => void ([this.staged, this.#marks] = ['', []]),
  });
}

/** `renderer` stands in for the compiled layout, if given. */
export async function startPipeline(
  source,
  stores,
  { layout = '%m%n', renderer, schedule, clock = hastyClock(100) }: Record<string, unknown> = {},
) {
  const troubles = [];
  const contextOf = (name) => ({
    name,
    clock,
    disk: systemDisk,
    baseDir: '/nowhere',
    stateDir: '/nowhere',
    report: () => {},
    reportHealth: (_, error) => error && troubles.push(`${name}: ${error.message}`),
  });
  const helpers = new Helpers();
  const encoding = { layout };
  const compiled = await helpers.rendererFor({
    steps: [],
    encoding,
    timeZone: 'UTC',
    forwarder: 'test',
    baseDir: '/nowhere',
  });
  const feeds = [
    new SupervisedSource('sources/queue', source, {
      ...contextOf('queue'),
      once: false,
      isOwnFile: () => false,
      taskStateDir: () => '',
    }),
  ];
  const lanes = stores.map(
    ({ create }, index) =>
      new Lane({
        definition: { encoding, target: 'memory', create },
        feeds,
        renderer: renderer ?? compiled,
        schedule,
        context: contextOf(`store ${index}`),
        once: false,
      }),
  );
  const pipeline = new Pipeline(feeds, lanes, clock);
  await pipeline.open('start');
  void pipeline.run();
  const stop = (ending = 'stop') => pipeline.stop(ending, 60_000);
  onTestFinished(() => stop('reload').then(() => helpers.close()));
  return { lanes, troubles, stop };
}
