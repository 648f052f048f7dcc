// Where an appender's files are, and where the files in its ledger have gone when the installation was moved or copied.
import { isAbsolute, join, normalize, relative, resolve } from 'node:path';
import { Catalogue } from '../../archives/catalogue.ts';
import { type Disk, statOf } from '../../storage/disk.ts';
import { peek } from '../../storage/journal.ts';
import { createOutputFolder, newOutputId, readOutputId } from '../../storage/output-folder.ts';
import type { Permissions } from '../../storage/permissions.ts';
import { Ledger, type Location } from './ledger.ts';
import { Naming } from './names/naming.ts';
import type { Settings } from './settings.ts';

/** The folders of `Location.paths`, as the configuration now has them. */
function configuredPaths({ options, naming, baseDir, outputFolder }: Settings): Location['paths'] {
  const asWritten = (path: string, name: string | undefined): string =>
    isAbsolute(name ?? '') ? path : relative(baseDir, path);
  const [first, last] = [options.fileName ?? options.filePattern, options.filePattern ?? options.fileName];
  return {
    hidden: asWritten(outputFolder, first),
    active: asWritten((naming.active ?? naming.archive).root, first),
    archives: asWritten(naming.archive.root, last),
  };
}

/** Format 1 saved no location. The folder that its relative names started from shows in the paths that it did save. */
function formatOneBaseDir({ options, naming, baseDir }: Settings, ledger: Ledger): string {
  const paths = [...[...ledger.files.values()].map(({ path }) => path), ...ledger.formatOneArchives.keys()];
  const name = normalize(options.fileName ?? options.filePattern ?? '');
  if (isAbsolute(name) || paths.some((path) => naming.owns(path))) return baseDir;
  const climb = /^(?:\.\.\/)*/.exec(name)![0];
  for (const parts of paths.map((path) => path.split('/'))) {
    for (let depth = 1; depth < parts.length; depth++) {
      if (!naming.owns(resolve(baseDir, climb, ...parts.slice(depth)))) continue;
      // Only the depth of the folders that `..` leaves matters, not their names.
      return join('/', ...parts.slice(0, depth), relative(resolve(baseDir, climb), baseDir));
    }
  }
  return baseDir;
}

/**
 * Points the paths in a ledger at the files of this installation, in memory. Relative names start from the present
 * configuration's folder, so a copy never touches the files of its original. If the output's own id is found under the
 * configured name, the files have come along with it.
 */
export function relocate(settings: Settings, ledger: Ledger): Location {
  const { baseDir, outputFolder } = settings;
  const paths = configuredPaths(settings);
  const before = ledger.location ?? {
    id: newOutputId(),
    stateId: newOutputId(),
    baseDir: formatOneBaseDir(settings, ledger),
    paths,
  };
  const oldFolder = resolve(before.baseDir, before.paths.hidden);
  const foundId = readOutputId(outputFolder);
  if (oldFolder === outputFolder)
    return (ledger.location = { ...before, id: foundId ?? before.id, baseDir, paths });

  const hasComeAlong = foundId === before.id;
  const after = hasComeAlong ? paths : before.paths;
  const moves = (['active', 'archives'] as const)
    .map((key) => [resolve(before.baseDir, before.paths[key]), resolve(baseDir, after[key])] as const)
    .sort(([a], [b]) => b.length - a.length);
  // A `fileName` that is a link can lead to any other folder of the installation.
  if (!isAbsolute(after.active)) moves.push([before.baseDir, baseDir]);
  ledger.mapPaths((path) => {
    const move = moves.find(([from]) => path.startsWith(join(from, '/')));
    return move ? join(move[1], path.slice(move[0].length)) : path;
  });

  // A copy gets an id of its own, since ids keep the uploads of different outputs apart.
  const isCopy = hasComeAlong && readOutputId(oldFolder) === foundId && !isSameFile(oldFolder, outputFolder);
  const previousFolder = resolve(baseDir, after.hidden);
  return (ledger.location = {
    id: (isCopy ? undefined : foundId) ?? newOutputId(),
    stateId: before.stateId,
    baseDir,
    paths,
    // The folder of a moved or copied installation's old name may be the original's, which is still in use.
    previousFolder:
      previousFolder === outputFolder || before.baseDir !== baseDir ? undefined : previousFolder,
  });
}

/** The ledger as it is saved now, for looking at while a service may be running. */
export function readLedger(settings: Settings, stateDir: string | undefined): Ledger {
  const ledger = stateDir === undefined ? new Ledger() : peek(stateDir, new Ledger());
  relocate(settings, ledger);
  return ledger;
}

/** Call this before each write into the hidden folder, because an operator can ship it away at any time. */
export function ensureOutputFolder(
  disk: Disk,
  settings: Settings,
  ledger: Ledger,
  permissions: Permissions,
): void {
  createOutputFolder(disk, settings.outputFolder, ledger.location!.id, permissions);
}

function isSameFile(first: string, second: string): boolean {
  const [a, b] = [statOf(first), statOf(second)];
  return a?.ino === b?.ino && a?.dev === b?.dev;
}

/** Tells the naming which routes have files, so that each keeps its spelling. */
export function adoptRoutes(naming: Naming, ledger: Ledger, catalogue: Catalogue): void {
  if (naming.routeBy.length === 0) return;
  const routes = [
    ...ledger.files.values().map(({ route }) => route),
    ...ledger.series.list().map(([group]) => group.split('\0')[0]!),
    ...ledger.formatOneArchives.keys().flatMap((path) => naming.archiveName(path)?.route.split('\0') ?? []),
    ...catalogue.records.values().map(({ route }) => route),
  ];
  for (const route of routes) naming.routesInUse.add(route);
}
