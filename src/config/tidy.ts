// Makes data as people type it into data as the schemas expect it.
import type { Issue } from './issues.ts';
import { isPathOption, meantPath } from './paths.ts';
import { isMap, type Problem } from '../platform/problems.ts';

const MAX_DEPTH = 32;
const MAX_VALUES = 500_000;

const BOOLEANS = new Map([
  ...['true', 'yes', 'on'].map((word) => [word, true] as const),
  ...['false', 'no', 'off'].map((word) => [word, false] as const),
]);

/** In a flow, a test and a plug-in's options, an empty value is a value. Unsetting `drop`'s condition would drop all. */
const keepsEmpty = (path: PropertyKey[]): boolean =>
  path.length > 1 &&
  (path[0] === 'flows' ||
    (path[0] === 'tests' && path.length > 3) ||
    (path[4] === 'options' && path.length > 5));

const classOf = (value: object): string => Object.prototype.toString.call(value).slice(8, -1);

const isComponentType = (path: PropertyKey[]): boolean =>
  path.at(-1) === 'type' &&
  (path.includes('notifications') || path.length === (path[0] === 'forwarders' ? 5 : 3));

/**
 * A copy that shares nothing, in which empty values are unset. Their keys stay, so that a misspelt one is still
 * reported. If there are problems, the copy is incomplete.
 */
export function tidy(data: unknown): { data: unknown; problems: Problem[] } {
  const problems: Problem[] = [];
  let count = 0;

  function copy(value: unknown, path: PropertyKey[]): unknown {
    if (count > MAX_VALUES) return undefined;
    if (++count > MAX_VALUES)
      problems.push({ path: [], message: `there are more than ${MAX_VALUES} values` });
    if (path.at(-1) === '__proto__') problems.push({ path, message: 'this name is reserved', inKey: true });
    else if (path.length > MAX_DEPTH)
      problems.push({ path, message: `nested more than ${MAX_DEPTH} levels deep` });
    // A bare `console:` asks for one with its defaults.
    else if (value === null && path.length === 1 && path[0] === 'console') return {};
    else if (isComponentType(path) && typeof value === 'string') return value.trim().toLowerCase();
    else if (typeof value === 'string' && isPathOption(path)) return meantPath(value) || undefined;
    else if (Array.isArray(value)) return value.map((item, index) => copy(item, [...path, index]));
    // A program can pass a promise or a RegExp, which would be taken for a map with no keys.
    else if (isMap(value) && classOf(value) !== 'Object')
      problems.push({ path, message: `a ${classOf(value)} cannot stand here: give plain data` });
    else if (isMap(value)) {
      return Object.fromEntries(
        Object.entries(value).map(([key, item]) => [key, copy(item, [...path, key])]),
      );
    } else if ((value !== '' && value !== null) || keepsEmpty(path)) return value;
    return undefined;
  }

  return { data: copy(data, []), problems };
}

function converted(value: unknown, expected: string): unknown {
  if (typeof value === 'number' || typeof value === 'boolean')
    return expected === 'string' ? String(value) : undefined;
  if (typeof value !== 'string') return undefined;
  const word = value.trim().toLowerCase();
  if (expected === 'boolean') return BOOLEANS.get(word);
  return expected === 'number' && /^[+-]?(?:\d+\.?\d*|\.\d+)$/.test(word) ? Number(word) : undefined;
}

/**
 * References and flags give only text, and YAML takes `404` for a number. If `issue` is about such a value, this
 * converts it in place to the kind that the schema wants, and says so.
 */
export function convertAt(data: unknown, issue: Issue): boolean {
  if (issue.code !== 'invalid_type') return false;
  let parent = data;
  for (const key of issue.path) {
    if (typeof parent !== 'object' || parent === null) return false;
    // The path runs on past a list's only item when that is written bare, so the first convertible value is it.
    const value = converted(Reflect.get(parent, key), issue.expected);
    if (value !== undefined) return Reflect.set(parent, key, value);
    parent = Reflect.get(parent, key);
  }
  return false;
}
