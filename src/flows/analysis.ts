// What can be known of a flow without running it.
import { ORIGIN_NAMES, type Names } from '../layout/flow-record.ts';
import { groupsOf, userRegex } from '../regex/user-regex.ts';
import { expansionOf, type FlowProblem, type Flows } from './expand.ts';
import type { Step } from './options.ts';
import { COMBINED_NAMES, SYSLOG_NAMES } from './parsers/fixed-names.ts';
import { grokFormat } from './parsers/grok.ts';
import type { ParseOptions } from './parsers/options.ts';
import { namesIn } from './where/expression.ts';

export { expandFlow } from './expand.ts';

const ALWAYS_SET = ['message', 'timestamp', 'logger', 'thread', ...ORIGIN_NAMES];

/** Finds a broken `use`, and each step that reads what neither the source nor an earlier step can set. */
export function flowProblems(
  flows: Flows,
  name: string,
  provided: { readonly level: boolean; readonly fields: readonly string[] | 'any' },
): FlowProblem[] {
  const { placed, problems } = expansionOf(name, flows);
  if (problems.length > 0) return problems;
  const known = new Set([...ALWAYS_SET, ...(provided.level ? ['level'] : [])]);
  let anyField = provided.fields === 'any';
  if (provided.fields !== 'any') for (const field of provided.fields) known.add(field);

  for (const { step, path } of placed) {
    for (const { option, name: read } of readsOf(step)) {
      const found = [...known].some(
        (set) => read === set || (read.startsWith(`${set}.`) && !ALWAYS_SET.includes(set)),
      );
      if (found || (anyField && read !== 'level')) continue;
      problems.push({ path: [...path, ...option], message: neverSet(read, [...known]) });
    }
    const sets = namesSetBy(step);
    anyField ||= sets === 'all';
    for (const set of sets === 'all' ? ['level'] : sets) known.add(set);
  }
  return problems;
}

/** Whether records can leave these steps with a time of their own. */
export function setsTimestamp(steps: readonly Step[]): boolean {
  return steps.map(namesSetBy).some((names) => names === 'all' || names.includes('timestamp'));
}

function neverSet(name: string, known: readonly string[]): string {
  const meant = known.find((other) => other.toLowerCase() === name.toLowerCase());
  const advice =
    meant === undefined ? 'add a parse step that sets it before this one' : `did you mean "${meant}"?`;
  if (name === 'level') return `every record's level is still INFO here: ${advice}, or filter with contains`;
  return `neither the source nor an earlier step sets "${name}": ${advice}`;
}

/** The names without which a step is pointless, each with the option that gives it. */
function readsOf(step: Step): { option: string[]; name: string }[] {
  const where = (step.filter ?? step.drop)?.where;
  if (where) {
    const option = [step.filter ? 'filter' : 'drop', 'where'];
    return [...new Set(namesIn(where.expression))].map((name) => ({ option, name }));
  }
  if (step.parse) return [{ option: ['parse', 'from'], name: step.parse.from }];
  if (step.timestamp) return [{ option: ['timestamp', 'field'], name: step.timestamp.field }];
  if (step.sample) return [{ option: ['sample', 'by'], name: step.sample.by }];
  return [];
}

function namesSetBy(step: Step): Names {
  if (step.parse) return namesParsedBy(step.parse);
  if (step.timestamp) return ['timestamp'];
  if (step.set) return Object.keys(step.set);
  if (step.rename) return Object.values(step.rename);
  return step.module ? 'all' : [];
}

function namesParsedBy(options: ParseOptions): Names {
  switch (options.format) {
    case 'regex':
      return groupsOf(userRegex(options.pattern)).names;
    case 'grok':
      return grokFormat(options.pattern, options.definitions).captures.map(({ name }) => name);
    case 'csv':
      return options.columns;
    case 'syslog':
      return SYSLOG_NAMES;
    case 'combined':
      return COMBINED_NAMES;
    default:
      return 'all';
  }
}
