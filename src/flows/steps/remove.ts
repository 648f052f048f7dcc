import { GIVEN, TEXT_SLOTS, type FlowRecord } from '../../layout/flow-record.ts';
import type { Stage } from '../stage.ts';
import { fieldRemoverOf } from '../writers.ts';

/** A record always has its slots, so removing one empties it. A table stores a removed level, logger or thread as NULL. */
export function removeStage(names: readonly string[]): Stage {
  const removers = names.map((name) => {
    const slot = TEXT_SLOTS.find((known) => known === name);
    if (slot === undefined) return fieldRemoverOf(name);
    const stillGiven = slot === 'message' ? ~0 : ~GIVEN[slot];
    return (record: FlowRecord): void => {
      record[slot] = '';
      record.given &= stillGiven;
    };
  });
  return {
    apply(record) {
      for (const remove of removers) remove(record);
      return true;
    },
    reads: [],
    changes: names,
  };
}
