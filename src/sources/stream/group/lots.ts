import { inParallel, Mutex } from '../../../platform/async.ts';
import { isRemade, type Watch } from '../watch.ts';
import { type Board, type Posted, REQUESTS_AT_ONCE } from './board.ts';
import { FRESH_LOT, type Lot } from './lot.ts';

const MOST_CONFLICTS = 5;

/** The group's lots as this member last saw them. Each has one read or edit under way at a time. */
export class Lots {
  readonly #board: Board;
  readonly #watch: Watch;
  readonly #onCreated: (filter: string) => void;
  readonly #posted = new Map<string, Posted>();
  readonly #editing = new Map<string, Mutex>();

  constructor(board: Board, watch: Watch, onCreated: (filter: string) => void) {
    this.#board = board;
    this.#watch = watch;
    this.#onCreated = onCreated;
  }

  of(filter: string): Lot {
    const lot = this.#posted.get(filter)?.lot;
    return lot && !isRemade(lot.witness, this.#watch.info) ? lot : FRESH_LOT;
  }

  rereadAll(): Promise<void> {
    return inParallel(this.#watch.filters, REQUESTS_AT_ONCE, (filter) =>
      this.#exclusively(filter, () => this.#reread(filter)),
    );
  }

  /** Changes a lot by compare-and-set. One whose outcome is unknown shows as a conflict next time, or in the next read. */
  edit(filter: string, change: (lot: Lot) => Lot): Promise<void> {
    return this.#exclusively(filter, async () => {
      for (let conflicts = 0; conflicts < MOST_CONFLICTS; conflicts++) {
        const [before, { revision = 0 } = {}] = [this.of(filter), this.#posted.get(filter)];
        const lot = change(before);
        if (JSON.stringify(lot) === JSON.stringify(before)) return;
        const replaced = await this.#board.replace(filter, lot, revision);
        if (replaced === undefined) await this.#reread(filter);
        else this.#posted.set(filter, { lot, revision: replaced });
        this.#watch.changed.notify();
        if (replaced === undefined) continue;
        if (revision === 0) this.#onCreated(filter);
        return;
      }
      throw new Error(`Other members keep changing the claims on ${filter}`);
    });
  }

  /** Resolves when the edits asked for so far are over. */
  async idle(): Promise<void> {
    await Promise.all([...this.#editing.values()].map((mutex) => mutex.run(() => Promise.resolve())));
  }

  async #reread(filter: string): Promise<void> {
    const posted = await this.#board.read(filter);
    this.#posted.set(filter, posted);
    if (!posted.lot) this.#watch.beginAtOldest(filter);
    const { quiet } = this.of(filter);
    if (quiet) this.#watch.noteQuiet(filter, quiet);
  }

  #exclusively(filter: string, work: () => Promise<void>): Promise<void> {
    const mutex = this.#editing.get(filter) ?? new Mutex();
    this.#editing.set(filter, mutex);
    return mutex.run(work);
  }
}
