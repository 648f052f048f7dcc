// A listing is no snapshot, and a log can rotate between it and the first read. Either way an older generation can be
// found after a newer one. So a family's new generations are held back until a later listing finds nothing to add.
import {
  type Generation,
  holdLeftMs,
  isBehind,
  isGone,
  isHeld,
  isUndecided,
} from '../../repository/generation.ts';
import { SECOND_LOOK_MS } from './patience.ts';
import { isBlank } from './sighting.ts';
import type { Findings } from './survey.ts';
import type { Visit } from './visit.ts';

/** To be called once the findings are recorded, and before any of them is fetched. */
export function releaseHolds(visit: Visit, { changed, dropped, isShaken }: Findings): void {
  const { repository, context } = visit.session;
  const all = visit.generations();
  const held = all.filter(isHeld);
  if (held.length === 0) return;
  const unknown = all.filter(
    (each) => !each.isStuck && ((isBlank(each) && isBehind(each)) || isUndecided(each)),
  );
  const stirred = new Set([...unknown, ...dropped, ...changed.filter(isGone)].map(({ name }) => name));
  // An unreadable file that grows is new at every listing, and is not worth waiting for.
  for (const { name, isStuck } of dropped) if (isStuck) stirred.delete(name);
  const isFree = ({ name }: Generation): boolean => !isShaken && !stirred.has(name);
  repository.amend(held.filter(isFree), () => ({ heldAt: undefined }));
  // One whose hold has run out stays open to reordering, as it may still be waiting behind an unread one.
  if (held.some((each) => !isFree(each) && holdLeftMs(each, context.clock.now()) > 0))
    visit.patience.lookAgain(SECOND_LOOK_MS / 10);
}
