import { inParallel, Signal } from '../../platform/async.ts';
import type { AppenderContext } from '../appender.ts';
import { Shift } from '../shift.ts';
import type { Courier } from './courier.ts';
import type { ErrorFolders } from './error-folders.ts';
import { digestOf, type FailureFile, readFailure } from './failure-files.ts';
import type { AgentOptions } from './options.ts';

/** Offers temporary failures again at a start and at every interval, and any failure on request. */
export class Retries {
  /** Notified whenever the folders may have shrunk. */
  readonly progressed = new Signal();
  readonly #options: AgentOptions;
  readonly #folders: ErrorFolders;
  readonly #context: AppenderContext;
  readonly #shift: Shift;
  readonly #requested = new Set<string>();
  #isInRound = true;
  #fault: { readonly error: unknown } | undefined;

  constructor(options: AgentOptions, folders: ErrorFolders, context: AppenderContext) {
    this.#options = options;
    this.#folders = folders;
    this.#context = context;
    this.#shift = new Shift(context.clock);
  }

  /** It never fails: a fault goes to the appender's lane. */
  async run(courier: Courier): Promise<void> {
    const { clock, once, fail } = this.#context;
    try {
      for (let dueAt = -Infinity; !this.#shift.isOver;) {
        const isDue = clock.elapsed() >= dueAt;
        this.#isInRound = true;
        await this.#round(courier, isDue);
        this.#isInRound = false;
        this.progressed.notify();
        if (isDue) dueAt = once ? Infinity : clock.elapsed() + this.#options.temporaryErrorPollInterval;
        await this.#shift.pause(dueAt - clock.elapsed(), () => this.#requested.size > 0);
      }
    } catch (error) {
      this.#fault = { error };
      fail(error);
    }
    this.stop();
  }

  /** Returns how many records will be offered. */
  request(ids: readonly string[] | undefined): number {
    this.#folders.scan();
    const wanted = ids && new Set(ids.map(digestOf));
    const files = this.#folders.files().filter(({ idDigest }) => wanted?.has(idDigest) ?? true);
    for (const { idDigest } of files) this.#requested.add(idDigest);
    this.#shift.wake();
    return files.length;
  }

  /** Resolves when no round is under way or asked for. */
  async idle(): Promise<void> {
    await this.progressed.until(() => this.#shift.isOver || (!this.#isInRound && this.#requested.size === 0));
    this.throwIfBroken();
  }

  throwIfBroken(): void {
    if (this.#fault) throw this.#fault.error;
  }

  stop(): void {
    this.#shift.end();
    this.progressed.notify();
  }

  async #round(courier: Courier, isDue: boolean): Promise<void> {
    this.#folders.scan();
    const isWanted = ({ kind, idDigest }: FailureFile): boolean =>
      this.#requested.has(idDigest) || (isDue && kind === 'temporary');
    const files = this.#folders.files().filter(isWanted);
    let damage: unknown;
    this.#requested.clear();
    await inParallel(files, this.#options.agentExecutors, async (file) => {
      if (this.#shift.isOver) return;
      let parcel;
      try {
        parcel = readFailure(this.#folders.paths, file)?.parcel;
      } catch (error) {
        damage = error;
      }
      if (parcel) await courier.retry(parcel);
      this.progressed.notify();
    });
    this.#context.trouble('retry', damage);
  }
}
