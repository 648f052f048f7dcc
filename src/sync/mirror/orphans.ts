// `timeToKeep` for copies that no scan looks after: damaged ones that were set aside, and those of directories that the
// task no longer has.
import { type Generation, isBehind, isGone, isHeld, isUndecided } from '../../repository/generation.ts';
import { pathIn } from '../../tailing/files/paths.ts';
import type { Run } from '../task.ts';
import { findEchoes } from './echoes.ts';
import { dropUncommitted } from './endings.ts';
import { Patience } from './patience.ts';
import { expire, isPastKeeping } from './retention.ts';
import type { Hub } from './visit.ts';

const isOpen = (each: Generation): boolean =>
  !each.isExpired &&
  (isBehind(each) || isHeld(each) || (!each.isFinished && (isGone(each) || each.endsMidLine === true)));

/** `keys` are those of the directories that the task has. */
export async function expireOrphans(hub: Hub, keys: ReadonlySet<string>, run: Run): Promise<void> {
  const { inventory } = hub.repository;
  const removed = [...inventory.directories.keys()].filter((key) => !keys.has(key));
  for (const key of run.dryRun ? [] : removed) await stopWaiting(hub, key, run);
  await expire(
    hub,
    ['', ...removed].flatMap((key) => inventory.in(key)),
    run,
  );
}

/**
 * Ends old copies where they are, so that they can be forwarded and then expire. If their directory returns after all,
 * its files are seen to have grown, and the rest is fetched.
 */
async function stopWaiting(hub: Hub, key: string, { signal }: Run): Promise<void> {
  const { repository, context } = hub;
  const generations = (): Generation[] => repository.inventory.in(key);
  const old = (): Generation[] => generations().filter((each) => isPastKeeping(hub, each));
  const open = old().filter(isOpen);
  for (const each of open) await dropUncommitted(repository, each);
  repository.amend(open, ({ length }) => ({ size: length, isFinished: true, heldAt: undefined }));

  const { node, path: folder } = repository.inventory.directories.get(key)!;
  const scene = {
    session: { ...hub, signal },
    patience: new Patience(context.clock),
    generations,
    describe: (path: string): string => `${pathIn(folder, path)} on ${node}`,
  };
  const undecided = old().filter((each) => isUndecided(each) && !each.isExpired);
  await findEchoes(scene, undecided, new Set());
}
