import { inParallel, Signal } from '../../platform/async.ts';
import type { AppenderContext } from '../../pipeline/appender.ts';
import { BackgroundLoop } from '../../platform/background-loop.ts';
import { digestOf } from '../failures/files.ts';
import type { Dispatcher } from './dispatcher.ts';
import type { ErrorFolders } from './error-folders.ts';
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
    const files = this.#folders.files().filter(({ key }) => wanted?.has(key) ?? true);
    for (const { key } of files) this.#requested.add(key);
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
    const requested = new Set(this.#requested);
    this.#requested.clear();
    const files = this.#folders
      .files()
      .filter(({ key }) => requested.has(key) || (isDue && this.#folders.temporary.get(key)));
    let damage: unknown;
    await inParallel(files, this.#options.agentExecutors, async (file) => {
      if (this.#loop.isOver) return;
      let pending;
      try {
        pending = this.#folders.read(file);
      } catch (error) {
        damage = error;
      }
      if (pending) await dispatcher.retry(pending);
      const isKept = pending === undefined || this.#folders.fileOf(pending.id);
      if (requested.has(file.key)) this.#context.refused.noteRetried(isKept ? 'failed' : 'delivered');
      this.progressed.notify();
    });
    this.#context.reportHealth('retry', damage);
  }
}
