// What a Delete action does to one appender's archives, found by trying its conditions on names that they can have.
import { posix } from 'node:path';
import { withDeadline } from '../../../platform/deadline.ts';
import { parseSize } from '../../../platform/units.ts';
import { javaSize, type Section } from '../java/section.ts';
import { withPlaceholders } from '../placeholders.ts';
import { type Limits, tightest } from '../rolling-file.ts';

/** Which archives a condition holds for. `unclear` is anything that our limits cannot say. */
type Verdict = 'all' | 'none' | 'unclear' | Limits;

const MATCH_DEADLINE_MS = 2000;

const isLimits = (verdict: Verdict): verdict is Limits => typeof verdict === 'object';
const above0 = (key: keyof Limits, value: number): Verdict => (value > 0 ? { [key]: value } : 'unclear');

function ageMsOf(text: string): number {
  const parts = /^P?(?:(\d+)D)?T?(?:(\d+)H)?(?:(\d+)M)?(?:(\d+(?:\.\d+)?)S)?$/i.exec(text)?.slice(1) ?? [];
  return (
    Math.ceil(parts.reduce((sum, part, at) => sum + Number(part ?? 0) * [86_400, 3600, 60, 1][at]!, 0)) * 1000
  );
}

/** Java's globs match less than a shell's: `./` and `{1..9}` stand for themselves, and `**` needs the slash after it. */
function sourceOf(glob: string): string {
  return glob.replaceAll(/\*\*?|\?|\[[^\]]*\]|\{[^{}]*\}|\\?./gs, (part) => {
    if (part === '**') return '.*';
    if (part === '*' || part === '?') return part === '*' ? '[^/]*' : '[^/]';
    if (/^\[./s.test(part)) return `(?!/)${part.replaceAll(/[\\^]/g, '\\$&').replace('[!', '[^')}`;
    if (/^\{./s.test(part)) return `(?:${part.slice(1, -1).split(',').map(sourceOf).join('|')})`;
    return RegExp.escape(part.at(-1)!);
  });
}

function byName(condition: Section, paths: readonly string[]): Verdict {
  const [glob, regex] = [condition.text('glob'), condition.text('regex')].map(
    (text) => text && withPlaceholders(text),
  );
  let count = 0;
  try {
    const pattern = glob ? new RegExp(`^${sourceOf(glob)}$`) : new RegExp(`^(?:${regex ?? '('})$`, 'u');
    withDeadline(MATCH_DEADLINE_MS, () => void (count = paths.filter((path) => pattern.test(path)).length));
  } catch {
    return 'unclear';
  }
  return count === paths.length ? 'all' : count === 0 ? 'none' : 'unclear';
}

function allOf(verdicts: readonly Verdict[]): Verdict {
  if (verdicts.includes('none')) return 'none';
  const [first = 'all', second] = verdicts.filter((verdict) => verdict !== 'all');
  return second ? 'unclear' : first;
}

function verdictOf(condition: Section, paths: readonly string[]): Verdict {
  const inner = condition.parts.map((part) => verdictOf(part, paths));
  if (condition.is('IfAll')) return inner.length > 0 ? allOf(inner) : 'none';
  if (condition.is('IfNot')) return inner[0] === 'all' ? 'none' : inner[0] === 'none' ? 'all' : 'unclear';
  if (condition.is('IfAny')) {
    if (inner.includes('all')) return 'all';
    if (inner.includes('unclear')) return 'unclear';
    return inner.some(isLimits) ? tightest(inner.filter(isLimits)) : 'none';
  }
  let own: Verdict = 'unclear';
  if (condition.is('IfFileName')) own = byName(condition, paths);
  else if (condition.is('IfLastModified')) own = above0('ageMs', ageMsOf(condition.limit('age') ?? ''));
  else if (condition.is('IfAccumulatedFileCount'))
    own = above0('files', Math.ceil(Number(condition.limit('exceeds'))));
  else if (condition.is('IfAccumulatedFileSize'))
    own = above0('bytes', parseSize(javaSize(condition.limit('exceeds') ?? '') ?? '0'));
  return allOf([own, ...inner]);
}

/** The limits that delete no more than this action did. `archives` are sample paths, with placeholders. */
export function limitsOf(action: Section, archives: readonly string[]): Limits {
  const leaveOut = (why: string): Limits => {
    action.note(`the <Delete> on line ${action.element.line} is not carried over: ${why}.`);
    return {};
  };
  if (!action.isSurely('testMode', 'false', undefined)) return leaveOut('in test mode it deletes nothing');
  const base = posix
    .join(withPlaceholders(action.text('basePath') ?? '?').replaceAll('\\', '/'), '/')
    .replace(/^\.\/$/, '');
  const depth = Number(action.limit('maxDepth') ?? 1);
  const paths = archives
    .map((path) => posix.normalize(path))
    .map((path) => (path.startsWith(base) ? path.slice(base.length) : '/'));
  if (!paths.every((path) => !/^(?:\.\.)?\//.test(path) && path.split('/').length <= depth))
    return leaveOut('its basePath and maxDepth do not seem to reach the archives');

  const sorter = action.parts.find((part) => part.is('SortByModificationTime'));
  const conditions = action.parts.filter((part) => !part.is('SortByModificationTime'));
  const verdict =
    sorter?.isSurely('recentFirst', 'true', undefined) === false
      ? 'unclear'
      : allOf(conditions.map((each) => verdictOf(each, paths)));
  if (isLimits(verdict)) return verdict;
  if (verdict === 'none') return leaveOut('it matches none of the archives');
  if (verdict === 'all') return leaveOut('it sets no limit');
  return leaveOut('maxAge, maxFiles and maxTotalSize each delete on their own, and cannot say what it does');
}
