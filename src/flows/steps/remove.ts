import { TEXT_SLOTS, type Entry } from '../../layout/entry.ts';
import type { Stage } from '../stage.ts';
import { fieldRemoverOf } from '../writers.ts';

/** A record always has its slots, so removing one empties it. */
export function removeStage(names: readonly string[]): Stage {
  const removers = names.map((name) => {
    const slot = TEXT_SLOTS.find((known) => known === name);
    return slot === undefined ? fieldRemoverOf(name) : (entry: Entry): void => void (entry[slot] = '');
  });
  return {
    apply(entry) {
      for (const remove of removers) remove(entry);
      return true;
    },
    reads: [],
  };
}
