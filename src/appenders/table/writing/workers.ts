import { Worker } from 'node:worker_threads';
import { builtFile } from '../../../platform/built.ts';
import type { Cancel, Clock } from '../../../platform/clock.ts';
import { Remote } from '../../../platform/rpc.ts';
import type { Sizing } from '../sizing.ts';
import type { EncoderApi } from './table-thread.ts';

const IDLE_MS = 10_000;

/** The threads that convert and encode rows. One starts when the others are busy, and all end after a quiet while. */
export class Workers {
  readonly #most: number;
  readonly #clock: Clock;
  readonly #remotes: Remote<EncoderApi>[] = [];
  #cancelEnd: Cancel | undefined;

  constructor({ workers }: Sizing, clock: Clock) {
    this.#most = workers;
    this.#clock = clock;
  }

  async call<Name extends keyof EncoderApi>(
    method: Name,
    ...job: Parameters<EncoderApi[Name]>
  ): Promise<Awaited<ReturnType<EncoderApi[Name]>>> {
    this.#cancelEnd?.();
    const remotes = this.#remotes;
    if (remotes.length < this.#most && remotes.every(({ pendingCalls }) => pendingCalls > 0)) {
      const resourceLimits = { maxYoungGenerationSizeMb: 16 };
      remotes.push(new Remote(new Worker(builtFile('table-thread.cjs'), { resourceLimits })));
    }
    const leastBusy = remotes.reduce((best, each) => (each.pendingCalls < best.pendingCalls ? each : best));
    const result = await leastBusy.call(method, ...job);
    if (remotes.length > 0 && remotes.every(({ pendingCalls }) => pendingCalls === 0)) {
      this.#cancelEnd?.();
      this.#cancelEnd = this.#clock.after(IDLE_MS, () => this.end());
    }
    return result;
  }

  end(): void {
    this.#cancelEnd?.();
    for (const { worker } of this.#remotes.splice(0)) void worker.terminate();
  }
}
