import { byDepth, isAtOrBelow } from './comparison.ts';
import type { Job } from './job.ts';
import { parentPath } from './targets/target.ts';

/** Below this, losing half of a collection is ordinary editing. */
const LEAST_GUARDED_DOCUMENTS = 20;

/** What is to be removed, and why that must wait if it must. Call it before any upload adds to the collection. */
export function planRemovals(job: Job, taskName: string): { paths: string[]; objection?: string } {
  const { comparison, options, run, ledger, journal } = job;
  if (!options.removeNotInSource) return { paths: [] };
  const { remote, strays: paths } = comparison;
  const documents = ledger.heldAtDocuments ?? [...remote.values()].filter(({ isFolder }) => !isFolder).length;
  const doomed = paths.filter((path) => !remote.get(path)!.isFolder).length;
  if (documents < LEAST_GUARDED_DOCUMENTS || doomed * 2 <= documents) return { paths };
  if (ledger.heldAtDocuments === undefined) journal.record({ t: 'held', documents });
  if (run.force === 'all' || doomed <= options.allowedRemovals) return { paths };
  return {
    paths,
    objection: `${doomed} documents are not in datadir, which is more than half of the ${documents} that the collection had. If that is meant, give the task allowedRemovals: ${doomed}, or run: skidway sync force ${taskName} --all (which also sends every file again)`,
  };
}

/**
 * Some servers take `Logo.png` for `logo.png`, or one spelling of an accent for another. What they list under their
 * own spelling is then the very document that has just been written, so it stays until ours is listed beside it.
 */
export function withoutNamesakes({ comparison, survey }: Job, paths: string[]): string[] {
  const folded = (path: string): string => path.normalize().toLowerCase();
  const unlisted = [...survey.folders, ...survey.files.keys()].filter((path) => !comparison.remote.has(path));
  const namesakes = new Set(unlisted.map(folded));
  return paths.filter((path) => !isAtOrBelow(folded(path), namesakes));
}

/** The deepest go first, one by one, so a folder goes only once everything that was seen in it has. */
export async function remove(job: Job, paths: string[]): Promise<void> {
  const { comparison, attempts, target, run, ledger, journal } = job;
  const notEmptied = new Set<string>();
  for (const level of byDepth(paths).reverse()) {
    const failed = await attempts.each(
      level.filter((path) => !notEmptied.has(path)),
      async (path) => {
        const { isFolder } = comparison.remote.get(path)!;
        if (!run.dryRun) await target.remove(path, isFolder);
        comparison.remote.delete(path);
        run.did({ kind: 'remove', path: isFolder ? `${path}/` : path });
        if (!run.dryRun && !isFolder) await run.notify('FILE_DELETE', { path });
      },
    );
    for (const path of [...failed, ...level.filter((path) => notEmptied.has(path))])
      notEmptied.add(parentPath(path));
  }
  if (ledger.heldAtDocuments !== undefined) journal.record({ t: 'held', documents: undefined });
}
