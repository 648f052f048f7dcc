import type { Batch, Positions } from '../../pipeline/batch.ts';
import type { Lag, Reader, SourceContext } from '../../pipeline/source.ts';
import { Alarm } from '../../platform/clock.ts';
import { openText, type Text } from '../../repository/copies.ts';
import { familyOf, type Generation, holdLeftMs, isBehind, isUndecided } from '../../repository/generation.ts';
import type { Cut, Cutter, Form } from './cutter.ts';
import type { Log, Shelf } from './shelf.ts';

const RETRY_MS = 2000;
const NOT_READ = {
  archive: 'of compressed files, only gzip is read',
  binary: "it is not text in the source's encoding",
};

/** Later generations wait for one that has more on its way. */
const isComing = (each: Generation): boolean =>
  !each.isStuck && !each.isExpired && (isBehind(each) || isUndecided(each));

/** One appender's way through a repository: a batch from each family in turn, and each family's oldest first. */
export class SyncReader implements Reader {
  readonly #context: SourceContext;
  readonly #cutter: Cutter;
  readonly #wake: () => void;
  readonly #alarm: Alarm;
  #shelf: Shelf | undefined;
  #positions: Positions = new Map();
  /** The families that may have something to read, in the order of their turns. */
  readonly #ready = new Set<string>();
  /** Those that time alone may change. */
  readonly #waiting = new Set<string>();
  /** The logs that could not be read. */
  readonly #troubled = new Set<string>();
  /** They wait their turn, since a read may be under way. */
  readonly #rewinds: Log[] = [];
  /** The copy last read. Inflating is costly to resume, so a gzipped one keeps the turn until it is finished. */
  #open: { readonly copy: Generation; readonly text: Text; readonly form: Form } | undefined;

  constructor(context: SourceContext, cutter: Cutter, wake: () => void) {
    this.#context = context;
    this.#cutter = cutter;
    this.#wake = wake;
    this.#alarm = new Alarm(context.clock, () => {
      this.consider(this.#waiting);
      this.#waiting.clear();
    });
  }

  attach(shelf: Shelf): void {
    this.#shelf = shelf;
    this.consider(shelf.families());
  }

  consider(families: Iterable<string>): void {
    for (const family of families) this.#ready.add(family);
    this.#wake();
  }

  seek(positions: Positions): void {
    this.#positions = new Map(positions);
    this.consider(this.#shelf?.families() ?? []);
  }

  /** Nothing is released here: the task asks each appender what it has saved before it deletes a copy. */
  release(): void {
    const inventory = this.#shelf?.inventory;
    if (!inventory || this.#positions.size <= 2 * inventory.generations.size) return;
    for (const id of this.#positions.keys())
      if (inventory.holding(id).length === 0) this.#positions.delete(id);
  }

  async read(block: Buffer): Promise<Batch | undefined> {
    const shelf = this.#shelf;
    if (!shelf) return undefined;
    const rewind = this.#rewinds.shift();
    if (rewind) return this.#passTo(shelf, rewind, rewind.start);
    const unfinished =
      this.#open?.copy.isCompressed && (await this.#readFamily(shelf, familyOf(this.#open.copy), block));
    if (unfinished) return unfinished;
    for (const family of this.#ready) {
      this.#ready.delete(family);
      const batch = await this.#readFamily(shelf, family, block);
      if (batch) return batch;
    }
    this.#closeText();
    return undefined;
  }

  hasEnded(): boolean {
    return this.#context.once && this.#ready.size === 0;
  }

  lag(): Lag[] {
    const shelf = this.#shelf;
    return (shelf?.logs() ?? []).map((log) => ({
      name: shelf!.pathOf(log),
      bytes: Math.max(log.length - this.#positionIn(log), 0),
    }));
  }

  rewind(path: string | undefined): number {
    const logs = (this.#shelf?.logs() ?? []).filter(
      (log) => path === undefined || this.#shelf!.pathOf(log) === path,
    );
    for (const log of logs.sort((a, b) => a.copy.order - b.copy.order)) this.#rewinds.push(log);
    this.#wake();
    return logs.length;
  }

  close(): void {
    this.#alarm.cancel();
    this.#closeText();
    this.#shelf = undefined;
  }

  #positionIn({ id, start }: Log): number {
    return Number(this.#positions.get(id) ?? start);
  }

  async #readFamily(shelf: Shelf, family: string, block: Buffer): Promise<Batch | undefined> {
    for (const generation of shelf.inventory.family(family)) {
      const heldMs = holdLeftMs(generation, this.#context.clock.now());
      if (heldMs > 0) return this.#waitFor(family, heldMs);
      const log = generation.log === undefined ? undefined : shelf.log(generation.log);
      if (!log && generation.log !== undefined) this.#forgive(generation.log);
      const batch = log && this.#positionIn(log) < log.length && (await this.#readLog(shelf, log, block));
      if (batch) return batch;
      // News that came during the read may have changed the family.
      if (this.#ready.has(family) && log && shelf.log(log.id)?.copy !== log.copy) return undefined;
      if (isComing(generation)) return undefined;
    }
    return undefined;
  }

  async #readLog(shelf: Shelf, log: Log, block: Buffer): Promise<Batch | undefined> {
    const [path, position] = [shelf.pathOf(log), this.#positionIn(log)];
    let cut: Cut;
    try {
      const { text, form } = await this.#openText(shelf, log);
      this.#forgive(log.id);
      if (form === 'unsure') return undefined;
      if (typeof form === 'string') {
        if (position === log.start)
          this.#context.report('left-out', `${path} is not forwarded: ${NOT_READ[form]}.`);
        return this.#passTo(shelf, log, log.length);
      }
      cut = await this.#cutter.next(log, path, text, form, position, block);
    } catch (cause) {
      this.#closeText();
      // The task tells of a rename before it gives the old name to another file.
      shelf.refresh();
      if (shelf.log(log.id)?.copy !== log.copy) return undefined;
      this.#troubled.add(log.id);
      this.#context.reportHealth(log.id, new Error(`Cannot read ${path}`, { cause }));
      cut = { waitMs: RETRY_MS };
    }
    if ('waitMs' in cut) return this.#waitFor(familyOf(log.copy), cut.waitMs);
    const { bytes, ends, details } = cut.records;
    return { ...this.#passTo(shelf, log, cut.to), from: cut.from, bytes, ends, details };
  }

  #waitFor(family: string, ms: number): undefined {
    if (ms < Infinity) this.#waiting.add(family);
    this.#alarm.ringWithin(ms);
    return undefined;
  }

  #forgive(id: string): void {
    if (this.#troubled.delete(id)) this.#context.reportHealth(id);
  }

  #passTo(shelf: Shelf, log: Log, to: number): Batch {
    this.#positions.set(log.id, to);
    this.#ready.add(familyOf(log.copy));
    return { partition: log.id, from: to, to, origin: shelf.originOf(log), bytes: Buffer.alloc(0) };
  }

  async #openText(shelf: Shelf, log: Log): Promise<{ text: Text; form: Form }> {
    if (this.#open?.copy === log.copy) return this.#open;
    this.#closeText();
    const text = await openText(this.#context.disk, shelf.inventory.root, log.copy);
    if (!text)
      throw new Error(
        'it is missing or damaged. "skidway sync verify" says which, and "sync force" fetches it again',
      );
    this.#open = { copy: log.copy, text, form: 'unsure' };
    const form = await this.#cutter.formOf(log, text);
    this.#open = { copy: log.copy, text, form };
    return { text, form };
  }

  #closeText(): void {
    this.#open?.text.close();
    this.#open = undefined;
  }
}
