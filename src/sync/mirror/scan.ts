// One look at a directory, and all that follows from it.
import { join } from 'node:path';
import { realPathOf } from '../../storage/disk.ts';
import { formatSize } from '../../platform/units.ts';
import { familyOf, type Generation, isBehind, isGone, isUndecided } from '../../repository/generation.ts';
import { isWithin } from '../../tailing/files/paths.ts';
import type { Listing } from '../../tailing/files/transport.ts';
import type { Force } from '../task.ts';
import { compareCopies } from './checksums.ts';
import { findEchoes, reopened } from './echoes.ts';
import { noteEndings } from './endings.ts';
import { withoutGz } from './families.ts';
import { fetchAll } from './fetch.ts';
import { releaseHolds } from './holds.ts';
import { SECOND_LOOK_MS } from './patience.ts';
import { homeOf, place } from './placement.ts';
import { lackingCopies, startOver } from './repair.ts';
import { type Findings, survey } from './survey.ts';
import type { Visit } from './visit.ts';

const MOST_SURVEYS = 3;
/** How stale the recorded time of the last listing may be. It only widens the window of `timeInterval`. */
const LISTED_AT_STEP_MS = 60_000;

interface Look extends Findings {
  readonly listedAt: number;
  /** No file can have escaped it. */
  readonly isThorough: boolean;
}

/** Lists the directory and works out what has happened in it, changing nothing. */
export async function look(visit: Visit): Promise<Look> {
  const { transport, signal, context } = visit.session;
  for (let count = 1; ; count++) {
    const listedAt = context.clock.now();
    const listing = withoutOwnFiles(visit, await transport.list(visit.folder, signal));
    const findings = await survey(visit, listing);
    if (findings.isShaken && count < MOST_SURVEYS) continue;
    for (const { path, reason } of listing.unreadable) await visit.fail('read', path, reason);
    for (const { path, reason } of listing.skipped)
      visit.session.mention('left-out', `${visit.describe(path)} is left out: ${reason}.`);
    return { ...findings, listedAt, isThorough: !findings.isShaken && !visit.hasFailures };
  }
}

/** On this machine, the repository or the state folder may lie inside the directory. */
function withoutOwnFiles({ session, folder }: Visit, listing: Listing): Listing {
  if (!session.node.isLocal) return listing;
  const top = realPathOf(folder.path);
  const own = [session.repository.root, join(session.context.stateDir, '../..')]
    .map(realPathOf)
    .filter((path) => path !== top && isWithin(top, path));
  const home = realPathOf(session.repository.pathOf(session.node.home));
  if (isWithin(top, home)) own.push(home);
  if (own.length === 0) return listing;
  const files = listing.files.filter(({ path }) => !own.some((each) => isWithin(each, join(top, path))));
  return { ...listing, files };
}

export async function scan(visit: Visit, force: Force | undefined): Promise<void> {
  const { repository, run } = visit.session;
  visit.patience.beginScan();
  const findings = await look(visit);
  if (run.dryRun) return plan(visit, findings, force);
  record(visit, findings);
  releaseHolds(visit, findings);
  if (force === 'all')
    await startOver(
      visit,
      lackingCopies(visit).filter((each) => !isGone(each) || !each.isExpired),
    );
  if (force === 'checksum-mismatch') await startOver(visit, await mismatchesOf(visit, visit.generations()));
  const ripe = visit.generations().filter((each) => isUndecided(each) && !isBehind(each));

  const unsettled = new Set(findings.doubtful);
  for (let round = 0, isDone = false; round < 2 && !isDone; round++) {
    await place(visit);
    const due = visit
      .generations()
      .filter((each) => isBehind(each) && each.stored && !unsettled.has(each.id));
    const { moved, damaged } = await fetchAll(visit, due);
    for (const { id } of moved) unsettled.add(id);
    repository.amend(moved, () => ({ isUnsure: true }));
    isDone = damaged.length === 0;
    if (!isDone) await startOver(visit, damaged);
  }
  if (findings.isShaken || unsettled.size > findings.doubtful.size)
    visit.patience.lookAgain(SECOND_LOOK_MS / 10);

  if (!findings.isShaken) {
    await findEchoes(visit, ripe, unsettled);
    await noteEndings(visit, findings.listedAt, unsettled);
  }
  if (visit.generations().some((each) => isUndecided(each) && !isBehind(each) && !each.isStuck))
    visit.patience.lookAgain(SECOND_LOOK_MS / 10);
  await repository.publish();
  visit.forgive();
}

function record(visit: Visit, { changed, dropped, listedAt, isThorough }: Look): void {
  const { repository, context } = visit.session;
  const { inventory } = repository;
  const known = inventory.directories.get(visit.directory.key);
  const isStale =
    (isThorough || known?.listedAt === undefined) &&
    visit.directory.timeInterval &&
    listedAt - (known?.listedAt ?? 0) > LISTED_AT_STEP_MS;
  if (known?.path !== visit.record.path || known.node !== visit.record.node)
    visit.note({ beganAt: known?.beganAt ?? listedAt, checkedAt: known?.checkedAt ?? listedAt });
  const families = new Set(dropped.length > 0 ? changed.map(({ name }) => name) : []);
  for (const blank of dropped) {
    const { stored, size, name, path, isStuck } = blank;
    // Where no copy could be made, someone may have put one by hand.
    if (stored !== undefined && !isStuck) repository.remove(stored);
    if (size > 0 && !families.has(name) && !inventory.family(familyOf(blank)).some(isGzipOf(blank)))
      context.report(
        'source-vanished',
        `${visit.describe(path)} went before any of its ${formatSize(size)} had been copied.`,
      );
  }
  const membersOf = ({ log, id }: Generation): Generation[] =>
    log && log !== id ? inventory.holding(log) : [];
  const forgotten = new Set(dropped.map(({ id }) => id));
  const isLast = (each: Generation): boolean =>
    !families.has(each.name) && inventory.family(familyOf(each)).every(({ id }) => forgotten.has(id));
  repository.record({
    generations: [
      ...changed.map((each) => reopened(inventory.generations.get(each.id), each, membersOf(each))),
      ...dropped.filter(isLast).map((each) => traceOf(each, listedAt)),
    ],
    forgotten: [...forgotten],
  });
  if (isStale) visit.note({ listedAt });
}

const isGzipOf =
  (plain: Generation) =>
  (each: Generation): boolean =>
    each.path !== plain.path && withoutGz(each.path) === plain.path && !isGone(each);

/** A family outlives its only file, even a blank one: that may be between two names, and its rotations are wanted. */
function traceOf(blank: Generation, goneAt: number): Generation {
  const over = { goneAt, isExpired: true, isFinished: true };
  return { ...blank, ...over, log: blank.id, size: 0, stored: undefined, heldAt: undefined };
}

async function mismatchesOf(visit: Visit, generations: readonly Generation[]): Promise<Generation[]> {
  const verdicts = await compareCopies(
    visit,
    generations.filter((each) => !isGone(each)),
  );
  return verdicts.filter(({ kind }) => kind === 'mismatch').map(({ generation }) => generation);
}

/** The generations of a directory as they would be once these findings were recorded. */
export function withFindings(visit: Visit, { changed, dropped }: Findings): Generation[] {
  const all = new Map([...visit.generations(), ...changed].map((each) => [each.id, each]));
  for (const { id } of dropped) all.delete(id);
  return [...all.values()];
}

async function plan(visit: Visit, findings: Findings, force: Force | undefined): Promise<void> {
  const { repository, run } = visit.session;
  const all = withFindings(visit, findings);
  const forced = force === 'all' ? lackingCopies(visit) : force ? await mismatchesOf(visit, all) : [];
  const again = new Set(forced.map(({ id }) => id));
  const present = all.filter((each) => !isGone(each) && (!each.isExpired || again.has(each.id)));
  const homes = new Set(present.map((each) => homeOf(each, visit.directory, repository)));
  for (const { stored } of all.filter(isGone))
    if (stored && homes.has(stored))
      run.did({ kind: 'rename', path: stored, note: 'to a name with its time in it' });
  for (const each of present) {
    const home = homeOf(each, visit.directory, repository);
    const bytes = each.size - (again.has(each.id) ? 0 : each.length);
    if (each.stored && each.stored !== home)
      run.did({ kind: 'rename', path: each.stored, note: `to ${home}` });
    if (bytes <= 0 && each.stored && !again.has(each.id)) continue;
    run.expect(1, bytes);
    run.did({ kind: 'fetch', path: home, bytes });
  }
}
