// `timeToKeep`. It counts from when a copy's last bytes came, since a source's own times may be long past or wrong.
import { fstatSync } from 'node:fs';
import { usingFile } from '../../storage/disk.ts';
import { openCopy } from '../../repository/copies.ts';
import { type Generation, isBehind, isGone, isUndecided, textOf } from '../../repository/generation.ts';
import type { Run } from '../task.ts';
import type { Hub } from './visit.ts';

/** A file that has gone may turn up again, renamed or remounted. So it is remembered for `timeToKeep`, or this long. */
const LEAST_REMEMBERED_MS = 3_600_000;

export const isPastKeeping = ({ options, context }: Hub, { changedAt }: Generation): boolean =>
  context.clock.now() - changedAt >= (options.timeToKeep ?? Infinity);

/** Deletes those of these copies that are old enough and wholly forwarded. Their sources are not fetched again. */
export async function expire(hub: Hub, generations: readonly Generation[], run: Run): Promise<void> {
  const { options, context, repository } = hub;
  const [now, { disk, inventory }] = [context.clock.now(), repository];
  const old = generations.filter(
    (each) =>
      isPastKeeping(hub, each) &&
      each.stored !== undefined &&
      (each.directory === '' || !(isBehind(each) || isUndecided(each) || (isGone(each) && !each.isFinished))),
  );
  const positions = old.length > 0 ? await context.forwarded() : [];
  const isForwarded = (each: Generation): boolean =>
    each.log === undefined ||
    positions.every((saved) => Number(saved.get(each.log!) ?? each.start ?? 0) >= textOf(each).offset);

  for (const generation of old.filter(isForwarded)) {
    if (run.signal.aborted) break;
    const stored = generation.stored!;
    const subject = {
      node: inventory.directories.get(generation.directory)?.node,
      path: repository.pathOf(stored),
    };
    try {
      // Whatever else has its name by now is not ours to delete.
      const fd = await openCopy(disk, repository.root, generation);
      const isOurs = fd !== undefined && usingFile(disk, fd, () => fstatSync(fd).size === generation.length);
      if (isOurs) run.did({ kind: 'remove', path: stored, bytes: generation.length });
      if (run.dryRun) continue;
      if (isOurs) repository.remove(stored);
      repository.amend([generation], () => ({ stored: undefined, isExpired: true }));
      run.recovered(subject);
      if (!isOurs) continue;
      context.report('deleted', `Deleted ${subject.path}, which was older than timeToKeep.`);
      await run.notify('FILE_DELETE', subject);
    } catch (cause) {
      await run.failed('write', subject, new Error('Cannot delete it', { cause }));
    }
  }
  if (run.dryRun) return;
  const rememberedMs = Math.max(options.timeToKeep ?? 0, LEAST_REMEMBERED_MS);
  const forgotten = generations.filter(
    ({ stored, goneAt = now }) => stored === undefined && now - goneAt > rememberedMs,
  );
  repository.record({ forgotten: forgotten.map(({ id }) => id) });
  await repository.publish();
}
