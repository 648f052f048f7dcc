import { availableParallelism } from 'node:os';
import { setFlagsFromString } from 'node:v8';
import { Worker } from 'node:worker_threads';
import { planWithHeader } from '../flows/headers.ts';
import { compileRenderer, type RenderPlan } from '../flows/render-plan.ts';
import { BLOCK_BYTES, type Records } from '../pipeline/batch.ts';
import type { AsyncRenderer, Rendered } from '../pipeline/rendering.ts';
import { Signal } from '../platform/async.ts';
import { builtFile } from '../platform/built.ts';
import { Alarm, systemClock } from '../platform/clock.ts';
import { asBuffer, Remote } from '../platform/rpc.ts';
import type { HelperApi } from './helper-thread.ts';

/** One data thread cannot feed more than this. */
const MOST_HELPERS = Math.min(availableParallelism(), 6);
/** One to work on and two to follow, so that a helper never waits for the data thread. */
const JOBS_PER_HELPER = 3;
const IDLE_MS = 10_000;

interface Helper {
  readonly remote: Remote<HelperApi>;
  /** The plans that it has been sent, and whether it has compiled them. */
  readonly plans: Map<number, boolean>;
}

/** Threads that start when there is a backlog, and end when there has been none for a while. */
export class Helpers {
  readonly #helpers = new Set<Helper>();
  readonly #jobEnded = new Signal();
  readonly #idle = new Alarm(systemClock, () => this.#retire());
  #nextPlanId = 0;
  #jobs = 0;
  #wasBusy = false;
  /** Guarded work always needs a helper, and should not wait for one to start. */
  #keepsOne = false;

  /** Records with a header need a renderer of their own, which is compiled when the first of them comes. */
  async rendererFor(plan: RenderPlan): Promise<AsyncRenderer> {
    const plain = await this.#compile(plan);
    let parsing: Promise<AsyncRenderer> | undefined;
    let dearest = plain;
    return {
      batchBytes: plain.batchBytes,
      get isParallel() {
        return dearest.isParallel;
      },
      hasRoom: () => dearest.hasRoom(),
      room: () => dearest.room(),
      render: (records, arrivalMs, scratch) =>
        records.header === undefined
          ? plain.render(records, arrivalMs, scratch)
          : (parsing ??= this.#compile(planWithHeader(plan, records.header))).then((renderer) =>
              (dearest = renderer).render(records, arrivalMs, scratch),
            ),
    };
  }

  async #compile(plan: RenderPlan): Promise<AsyncRenderer> {
    const renderer = await compileRenderer(plan);
    const id = this.#nextPlanId++;
    const isParallel = renderer.cost !== 'trivial';
    const hasRoom = (): boolean => !isParallel || this.#jobs < MOST_HELPERS * JOBS_PER_HELPER;
    if (renderer.cost === 'guarded') {
      this.#keepsOne = true;
      this.#leastBusy(id, plan, false);
    }
    return {
      batchBytes: renderer.batchBytes,
      isParallel,
      hasRoom,
      room: () => this.#jobEnded.until(hasRoom),
      render: async (records, arrivalMs, scratch) => {
        const isBacklog = records.bytes.length >= BLOCK_BYTES / 4;
        if (renderer.cost === 'guarded' || (renderer.cost === 'heavy' && isBacklog && MOST_HELPERS > 1)) {
          const helper = this.#leastBusy(id, plan, isBacklog);
          if (renderer.cost === 'guarded' || helper.plans.get(id))
            return this.#render(helper, id, records, arrivalMs, scratch);
        }
        return renderer.render(records, arrivalMs, scratch);
      },
    };
  }

  close(): void {
    this.#idle.cancel();
    for (const helper of this.#helpers) this.#end(helper);
  }

  async #render(
    helper: Helper,
    id: number,
    records: Records,
    arrivalMs: number,
    scratch: Buffer,
  ): Promise<Rendered> {
    const { origin, bytes, ends, details, objectTimes } = records;
    this.#jobs += 1;
    this.#noteWork();
    try {
      const rendered = await helper.remote.call(
        'render',
        id,
        { origin, bytes, ends, details, objectTimes },
        arrivalMs,
        scratch,
      );
      return { ...rendered, bytes: asBuffer(rendered.bytes) };
    } finally {
      this.#jobs -= 1;
      this.#jobEnded.notify();
    }
  }

  /** Prefers a helper that is ready for the plan, and readies others meanwhile. */
  #leastBusy(id: number, plan: RenderPlan, isBacklog: boolean): Helper {
    while (this.#helpers.size < (isBacklog ? MOST_HELPERS : 1)) this.#start();
    let [best, bestLoad] = [undefined as Helper | undefined, Infinity];
    for (const helper of this.#helpers) {
      if (!helper.plans.has(id)) {
        helper.plans.set(id, false);
        // If it cannot be compiled there, the first batch that is sent says why.
        helper.remote.call('prepare', id, plan).then(
          () => helper.plans.set(id, true),
          () => {},
        );
      }
      const load = helper.remote.pendingCalls + (helper.plans.get(id) ? 0 : JOBS_PER_HELPER);
      if (load < bestLoad) [best, bestLoad] = [helper, load];
    }
    return best!;
  }

  #start(): Helper {
    // With every core busy, a collection that waits for other threads to join in takes longer than one that does not.
    setFlagsFromString('--no-parallel-scavenge');
    const worker = new Worker(builtFile('helper-thread.cjs'), {
      resourceLimits: { maxYoungGenerationSizeMb: 16 },
    });
    const helper = { remote: new Remote<HelperApi>(worker), plans: new Map<number, boolean>() };
    worker.on('exit', () => this.#helpers.delete(helper));
    this.#helpers.add(helper);
    this.#noteWork();
    return helper;
  }

  #end(helper: Helper): void {
    this.#helpers.delete(helper);
    void helper.remote.worker.terminate();
  }

  #noteWork(): void {
    this.#wasBusy = true;
    this.#idle.ringWithin(IDLE_MS);
  }

  #retire(): void {
    const isBusy = this.#wasBusy || [...this.#helpers].some(({ remote }) => remote.pendingCalls > 0);
    this.#wasBusy = false;
    if (isBusy) return this.#idle.ringWithin(IDLE_MS);
    for (const helper of [...this.#helpers].slice(this.#keepsOne ? 1 : 0)) this.#end(helper);
  }
}
