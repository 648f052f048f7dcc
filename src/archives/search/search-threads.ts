import { availableParallelism } from 'node:os';
import { Worker } from 'node:worker_threads';
import { builtFile } from '../../platform/built.ts';
import { UsageError } from '../../platform/errors.ts';
import { Remote } from '../../platform/rpc.ts';
import type { ScanRequest, Selected } from './scanner.ts';
import type { SearchApi } from './search-thread.ts';

const MOST_THREADS = Math.min(availableParallelism(), 6);
/** A block takes milliseconds, so this much processor time with none finished is a regex that has run away. */
const RUNAWAY_MS = 5000;
const WATCH_MS = 500;

interface Thread {
  readonly remote: Remote<SearchApi>;
  /** Its processor time when it was last seen to be getting on. */
  cpuMs: number;
  hasFinishedOne: boolean;
  indexing: number;
}

/** Threads that start as they are needed. In a service they run in the background. */
export class SearchThreads implements Disposable {
  readonly #isBackground: boolean;
  readonly #most: number;
  readonly #threads: Thread[] = [];
  readonly #watch = setInterval(() => void this.#stopRunaways().catch(() => {}), WATCH_MS).unref();
  #hasRunAway = false;

  constructor(isBackground: boolean, most = MOST_THREADS) {
    this.#isBackground = isBackground;
    this.#most = most;
  }

  get width(): number {
    return this.#most;
  }

  async scan(request: ScanRequest): Promise<Selected> {
    const thread = this.#leastBusy();
    try {
      return await thread.remote.call('scan', request);
    } catch (error) {
      if (!this.#hasRunAway) throw error;
      throw new UsageError(
        `The regex ${request.query.patterns.join(' or ')} ran for over ${RUNAWAY_MS / 1000} seconds on one block, and was stopped. Avoid a repeat inside a repeat, such as (a+)+.`,
      );
    } finally {
      thread.hasFinishedOne = true;
    }
  }

  async index(...args: Parameters<SearchApi['indexArchive']>): Promise<void> {
    const thread = this.#leastBusy();
    thread.indexing += 1;
    await thread.remote.call('indexArchive', ...args).finally(() => (thread.indexing -= 1));
  }

  [Symbol.dispose](): void {
    clearInterval(this.#watch);
    for (const { remote } of this.#threads) void remote.worker.terminate();
  }

  #leastBusy(): Thread {
    const threads = this.#threads;
    if (threads.length < this.#most && threads.every(({ remote }) => remote.pendingCalls > 0)) {
      const options = {
        workerData: { isBackground: this.#isBackground },
        resourceLimits: { maxYoungGenerationSizeMb: 8 },
      };
      threads.push({
        remote: new Remote(new Worker(builtFile('search-thread.cjs'), options)),
        cpuMs: 0,
        hasFinishedOne: false,
        indexing: 0,
      });
    }
    return threads.reduce((best, each) =>
      each.remote.pendingCalls < best.remote.pendingCalls ? each : best,
    );
  }

  async #stopRunaways(): Promise<void> {
    for (const thread of this.#threads) {
      const { user, system } = await thread.remote.worker.cpuUsage();
      const cpuMs = (user + system) / 1000;
      if (thread.hasFinishedOne || thread.remote.pendingCalls === thread.indexing)
        [thread.cpuMs, thread.hasFinishedOne] = [cpuMs, false];
      else if (cpuMs - thread.cpuMs > RUNAWAY_MS) this.#hasRunAway = true;
    }
    if (this.#hasRunAway) this[Symbol.dispose]();
  }
}
