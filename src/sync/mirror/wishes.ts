import { isRotationOf, stemsOf } from '../../tailing/rotation-names.ts';
import type { Generation } from '../../repository/generation.ts';
import type { ListedFile } from '../../tailing/files/transport.ts';
import type { Families } from './families.ts';
import type { Visit } from './visit.ts';

/** Tells whether a new file is to be mirrored: by the filter and `timeInterval`, or as part of a log that already is. */
export function wishesOf(
  { fileFilter, directory, record }: Visit,
  families: Families,
  dropped: readonly Generation[],
  now: number,
): (file: ListedFile) => boolean {
  // The window reaches back from the last listing, so that an outage lets no file drop out of it unseen.
  const earliestMs = Math.min(record.listedAt ?? Infinity, now) - (directory.timeInterval ?? Infinity);
  const begun = new Set(dropped.map(({ path }) => path));
  const verdicts = new Map<ListedFile, boolean>();
  // A log can be begun and rotated between two listings, and then has no family to continue.
  const isOfNewLog = ({ path, mtimeMs }: ListedFile): boolean =>
    mtimeMs > (record.beganAt ?? Infinity) &&
    families.members(families.nameOf(path)).length === 0 &&
    stemsOf(path).some((stem) => isRotationOf(path, stem) && fileFilter.takesPath(stem));
  const judge = (file: ListedFile): boolean =>
    (file.mtimeMs >= earliestMs && (fileFilter.takesPath(file.path) || isOfNewLog(file))) ||
    begun.has(file.path) ||
    families.continues(file);
  return (file) => verdicts.get(file) ?? verdicts.set(file, judge(file)).get(file)!;
}
