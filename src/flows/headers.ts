import type { Records } from '../pipeline/batch.ts';
import type { RenderPlan } from './render-plan.ts';

/** The plan for records whose messages begin with a header: the flow as if its first step parsed that. */
export function planWithHeader(plan: RenderPlan, header: Records['header']): RenderPlan {
  if (header === undefined) return plan;
  return { ...plan, steps: [{ parse: { format: header, from: 'message', onError: 'keep' } }, ...plan.steps] };
}
