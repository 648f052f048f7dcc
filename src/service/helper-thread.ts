// A helper thread. It keeps nothing but compiled recipes, so any batch can go to any helper.
import { parentPort } from 'node:worker_threads';
import type { Recipe } from '../flows/recipe.ts';
import type { Records } from '../pipeline/batch.ts';
import type { Rendered, Renderer } from '../pipeline/rendering.ts';
import { asBuffer, serve } from '../platform/rpc.ts';

const renderers = new Map<number, Promise<Renderer>>();

const api = {
  async prepare(id: number, recipe: Recipe): Promise<void> {
    const compiling = import('../flows/recipe.ts').then(({ compileRecipe }) => compileRecipe(recipe));
    renderers.set(id, compiling);
    await compiling;
  },

  async render(id: number, records: Records, arrivalMs: number, scratch: Uint8Array): Promise<Rendered> {
    const renderer = await renderers.get(id)!;
    return renderer.render({ ...records, bytes: asBuffer(records.bytes) }, arrivalMs, asBuffer(scratch));
  },
};

export type HelperApi = typeof api;

serve(parentPort!, api);
