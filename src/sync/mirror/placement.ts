// Gives each copy the name that its generation has at the source. Whatever is in the way is renamed, never overwritten.
import { lstatSync, type Stats } from 'node:fs';
import { basename, dirname, join } from 'node:path/posix';
import { isTaken, O_WRONLY } from '../../storage/disk.ts';
import { openOrCreate } from '../../storage/permissions.ts';
import { PLAINLY } from '../../repository/copies.ts';
import { type Generation, isGone } from '../../repository/generation.ts';
import { adopt } from './adoption.ts';
import type { Directory } from './nodes.ts';
import type { Repository } from './repository.ts';
import { isBlank } from './sighting.ts';
import type { Visit } from './visit.ts';

const LONGEST_STEM_BYTES = 200;

/** Where a generation's copy belongs. Bytes of a name that are not UTF-8 are written as `%E9`. */
export function homeOf({ path, name }: Generation, directory: Directory, repository: Repository): string {
  const { home, key, syncDirectory } = directory;
  const hasClash = repository.inventory.directories.get(key)?.clashes?.includes(name);
  const folder = hasClash
    ? `${home}/from${`/${syncDirectory}`.replaceAll(/[^\w.]+/g, '-').slice(0, LONGEST_STEM_BYTES)}`
    : home;
  if (path.isWellFormed()) return `${folder}/${path}`;
  return `${folder}/${path.replaceAll(/[\udc80-\udcff]/gu, (raw) => `%${raw.charCodeAt(0).toString(16).slice(2).toUpperCase()}`)}`;
}

/** A free name with the file's time in it, such as `app.log.20240514T093000Z`. */
export function nameAside(repository: Repository, stored: string, timeMs: number): string {
  const [, name = '', extension = ''] = /^(.*?)(\.(?:gz|zip|bz2|xz|zst))?$/is.exec(basename(stored))!;
  const stem =
    Buffer.byteLength(name) > LONGEST_STEM_BYTES
      ? name.slice(0, LONGEST_STEM_BYTES / 4).toWellFormed()
      : name;
  const stamp = (new Date(timeMs).toJSON() ?? '').replaceAll(/[-:]|\.\d+/g, '');
  for (let count = 1; ; count++) {
    const aside = join(dirname(stored), `${stem}.${stamp}${count > 1 ? `-${count}` : ''}${extension}`);
    if (!isTaken(repository.pathOf(aside)) && !repository.inventory.ownerOf(aside)) return aside;
  }
}

export async function place(visit: Visit): Promise<void> {
  const { repository, run } = visit.session;
  const astray = (): Generation[] =>
    visit
      .generations()
      .filter(
        (each) =>
          !isGone(each) && !each.isExpired && each.stored !== homeOf(each, visit.directory, repository),
      );
  const before = astray();
  if (before.length === 0) return;
  noteClashes(visit, before);
  await clearForeignFiles(visit, astray());

  // In a chain of renames, or a ring, those whose names are taken first step aside.
  const blockers = new Map<Generation, string>();
  for (const each of astray()) {
    const owner = blockerOf(repository, homeOf(each, visit.directory, repository));
    if (owner && !isAtHome(visit, owner))
      blockers.set(owner, nameAside(repository, owner.stored!, owner.mtimeMs));
  }
  const hasCopy = ({ stored }: Generation): boolean => stored !== undefined;
  await rename(visit, new Map([...blockers, ...freeHomes(visit, astray().filter(hasCopy))]));
  await rename(visit, freeHomes(visit, astray().filter(hasCopy)));
  await giveHomes(
    visit,
    freeHomes(
      visit,
      astray().filter((each) => !hasCopy(each)),
    ),
  );

  for (const { id, stored } of new Set([...blockers.keys(), ...before.filter(hasCopy)])) {
    const now = repository.inventory.generations.get(id)!.stored!;
    if (now !== stored) run.did({ kind: 'rename', path: stored!, note: `to ${now}` });
  }
}

/** The generation whose copy has this name, or that of a folder on the way to it. */
function blockerOf(repository: Repository, home: string): Generation | undefined {
  return (
    repository.inventory.ownerOf(home) ??
    (home.includes('/') ? blockerOf(repository, dirname(home)) : undefined)
  );
}

function isAtHome({ session: { node, repository } }: Visit, generation: Generation): boolean {
  const directory = node.directories.find(({ key }) => key === generation.directory);
  return (
    directory !== undefined &&
    !isGone(generation) &&
    generation.stored === homeOf(generation, directory, repository)
  );
}

/**
 * Two directories of a node can share a folder. A log whose name the other has goes to a subfolder, for good; and so
 * does one whose name is that of a folder of copies.
 */
function noteClashes(visit: Visit, astray: readonly Generation[]): void {
  const { repository, context } = visit.session;
  const folders = foldersOfCopies(visit);
  for (const each of astray) {
    const home = homeOf(each, visit.directory, repository);
    const owner = blockerOf(repository, home);
    const isOwned = owner !== undefined && isAtHome(visit, owner);
    if (!isOwned && !folders.has(home)) continue;
    const { clashes = [] } = visit.record;
    if (clashes.includes(each.name)) continue;
    const why = isOwned
      ? `another file has ${owner.stored}. Give each directory its own repositoryDirectory`
      : `${home} is a folder of older copies`;
    visit.note({ clashes: [...clashes, each.name] });
    context.report(
      'output-changed',
      `${visit.describe(each.path)} is copied to ${homeOf(each, visit.directory, repository)}, since ${why}.`,
    );
  }
}

function foldersOfCopies({ session: { node, repository } }: Visit): Set<string> {
  const folders = new Set<string>();
  for (const { stored = '.' } of node.directories.flatMap(({ key }) => repository.inventory.in(key)))
    for (let folder = dirname(stored); !folders.has(folder); folder = dirname(folder)) folders.add(folder);
  return folders;
}

/** A name that cannot be looked at is one file's trouble, which is told when it cannot be had. */
function occupantOf(path: string): Stats | undefined {
  try {
    return lstatSync(path, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

async function clearForeignFiles(visit: Visit, astray: readonly Generation[]): Promise<void> {
  const { repository, context } = visit.session;
  const foreign = astray.flatMap((generation) => {
    const home = homeOf(generation, visit.directory, repository);
    const stats = repository.inventory.ownerOf(home) ? undefined : occupantOf(repository.pathOf(home));
    return stats && !stats.isDirectory() ? { generation, home, stats } : [];
  });
  await adopt(
    visit,
    foreign.filter(({ generation, stats }) => stats.isFile() && isBlank(generation)),
  );
  for (const { generation, home, stats } of foreign.filter(
    (each) => !repository.inventory.ownerOf(each.home),
  )) {
    const aside = nameAside(repository, home, stats.mtimeMs);
    try {
      repository.renameFile(home, aside);
      context.report(
        'output-changed',
        `${repository.pathOf(home)} is no copy of ${visit.describe(generation.path)}, so it is now ${basename(aside)}.`,
      );
    } catch (error) {
      await visit.fail('write', generation.path, error);
    }
  }
}

function freeHomes(visit: Visit, generations: readonly Generation[]): Map<Generation, string> {
  const { repository } = visit.session;
  const byHome = new Map(generations.map((each) => [homeOf(each, visit.directory, repository), each]));
  return new Map(
    [...byHome].filter(([home]) => !repository.inventory.ownerOf(home)).map(([home, each]) => [each, home]),
  );
}

async function rename(visit: Visit, names: ReadonlyMap<Generation, string>): Promise<void> {
  if (names.size === 0) return;
  for (const [{ path }, error] of await visit.session.repository.rename(names))
    await visit.fail('write', path, error);
}

/** A file is made when its first bytes come; an empty one, here. */
async function giveHomes(visit: Visit, homes: ReadonlyMap<Generation, string>): Promise<void> {
  const { repository, run } = visit.session;
  const { disk } = repository;
  const placed: Generation[] = [];
  for (const [generation, stored] of homes) {
    const path = repository.pathOf(stored);
    try {
      if (isTaken(path)) throw new Error(`${path} is in the way`);
      if (generation.size === 0) {
        disk.close(openOrCreate(disk, path, O_WRONLY | PLAINLY, repository.permissionsFor(generation)));
        run.did({ kind: 'fetch', path: stored, bytes: 0 });
      }
      placed.push({ ...generation, stored, isStuck: undefined });
    } catch (error) {
      if (!generation.isStuck) repository.amend([generation], () => ({ isStuck: true }));
      await visit.fail('write', generation.path, error);
    }
  }
  repository.record({ generations: placed });
}
