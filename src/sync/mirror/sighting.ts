// What it means for a generation to be seen again at its source.
import { type Generation, isGone, isRotated } from '../../repository/generation.ts';
import type { FileFacts, ListedFile } from '../../tailing/files/transport.ts';
import { COARSE_TIME_MS } from './patience.ts';

export function factsOf(
  { size, mtimeMs, inode, mode }: FileFacts,
  now: number,
): FileFacts & Pick<Generation, 'isUnsure'> {
  return {
    size,
    mtimeMs,
    inode,
    ...(mode !== undefined && { mode }),
    isUnsure: (inode === 0 && Math.abs(now - mtimeMs) < COARSE_TIME_MS) || undefined,
  };
}

export function looksUnchanged(known: Generation, { size, mtimeMs, inode }: FileFacts): boolean {
  return known.size === size && known.mtimeMs === mtimeMs && known.inode === inode && !known.isUnsure;
}

/** Nothing has been copied of it, so there is nothing to know it by and nothing to lose. */
export const isBlank = ({ length, fingerprint }: Generation): boolean =>
  length === 0 && fingerprint.offset === 0;

export function seenAs(known: Generation, file: ListedFile, now: number): Generation {
  const hasGrown = file.size > known.size;
  const wasWritten = file.size !== known.size || file.mtimeMs !== known.mtimeMs;
  const isNewlyRotated = !isRotated(known) && file.path !== known.name;
  const isWantedAgain = known.isExpired === true && hasGrown;
  // Zeros at the end are fetched again, as they may have been filled in.
  const kept =
    wasWritten && !known.isExpired ? Math.min(known.length, known.fingerprint.offset) : known.length;
  return {
    ...known,
    ...factsOf(file, now),
    path: file.path,
    goneAt: undefined,
    length: isWantedAgain ? 0 : kept,
    isExpired: isWantedAgain ? undefined : known.isExpired,
    changedAt: isNewlyRotated ? now : known.changedAt,
    isFinished: hasGrown || isGone(known) ? undefined : known.isFinished,
  };
}
