import type { ConfigContext } from '../../pipeline/component.ts';
import { describeError } from '../../platform/errors.ts';
import type { Problem } from '../../platform/problems.ts';
import { checkPattern } from '../../tailing/files/filter.ts';
import { isWithin } from '../../tailing/files/paths.ts';
import { addressOf, existNameProblem, ownershipProblem } from './collection-path.ts';
import type { CollectionTaskOptions } from './options.ts';

type Complain = (message: string, ...path: PropertyKey[]) => void;

function checkOptions(
  task: CollectionTaskOptions,
  accountType: string | undefined,
  complain: Complain,
): void {
  if (task.schedule.kind === 'continuous')
    complain('only a mirror runs continuously: write an interval, such as 10s', 'schedule');
  for (const key of ['filesToInclude', 'filesToExclude', 'directoriesToExclude'] as const) {
    for (const [index, pattern] of task[key].entries()) {
      try {
        checkPattern(pattern);
      } catch (error) {
        complain(describeError(error), key, index);
      }
    }
  }
  if (accountType === 'webdav') {
    for (const key of ['owner', 'group'] as const)
      if (task[key] !== undefined) complain(`WebDAV cannot set the ${key}: leave this out`, key);
  } else if (accountType === 'exist') {
    const problem = isWithin('/db', task.collection)
      ? existNameProblem(task.collection)
      : "eXist's collections are below /db: write a path such as /db/apps/site/data";
    if (problem) complain(problem, 'collection');
  }
}

/** Runs as the configuration is loaded, on all tasks of this type. A problem's path starts at its task's name. */
export async function completeCollectionTasks(
  tasks: Record<string, CollectionTaskOptions>,
  { accounts }: ConfigContext,
): Promise<{ tasks: Record<string, CollectionTaskOptions>; problems: Problem[] }> {
  const problems: Problem[] = [];
  const claims: { name: string; address: string }[] = [];
  for (const [name, task] of Object.entries(tasks)) {
    const complain: Complain = (message, ...path) => problems.push({ path: [name, ...path], message });
    const account = accounts[task.account];
    checkOptions(task, account?.type, complain);
    if (!task.enabled || (account?.type !== 'exist' && account?.type !== 'webdav')) continue;
    const address = addressOf(account, task.collection);
    // The url of a WebDAV account can itself lead part of the way into eXist.
    const inExist = /\/webdav(\/db(?:\/.*)?)$/.exec(account.url.replace(/\/+$/, '') + task.collection)?.[1];
    const problem = inExist && ownershipProblem(inExist);
    if (problem) complain(`with the account's url this is ${inExist}, which ${problem}`, 'collection');
    const rival = claims.find(
      (claim) => isWithin(claim.address, address) || isWithin(address, claim.address),
    );
    if (rival) {
      complain(
        `this overlaps the collection of the task "${rival.name}", and each would undo the other's work: give them collections side by side`,
        'collection',
      );
    }
    claims.push({ name, address });
  }
  return { tasks, problems };
}
