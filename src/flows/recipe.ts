import { allOf, ORIGIN_NAMES } from '../layout/entry.ts';
import { compileLayout } from '../layout/layout.ts';
import { BLOCK_BYTES, LARGE_BLOCK_BYTES } from '../pipeline/batch.ts';
import type { Encoding, Renderer } from '../pipeline/rendering.ts';
import { timeZoneNamed } from '../platform/time-zone.ts';
import { blockRenderer } from './block-renderer.ts';
import type { Step } from './options.ts';
import { recordRenderer, type Plan } from './record-renderer.ts';
import { sifted, siftingOf } from './sifting.ts';
import { inSlices } from './slices.ts';
import { compileStages } from './stages.ts';

/** All that decides how records become bytes, as plain data that any thread can compile. */
export interface Recipe {
  /** With `use` already expanded. */
  readonly steps: readonly Step[];
  readonly encoding: Encoding;
  readonly timeZone: string | undefined;
  /** The default `thread` of a record. */
  readonly forwarder: string;
  /** Where the paths of `module` steps start. */
  readonly baseDir: string;
}

const SLICE_BYTES = 64 * 1024;

export async function compileRecipe({
  steps,
  encoding,
  timeZone,
  forwarder,
  baseDir,
}: Recipe): Promise<Renderer> {
  const zone = timeZoneNamed(timeZone);
  const layout = compileLayout(encoding.layout, zone);
  const wanted = allOf([layout.reads, encoding.routeBy ?? [], encoding.timestamps ? ['timestamp'] : []]);
  const stages = await compileStages(steps, { wanted, zone, baseDir });
  const guarded = [layout, ...stages].some((part) => part.guarded);
  const couldRunAway = layout.guarded || stages.some((stage) => stage.guarded && !stage.linear);
  const guard = couldRunAway ? new (await import('./guard.ts')).Guard() : undefined;
  const plan: Plan = { layout, encoding, thread: forwarder, guard };

  const byRecord = recordRenderer(stages, plan);
  const sifting = siftingOf(stages);
  const byBlock = sifting.rest.length === 0 ? blockRenderer(plan) : undefined;
  // A deadline is dear to set, and with routes each slice is one more write to each file.
  const sliceBytes = encoding.routeBy ? Infinity : guard ? BLOCK_BYTES : SLICE_BYTES;
  const forLines = sifted(sifting, byBlock ?? inSlices(recordRenderer(sifting.rest, plan), sliceBytes));
  const forMultiline = (stages.length === 0 && byBlock) || byRecord;
  const onlyMessage =
    wanted !== 'all' && wanted.every((name) => name === 'message' || ORIGIN_NAMES.includes(name));
  const forDetails = onlyMessage ? forMultiline : byRecord;

  return {
    cost: guarded ? 'guarded' : byBlock ? 'trivial' : 'heavy',
    batchBytes:
      byBlock || sifting.searches.length > 0
        ? LARGE_BLOCK_BYTES
        : encoding.routeBy
          ? BLOCK_BYTES
          : LARGE_BLOCK_BYTES / 2,
    render(records, arrivalMs, scratch) {
      const render = records.details ? forDetails : records.ends ? forMultiline : forLines;
      return render(records, arrivalMs, scratch);
    },
  };
}
