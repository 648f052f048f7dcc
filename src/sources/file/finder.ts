import { dirname, join } from 'node:path';
import { realPathOf, statOf } from '../../storage/disk.ts';
import { isRotationOf, namesBeforeIndex, stemsOf, StrayFamilies } from '../../tailing/rotation-names.ts';
import { exclusionOf, Glob } from './globs.ts';
import type { FileSourceOptions } from './options.ts';
import type { Survey } from './survey.ts';

/** Finds the files that are, or could be, a source's logs. */
export class Finder {
  readonly isExcluded: (path: string) => boolean;
  readonly #paths: Glob[];
  readonly #rotatedPaths: Glob[];

  constructor({ paths, rotatedPaths, exclude }: FileSourceOptions, baseDir: string) {
    this.#paths = paths.map((pattern) => new Glob(pattern, baseDir));
    this.#rotatedPaths = rotatedPaths.map((pattern) => new Glob(pattern, baseDir));
    this.isExcluded = exclusionOf(exclude, baseDir);
  }

  matches(path: string): boolean {
    return this.#paths.some((glob) => glob.matches(path)) && !this.isExcluded(path);
  }

  isRotatedPath(path: string): boolean {
    return this.#rotatedPaths.some((glob) => glob.matches(path));
  }

  /** `isName` says whether a known log has this name; `known` are those logs. */
  search(
    survey: Survey,
    isName: (path: string) => boolean,
    known: readonly { name: string; path: string }[],
  ): void {
    for (const glob of this.#paths) {
      const paths = [...glob.walk((folder, isBase) => survey.list(folder, isBase))].filter(
        (path) => !this.isExcluded(path),
      );
      // A file with a name of its own goes by that, not by a link that may later point elsewhere.
      for (const path of paths) if (!survey.links.has(path)) survey.examine(path, 'paths');
      for (const path of paths) if (survey.links.has(path)) survey.examine(path, 'paths');
      if (
        glob.literal !== undefined &&
        !survey.matched.has(glob.literal) &&
        !survey.isObscured(glob.literal) &&
        statOf(glob.literal)?.isFile() === false
      ) {
        survey.problems.push(
          new Error(
            `${glob.literal} is not a regular file. For a folder, write ${glob.literal}/*.log; for a pipe, use a stdin source`,
          ),
        );
      }
    }
    const strays = this.#rotatedPaths.flatMap((glob) => [
      ...glob.walk((folder) => survey.list(folder, false)),
    ]);
    const families = new StrayFamilies(
      strays.length > 0 ? [...survey.names, ...known.map(({ name }) => name)] : [],
    );
    for (const path of strays) survey.examine(path, 'rotatedPaths', families.of(path));
    const isAnyName = (stem: string): boolean => survey.names.has(stem) || isName(stem);
    for (const folder of survey.folders) {
      const prefix = folder === '/' ? folder : `${folder}/`;
      for (const { name } of survey.list(folder, false)) {
        const path = prefix + name;
        if (survey.matched.has(path)) continue;
        if (stemsOf(path).some(isAnyName) || namesBeforeIndex(path).some(isAnyName))
          survey.examine(path, 'nearness');
      }
    }
    for (const link of [...survey.links].filter(isAnyName)) {
      const target = realPathOf(link);
      for (const { name } of survey.list(dirname(target), false)) {
        const path = join(dirname(target), name);
        if (isRotationOf(path, target)) survey.examine(path, 'nearness', link);
      }
    }
    for (const { path } of known) survey.examine(path, 'nearness', undefined, false);
  }
}
