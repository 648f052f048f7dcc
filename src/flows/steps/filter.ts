import { allOf, type FlowRecord } from '../../layout/flow-record.ts';
import { userRegex } from '../../regex/user-regex.ts';
import type { OptionsOf } from '../options.ts';
import type { Stage, StageContext } from '../stage.ts';
import type { Condition } from '../where/condition.ts';

/** The `filter` step when `keeping`, and otherwise `drop`. */
export async function filterStage(
  options: OptionsOf<'filter'>,
  keeping: boolean,
  { zone }: StageContext,
): Promise<Stage> {
  const { contains, matches, where } = options;
  const conditions: Condition[] = [];
  let required = contains;
  let linear = false;
  if (contains) {
    const test = ({ message }: FlowRecord): boolean => contains.some((text) => message.includes(text));
    conditions.push({ test, reads: ['message'], guarded: false });
  }
  if (matches !== undefined) {
    const regex = userRegex(matches);
    conditions.push({ test: (record) => regex.test(record.message), reads: ['message'], guarded: true });
    const { isLinear, requiredTexts } = await import('../../regex/syntax.ts');
    required ??= requiredTexts(regex);
    linear = where === undefined && isLinear(regex);
  }
  if (where)
    conditions.push((await import('../where/condition.ts')).compileCondition(where.expression, zone));

  const holds = conditions
    .map(({ test }) => test)
    .reduce((first, second) => (record) => first(record) && second(record));
  const exact = contains !== undefined && conditions.length === 1;
  return {
    apply: keeping ? holds : (record) => !holds(record),
    reads: allOf(conditions.map(({ reads }) => reads)),
    changes: [],
    guarded: conditions.some(({ guarded }) => guarded),
    linear,
    prefilter: required && (keeping || exact) ? { texts: required, holding: keeping, exact } : undefined,
  };
}
