// One run: write, set owners, remove, clear the cache. A kill between any two requests leaves work that the next finds.
import { filesToSend } from './changes.ts';
import { byDepth, isAtOrBelow } from './comparison.ts';
import type { Job } from './job.ts';
import type { Known } from './ledger.ts';
import { setOwners } from './owners.ts';
import { planRemovals, remove, withoutNamesakes } from './removals.ts';
import { Refused } from './targets/connection.ts';
import { parentPath } from './targets/target.ts';

async function makeFolders({ run, target, comparison, attempts }: Job, folders: string[]): Promise<void> {
  for (const level of byDepth(folders)) {
    const failed = await attempts.each(
      level.filter((path) => !isAtOrBelow(path, comparison.untouchable)),
      async (path) => {
        if (!run.dryRun) await target.makeFolder(path);
        comparison.remote.set(path, { name: path.split('/').at(-1)!, isFolder: true });
        run.did({ kind: 'create', path: `${path || '.'}/` });
      },
    );
    for (const path of failed) comparison.untouchable.add(path);
  }
}

async function upload({ run, datadir, target, journal, survey }: Job, path: string): Promise<void> {
  if (run.dryRun) return run.did({ kind: 'upload', path, bytes: survey.files.get(path)!.size });
  const stamp = datadir.stampOf(path);
  const { hash, size } = await datadir.lend(path, (content) => target.store(path, content));
  journal.record({ t: 'known', files: [[path, { stamp, hash, wasSent: true }]] });
  run.moved(size, size);
  run.did({ kind: 'upload', path, bytes: size });
  await run.notify('FILE_COMPLETED', { path });
}

/** Afterwards the server is asked what it made of it: under which names, with which times and whose. */
async function write(job: Job, folders: string[], files: string[]): Promise<void> {
  const { run, comparison, attempts, ledger } = job;
  await makeFolders(job, folders);
  const possible = files.filter((path) => !isAtOrBelow(path, comparison.untouchable));
  await attempts.each(possible, (path) => upload(job, path));
  if (run.dryRun) return;

  const written = [
    ...folders.filter((path) => path && comparison.remote.has(path)),
    ...possible.filter((path) => !ledger.owed.has(path)),
  ];
  for (const path of written) comparison.remote.delete(path);
  const unlisted = new Set(await comparison.refresh(new Set(written.map(parentPath))));
  const message = 'The server took it, but does not list it under that name: give both the same spelling';
  for (const path of written)
    if (!comparison.remote.has(path) && !unlisted.has(parentPath(path)))
      await attempts.fail(path, new Refused(message));
}

function updateLedger({ ledger, journal, comparison: { remote }, survey, attempts }: Job): void {
  const files = [...ledger.known].flatMap(([path, known]): [string, Known][] => {
    const serverMs = remote.get(path)?.modifiedMs;
    return known.serverMs === undefined && serverMs !== undefined ? [[path, { ...known, serverMs }]] : [];
  });
  if (files.length > 0) journal.record({ t: 'known', files });
  if (!attempts.isSound) return;
  // While a document stays on the server its record does too, in case an older file comes back in its place.
  const isGone = (path: string): boolean => {
    if (remote.get(path)?.isFolder === false || survey.files.has(path)) return false;
    let folder = parentPath(path);
    while (folder && !remote.has(folder)) folder = parentPath(folder);
    return survey.folders.has(folder) || survey.files.has(folder);
  };
  const paths = [...ledger.known.keys(), ...ledger.owed].filter(isGone);
  if (paths.length > 0) journal.record({ t: 'forgotten', paths });
}

async function clearCache({ run, target, options, ledger, journal, attempts }: Job): Promise<void> {
  if (run.dryRun || !options.clearCache || !ledger.isCacheStale) return;
  try {
    await target.clearCache?.();
    journal.record({ t: 'cache', isStale: false });
  } catch (cause) {
    const message = "Cannot clear the query cache (use a DBA's account, or set clearCache: false)";
    await attempts.fail(
      options.collection,
      cause instanceof Refused ? new Refused(message, { cause }) : cause,
    );
  }
}

export async function publish(job: Job, taskName: string): Promise<void> {
  const { run, comparison, attempts, journal, ledger, survey, target, options } = job;
  const { clashes } = comparison;
  const removals = planRemovals(job, taskName);
  const folders = comparison.folders.filter((path) => !comparison.remote.get(path)?.isFolder);
  const files = await filesToSend(job);

  const owed = files.filter((path) => !ledger.owed.has(path));
  if (owed.length > 0) journal.record({ t: 'owed', paths: owed });
  const willChange = folders.length + files.length + (removals.objection ? 0 : removals.paths.length) > 0;
  if (willChange && target.clearCache && options.clearCache && !ledger.isCacheStale)
    journal.record({ t: 'cache', isStale: true });
  if (willChange) await journal.sync();
  run.expect(
    files.length,
    files.reduce((sum, path) => sum + survey.files.get(path)!.size, 0),
  );

  const writeAmong = async (among: (path: string) => boolean): Promise<void> => {
    await write(job, folders.filter(among), files.filter(among));
    await setOwners(job, among);
  };
  await writeAmong((path) => !isAtOrBelow(path, clashes));

  if (removals.objection) {
    await attempts.fail('', new Refused(`Nothing is removed: ${removals.objection}`));
  } else if (attempts.isSound) {
    await remove(job, run.dryRun ? removals.paths : withoutNamesakes(job, removals.paths));
  }

  // A file that takes a folder's place, or the reverse, is all that waits for the removals.
  for (const path of [...clashes].filter((path) => comparison.remote.has(path))) {
    const kind = comparison.remote.get(path)!.isFolder ? 'folder' : 'document';
    await attempts.fail(
      path,
      new Refused(`The server has a ${kind} of that name, which has not been removed`),
    );
    clashes.delete(path);
  }
  if (clashes.size > 0) await writeAmong((path) => isAtOrBelow(path, clashes));

  updateLedger(job);
  await clearCache(job);
  if (willChange) await journal.sync();
}
