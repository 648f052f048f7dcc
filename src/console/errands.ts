import { Worker } from 'node:worker_threads';
import { builtFile } from '../platform/built.ts';
import { Remote } from '../platform/rpc.ts';
import { HttpError } from './http-error.ts';

const DEADLINE_MS = 45_000;
const IDLE_MS = 30_000;
const MOST_AT_ONCE = 64;

/**
 * A thread that lives only while it is wanted. So a large folder or configuration holds up no signal, and a draft's
 * regex or module can neither stall nor crash the service.
 */
export class Errands<Api extends Record<keyof Api, (...args: never[]) => unknown>> {
  readonly #file: string;
  #thread: Remote<Api> | undefined;
  #idle: NodeJS.Timeout | undefined;

  constructor(file: string) {
    this.#file = file;
  }

  async run<Name extends keyof Api & string>(
    errand: Name,
    ...args: Parameters<Api[Name]>
  ): Promise<Awaited<ReturnType<Api[Name]>>> {
    const thread = (this.#thread ??= this.#spawn());
    if (thread.pendingCalls >= MOST_AT_ONCE)
      throw new HttpError(429, 'Too many listings and previews are under way.');
    clearTimeout(this.#idle);
    let deadline: NodeJS.Timeout | undefined;
    const late = new Promise<never>((_, reject) => {
      deadline = setTimeout(() => {
        reject(new HttpError(504, `It was stopped, having taken ${DEADLINE_MS / 1000} seconds.`));
        this.close();
      }, DEADLINE_MS);
    });
    try {
      return await Promise.race([thread.call(errand, ...args), late]);
    } finally {
      clearTimeout(deadline);
      if (thread === this.#thread && thread.pendingCalls === 0)
        this.#idle = setTimeout(() => this.close(), IDLE_MS).unref();
    }
  }

  close(): void {
    clearTimeout(this.#idle);
    void this.#thread?.worker.terminate();
    this.#thread = undefined;
  }

  #spawn(): Remote<Api> {
    const worker = new Worker(builtFile(this.#file), {
      resourceLimits: { maxOldGenerationSizeMb: 512 },
    });
    worker.once('exit', () => {
      if (this.#thread?.worker === worker) this.#thread = undefined;
    });
    return new Remote(worker);
  }
}
