import type { Appender, AppenderContext } from '../../pipeline/appender.ts';
import { formatDuration } from '../../platform/units.ts';
import type { TableAppenderOptions } from './options.ts';
import { Unreachable } from '../../remote/unreachable.ts';

/** Counts the failures of one configured appender, each of which ends an instance, and at last allows no other. */
export class Failover {
  readonly #options: TableAppenderOptions;
  #failedAt: number[] = [];
  #finalError: Error | undefined;

  constructor(options: TableAppenderOptions) {
    this.#options = options;
  }

  guard(context: AppenderContext, make: (context: AppenderContext) => Promise<Appender>): Appender {
    let appender: Appender | undefined;
    let isOver = false;
    const note = (error: unknown): unknown => {
      if (!isOver && !(error instanceof Unreachable)) this.#count(error, context.clock.elapsed());
      isOver = true;
      return this.#finalError ?? error;
    };
    const noted = <T>(work: Promise<T>): Promise<T> =>
      work.catch((error: unknown) => Promise.reject(note(error)));
    const open = async (): ReturnType<Appender['open']> => {
      appender = await make({ ...context, fail: (error) => context.fail(note(error)) });
      return appender.open();
    };
    return {
      open: () => (this.#finalError ? Promise.reject(this.#finalError) : noted(open())),
      append: (delivery) => noted(appender!.append(delivery)),
      close: (ending) => noted(appender!.close(ending)),
      async abandon() {
        isOver = true;
        await appender?.abandon();
      },
    };
  }

  #count(cause: unknown, nowMs: number): void {
    const { failoverThreshold, failoverWindow } = this.#options;
    this.#failedAt = [...this.#failedAt.filter((ms) => nowMs - ms < failoverWindow), nowMs];
    if (this.#failedAt.length <= failoverThreshold) return;
    const often = `${this.#failedAt.length} times within ${formatDuration(failoverWindow)}`;
    this.#finalError = new Error(`It failed ${often}, so it stays failed until a reload`, { cause });
  }
}
