import { Alarm, backOffMs } from '../platform/clock.ts';
import { Refusal } from '../platform/errors.ts';
import type { Source, SourceContext } from './source.ts';

/** A source under supervision: one that cannot start is tried again, while the others carry on. */
export class SupervisedSource {
  /** Lasts through renames. Appenders keep their positions under it. */
  readonly id: string;
  readonly source: Source;
  readonly context: SourceContext;
  isStarted = false;
  readonly #retry: Alarm;
  #starting: Promise<void> = Promise.resolve();
  #failures = 0;

  constructor(id: string, source: Source, context: SourceContext) {
    this.id = id;
    this.source = source;
    this.context = context;
    this.#retry = new Alarm(context.clock, () => void (this.#starting = this.start().catch(() => {})));
  }

  /** Fails only with a refusal. */
  async start(): Promise<void> {
    try {
      await this.source.start();
      this.isStarted = true;
      this.context.reportHealth('start');
    } catch (error) {
      if (error instanceof Refusal && this.#failures === 0) throw error;
      this.context.reportHealth('start', error);
      if (!this.context.once) this.#retry.ringWithin(backOffMs(++this.#failures));
    }
  }

  async catchUp(deadline: AbortSignal): Promise<void> {
    if (this.isStarted)
      await this.source.catchUp(deadline).catch((error: unknown) => this.context.reportHealth('stop', error));
  }

  async close(): Promise<void> {
    await this.#starting;
    this.#retry.cancel();
    await this.source.close().catch((error: unknown) => this.context.reportHealth('stop', error));
  }
}
