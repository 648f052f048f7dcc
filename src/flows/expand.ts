import type { Step } from './options.ts';

export type Flows = Readonly<Record<string, readonly Step[]>>;

export interface FlowProblem {
  /** From the root of the configuration. */
  readonly path: (string | number)[];
  readonly message: string;
}

/** A flow's steps, each with its place in the configuration, and what is wrong with any `use`. */
interface Expansion {
  readonly placed: { readonly step: Step; readonly path: FlowProblem['path'] }[];
  readonly problems: FlowProblem[];
}

const MAX_STEPS = 1000;

/** The steps of a flow, with each `use` replaced by the steps that it names. */
export function expandFlow(name: string | undefined, flows: Flows): Step[] {
  if (name === undefined) return [];
  if (!Object.hasOwn(flows, name)) throw new Error(`There is no flow "${name}"`);
  const { placed, problems } = expansionOf(name, flows);
  if (problems[0]) throw new Error(`${problems[0].path.join('.')}: ${problems[0].message}`);
  return placed.map(({ step }) => step);
}

export function expansionOf(root: string, flows: Flows): Expansion {
  const { placed, problems }: Expansion = { placed: [], problems: [] };
  let visited = 0;
  const visit = (name: string, trail: readonly string[]): void => {
    for (const [index, step] of (Object.hasOwn(flows, name) ? flows[name]! : []).entries()) {
      if (++visited > MAX_STEPS) return;
      const path = ['flows', name, index];
      const refuse = (message: string): void => void problems.push({ path: [...path, 'use'], message });
      const { use } = step;
      if (use === undefined) placed.push({ step, path });
      else if (trail.includes(use))
        refuse(`flows use each other in a circle: ${[...trail, use].join(' > ')}`);
      else if (Object.hasOwn(flows, use)) visit(use, [...trail, use]);
      else refuse(`there is no flow "${use}": use one of ${Object.keys(flows).join(', ')}`);
    }
  };
  visit(root, [root]);
  if (visited > MAX_STEPS) {
    problems.push({
      path: ['flows', root],
      message: `with the flows it uses, it has over ${MAX_STEPS} steps`,
    });
  }
  return { placed, problems };
}
