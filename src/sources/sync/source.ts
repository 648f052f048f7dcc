import { loadEncoding } from '../../framing/encoding.ts';
import type { Range, Records } from '../../pipeline/batch.ts';
import type { Reader, Source, SourceContext } from '../../pipeline/source.ts';
import { openText } from '../../repository/copies.ts';
import { Cutter } from './cutter.ts';
import type { SyncSourceOptions } from './options.ts';
import { SyncReader } from './reader.ts';
import { Shelf } from './shelf.ts';

/** Reads a mirror's repository by the mirror's own record of it. It has no state of its own. */
export class SyncSource implements Source {
  readonly #options: SyncSourceOptions;
  readonly #context: SourceContext;
  readonly #cutter: Cutter;
  readonly #readers: SyncReader[] = [];
  #shelf: Shelf | undefined;

  constructor(options: SyncSourceOptions, context: SourceContext) {
    this.#options = options;
    this.#context = context;
    this.#cutter = new Cutter(options, context);
  }

  reader(wake: () => void): Reader {
    const reader = new SyncReader(this.#context, this.#cutter, wake);
    this.#readers.push(reader);
    return reader;
  }

  async start(): Promise<void> {
    await loadEncoding(this.#options.encoding);
    this.#shelf ??= new Shelf(this.#options.task, this.#context, (families) => {
      for (const reader of this.#readers) reader.consider(families);
    });
    this.#shelf.load();
    for (const reader of this.#readers) reader.attach(this.#shelf);
  }

  async reread(range: Range): Promise<Records | undefined> {
    const shelf = this.#shelf!;
    const [from, to] = [Number(range.from), Number(range.to)];
    shelf.refresh();
    const log = shelf.log(range.partition);
    if (!log || log.length < to) return undefined;
    const text = await openText(this.#context.disk, shelf.inventory.root, log.copy);
    if (!text) {
      shelf.refresh();
      return shelf.log(log.id)?.copy === log.copy ? undefined : this.reread(range);
    }
    try {
      const form = await this.#cutter.formOf({ ...log, isFinished: true }, text);
      const origin = shelf.originOf(log);
      if (from === to) return { origin, bytes: Buffer.alloc(0) };
      if (typeof form === 'string') return undefined;
      const { bytes, ends, details } = this.#cutter.again(await text.bytesAt(from, to - from), form);
      return { origin, bytes, ends, details };
    } finally {
      text.close();
    }
  }

  knows(partition: string): boolean {
    return this.#shelf!.inventory.holding(partition).length > 0;
  }

  /** The task syncs its copies and its record before the source hears of them. */
  async checkpoint(): Promise<void> {}

  async catchUp(): Promise<void> {
    this.#shelf?.refresh();
  }

  async close(): Promise<void> {
    for (const reader of this.#readers) reader.close();
    this.#shelf?.close();
  }
}
