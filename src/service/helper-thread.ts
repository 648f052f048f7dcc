// A helper thread. It keeps nothing but compiled plans, so any batch can go to any helper.
import { parentPort } from 'node:worker_threads';
import type { RenderPlan } from '../flows/render-plan.ts';
import type { Records } from '../pipeline/batch.ts';
import type { Rendered, Renderer } from '../pipeline/rendering.ts';
import { asBuffer, serve } from '../platform/rpc.ts';

const renderers = new Map<number, Promise<Renderer>>();

/** Puts `ends` last in the shared `scratch`, if they fit behind `bytes`. A copy that is sent waits long to be collected. */
function placedIn(scratch: Uint8Array, ends: Uint32Array, bytes: Buffer): Uint32Array {
  const start = (scratch.byteOffset + scratch.length - ends.byteLength) & ~3;
  const taken = bytes.buffer === scratch.buffer ? bytes.byteOffset + bytes.length : 0;
  if (start < Math.max(scratch.byteOffset, taken)) return ends;
  const shared = new Uint32Array(scratch.buffer, start, ends.length);
  shared.set(ends);
  return shared;
}

const api = {
  async prepare(id: number, plan: RenderPlan): Promise<void> {
    const compiling = import('../flows/render-plan.ts').then(({ compileRenderer }) => compileRenderer(plan));
    renderers.set(id, compiling);
    await compiling;
  },

  async render(id: number, records: Records, arrivalMs: number, scratch: Uint8Array): Promise<Rendered> {
    const renderer = await renderers.get(id)!;
    const rendered = renderer.render(
      { ...records, bytes: asBuffer(records.bytes) },
      arrivalMs,
      asBuffer(scratch),
    );
    return { ...rendered, ends: rendered.ends && placedIn(scratch, rendered.ends, rendered.bytes) };
  },
};

export type HelperApi = typeof api;

// What a `module` step throws later, from a timer or a promise, can quote a record that is not yet masked. The thread
// still ends, but its error keeps only the place.
process.once('uncaughtException', (error: unknown) => {
  const stack = error instanceof Error ? error.stack?.slice(String(error).length) : undefined;
  throw new Error(`An error was left uncaught${/ at .*/.exec(stack ?? '')?.[0] ?? ''}`);
});

serve(parentPort!, api);
