import { UsageError } from '../../platform/errors.ts';
import { formatPath, isMap } from '../../platform/problems.ts';
import { partOf, type Path, type Written } from './written.ts';

/** With `rename`, the last key of the path gets that name. With `value`, it gets that value. With neither, it goes. */
export interface Change {
  readonly path: Path;
  readonly value?: unknown;
  readonly rename?: string | undefined;
}

function changed(parent: unknown, change: Change, depth: number): unknown {
  const { path, rename } = change;
  const key = path[depth]!;
  const isLast = depth === path.length - 1;
  const old = partOf(parent, key);
  const refuse = (why: string): never => {
    throw new UsageError(`${formatPath(path.slice(0, depth + 1))}: ${why}`);
  };
  if (old === undefined && (rename ?? change.value) === undefined) refuse('there is no such thing to remove');
  const value = isLast
    ? (change.value ?? (rename === undefined ? undefined : old))
    : changed(old, change, depth + 1);

  if (Array.isArray(parent)) {
    if (typeof key !== 'number' || key > parent.length) return refuse('the list has no such item');
    return parent.toSpliced(key, 1, ...(value === undefined ? [] : [value]));
  }
  const entries = Object.entries(isMap(parent) ? parent : {});
  const name = (isLast ? rename : undefined) ?? String(key);
  if (name !== String(key) && partOf(parent, name) !== undefined) refuse(`the name "${name}" is taken`);
  const at = old === undefined ? entries.length : entries.findIndex(([each]) => each === String(key));
  return Object.fromEntries(
    value === undefined ? entries.toSpliced(at, 1) : entries.toSpliced(at, 1, [name, value]),
  );
}

export function withChanges(data: Written, changes: readonly Change[]): Written {
  return changes.reduce((before, change) => changed(before, change, 0) as Written, data);
}
