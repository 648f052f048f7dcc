import { describeError } from '../../platform/errors.ts';
import { isAtOrBelow } from './comparison.ts';
import type { Job } from './job.ts';
import { Refused } from './targets/connection.ts';
import { type Ownership, parentPath } from './targets/target.ts';

async function ownershipNow({ target }: Job, path: string): Promise<Ownership | undefined> {
  if (!path) return (await target.owners?.look())?.own;
  const name = path.split('/').at(-1);
  return (await target.list(parentPath(path))).find((entry) => entry.name === name)?.ownership;
}

/** Owners are compared on every run, so a change that failed or was cut short is made up for. */
export async function setOwners(job: Job, among: (path: string) => boolean): Promise<void> {
  const { target, options, comparison, survey, attempts, run } = job;
  const { owners } = target;
  if (!owners || !comparison.remote.has('')) return;
  const { own, parent } = await owners.look();
  const [owner, group] = [options.owner ?? parent?.owner, options.group ?? parent?.group];
  if (owner === undefined || group === undefined) return;

  const wrong = [...comparison.remote]
    .filter(([path, { isFolder, ownership = path ? undefined : own }]) => {
      const isPublished = (isFolder ? survey.folders : survey.files).has(path);
      return isPublished && ownership && (ownership.owner !== owner || ownership.group !== group);
    })
    .map(([path]) => path)
    .filter((path) => among(path) && !isAtOrBelow(path, comparison.untouchable));

  // An account that may not change one owner seldom may change another, so the refusals make one failure.
  const refusals: [string, Refused][] = [];
  let unknown: string | undefined;
  const change = async (path: string): Promise<void> => {
    try {
      if (!run.dryRun) await owners.change(path, { owner, group });
      // eXist passes over a user or group that it does not have, and reports success. So the first is looked at again.
      const now = path === wrong[0] && !run.dryRun ? await ownershipNow(job, path) : undefined;
      if (now && (now.owner !== owner || now.group !== group)) {
        unknown = now.owner === owner ? `group "${group}"` : `user "${owner}"`;
        return;
      }
      run.did({ kind: 'chown', path: path || './', note: `${owner}:${group}` });
    } catch (error) {
      if (!(error instanceof Refused)) throw error;
      refusals.push([path, error]);
    }
  };
  await attempts.each(wrong.slice(0, 1), change);
  if (unknown !== undefined)
    return attempts.fail('./', new Refused(`The server has no ${unknown}: create it, or correct the name`));
  await attempts.each(wrong.slice(1), change);
  if (refusals.length === 0) return;
  const [path, first] = refusals[0]!;
  const others = refusals.length > 1 ? ` and ${refusals.length - 1} more` : '';
  await attempts.fail(
    path || './',
    new Refused(
      `Cannot give it${others} to ${owner}:${group} (use a DBA's account, or set owner and group to the account's own): ${describeError(first)}`,
    ),
  );
}
