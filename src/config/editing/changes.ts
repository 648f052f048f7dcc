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

/** Where the entries of a section are named. `*` is every key or item. */
const USES: Record<string, readonly (readonly string[])[]> = {
  sources: [['forwarders', '*', 'sources', '*']],
  flows: [
    ['forwarders', '*', 'appenders', '*', 'flow'],
    ['flows', '*', '*', 'use'],
  ],
  syncTasks: [['sources', '*', 'task']],
};

function replacedAt(value: unknown, [key, ...rest]: readonly string[], from: unknown, to: string): unknown {
  if (key === undefined) return value === from ? to : value;
  if (Array.isArray(value)) return value.map((item) => replacedAt(item, rest, from, to));
  // A list's only item may be written bare.
  if (!isMap(value)) return key === '*' ? replacedAt(value, rest, from, to) : value;
  return Object.fromEntries(
    Object.entries(value).map(([name, each]) => [
      name,
      key === '*' || key === name ? replacedAt(each, rest, from, to) : each,
    ]),
  );
}

function withUsesRenamed(data: unknown, { path, rename }: Change): unknown {
  const section = String(path[0]);
  if (rename === undefined || path.length !== 2 || !Object.hasOwn(USES, section)) return data;
  return USES[section]!.reduce((before, use) => replacedAt(before, use, path[1], rename), data);
}

export function withChanges(data: Written, changes: readonly Change[]): Written {
  return changes.reduce(
    (before, change) => withUsesRenamed(changed(before, change, 0), change) as Written,
    data,
  );
}
