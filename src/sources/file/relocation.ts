// Which of the unclaimed files a log may have moved to. Only its bytes can confirm that it has.

import { HEAD_BYTES, SHORTEST_HEAD_BYTES } from '../../tailing/fingerprint.ts';
import { isBeside, isEditorBackup, namesBeforeIndex, stemsOf } from '../../tailing/rotation-names.ts';
import type { Candidate } from './candidate.ts';
import type { Log } from './catalog.ts';
import type { Found } from './survey.ts';

/** Moving, compressing and restoring all keep a file's time, though some keep only its whole seconds. */
function hasSameTime(log: Log, file: Found): boolean {
  const gapMs = log.mtimeMs - file.mtimeMs;
  return Math.abs(gapMs) < 1 || (file.mtimeMs % 1000 === 0 && Math.abs(gapMs) < 1000);
}

export function isSameFile(log: Log, file: Found): boolean {
  // Where a file system has no birth times the change time stands in, so a file that kept its path gets the benefit.
  return log.inode === file.inode && (log.birthMs === file.birthMs || (log.path === file.path && !log.gone));
}

/** A plain `app-2.log` may well be another program's log, and if it is ours then its inode shows that. */
function archivedNamesOf({ path }: Found): string[] {
  return /\.gz$/i.test(path) ? namesBeforeIndex(path) : [];
}

function isInFamily(log: Log, file: Found): boolean {
  return (
    file.path === log.path ||
    (file.path === log.name && isEditorBackup(log.path, log.name)) ||
    file.family === log.name ||
    isBeside(file.path, log.name) ||
    isBeside(file.path, log.path) ||
    archivedNamesOf(file).includes(log.name) ||
    (file.via === 'rotatedPaths' && file.family === undefined)
  );
}

function couldHold(log: Log, file: Found): boolean {
  if (log.fingerprint.offset === 0) return false;
  if (isSameFile(log, file) || (hasSameTime(log, file) && file.path !== log.name)) return true;
  // A few bytes prove little: a nightly job may well write the same line into a new file.
  if (log.gone && log.fingerprint.offset < HEAD_BYTES) return hasSameTime(log, file);
  return isInFamily(log, file);
}

/** Finds a log's possible files without trying every pair, since after a remount all logs have moved at once. */
export class Nominations {
  readonly #byKey = new Map<string, Candidate[]>();

  constructor(candidates: Iterable<Candidate>) {
    for (const candidate of candidates) {
      const { path, inode, mtimeMs, via, family = via } = candidate.file;
      const time = mtimeMs % 1000 === 0 ? `${mtimeMs / 1000}s` : `${Math.round(mtimeMs)}ms`;
      for (const key of [inode, path, time, family, ...stemsOf(path), ...archivedNamesOf(candidate.file)]) {
        const others = this.#byKey.get(key);
        if (others) others.push(candidate);
        else this.#byKey.set(key, [candidate]);
      }
    }
  }

  /** Nearest first: its family, where the file now under the log's name is the least likely; then files with its time. */
  *for(log: Log): Generator<Candidate> {
    const rank = ({ file }: Candidate): number =>
      file.path === log.name ? 2 : hasSameTime(log, file) ? 0 : 1;
    const times = [`${Math.round(log.mtimeMs)}ms`, `${Math.floor(log.mtimeMs / 1000)}s`];
    const offered = new Set<Candidate>();
    for (const keys of [[log.inode, log.name, log.path, 'rotatedPaths'], times]) {
      const found = new Set(keys.flatMap((key) => this.#byKey.get(key) ?? []));
      const likely = [...found].filter(
        (candidate) => !offered.has(candidate) && couldHold(log, candidate.file),
      );
      for (const candidate of likely.sort((a, b) => rank(a) - rank(b) || a.file.mtimeMs - b.file.mtimeMs)) {
        offered.add(candidate);
        yield candidate;
      }
    }
  }
}

/**
 * Whether a file that agrees with a log but ends sooner is its copy, made before the last bytes that we saw were
 * written. A later generation with the same banner would be newer than those bytes.
 */
export function couldBeEarlierCopy(log: Log, file: Found, length: number): boolean {
  const isCheckable = length >= Math.min(SHORTEST_HEAD_BYTES, log.fingerprint.offset);
  return (
    isCheckable &&
    file.inode !== log.inode &&
    file.path !== log.name &&
    isInFamily(log, file) &&
    file.mtimeMs <= log.mtimeMs
  );
}
