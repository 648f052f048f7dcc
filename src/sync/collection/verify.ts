import { hashOf } from './datadir.ts';
import type { Job } from './job.ts';

/** How a document that exists differs from its file, if it does. */
export async function differenceOf(job: Job, path: string): Promise<string | undefined> {
  const { datadir, target, ledger, comparison, run } = job;
  const hash = await datadir.hash(path, run.signal);
  if (target.read) return hash === (await hashOf(await target.read(path))) ? undefined : 'the bytes differ';

  // eXist gives XML back as it serialises it and runs a query that is asked for, so the record stands in for the bytes.
  const known = ledger.known.get(path);
  if (!known?.wasSent) return 'this task has not sent it';
  if (known.hash !== hash) return 'the file has changed since it was sent';
  const isAsSent = known.serverMs === undefined || known.serverMs === comparison.remote.get(path)?.modifiedMs;
  return isAsSent ? undefined : 'it has been changed on the server';
}

export async function verify(job: Job): Promise<void> {
  const { run, comparison, attempts, survey } = job;
  const { files } = comparison;
  run.expect(
    files.length,
    files.reduce((sum, { size }) => sum + size, 0),
  );
  await attempts.each(
    files.map(({ path }) => path),
    async (path) => {
      const bytes = survey.files.get(path)!.size;
      if (comparison.remote.get(path)?.isFolder === false) {
        const note = await differenceOf(job, path);
        run.did(
          note === undefined ? { kind: 'verified', path, bytes } : { kind: 'mismatch', path, bytes, note },
        );
      } else run.did({ kind: 'missing', path, bytes });
      run.moved(bytes, job.target.read ? bytes : 0);
    },
  );
}
