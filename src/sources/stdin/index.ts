import { hostname } from 'node:os';
import type { Readable } from 'node:stream';
import { TextEncoding } from '../../framing/encoding.ts';
import { Framer } from '../../framing/framer.ts';
import { misreadingOf } from '../../framing/misreading.ts';
import type { Batch, Range, Records } from '../../pipeline/batch.ts';
import type { Reader, Source, SourceContext } from '../../pipeline/source.ts';
import { type Segment, Spool } from '../../spool/spool.ts';
import { SpoolReaders } from '../../spool/spool-readers.ts';
import { Serial } from '../../platform/async.ts';
import { Alarm, sleep } from '../../platform/clock.ts';
import type { Origin } from '../../platform/record.ts';
import { formatSize } from '../../platform/units.ts';
import { standardInput } from './input.ts';

/** Past this much that is not yet delivered, reading stops, and the program that writes to us waits. */
const MOST_SPOOLED_BYTES = 256 * 1024 * 1024;
const MAX_RECORD_BYTES = 16 * 1024 * 1024;
/** A program that is stopped together with us usually has some last words. */
const LAST_WORDS_MS = 250;
const RETRY_MS = 1000;
const UTF8 = new TextEncoding('utf-8');

/** The segment that a reload left unfinished. The next instance goes on with it, so that its last line stays whole. */
const leftOpen = new WeakMap<Readable, string | undefined>();

/** Reads lines from standard input. Each chunk is saved before anything else is done with it. */
export class StdinSource implements Source {
  readonly #context: SourceContext;
  readonly #origin: Origin;
  readonly #spool: Spool;
  readonly #framer = new Framer({ maxRecordSize: MAX_RECORD_BYTES });
  readonly #readers: SpoolReaders;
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
    this.#readers = new SpoolReaders(this.#spool, context, {
      name: 'stdin',
      keepsAll: context.hasAbsentReaders,
      read: (segment, from, block) => this.#read(segment, from, block),
      hasEnded: () => this.#hasEnded,
      onRelease: () => {
        if (this.#input?.listenerCount('data') && this.#spool.bytes <= MOST_SPOOLED_BYTES)
          this.#input.resume();
      },
    });
    this.#retry = new Alarm(context.clock, () => this.#input?.resume());
  }

  reader(wake: () => void): Reader {
    return this.#readers.add(wake);
  }

  async start(): Promise<void> {
    if (this.#context.readOnly) return;
    this.#input = this.#openInput();
    this.#spool.resume(leftOpen.get(this.#input));
    if (this.#input.readableEnded) this.#onEnd();
    this.#input.on('data', this.#onData).on('end', this.#onEnd).on('error', this.#onError).resume();
  }

  async reread({ partition, from, to }: Range): Promise<Records | undefined> {
    const segment = this.#spool.find(partition);
    if (!segment || segment.length < Number(to)) return undefined;
    const bytes = this.#spool.read(segment, Buffer.allocUnsafe(Number(to) - Number(from)), Number(from));
    return { origin: this.#origin, bytes: this.#framer.frame(bytes, UTF8, 'everything').bytes };
  }

  knows(partition: string): boolean {
    return this.#spool.find(partition) !== undefined;
  }

  checkpoint(): Promise<void> {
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
    this.#readers.discard();
    if (this.#input) leftOpen.set(this.#input, this.#spool.finish());
    if (!this.#context.readOnly) await this.checkpoint();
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
      this.#context.reportHealth('spool');
    } catch (cause) {
      this.#context.reportHealth(
        'spool',
        new Error('Cannot save standard input in the state folder', { cause }),
      );
    }
    const isFull = this.#spool.bytes > MOST_SPOOLED_BYTES;
    if (isFull && this.#context.hasAbsentReaders) {
      const waiting = `${formatSize(MOST_SPOOLED_BYTES)} wait for an appender that is switched off`;
      this.#context.reportHealth(
        'room',
        new Error(`Reading has paused: ${waiting}. Switch it on, or remove it`),
      );
    }
    if (rest.length > 0 || isFull) {
      this.#input?.pause().unshift(rest);
      this.#retry.ringWithin(rest.length > 0 ? RETRY_MS : Infinity);
    }
    this.#readers.wakeAll();
  };

  readonly #onEnd = (): void => {
    this.#hasEnded = true;
    this.#spool.finish();
    this.#readers.wakeAll();
  };

  readonly #onError = (cause: Error): void => {
    this.#context.reportHealth('input', new Error('Cannot read standard input', { cause }));
    this.#onEnd();
  };

  #read(segment: Segment, from: number, block: Buffer): Batch | undefined {
    for (
      let buffer = block;
      ;
      buffer = Buffer.allocUnsafeSlow(Math.min(buffer.length * 4, this.#framer.mostBytes))
    ) {
      let bytes = this.#spool.read(segment, buffer, from);
      const isAtEnd = bytes.length < buffer.length;
      if (from === 0) {
        from = new TextEncoding('utf-8', bytes).markLength;
        bytes = bytes.subarray(from);
        const misreading = misreadingOf(bytes, UTF8);
        if (misreading) this.#context.report('misread', `Standard input ${misreading}`);
      }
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
      return {
        partition: segment.id,
        from,
        to: from + framed.used,
        origin: this.#origin,
        bytes: framed.bytes,
      };
    }
  }
}
