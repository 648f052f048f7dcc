import { allOf, type Names } from '../layout/flow-record.ts';
import { unrolled } from '../layout/unrolled.ts';
import type { Step } from './options.ts';
import type { Stage, StageContext } from './stage.ts';

/** Compiles from the last step back, so that each knows what is read after it. Only the steps in use are loaded. */
export async function compileStages(steps: readonly Step[], context: StageContext): Promise<Stage[]> {
  const stages: Stage[] = [];
  let wanted: Names = context.wanted;
  for (const step of steps.toReversed()) {
    const stage = await compileStage(step, { ...context, wanted });
    stages.unshift(stage);
    wanted = allOf([wanted, stage.reads]);
  }
  return stages;
}

/** Applies the stages in turn, until one leaves the record out. */
export function allStages(stages: readonly Stage[]): Stage['apply'] {
  const applies = stages.map((stage) => stage.apply);
  return unrolled(applies, (apply) => `${apply}(record)`, '&&') as Stage['apply'];
}

async function compileStage(step: Step, context: StageContext): Promise<Stage> {
  if (step.filter) return (await import('./steps/filter.ts')).filterStage(step.filter, true, context);
  if (step.drop) return (await import('./steps/filter.ts')).filterStage(step.drop, false, context);
  if (step.parse) return (await import('./steps/parse.ts')).parseStage(step.parse, context);
  if (step.timestamp) return (await import('./steps/timestamp.ts')).timestampStage(step.timestamp, context);
  if (step.set) return (await import('./steps/set.ts')).setStage(step.set, context);
  if (step.rename) return (await import('./steps/rename.ts')).renameStage(step.rename, context);
  if (step.remove) return (await import('./steps/remove.ts')).removeStage(step.remove);
  if (step.mask) return (await import('./steps/mask.ts')).maskStage(step.mask);
  if (step.sample) return (await import('./steps/sample.ts')).sampleStage(step.sample);
  if (step.module) return (await import('./steps/module.ts')).moduleStage(step.module, context);
  throw new Error(`The step "use: ${step.use}" was not expanded`);
}
