import { describeError } from '../../../platform/errors.ts';
import { checksumOf } from '../archives/checksum.ts';
import type { Settings } from '../settings.ts';
import { openPiece, type Piece, takeInventory } from './inventory.ts';

export interface Verdict {
  readonly path: string;
  /** `unrecorded`: it can be read, but was not made by this appender or is too old to be on record. */
  readonly result: 'ok' | 'unrecorded' | 'damaged' | 'missing';
  readonly reason?: string;
}

async function judge(piece: Piece): Promise<Verdict | undefined> {
  const { path, record, compression } = piece;
  const handle = await openPiece(piece);
  if (!handle) return undefined;
  try {
    const { checksum, length } = await checksumOf(handle, compression);
    if (!record) return { path, result: 'unrecorded' };
    if (length !== record.length)
      return { path, result: 'damaged', reason: `it holds ${length} bytes, not ${record.length}` };
    return checksum === record.checksum
      ? { path, result: 'ok' }
      : { path, result: 'damaged', reason: 'its checksum has changed' };
  } catch (error) {
    return { path, result: 'damaged', reason: describeError(error) };
  } finally {
    await handle.close();
  }
}

/** Holds the archives that exist now against the checksums recorded when they were made. */
export async function verifyArchives(settings: Settings, stateDir: string): Promise<Verdict[]> {
  const { pieces, missing } = await takeInventory(settings, stateDir);
  const verdicts = missing.map((path): Verdict => ({ path, result: 'missing' }));
  for (const first of pieces.filter(({ mtimeMs }) => mtimeMs !== undefined)) {
    // An archive that is renumbered meanwhile is followed; one that retention takes needs no verdict.
    for (let piece: Piece | undefined = first; piece;) {
      const verdict: Verdict | undefined = await judge(piece);
      if (verdict) verdicts.push(verdict);
      piece = verdict
        ? undefined
        : (await takeInventory(settings, stateDir)).pieces.find(({ key }) => key === first.key);
    }
  }
  return verdicts;
}
