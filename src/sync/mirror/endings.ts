// What follows when a listing shows that a generation has stopped changing, or is still gone.
import { plainContent } from '../../tailing/content.ts';
import { compare, type Content } from '../../tailing/fingerprint.ts';
import { holdingFile, O_RDWR, statOf } from '../../storage/disk.ts';
import { formatSize } from '../../platform/units.ts';
import { PLAINLY } from '../../repository/copies.ts';
import {
  familyOf,
  type Generation,
  hasWholeCopy,
  isBehind,
  isGone,
  isRotated,
  isUndecided,
  textOf,
} from '../../repository/generation.ts';
import { BEYOND_SKEW_MS, ROTATED_QUIET_MS, SECOND_LOOK_MS } from './patience.ts';
import type { Repository } from './repository.ts';
import { isBlank } from './sighting.ts';
import type { Visit } from './visit.ts';

/** `listedAt` is when the listing was asked for: only what was so by then has been seen to last. */
export async function noteEndings(
  visit: Visit,
  listedAt: number,
  unsettled: ReadonlySet<string>,
): Promise<void> {
  const { repository, options, run, node, context } = visit.session;
  const all = visit.generations();
  // A file that is gone may be about to turn up, compressed, with more of its text.
  const isAnythingComing = all.some(
    (each) => (isUndecided(each) && !each.isStuck) || (isBlank(each) && isBehind(each) && !each.isStuck),
  );
  const gzipsUnderWay = new Set(all.filter((each) => each.isCompressed && isUndecided(each)).map(familyOf));
  const isDue = (dueAt: number, isNeeded: boolean): boolean => {
    if (listedAt < dueAt) visit.patience.lookAgain(dueAt - context.clock.now() + 1, isNeeded);
    return listedAt >= dueAt;
  };
  const hasFinished = (each: Generation): boolean => {
    if (each.isFinished || unsettled.has(each.id)) return false;
    if (isGone(each)) {
      const waitMs = each.endsMidLine ? ROTATED_QUIET_MS : SECOND_LOOK_MS;
      return !isAnythingComing && !gzipsUnderWay.has(familyOf(each)) && isDue(each.goneAt! + waitMs, true);
    }
    if (!each.endsMidLine || isBehind(each)) return false;
    if (listedAt - each.mtimeMs > BEYOND_SKEW_MS + options.partialLineWait) return true;
    const waitMs = Math.min(options.partialLineWait, isRotated(each) ? ROTATED_QUIET_MS : Infinity);
    return isDue(each.changedAt + waitMs, waitMs <= ROTATED_QUIET_MS);
  };
  const finished = all.filter(hasFinished);
  for (const each of finished.filter(isGone)) await takeLeave(visit, each);
  repository.amend(finished, () => ({ isFinished: true }));

  if (!options.notifications?.rules.some(({ types }) => types.includes('FILE_COMPLETED'))) return;
  const completed = all.filter(
    (each) =>
      !each.isAnnounced &&
      !unsettled.has(each.id) &&
      hasWholeCopy(each) &&
      each.length >= each.size &&
      isDue(Math.min(each.changedAt, each.mtimeMs) + visit.directory.markCompletedTime, false),
  );
  for (const each of completed) {
    visit.session.signal.throwIfAborted();
    await run.notify('FILE_COMPLETED', { node: node.name, path: repository.pathOf(each.stored!) });
    repository.amend([each], () => ({ isAnnounced: true }));
  }
}

/** A crash can have left bytes that were never committed, and that nothing can vouch for once the source is lost. */
export async function dropUncommitted(repository: Repository, generation: Generation): Promise<void> {
  const [{ disk }, { stored, length, size, fingerprint }] = [repository, generation];
  const copy = stored && repository.pathOf(stored);
  if (!copy || length >= size || (statOf(copy)?.size ?? 0) <= length) return;
  await holdingFile(disk, disk.open(copy, O_RDWR | PLAINLY), async (fd) => {
    const whole = plainContent(disk, () => fd);
    const committed: Content = {
      bytesAt: async (at, count) => (await whole.bytesAt(at, count)).subarray(0, Math.max(length - at, 0)),
    };
    // Whatever else has its name by now is not ours to cut.
    if ((await compare(fingerprint, committed)) !== 'different') disk.truncate(fd, length);
  });
}

async function takeLeave(visit: Visit, gone: Generation): Promise<void> {
  const { repository, context, run } = visit.session;
  const copy = gone.stored && repository.pathOf(gone.stored);
  await dropUncommitted(repository, gone);
  const heirs =
    gone.log === undefined
      ? []
      : repository.inventory.holding(gone.log).filter((each) => each.id !== gone.id);
  const kept = Math.max(gone.length, ...heirs.map((each) => textOf(each).offset));
  if (kept < gone.size && !gone.isExpired && !(gone.isCompressed && heirs.length > 0)) {
    const message = `${visit.describe(gone.path)} went before its last ${formatSize(gone.size - kept)} had been copied.`;
    context.report('bytes-lost', message, gone.size - kept);
  }
  if (heirs.some((each) => !isGone(each))) return;
  const successor = repository.inventory
    .family(familyOf(gone))
    .find((each) => !isGone(each) && each.path === gone.path);
  if (successor && !isRotated(gone) && gone.inode !== 0 && successor.inode === gone.inode) {
    const fate = copy ? ` What had been copied is kept as ${copy}.` : '';
    context.report(
      'source-truncated',
      `${visit.describe(gone.path)} was emptied or rewritten, with no copy of it in reach.${fate}`,
    );
  }
  await run.notify('FILE_DELETE', visit.subject(gone.path));
}
