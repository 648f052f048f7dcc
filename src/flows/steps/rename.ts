import { readerOf } from '../../layout/entry.ts';
import type { OptionsOf } from '../options.ts';
import type { Stage, StageContext } from '../stage.ts';
import { fieldRemoverOf, replacerOf } from '../writers.ts';

/** All values are read before any is written, so two names can swap. A slot that is renamed keeps its value too. */
export function renameStage(options: OptionsOf<'rename'>, { zone }: StageContext): Stage {
  const moves = Object.entries(options).map(([from, to]) => ({
    read: readerOf(from),
    remove: fieldRemoverOf(from),
    write: replacerOf(to, zone),
  }));
  return {
    apply(entry) {
      const values = moves.map(({ read }) => read(entry));
      for (const { remove } of moves) remove(entry);
      for (let index = 0; index < moves.length; index++) {
        const value = values[index];
        if (value !== undefined) moves[index]!.write(entry, value);
      }
      return true;
    },
    reads: Object.keys(options),
  };
}
