import { inParallel, Signal } from '../../platform/async.ts';
import type { AppenderContext } from '../../pipeline/appender.ts';
import { BackgroundLoop } from '../../platform/background-loop.ts';
import type { Dispatcher } from './dispatcher.ts';
import type { ErrorFolders } from './error-folders.ts';
import { digestOf, type FailureFile, readFailure } from './failure-files.ts';
import type { HandlerOptions } from './options.ts';

/** Offers temporary failures again at a start and at every interval, and any failure on request. */
export class RetryScheduler {
  /** Notified whenever the folders may have shrunk. */
  readonly progressed = new Signal();
  readonly #options: HandlerOptions;
  readonly #folders: ErrorFolders;
  readonly #context: AppenderContext;
  readonly #loop: BackgroundLoop;
  readonly #requested = new Set<string>();
  #isInRound = true;
  #fault: { readonly error: unknown } | undefined;

  constructor(options: HandlerOptions, folders: ErrorFolders, context: AppenderContext) {
    this.#options = options;
    this.#folders = folders;
    this.#context = context;
    this.#loop = new BackgroundLoop(context.clock);
  }

  /** It never fails: a fault goes to the appender's lane. */
  async run(dispatcher: Dispatcher): Promise<void> {
    const { clock, once, fail } = this.#context;
    try {
      for (let dueAt = -Infinity; !this.#loop.isOver;) {
        const isDue = clock.elapsed() >= dueAt;
        this.#isInRound = true;
        await this.#round(dispatcher, isDue);
        this.#isInRound = false;
        this.progressed.notify();
        if (isDue) dueAt = once ? Infinity : clock.elapsed() + this.#options.temporaryErrorPollInterval;
        await this.#loop.pause(dueAt - clock.elapsed(), () => this.#requested.size > 0);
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
    this.#loop.wake();
    return files.length;
  }

  /** Resolves when no round is under way or asked for. */
  async idle(): Promise<void> {
    await this.progressed.until(() => this.#loop.isOver || (!this.#isInRound && this.#requested.size === 0));
    this.throwIfBroken();
  }

  throwIfBroken(): void {
    if (this.#fault) throw this.#fault.error;
  }

  stop(): void {
    this.#loop.end();
    this.progressed.notify();
  }

  async #round(dispatcher: Dispatcher, isDue: boolean): Promise<void> {
    this.#folders.scan();
    const isWanted = ({ kind, idDigest }: FailureFile): boolean =>
      this.#requested.has(idDigest) || (isDue && kind === 'temporary');
    const files = this.#folders.files().filter(isWanted);
    let damage: unknown;
    this.#requested.clear();
    await inParallel(files, this.#options.agentExecutors, async (file) => {
      if (this.#loop.isOver) return;
      let pending;
      try {
        pending = readFailure(this.#folders.paths, file)?.pending;
      } catch (error) {
        damage = error;
      }
      if (pending) await dispatcher.retry(pending);
      this.progressed.notify();
    });
    this.#context.reportHealth('retry', damage);
  }
}
