// Which files must be sent.
import type { ListedFile } from '../../tailing/files/transport.ts';
import type { Job } from './job.ts';
import type { Known } from './ledger.ts';
import { differenceOf } from './verify.ts';

/** Some servers first list a time from memory, and later a slightly different one from their disk. */
const SERVER_TIME_SLACK_MS = 2000;

/** `send`, or what to note of a file that need not be sent, or nothing if its record is right as it is. */
async function judge(job: Job, { path, mtimeMs }: ListedFile): Promise<'send' | Known | undefined> {
  const { run, datadir, ledger, comparison } = job;
  const document = comparison.remote.get(path);
  if (run.force === 'all' || document?.isFolder !== false || ledger.owed.has(path)) return 'send';
  if (run.force === 'checksum-mismatch' && (await differenceOf(job, path))) return 'send';

  const known = ledger.known.get(path);
  const { modifiedMs = -Infinity } = document;
  if (!known && mtimeMs > modifiedMs) return 'send';
  // The server has been restored from a backup. Only its own clock is compared here.
  if (known?.serverMs !== undefined && modifiedMs < known.serverMs - SERVER_TIME_SLACK_MS) return 'send';

  const stamp = datadir.stampOf(path);
  if (stamp !== undefined && stamp === known?.stamp) return undefined;
  const hash = await datadir.hash(path, run.signal);
  if (!known) return { stamp, hash, wasSent: false, serverMs: document.modifiedMs };
  if (hash !== known.hash) return 'send';
  return stamp === known.stamp ? undefined : { ...known, stamp };
}

/** Also brings the record up to date for the files that stay as they are. */
export async function filesToSend(job: Job): Promise<string[]> {
  const paths = job.comparison.files.map(({ path }) => path);
  const toSend = new Set<string>();
  const files: [string, Known][] = [];
  await job.attempts.each(paths, async (path) => {
    const verdict = await judge(job, job.survey.files.get(path)!);
    if (verdict === 'send') toSend.add(path);
    else if (verdict) files.push([path, verdict]);
  });
  if (files.length > 0) job.journal.record({ t: 'known', files });
  return paths.filter((path) => toSend.has(path));
}
