import { isMap } from '../../platform/problems.ts';

/** For each item of an edited list, its index in the old one, or undefined if it is new. Its comments go with it. */
export function originsOf(before: readonly unknown[], after: readonly unknown[]): (number | undefined)[] {
  const origins = after.map((): number | undefined => undefined);
  const unclaimed = new Set(before.keys());

  function matchBy(signOf: (item: unknown) => string | undefined): void {
    const bySign = new Map<string | undefined, number[]>();
    for (const index of [...unclaimed].toReversed()) {
      const sign = signOf(before[index]);
      if (sign !== undefined) (bySign.get(sign) ?? bySign.set(sign, []).get(sign)!).push(index);
    }
    for (const [at, item] of after.entries()) {
      const origin = (origins[at] ??= bySign.get(signOf(item))?.pop());
      if (origin !== undefined) unclaimed.delete(origin);
    }
  }
  matchBy((item) => JSON.stringify(item));
  // A step of a flow that was both moved and changed is still of its kind.
  matchBy((item) => (isMap(item) ? Object.keys(item).sort().join() : undefined));

  // What stands where another item stood is that item, changed.
  let next = 0;
  for (const at of origins.keys()) {
    if (origins[at] === undefined && unclaimed.delete(next)) origins[at] = next;
    next = (origins[at] ?? next - 1) + 1;
  }
  return origins;
}
