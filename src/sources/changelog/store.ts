import { setTimeout as sleep } from 'node:timers/promises';
import { BackgroundLoop } from '../../platform/background-loop.ts';
import type { SourceContext } from '../../pipeline/source.ts';
import type { Segment, Spool } from '../../spool/spool.ts';
import { backOffMs } from '../../platform/clock.ts';
import { Journal, type Model } from '../../storage/journal.ts';
import type { Place } from './paging.ts';

/** The places that have moved, and how much of each segment was fetched to reach them. */
interface Entry {
  readonly places: [key: string, place: Place][];
  readonly lengths: [segment: string, length: number][];
}

class Saved implements Model<Entry> {
  readonly places = new Map<string, Place>();
  lengths = new Map<string, number>();

  apply({ places, lengths }: Entry): void {
    for (const [key, place] of places) this.places.set(key, place);
    this.lengths = new Map(lengths);
  }

  snapshot(): Entry[] {
    return [{ places: [...this.places], lengths: [...this.lengths] }];
  }
}

/** Under a backlog, saves are this far apart, which makes for fewer syncs and larger batches. */
const GATHER_MS = 20;

interface Move {
  readonly key: string;
  readonly place: Place;
  readonly lines: Buffer;
}

/**
 * What was fetched, and each log's place. A change log cannot be read twice, so the two are saved as one: the spool is
 * synced, and then the journal records the places with the spool's lengths. Whatever lies past those lengths was never
 * handed on, and is fetched again. Fetching goes on during a save, and the next one takes all that has come meanwhile.
 */
export class Store {
  /** As far as was fetched, saved or not. */
  readonly places: Map<string, Place>;
  readonly #context: SourceContext;
  readonly #spool: Spool;
  readonly #onChange: () => void;
  readonly #saved = new Saved();
  readonly #journal: Journal<Entry>;
  readonly #loop: BackgroundLoop;
  readonly #unsaved: Move[] = [];
  #unsavedBytes = 0;
  #hasMoved = false;
  #durable: ReadonlyMap<string, number>;
  #saving: Promise<void> | undefined;

  constructor(context: SourceContext, spool: Spool, onChange: () => void) {
    this.#context = context;
    this.#spool = spool;
    this.#onChange = onChange;
    this.#loop = new BackgroundLoop(context.clock);
    this.#journal = new Journal(context, this.#saved);
    // The last entry of a run that was killed may not be synced.
    if (this.#journal.condition !== 'new') this.#journal.compact();
    this.places = new Map(this.#saved.places);
    this.#durable = this.#saved.lengths;
    spool.cutBack(this.#durable);
    for (const { id, length } of spool.segments) {
      const missing = (this.#durable.get(id) ?? 0) - length;
      if (missing > 0)
        context.report(
          'bytes-lost',
          `The spool in ${context.stateDir} was cut short by ${missing} bytes.`,
          missing,
        );
    }
  }

  get unsavedBytes(): number {
    return this.#unsavedBytes;
  }

  /** Whether it has stopped trying to save. */
  get isClosed(): boolean {
    return this.#loop.isOver;
  }

  /** How much of a segment would survive a power failure, and so may be handed on. */
  durableLength({ id, length }: Segment): number {
    return Math.min(this.#durable.get(id) ?? 0, length);
  }

  /** Moves that are made together are saved together. */
  move(key: string, place: Place, lines: Buffer = Buffer.alloc(0)): void {
    if (this.isClosed) return;
    this.#hasMoved = true;
    this.places.set(key, place);
    this.#unsaved.push({ key, place, lines });
    this.#unsavedBytes += lines.length;
    this.#saving ??= Promise.resolve().then(() => this.#saveAll());
  }

  /** Saves what it can without waiting for a disk to mend. The rest will be fetched again. */
  async close(): Promise<void> {
    this.#loop.end();
    await this.#saving;
    try {
      this.#spool.finish();
      // This renews the journal's backup.
      if (this.#hasMoved) this.#journal.compact();
      this.#hasMoved = false;
    } catch (error) {
      this.#context.reportHealth('stop', error);
    }
  }

  async #saveAll(): Promise<void> {
    const { reportHealth, once } = this.#context;
    for (let failures = 0; this.#unsaved.length > 0 || failures > 0; this.#onChange()) {
      try {
        await this.#save();
        failures = 0;
        reportHealth('spool');
        if (this.#unsaved.length > 0) await sleep(GATHER_MS);
      } catch (cause) {
        reportHealth('spool', new Error('Cannot save the change log in the state folder', { cause }));
        if (once) this.#loop.end();
        if (this.isClosed) break;
        await this.#loop.pause(backOffMs(++failures));
      }
    }
    this.#saving = undefined;
    this.#onChange();
  }

  async #save(): Promise<void> {
    const spool = this.#spool;
    // A batch holds one log, so each log's pages are put together.
    const moves = this.#unsaved.toSorted((a, b) => Number(a.key > b.key) - Number(a.key < b.key));
    const lines = Buffer.concat(moves.map((move) => move.lines));
    try {
      for (let rest: Buffer = lines; rest.length > 0;) rest = spool.append(rest);
      await spool.sync();
      this.#journal.record({
        places: [...new Map(moves.map(({ key, place }) => [key, place]))],
        lengths: spool.segments.map(({ id, length }) => [id, length]),
      });
    } catch (error) {
      spool.cutBack(this.#saved.lengths);
      throw error;
    }
    this.#unsaved.splice(0, moves.length);
    this.#unsavedBytes -= lines.length;
    await this.#journal.sync();
    this.#durable = this.#saved.lengths;
  }
}
