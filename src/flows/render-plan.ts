import { allOf, ORIGIN_NAMES } from '../layout/flow-record.ts';
import { compileLayout } from '../layout/layout.ts';
import { BLOCK_BYTES, LARGE_BLOCK_BYTES } from '../pipeline/batch.ts';
import type { Encoding, Renderer } from '../pipeline/rendering.ts';
import { timeZoneNamed } from '../platform/time-zone.ts';
import { blockRenderer } from './block-renderer.ts';
import { objectStages } from './objects.ts';
import type { Step } from './options.ts';
import { recordRenderer, type OutputPlan } from './record-renderer.ts';
import { prefiltered, prefiltersOf } from './prefilter.ts';
import { inSlices } from './slices.ts';
import { compileStages } from './stages.ts';

/** All that decides how records become bytes, as plain data that any thread can compile. */
export interface RenderPlan {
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

export async function compileRenderer(plan: RenderPlan): Promise<Renderer> {
  const whole = await compileToEncoding(plan);
  const setsNothing = plan.steps.every(({ filter, drop, sample, mask }) => filter ?? drop ?? sample ?? mask);
  if (!plan.encoding.takesMessages || !setsNothing) return whole;
  const bare = await compileToEncoding({ ...plan, encoding: { layout: '%m%n' } });
  return {
    ...whole,
    render: (records, arrivalMs, scratch) =>
      records.details || records.objectTimes
        ? whole.render(records, arrivalMs, scratch)
        : { ...bare.render(records, arrivalMs, scratch), isMessages: true },
  };
}

async function compileToEncoding({
  steps,
  encoding,
  timeZone,
  forwarder,
  baseDir,
}: RenderPlan): Promise<Renderer> {
  const zone = timeZoneNamed(timeZone);
  const layout = compileLayout(encoding.layout, zone);
  const form = encoding.columns && (await import('./column-form.ts')).columnForm(encoding.columns, steps);
  const wanted = allOf([
    (form ?? layout).reads,
    encoding.routeBy ?? [],
    encoding.timestamps ? ['timestamp'] : [],
  ]);
  const stages = await compileStages(steps, { wanted, zone, baseDir });
  const guarded = [layout, ...stages].some((part) => part.guarded);
  const couldRunAway = layout.guarded || stages.some((stage) => stage.guarded && !stage.linear);
  const guard = couldRunAway ? new (await import('./guard.ts')).Guard() : undefined;
  const plan: OutputPlan = { layout, encoding, thread: forwarder, guard, form };

  const byRecord = recordRenderer(stages, plan);
  const prefilters = prefiltersOf(stages);
  const byBlock = prefilters.rest.length === 0 ? blockRenderer(plan) : undefined;
  // A deadline is dear to set, and with routes each slice is one more write to each file.
  const sliceBytes = encoding.routeBy ? Infinity : guard ? BLOCK_BYTES : SLICE_BYTES;
  const bySpans =
    prefilters.rest[0]?.cutter &&
    (await import('./spans/splicer.ts')).splicingRenderer(prefilters.rest, plan, zone);
  const forLines = prefiltered(
    prefilters,
    byBlock ?? inSlices(bySpans ?? recordRenderer(prefilters.rest, plan), sliceBytes),
  );
  const withoutSteps = stages.length === 0 ? byBlock : undefined;
  const forMultiline = withoutSteps ?? inSlices(byRecord, sliceBytes);
  const onlyMessage =
    wanted !== 'all' && wanted.every((name) => name === 'message' || ORIGIN_NAMES.includes(name));
  const forDetails = (onlyMessage && withoutSteps) || byRecord;
  // Compiled at its first use, as most forwarders have no such source.
  let forObjects = onlyMessage ? withoutSteps : undefined;
  const compileForObjects = (): Renderer['render'] => {
    const render = recordRenderer(objectStages(steps, stages, { wanted, zone, baseDir }), plan);
    return inSlices(render, sliceBytes);
  };

  return {
    cost: guarded ? 'guarded' : byBlock ? 'trivial' : 'heavy',
    batchBytes:
      byBlock || prefilters.searches.length > 0
        ? LARGE_BLOCK_BYTES
        : encoding.routeBy
          ? BLOCK_BYTES
          : LARGE_BLOCK_BYTES / 2,
    render(records, arrivalMs, scratch) {
      if (records.objectTimes) return (forObjects ??= compileForObjects())(records, arrivalMs, scratch);
      const render = records.details ? forDetails : records.ends ? forMultiline : forLines;
      return render(records, arrivalMs, scratch);
    },
  };
}
