// Fetching a generation again. It keeps its id, so forwarders neither repeat nor miss any of it.
import { lstatSync } from 'node:fs';
import { plainContent } from '../../tailing/content.ts';
import { fingerprintAt } from '../../tailing/fingerprint.ts';
import { holdingFile, isTaken, O_RDONLY } from '../../storage/disk.ts';
import { type Generation, isGone } from '../../repository/generation.ts';
import { newId } from './admission.ts';
import { nameAside } from './placement.ts';
import type { Visit } from './visit.ts';

/** The generations that ought to have a copy, or had one until it expired, and have none. */
export function lackingCopies(visit: Visit): Generation[] {
  const { repository } = visit.session;
  return visit
    .generations()
    .filter(({ stored, isExpired, length, size }) =>
      stored === undefined ? isExpired : (length > 0 || size === 0) && !isTaken(repository.pathOf(stored)),
    );
}

/**
 * Sets these back to having no bytes, or to having no copy if their sources are gone. A damaged copy is kept aside, as
 * a generation of no directory, until it expires.
 */
export async function startOver(visit: Visit, generations: readonly Generation[]): Promise<void> {
  const { repository, context } = visit.session;
  const { disk, inventory } = repository;
  const relics: Generation[] = [];
  const current = generations.map(({ id }) => inventory.generations.get(id)!);
  for (const { stored, name, path, order, inode } of current) {
    const copy = stored === undefined ? undefined : repository.pathOf(stored);
    const stats = copy !== undefined && isTaken(copy) ? lstatSync(copy) : undefined;
    if (!stats?.isFile()) continue;
    const { size, mtimeMs } = stats;
    const fingerprint = await holdingFile(disk, disk.open(copy!, O_RDONLY), (fd) =>
      fingerprintAt(
        plainContent(disk, () => fd),
        size,
      ),
    );
    const [id, now] = [newId(), context.clock.now()];
    const seen = { path, size, mtimeMs, inode, goneAt: now };
    relics.push({
      id,
      directory: '',
      name,
      order,
      ...seen,
      stored,
      length: size,
      fingerprint,
      changedAt: now,
    });
  }
  const reset = (each: Generation): Generation =>
    isGone(each)
      ? { ...each, stored: undefined, isExpired: true }
      : { ...each, stored: undefined, isExpired: undefined, length: 0 };
  repository.record({ generations: [...current.map(reset), ...relics] });
  for (const { path } of current.filter(isGone))
    context.report(
      'source-vanished',
      `The copy of ${visit.describe(path)} is missing, and its source has gone.`,
    );
  const names = new Map(relics.map((each) => [each, nameAside(repository, each.stored!, each.changedAt)]));
  const failures = await repository.rename(names);
  for (const [relic, aside] of names) {
    if (failures.has(relic)) continue;
    const message = `The copy of ${visit.describe(relic.path)} is damaged, so it is fetched again. The damaged one is now ${repository.pathOf(aside)}.`;
    context.report('output-changed', message);
  }
}
