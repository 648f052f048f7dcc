import { inParallel } from '../../platform/async.ts';
import type { Run } from '../task.ts';
import { Unreadable } from './datadir.ts';
import { Refused } from './targets/connection.ts';

const MOST_UNANSWERED_IN_A_ROW = 5;

/** Works through paths, several at a time. One that fails is reported and the rest carry on, while the server answers. */
export class Attempts {
  /** False once the directory could not be read or the server did not answer. A refusal leaves it true. */
  isSound = true;
  readonly #run: Run;
  readonly #width: number;
  #unanswered = 0;
  #lastCause: unknown;

  constructor(run: Run, width: number) {
    this.#run = run;
    this.#width = width;
  }

  /** Gives the paths that failed. */
  async each(paths: Iterable<string>, work: (path: string) => Promise<void>): Promise<string[]> {
    const failed: string[] = [];
    await inParallel(paths, this.#width, async (path) => {
      this.#run.signal.throwIfAborted();
      if (this.#unanswered >= MOST_UNANSWERED_IN_A_ROW)
        throw new Error('The run stops here, and the next goes on', { cause: this.#lastCause });
      try {
        await work(path);
        this.#unanswered = 0;
      } catch (error) {
        failed.push(path);
        await this.fail(path, error);
      }
    });
    return failed;
  }

  async fail(path: string, error: unknown): Promise<void> {
    this.#run.signal.throwIfAborted();
    const isOurs = error instanceof Unreadable;
    if (error instanceof Refused) this.#unanswered = 0;
    else this.isSound = false;
    if (!isOurs && !(error instanceof Refused))
      [this.#unanswered, this.#lastCause] = [this.#unanswered + 1, error];
    await this.#run.failed(isOurs ? 'read' : 'write', { path: path || undefined }, error);
  }
}
