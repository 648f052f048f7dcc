import { readerOf } from '../../layout/flow-record.ts';
import type { OptionsOf } from '../options.ts';
import type { Stage, StageContext } from '../stage.ts';
import { fieldRemoverOf, replacerOf, writingAll } from '../writers.ts';

/** All values are read before any is written, so two names can swap. A slot that is renamed keeps its value too. */
export function renameStage(options: OptionsOf<'rename'>, { zone }: StageContext): Stage {
  const moves = Object.keys(options).map((from) => ({
    read: readerOf(from),
    remove: fieldRemoverOf(from),
  }));
  const writeValues = writingAll(Object.values(options).map((to) => replacerOf(to, zone)));
  return {
    apply(record) {
      const values = moves.map(({ read }) => read(record));
      for (const { remove } of moves) remove(record);
      writeValues(record, values);
      return true;
    },
    reads: Object.keys(options),
    changes: Object.entries(options).flat(),
  };
}
