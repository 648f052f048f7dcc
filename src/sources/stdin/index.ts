import { hostname } from 'node:os';
import type { Readable } from 'node:stream';
import { TextEncoding } from '../../framing/encoding.ts';
import { Framer } from '../../framing/framer.ts';
import type { Batch, Positions, Range, Records } from '../../pipeline/batch.ts';
import type { Reader, Source, SourceContext } from '../../pipeline/source.ts';
import { Serial } from '../../platform/async.ts';
import { Alarm, sleep } from '../../platform/clock.ts';
import type { Origin } from '../../platform/record.ts';
import { standardInput } from './input.ts';
import { type Segment, Spool } from './spool.ts';

/** Past this much that is not yet delivered, reading stops, and the program that writes to us waits. */
const MOST_SPOOLED_BYTES = 256 * 1024 * 1024;
const MAX_RECORD_BYTES = 16 * 1024 * 1024;
/** A program that is stopped together with us usually has some last words. */
const LAST_WORDS_MS = 250;
const RETRY_MS = 1000;
const UTF8 = new TextEncoding('utf-8');

/** The segment that a reload left unfinished. The next instance goes on with it, so that its last line stays whole. */
const leftOpen = new WeakMap<Readable, string | undefined>();

interface Cursor {
  positions: Positions;
  released: Positions;
  readonly wake: () => void;
}

/** Reads lines from standard input. Each chunk is saved before anything else is done with it. */
export class StdinSource implements Source {
  readonly #context: SourceContext;
  readonly #origin: Origin;
  readonly #spool: Spool;
  readonly #framer = new Framer({ maxRecordSize: MAX_RECORD_BYTES });
  readonly #cursors: Cursor[] = [];
  readonly #syncs = new Serial(() => this.#spool.sync());
  readonly #retry: Alarm;
  readonly #openInput: () => Readable;
  #input: Readable | undefined;
  #hasEnded = false;
  #chunks = 0;

  constructor(context: SourceContext, openInput = standardInput) {
    this.#context = context;
    this.#openInput = openInput;
    this.#origin = { source: context.name, host: hostname(), path: 'stdin', file: 'stdin' };
    this.#spool = new Spool(context.disk, context.stateDir);
    this.#retry = new Alarm(context.clock, () => this.#input?.resume());
  }

  reader(wake: () => void): Reader {
    const cursor: Cursor = { positions: new Map(), released: new Map(), wake };
    const unread = ({ id, length }: Segment): number => length - Number(cursor.positions.get(id) ?? 0);
    this.#cursors.push(cursor);
    return {
      seek: (positions) => {
        cursor.positions = new Map(positions);
        this.#release(cursor, positions);
      },
      read: async (block) => this.#read(cursor, block),
      hasEnded: () => this.#hasEnded,
      release: (positions) => this.#release(cursor, positions),
      lag: () => [
        { name: 'stdin', bytes: this.#spool.segments.reduce((sum, segment) => sum + unread(segment), 0) },
      ],
    };
  }

  async start(): Promise<void> {
    if (this.#context.readOnly) return;
    this.#input = this.#openInput();
    this.#spool.resume(leftOpen.get(this.#input));
    if (this.#input.readableEnded) this.#onEnd();
    this.#input.on('data', this.#onData).on('end', this.#onEnd).on('error', this.#onError).resume();
  }

  async reread({ partition, from, to }: Range): Promise<Records | undefined> {
    const segment = this.#spool.segments.find(({ id }) => id === partition);
    if (!segment || segment.length < Number(to)) return undefined;
    const bytes = this.#spool.read(segment, Buffer.allocUnsafe(Number(to) - Number(from)), Number(from));
    return { origin: this.#origin, bytes: this.#framer.frame(bytes, UTF8, 'everything').bytes };
  }

  knows(partition: string): boolean {
    return this.#spool.segments.some(({ id }) => id === partition);
  }

  secure(): Promise<void> {
    return this.#syncs.run();
  }

  async catchUp(deadline: AbortSignal): Promise<void> {
    const { clock } = this.#context;
    for (let before = -1; this.#input && !this.#hasEnded && before !== this.#chunks && !deadline.aborted;) {
      before = this.#chunks;
      await sleep(clock, LAST_WORDS_MS);
    }
    this.#detach();
    this.#onEnd();
  }

  async close(): Promise<void> {
    this.#detach();
    this.#discard();
    if (this.#input) leftOpen.set(this.#input, this.#spool.finish());
    if (!this.#context.readOnly) await this.secure();
  }

  #detach(): void {
    this.#retry.cancel();
    this.#input?.pause().off('data', this.#onData).off('end', this.#onEnd).off('error', this.#onError);
  }

  readonly #onData = (chunk: Buffer): void => {
    let rest = chunk;
    this.#chunks += 1;
    try {
      while (rest.length > 0) rest = this.#spool.append(rest);
      this.#context.trouble('spool');
    } catch (cause) {
      this.#context.trouble('spool', new Error('Cannot save standard input in the state folder', { cause }));
    }
    if (rest.length > 0 || this.#spool.bytes > MOST_SPOOLED_BYTES) {
      this.#input?.pause().unshift(rest);
      this.#retry.ringWithin(rest.length > 0 ? RETRY_MS : Infinity);
    }
    this.#wakeAll();
  };

  readonly #onEnd = (): void => {
    this.#hasEnded = true;
    this.#spool.finish();
    this.#wakeAll();
  };

  readonly #onError = (cause: Error): void => {
    this.#context.trouble('input', new Error('Cannot read standard input', { cause }));
    this.#onEnd();
  };

  #wakeAll(): void {
    for (const { wake } of this.#cursors) wake();
  }

  #read({ positions }: Cursor, block: Buffer): Batch | undefined {
    const segment = this.#spool.segments.find(({ id, length }) => Number(positions.get(id) ?? 0) < length);
    if (!segment) return undefined;
    let from = Number(positions.get(segment.id) ?? 0);
    for (
      let buffer = block;
      ;
      buffer = Buffer.allocUnsafeSlow(Math.min(buffer.length * 4, this.#framer.mostBytes))
    ) {
      let bytes = this.#spool.read(segment, buffer, from);
      const isAtEnd = bytes.length < buffer.length;
      if (from === 0) bytes = bytes.subarray((from = new TextEncoding('utf-8', bytes).markLength));
      const framed = this.#framer.frame(
        bytes,
        UTF8,
        isAtEnd && segment.isFinished ? 'everything' : 'nothing',
      );
      if (framed.splits > 0)
        this.#context.report(
          'record-split',
          'A line of standard input is longer than 16 MB, and was split.',
          framed.splits,
        );
      if (framed.used === 0 && !(isAtEnd && segment.isFinished)) {
        if (isAtEnd) return undefined;
        continue;
      }
      positions.set(segment.id, from + framed.used);
      return {
        partition: segment.id,
        from,
        to: from + framed.used,
        origin: this.#origin,
        bytes: framed.bytes,
      };
    }
  }

  #release(cursor: Cursor, positions: Positions): void {
    for (const [id, position] of positions) cursor.released.set(id, position);
    this.#discard();
    for (const id of cursor.released.keys())
      if (!this.knows(id) && cursor.released.delete(id)) cursor.positions.delete(id);
    if (this.#input?.listenerCount('data') && this.#spool.bytes <= MOST_SPOOLED_BYTES) this.#input.resume();
  }

  #discard(): void {
    if (this.#context.readOnly) return;
    this.#spool.discard(({ id, length }) =>
      this.#cursors.every(({ released }) => Number(released.get(id) ?? 0) >= length),
    );
  }
}
