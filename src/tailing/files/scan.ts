// Lists a folder. Links are followed last, so that a file that has its own name in the folder is listed under that.
import { inParallel } from '../../platform/async.ts';
import { codeOf } from '../../platform/errors.ts';
import { FileFilter } from './filter.ts';
import { isWithin, pathIn } from './paths.ts';
import type { Folder, Listing } from './transport.ts';
import {
  type Entry,
  type FailedEntry,
  isMissing,
  pathError,
  reasonOf,
  type Select,
  type Tree,
} from './tree.ts';

export const MOST_ENTRIES = 1_000_000;
const MOST_DEPTH = 100;

export interface Place {
  /** Below the top folder, which is `''`. */
  readonly path: string;
  readonly realPath: string;
  readonly depth: number;
  /** Whether `directoriesToInclude` matches it or a folder above it. */
  readonly isIncluded: boolean;
  readonly parent?: Place;
}

export interface ScanOptions {
  readonly signal?: AbortSignal;
  /** For a caller that only wants to hear of folders and links. */
  readonly skipsFiles?: boolean;
  /** Called as the listing grows. What it takes out of the listing's arrays is not in the result. */
  readonly onProgress?: (listing: Listing) => Promise<void>;
  /** Called before each folder is read. */
  readonly onFolder?: (place: Place) => void;
  /** Called for each file that is listed under a link's name. */
  readonly onLinkedFile?: (path: string, realPath: string) => void;
}

const holdsWantedFiles = (place: Place): boolean => place.isIncluded || place.depth === 0;

export function scan(tree: Tree, folder: Folder, options: ScanOptions = {}): Promise<Listing> {
  return new Scan(tree, folder, options).run();
}

class Scan {
  readonly #tree: Tree;
  readonly #folder: Folder;
  readonly #options: ScanOptions;
  readonly #fileFilter: FileFilter;
  readonly #listing: Listing = { files: [], unreadable: [], skipped: [] };
  /** By real path. */
  readonly #entered = new Map<string, Place>();
  readonly #linkedFiles = new Set<string>();
  readonly #folders: Place[] = [];
  readonly #links: { parent: Place; name: string }[] = [];
  #count = 0;

  constructor(tree: Tree, folder: Folder, options: ScanOptions) {
    this.#tree = tree;
    this.#folder = folder;
    this.#options = options;
    this.#fileFilter = new FileFilter(folder.filter);
  }

  async run(): Promise<Listing> {
    try {
      const realPath = await this.#tree.realPath(this.#folder.path);
      const top = { path: '', realPath, depth: 0, isIncluded: false };
      this.#entered.set(realPath, top);
      await this.#read(top);
    } catch (error) {
      this.#options.signal?.throwIfAborted();
      throw pathError(codeOf(error)!, `Cannot list ${this.#folder.path}: ${reasonOf(error)}`);
    }
    await this.#readFolders();
    while (this.#links.length > 0) {
      // In order, so that the same one of two links to a file is chosen every time.
      const links = this.#links
        .splice(0)
        .map((link) => ({ ...link, path: pathIn(link.parent.path, link.name) }));
      for (const { parent, name } of links.sort((a, b) => (a.path < b.path ? -1 : 1))) {
        await this.#follow(parent, name);
        await this.#readFolders();
      }
    }
    return this.#listing;
  }

  async #readFolders(): Promise<void> {
    while (this.#folders.length > 0) {
      await inParallel(this.#folders.splice(0), this.#tree.width, (place) =>
        this.#read(place).catch((error: unknown) => {
          this.#options.signal?.throwIfAborted();
          if (isMissing(error)) return;
          // One that was entered only in case an included folder lay below it may be shut on purpose.
          const isOnPurpose = !place.isIncluded && codeOf(error) === 'EACCES';
          const omissions = isOnPurpose ? this.#listing.skipped : this.#listing.unreadable;
          omissions.push({ path: place.path, reason: reasonOf(error), code: codeOf(error) });
        }),
      );
    }
  }

  async #read(place: Place): Promise<void> {
    this.#options.signal?.throwIfAborted();
    this.#options.onFolder?.(place);
    const select: Select = (files) =>
      this.#options.skipsFiles
        ? []
        : this.#fileFilter.inTime(() => files.filter(({ name }) => this.#wants(place, name)));
    for await (const entries of this.#tree.entries(place.realPath, select)) {
      this.#take(place, entries);
      await this.#options.onProgress?.(this.#listing);
    }
  }

  #take(place: Place, entries: (Entry | FailedEntry)[]): void {
    for (const entry of entries) {
      const { name } = entry;
      if (entry.kind === 'link') this.#links.push({ parent: place, name });
      else if (entry.kind === 'folder') this.#enter(place, name, pathIn(place.realPath, name));
      else if (entry.kind === 'failed') this.#omit('unreadable', place, name, entry.error);
      else if (entry.kind === 'other') this.#skip(place, name, pathError('IRREGULAR'));
      else if (this.#linkedFiles.size === 0 || !this.#linkedFiles.has(pathIn(place.realPath, name)))
        this.#add(place, name, entry);
    }
  }

  async #follow(parent: Place, name: string): Promise<void> {
    this.#options.signal?.throwIfAborted();
    const path = pathIn(parent.path, name);
    if (!this.#wants(parent, name) && !this.#fileFilter.enters(name, path, parent.depth + 1)) return;
    let realPath: string, entry: Entry;
    try {
      realPath = await this.#tree.realPath(pathIn(parent.realPath, name));
      entry = await this.#tree.entry(realPath);
    } catch (error) {
      if (isMissing(error)) {
        // It may have led to a folder, whatever the filters say of files of its name.
        if (!this.#wants(parent, name) && !this.#folder.filter?.everyName) return;
        return this.#omit('skipped', parent, name, pathError('BROKEN', 'it is a link to nothing'));
      }
      const mayBeWanted =
        this.#wants(parent, name) || parent.isIncluded || this.#fileFilter.includesFolder(name, path);
      const code = codeOf(error);
      const isOnPurpose = code === 'ELOOP' || code === 'OUTSIDE' || (code === 'EACCES' && !mayBeWanted);
      return this.#omit(isOnPurpose ? 'skipped' : 'unreadable', parent, name, error);
    }
    if (entry.kind === 'folder') return this.#enter(parent, name, realPath);
    if (entry.kind !== 'file') return this.#skip(parent, name, pathError('IRREGULAR'));
    if (!this.#wants(parent, name)) return;
    if (!this.#folder.filter?.everyName) {
      if (this.#isListed(realPath)) return;
      this.#linkedFiles.add(realPath);
    }
    this.#options.onLinkedFile?.(path, realPath);
    this.#add(parent, name, entry);
  }

  #isListed(realPath: string): boolean {
    const slash = realPath.lastIndexOf('/');
    const home = this.#entered.get(realPath.slice(0, slash) || '/');
    return (
      this.#linkedFiles.has(realPath) || (home !== undefined && this.#wants(home, realPath.slice(slash + 1)))
    );
  }

  #enter(parent: Place, name: string, realPath: string): void {
    const path = pathIn(parent.path, name);
    const depth = parent.depth + 1;
    if (!this.#fileFilter.enters(name, path, depth)) return;
    for (let above: Place | undefined = parent; above; above = above.parent) {
      if (isWithin(realPath, above.realPath)) return this.#omit('skipped', parent, name, pathError('ELOOP'));
    }
    if (depth > MOST_DEPTH)
      return this.#omit(
        'unreadable',
        parent,
        name,
        pathError('DEEP', `it is more than ${MOST_DEPTH} folders deep`),
      );
    const isIncluded = parent.isIncluded || this.#fileFilter.includesFolder(name, path);
    const earlier = this.#entered.get(realPath);
    if (earlier && (earlier.isIncluded || !isIncluded) && !this.#folder.filter?.everyName) return;
    const place = { path, realPath, depth, isIncluded, parent };
    this.#countOne();
    this.#entered.set(realPath, place);
    this.#folders.push(place);
  }

  #wants(place: Place, name: string): boolean {
    return holdsWantedFiles(place) && this.#fileFilter.takesName(name, pathIn(place.path, name));
  }

  #add(place: Place, name: string, { size, mtimeMs, inode, mode }: Entry): void {
    if (!this.#fileFilter.takesAge(mtimeMs)) return;
    this.#countOne();
    this.#listing.files.push({ path: pathIn(place.path, name), size, mtimeMs, inode, mode });
  }

  #skip(place: Place, name: string, error: unknown): void {
    if (this.#wants(place, name)) this.#omit('skipped', place, name, error);
  }

  #omit(list: 'unreadable' | 'skipped', place: Place, name: string, error: unknown): void {
    this.#countOne();
    this.#listing[list].push({
      path: pathIn(place.path, name),
      reason: reasonOf(error),
      code: codeOf(error),
    });
  }

  #countOne(): void {
    if (++this.#count <= MOST_ENTRIES) return;
    throw new Error(
      `${this.#folder.path} holds more than ${MOST_ENTRIES} files and folders: narrow the filters, or list its subfolders apart`,
    );
  }
}
