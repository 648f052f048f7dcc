// Finds, by their bytes, which of the files that have new names are generations that are known already.
import {
  compare,
  HEAD_BYTES,
  type Fingerprint,
  fingerprintFrom,
  TAIL_BYTES,
} from '../../tailing/fingerprint.ts';
import { isRotationOf } from '../../tailing/rotation-names.ts';
import { type Generation, isGone } from '../../repository/generation.ts';
import type { Ending, FileFacts, ListedFile } from '../../tailing/files/transport.ts';
import { type Families, groupBy, isKin } from './families.ts';
import type { Visit } from './visit.ts';

/** Beyond so many missing generations, only inodes and rotation's names say where to look for each. */
const MOST_STRAYS = 200;
/** Until a file has been gone this long, even a few bytes and a likely name are enough to know it by. */
const LATELY_MS = 60_000;

/** Whether a file that was opened by name is still the one that was listed. Logs only grow. */
export function isStill(listed: FileFacts, ending: Ending): boolean {
  return 'file' in ending && ending.file.inode === listed.inode && ending.file.size >= listed.size;
}

export class Matcher {
  /** Files that changed between the listing and a look at them, or whose originals did. */
  readonly shaken = new Set<ListedFile>();
  /** Those, and the files that cannot be read. Nothing can be decided about them. */
  readonly unsettled = new Set<ListedFile>();
  readonly #visit: Visit;
  readonly #families: Families;
  readonly #heads = new Map<ListedFile, Buffer>();

  constructor(visit: Visit, families: Families) {
    this.#visit = visit;
    this.#families = families;
  }

  /** A file that is renamed during a listing can be in it twice: as a generation that seems unchanged, and as new. */
  async doubtDoubles(files: readonly ListedFile[], unchanged: readonly Generation[]): Promise<void> {
    const keyOf = ({ size, mtimeMs, inode }: FileFacts): string => `${size} ${mtimeMs} ${inode}`;
    const alike = groupBy(files, keyOf);
    const asked = unchanged.filter((each) => each.size > 0 && alike.has(keyOf(each)));
    const answers = await this.#visit.ask(
      asked.map(({ path, fingerprint }) => ({ path, fingerprint, to: 0 })),
    );
    const moved = asked.filter((each, index) => {
      const answer = answers[index]!;
      return answer.outcome !== 'unreadable' && !(answer.outcome === 'read' && isStill(each, answer));
    });
    for (const file of [...new Set(moved.map(keyOf))].flatMap((key) => alike.get(key)!)) {
      this.unsettled.add(file);
      this.shaken.add(file);
    }
  }

  /** Pairs files with generations that are not where they were. */
  findMoved(files: readonly ListedFile[], lost: readonly Generation[]): Promise<Map<Generation, ListedFile>> {
    const now = this.#visit.session.context.clock.now();
    const isRecent = (each: Generation): boolean =>
      !each.isFinished || !isGone(each) || now - each.goneAt! < LATELY_MS;
    const isLong = ({ fingerprint }: Generation): boolean => fingerprint.offset >= HEAD_BYTES;
    const byInode = groupBy(lost, ({ inode }) => inode);
    const byPath = groupBy(lost, ({ path }) => path);
    const byName = groupBy(lost, ({ name }) => name);
    const strays = lost.filter(isRecent).slice(-MOST_STRAYS);
    return this.#pair(files, ({ path, inode }) => {
      const name = this.#families.nameOf(path);
      return [
        ...((inode !== 0 && byInode.get(inode)) || []),
        ...(byPath.get(path) ?? []),
        ...(byName.get(name) ?? []).filter((each) => isLong(each) || (isRecent(each) && name !== path)),
        ...strays.filter(
          (each) =>
            isLong(each) || (each.path !== path && name === path && inode === 0 && isKin(path, each.name)),
        ),
      ];
    });
  }

  /**
   * A log that held no more than its banner seems to be in its place even after a rotation. If a new file beside it
   * begins with the same bytes, and is no copy of it, that is where it went.
   */
  findReplaced(
    files: readonly ListedFile[],
    inPlace: readonly Generation[],
  ): Promise<Map<Generation, ListedFile>> {
    const byPath = new Map(inPlace.map((each) => [each.path, each]));
    return this.#pair(files, ({ path, mtimeMs }) => {
      const log = byPath.get(this.#families.nameOf(path));
      return log && log.path !== path && mtimeMs >= log.mtimeMs ? [log] : [];
    });
  }

  /** The files that are copies of all or the start of the log beside them. */
  async findTwins(
    files: readonly ListedFile[],
    listed: ReadonlyMap<string, ListedFile>,
  ): Promise<ListedFile[]> {
    const originalOf = ({ path }: ListedFile): ListedFile | undefined =>
      listed.get(this.#families.nameOf(path));
    const suspects = files.filter((file) => {
      const original = originalOf(file);
      if (!original || !isRotationOf(file.path, original.path)) return false;
      // The original may have grown between its place in the listing and the copy's.
      const couldBe = file.size <= original.size || file.mtimeMs >= original.mtimeMs;
      return couldBe && file.size > 0 && !/\.gz$/i.test(file.path);
    });
    await this.#readHeads(suspects);
    const tails = await this.#visit.ask(
      suspects.map(({ path, size }) => ({ path, from: Math.max(size - TAIL_BYTES, 0), to: size })),
    );
    const readable = suspects.flatMap((file, index) =>
      this.#heads.has(file) && this.#isSettled(file, tails[index]!)
        ? { file, fingerprint: fingerprintFrom(this.#heads.get(file)!, tails[index]!.bytes, file.size) }
        : [],
    );
    const answers = await this.#visit.ask(
      readable.map(({ file, fingerprint }) => ({ path: originalOf(file)!.path, fingerprint, to: 0 })),
    );
    return readable.flatMap(({ file }, index) =>
      this.#isSettled(originalOf(file)!, answers[index]!, file) && answers[index]!.outcome === 'read'
        ? file
        : [],
    );
  }

  /** Whether a file's first bytes, if they have been read, allow it to be this text or part of it. */
  async beginsLike(file: ListedFile, fingerprint: Fingerprint): Promise<boolean> {
    const head = this.#heads.get(file);
    if (!head || fingerprint.offset === 0) return false;
    const likeness = await compare(fingerprint, {
      bytesAt: async (at, length) => head.subarray(at, at + length),
    });
    return likeness === 'same' || likeness === 'shorter';
  }

  async readHeadsOfRotated(files: readonly ListedFile[]): Promise<void> {
    await this.#readHeads(files.filter((file) => this.#families.continues(file)));
  }

  async #pair(
    files: readonly ListedFile[],
    nominate: (file: ListedFile) => Generation[],
  ): Promise<Map<Generation, ListedFile>> {
    const nominees = files
      .map((file) => ({
        file,
        known: [...new Set(nominate(file))].filter(
          ({ fingerprint }) => fingerprint.offset > 0 && fingerprint.offset <= file.size,
        ),
      }))
      .filter(({ known }) => known.length > 0);
    await this.#readHeads(nominees.map(({ file }) => file));
    const trials: { file: ListedFile; generation: Generation }[] = [];
    for (const { file, known } of nominees)
      for (const generation of known)
        if (await this.beginsLike(file, generation.fingerprint)) trials.push({ file, generation });
    const answers = await this.#visit.ask(
      trials.map(({ file, generation }) => ({ path: file.path, fingerprint: generation.fingerprint, to: 0 })),
    );
    const matches = trials.filter(
      ({ file }, index) => this.#isSettled(file, answers[index]!) && answers[index]!.outcome === 'read',
    );
    const sameInode = ({ file, generation }: (typeof trials)[number]): number =>
      Number(file.inode !== 0 && file.inode === generation.inode);
    const isRotated = ({ file, generation }: (typeof trials)[number]): number =>
      Number(file.path !== generation.name);
    // Where several agree, as files with one banner do, the better evidence and then the oldest file come first.
    matches.sort(
      (a, b) =>
        sameInode(b) - sameInode(a) ||
        b.generation.fingerprint.offset - a.generation.fingerprint.offset ||
        isRotated(b) - isRotated(a) ||
        a.file.mtimeMs - b.file.mtimeMs,
    );
    const [pairs, taken] = [new Map<Generation, ListedFile>(), new Set<ListedFile>()];
    for (const { file, generation } of matches) {
      if (pairs.has(generation) || taken.has(file) || this.unsettled.has(file)) continue;
      pairs.set(generation, file);
      taken.add(file);
    }
    return pairs;
  }

  async #readHeads(files: readonly ListedFile[]): Promise<void> {
    const unread = files.filter(
      (file) => file.size > 0 && !this.#heads.has(file) && !this.unsettled.has(file),
    );
    const answers = await this.#visit.ask(unread.map(({ path }) => ({ path, to: HEAD_BYTES })));
    for (const [index, file] of unread.entries()) {
      const answer = answers[index]!;
      if (this.#isSettled(file, answer)) this.#heads.set(file, answer.bytes);
      else if (answer.outcome === 'unreadable') await this.#visit.fail('read', file.path, answer.reason);
    }
  }

  /** A file that cannot be read could be any generation, so it too waits; but looking again at once would not help. */
  #isSettled(file: ListedFile, ending: Ending, dependent = file): boolean {
    if (isStill(file, ending) && ending.outcome !== 'changed') return true;
    if (ending.outcome === 'unreadable' && dependent !== file) return true;
    this.unsettled.add(dependent);
    if (ending.outcome !== 'unreadable') this.shaken.add(dependent);
    return false;
  }
}
