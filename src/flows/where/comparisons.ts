// The comparisons that mean more than their operator says: those of levels, and those of a quotient.
import { rankOfLevel } from '../../platform/levels.ts';
import { call, constantText, type Expression, partsOf, value } from './expression.ts';

const ORDERINGS = ['<', '<=', '>', '>='];
export const COMPARISONS = ['==', '!=', ...ORDERINGS];

/** Names that hold a level even if no step has renamed them to `level`. */
const LEVEL_NAME = /(?:^|[._@-])(?:(?:log)?level(?:_?name)?|lvl|severity(?:_?text)?)$/i;
const KEEPS_LEVEL = ['lowerAscii', 'upperAscii', 'trim', 'string'];

/** `operator` is one of `COMPARISONS`, or `in`. */
export function comparison(operator: string, left: Expression, right: Expression): Expression {
  if (operator === 'in' && isLevel(left) && isCall(right, 'list')) {
    const tests = right.args.map((item) => comparison('==', left, item));
    return tests.reduce((some, test) => call('||', some, test), value(false));
  }
  if (operator !== 'in' && (comparesLevels(operator, left, right) || comparesLevels(operator, right, left)))
    return call(operator, call('levelOrder', left, right), value(0));
  if (ORDERINGS.includes(operator)) return call(operator, left, right);
  return call(operator, truncated(left, right), truncated(right, left));
}

function isCall(part: Expression, ...names: string[]): part is Extract<Expression, { kind: 'call' }> {
  return part.kind === 'call' && names.includes(part.name);
}

function isLevel(part: Expression): boolean {
  return isCall(part, ...KEEPS_LEVEL)
    ? isLevel(part.args[0]!)
    : part.kind === 'name' && LEVEL_NAME.test(part.name);
}

/** A field such as `battery.level` may hold anything, so beside text that is no level it compares as usual. */
function comparesLevels(operator: string, part: Expression, other: Expression): boolean {
  if (!isLevel(part)) return false;
  const isSlot = partsOf(part).some((each) => each.kind === 'name' && each.name === 'level');
  const text = constantText(other);
  if (text === undefined) return isSlot;
  if (/^\s*\d+\s*$/.test(text)) return false;
  if (rankOfLevel(text) !== undefined) return true;
  if (isSlot && ORDERINGS.includes(operator))
    throw new Error(`"${text}" is not a level: write TRACE, DEBUG, INFO, NOTICE, WARN, ERROR or FATAL`);
  return false;
}

/** `status / 100 == 5` holds for 503, as in CEL. Any other quotient keeps its fraction, for `errors / total > 0.5`. */
function truncated(part: Expression, other: Expression): Expression {
  const isFractional = (each: Expression): boolean =>
    (each.kind === 'value' && each.isDouble === true) || isCall(each, 'double', 'duration');
  if (!isCall(part, '/') || isCall(other, '/') || [part, other].flatMap(partsOf).some(isFractional))
    return part;
  return call('?:', call('isWhole', other), call('wholeQuotient', ...part.args), part);
}
