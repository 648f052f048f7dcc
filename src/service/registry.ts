import { join } from 'node:path';
import type { Report } from '../platform/events.ts';
import { Journal, type Model, type StatePlace } from '../storage/journal.ts';

/** A configured component, as far as it matters for finding its state. */
export interface Claimant {
  readonly kind: 'tasks' | 'sources' | 'appenders';
  readonly type: string;
  readonly name: string;
  readonly target: string;
  readonly continues?: ((earlierTarget: string) => boolean) | undefined;
}

interface Registration extends Omit<Claimant, 'continues'> {
  /** It has been missing from a configuration, so its name no longer stands for it. */
  readonly isDeleted?: true;
  /** Its folder, from the state folder. */
  readonly id: string;
}

class Registry implements Model<Registration> {
  readonly byId = new Map<string, Registration>();

  apply(registration: Registration): void {
    this.byId.set(registration.id, registration);
  }

  snapshot(): Registration[] {
    return [...this.byId.values()];
  }
}

/** State follows what a component reads or writes before it follows its name, so that a rename sends nothing again. */
const LIKENESSES: ((claimant: Claimant, known: Registration) => boolean)[] = [
  (claimant, known) => claimant.name === known.name && claimant.target === known.target,
  (claimant, known) => claimant.target === known.target,
  (claimant, known) =>
    claimant.name === known.name && !known.isDeleted && (claimant.continues?.(known.target) ?? true),
];

/** Gives each component its lasting id. Those that are switched off must claim theirs too, or another could take it. */
export function register(claimants: readonly Claimant[], place: StatePlace): Map<Claimant, string> {
  const registry = new Registry();
  const journal = new Journal({ ...place, stateDir: join(place.stateDir, 'registry') }, registry);
  const ids = new Map<Claimant, string>();
  // The last of equals is taken, so deleted ones come first.
  const free = new Set(registry.snapshot().sort((a, b) => Number(!a.isDeleted) - Number(!b.isDeleted)));
  for (const isLike of LIKENESSES) {
    for (const claimant of claimants) {
      if (ids.has(claimant)) continue;
      const known = [...free].findLast(
        (each) => each.kind === claimant.kind && each.type === claimant.type && isLike(claimant, each),
      );
      if (known && free.delete(known)) ids.set(claimant, known.id);
    }
  }
  let hasChanged = false;
  for (const claimant of claimants) {
    const id = ids.get(claimant) ?? freshId(claimant, registry);
    ids.set(claimant, id);
    const { kind, type, name, target } = claimant;
    hasChanged = update(registry, { kind, type, name, target, id }, place.report) || hasChanged;
  }
  for (const known of free.values().filter(({ isDeleted }) => !isDeleted)) {
    registry.apply({ ...known, isDeleted: true });
    hasChanged = true;
  }
  if (hasChanged) journal.compact();
  return ids;
}

function freshId({ kind, name }: Claimant, registry: Registry): string {
  const stem = `${kind}/${name.replace('/', '.').toLowerCase()}`;
  let id = stem;
  for (let copy = 2; registry.byId.has(id); copy++) id = `${stem}~${copy}`;
  return id;
}

function update(registry: Registry, registration: Registration, report: Report): boolean {
  const { id, name, target } = registration;
  const known = registry.byId.get(id);
  if (known && known.name !== name)
    report('state-adopted', `${name} carries on where ${known.name} stopped.`);
  registry.apply(registration);
  return known?.name !== name || known.target !== target || known.isDeleted === true;
}
