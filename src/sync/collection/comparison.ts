// The directory and the collection side by side. Looking changes nothing.
import { pathIn } from '../../tailing/files/paths.ts';
import type { ListedFile } from '../../tailing/files/transport.ts';
import type { Attempts } from './attempts.ts';
import { type Datadir, type Survey, Unreadable } from './datadir.ts';
import { Refused } from './targets/connection.ts';
import { type Entry, parentPath, type Target } from './targets/target.ts';

export function isAtOrBelow(path: string, folders: ReadonlySet<string>): boolean {
  if (folders.size === 0) return false;
  for (let above = path; !folders.has(above); above = parentPath(above)) if (above === '') return false;
  return true;
}

/** Paths in groups of one depth, the shallowest first. */
export function byDepth(paths: Iterable<string>): string[][] {
  const levels: string[][] = [];
  for (const path of paths) (levels[path ? path.split('/').length : 0] ??= []).push(path);
  return levels.filter(Boolean);
}

export interface Sides {
  readonly datadir: Datadir;
  readonly survey: Survey;
  readonly target: Target;
  readonly attempts: Attempts;
}

export class Comparison {
  /** What the server holds that the filters admit. The collection itself is ''. */
  readonly remote = new Map<string, Entry>();
  /** Paths at and below which nothing is written or removed. */
  readonly untouchable = new Set<string>();
  readonly #sides: Sides;
  /** Folders with something in them that is not ours to remove. */
  readonly #kept = new Set<string>();

  private constructor(sides: Sides) {
    this.#sides = sides;
  }

  /** Folders that only the server has are entered if `isRemoving`. */
  static async of(sides: Sides, isRemoving: boolean): Promise<Comparison> {
    const comparison = new Comparison(sides);
    await comparison.#vetSource();
    if (await sides.target.exists()) await comparison.#listServer(isRemoving);
    return comparison;
  }

  get files(): ListedFile[] {
    return [...this.#sides.survey.files.values()].filter(({ path }) => !isAtOrBelow(path, this.untouchable));
  }

  get folders(): string[] {
    return [...this.#sides.survey.folders].filter((path) => !isAtOrBelow(path, this.untouchable));
  }

  /** What the server has and the directory lacks, or has as the other kind. */
  get strays(): string[] {
    const { files, folders } = this.#sides.survey;
    return [...this.remote]
      .filter(([path, { isFolder }]) => !(isFolder ? folders : files).has(path))
      .map(([path]) => path)
      .filter((path) => !this.#kept.has(path) && !isAtOrBelow(path, this.untouchable));
  }

  /** Paths that are a file on one side and a folder on the other. */
  get clashes(): Set<string> {
    const isFolder = (path: string): boolean | undefined => this.remote.get(path)?.isFolder;
    return new Set([
      ...this.files.map(({ path }) => path).filter((path) => isFolder(path) === true),
      ...this.folders.filter((path) => isFolder(path) === false),
    ]);
  }

  /** Lists folders again, after writing to them. Gives those that could not be listed. */
  refresh(folders: Iterable<string>): Promise<string[]> {
    const { target, survey, attempts } = this.#sides;
    return attempts.each(folders, async (folder) => {
      for (const entry of await target.list(folder)) {
        const path = pathIn(folder, entry.name);
        if (!entry.unreachable && (entry.isFolder ? survey.folders : survey.files).has(path))
          this.remote.set(path, entry);
      }
    });
  }

  #leaveAlone(path: string): void {
    this.untouchable.add(path);
    this.#keep(parentPath(path));
  }

  #keep(folder: string): void {
    for (let above = folder; !this.#kept.has(above); above = parentPath(above)) this.#kept.add(above);
  }

  async #vetSource(): Promise<void> {
    const { survey, target, attempts } = this.#sides;
    for (const { path } of survey.skipped) this.#leaveAlone(path);
    for (const { path, reason } of survey.unreadable) {
      this.#leaveAlone(path);
      await attempts.fail(path, new Unreadable(`Cannot read it: ${reason}`));
    }
    for (const path of [...survey.folders, ...survey.files.keys()]) {
      const problem = path.isWellFormed() ? target.nameProblem?.(path) : 'Its name is not UTF-8';
      if (!problem || isAtOrBelow(path, this.untouchable)) continue;
      this.#leaveAlone(path);
      await attempts.fail(path, new Refused(`${problem}: rename it, or exclude it`));
    }
  }

  async #listServer(isRemoving: boolean): Promise<void> {
    const { datadir, survey, target, attempts } = this.#sides;
    const waiting: string[] = [];
    const take = async (folder: string): Promise<void> => {
      for (const entry of await target.list(folder)) {
        const path = pathIn(folder, entry.name);
        const isAdmitted = datadir.admits(entry.name, path, entry.isFolder);
        if (isAdmitted && !entry.unreachable && !this.untouchable.has(path)) {
          this.remote.set(path, entry);
          if (entry.isFolder && (isRemoving || survey.folders.has(path))) waiting.push(path);
          continue;
        }
        this.#keep(folder);
        const isInTheWay = survey.files.has(path) || survey.folders.has(path) || (isAdmitted && isRemoving);
        if (!isInTheWay || this.untouchable.has(path)) continue;
        this.untouchable.add(path);
        const reason = entry.unreachable ?? 'the filters protect it';
        await attempts.fail(path, new Refused(`The server's is left alone, as ${reason}: remove it by hand`));
      }
    };
    this.remote.set('', { name: '', isFolder: true });
    await take('');
    while (waiting.length > 0)
      for (const path of await attempts.each(waiting.splice(0), take)) this.#leaveAlone(path);
  }
}
