import { UsageError } from './errors.ts';

/** Something wrong in a configuration, and the keys that lead to it. */
export interface Problem {
  readonly path: PropertyKey[];
  readonly message: string;
  /** The fault is in the last key itself, not in its value. */
  readonly inKey?: boolean;
}

const MAX_LISTED = 50;

/** A path as people write it, such as `flows.errors[0].filter`. */
export function formatPath(path: readonly PropertyKey[]): string {
  return path
    .map((key) => (typeof key === 'number' ? `[${key}]` : `.${String(key)}`))
    .join('')
    .replace(/^\./, '');
}

/** One error that lists each problem on a line of its own. */
export function errorListing(problems: readonly string[]): UsageError {
  const lines = [...new Set(problems)];
  if (lines.length === 1) return new UsageError(lines[0]);
  const rest = lines.length > MAX_LISTED ? [`and ${lines.length - MAX_LISTED} more`] : [];
  return new UsageError([`${lines.length} problems:`, ...lines.slice(0, MAX_LISTED), ...rest].join('\n  '));
}

export function isMap(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}
