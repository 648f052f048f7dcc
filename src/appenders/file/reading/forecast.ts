// What the next rolls will do, worked out by the planner that will carry them out.
import { pathOfName } from '../../../archives/catalogue-files.ts';
import { type Newcomer, planArchives } from '../archives/archive-plan.ts';
import { situationOf } from '../archives/planner.ts';
import { observeFiles } from '../archives/reconcile.ts';
import { readLedger } from '../location.ts';
import type { Settings } from '../settings.ts';
import { outputStateOf } from './inventory.ts';

export interface Deletion {
  readonly path: string;
  readonly reason: string;
}

export interface Forecast {
  /** What retention takes as soon as these options apply. */
  readonly deletesNow: Deletion[];
  /** `by` is when the time trigger ends the file, unless its size does first. */
  readonly rolls: { readonly path: string; readonly by: string | null; readonly deletes: Deletion[] }[];
}

const ROLLS_FORESEEN = 3;

export function forecast(settings: Settings, stateDir: string | undefined, nowMs: number): Forecast {
  const { naming, triggers, options } = settings;
  if (options.filePattern === undefined) return { deletesNow: [], rolls: [] };
  const { ledger, catalogue, otherNames } = outputStateOf(settings, readLedger(settings, stateDir));
  observeFiles(settings, catalogue);
  const [current] = ledger.writing.values();
  const route =
    naming.routeBy.length === 0
      ? ''
      : (current?.route ?? naming.routeBy.map((name) => `<${name}>`).join('/'));

  const doomed = new Set<string>();
  const play = (newcomers: Newcomer[], atMs: number): { path: string | undefined; deletes: Deletion[] } => {
    const { deletions, placements } = planArchives({
      ...situationOf(settings, ledger, catalogue, otherNames),
      newcomers,
      nowMs: atMs,
      reserved: () => (naming.active ? 0 : 1),
    });
    const deletes = deletions
      .map(({ record, reason }) => ({ path: pathOfName(settings.outputFolder, record.name), reason }))
      .filter(({ path }) => !doomed.has(path));
    for (const { path } of deletes) doomed.add(path);
    const name = placements.at(-1)?.name;
    return { path: name && naming.archivePath(name), deletes };
  };

  const result: Forecast = { deletesNow: play([], nowMs).deletes, rolls: [] };
  if (!triggers.periods && triggers.maxBytes === Infinity) return result;
  const newcomers: Newcomer[] = [];
  let period = triggers.periods?.from(current?.begunMs ?? nowMs);
  if (period && period.endMs <= nowMs) period = triggers.periods?.from(nowMs);
  for (let id = 0; id < ROLLS_FORESEEN; id++) {
    const dateMs = period?.dateMs ?? nowMs;
    // A file that is written straight to the pattern is named when it begins, and the first has its name already.
    const own = naming.active || id > 0 || !current ? undefined : naming.directName(current.path);
    const name =
      own ?? naming.archive.nameAt(naming.active ? dateMs : Math.max(period?.startMs ?? 0, nowMs), route);
    if (own) otherNames.push({ path: current!.path, name, isFile: true });
    newcomers.push({ id, name, route, isNumbered: own !== undefined });
    const bySize = triggers.maxBytes < Infinity;
    const { path = naming.archivePath(name), deletes } = play(
      newcomers,
      bySize || !period ? nowMs : period.endMs - 1,
    );
    result.rolls.push({ path, by: period ? new Date(period.endMs).toISOString() : null, deletes });
    if (period && !bySize) period = triggers.periods?.from(period.endMs);
  }
  return result;
}
