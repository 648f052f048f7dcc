// Turns the system's notifications into `Changes`.
import { type FSWatcher, watch } from 'node:fs';
import { basename, dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Signal } from '../../platform/async.ts';
import { FileFilter } from './filter.ts';
import { fsPath, nameFrom, pathIn } from './paths.ts';
import { scan } from './scan.ts';
import type { Changes, Folder, ListedFile } from './transport.ts';
import type { Entry, Tree } from './tree.ts';

/** A busy log changes thousands of times a second. */
const LEAST_GAP_MS = 5;
/** Folders can also come and go unannounced, as when one above them is replaced. */
const SURVEY_EVERY_MS = 30_000;
const MOST_TOUCHED = 10_000;

export async function* watchFolder(tree: Tree, folder: Folder, signal: AbortSignal): AsyncGenerator<Changes> {
  const watching = new Watching(tree, folder);
  const wake = (): void => watching.changed.notify();
  const timer = setInterval(() => watching.askForSurvey(), SURVEY_EVERY_MS);
  signal.addEventListener('abort', wake);
  try {
    while (!signal.aborted) {
      const changes = await watching.take(signal);
      if (changes.relist || changes.files.length > 0) yield changes;
      await sleep(LEAST_GAP_MS);
      await watching.changed.until(() => signal.aborted || watching.hasNews);
    }
  } catch (error) {
    if (!signal.aborted) throw error;
  } finally {
    signal.removeEventListener('abort', wake);
    clearInterval(timer);
    watching.close();
  }
}

class Watching {
  readonly changed = new Signal();
  readonly #tree: Tree;
  readonly #folder: Folder;
  readonly #fileFilter: FileFilter;
  #watchers = new Map<string, FSWatcher>();
  /** From real paths to listed ones. */
  #folders = new Map<string, string>();
  #linkedFiles = new Map<string, string>();
  /** Real paths, and whether the name came or went. */
  #touched = new Map<string, boolean>();
  #needsSurvey = true;

  constructor(tree: Tree, folder: Folder) {
    this.#tree = tree;
    this.#folder = folder;
    this.#fileFilter = new FileFilter(folder.filter);
  }

  get hasNews(): boolean {
    return this.#needsSurvey || this.#touched.size > 0;
  }

  askForSurvey(): void {
    this.#needsSurvey = true;
    this.changed.notify();
  }

  async take(signal: AbortSignal): Promise<Changes> {
    const touched = this.#touched;
    this.#touched = new Map();
    const files: ListedFile[] = [];
    let relist = false;
    for (const [realPath, isRenamed] of touched) {
      const home = this.#folders.get(dirname(realPath));
      const path =
        this.#linkedFiles.get(realPath) ?? (home === undefined ? home : pathIn(home, basename(realPath)));
      const isWanted = path !== undefined && this.#fileFilter.takesPath(path);
      if (!isWanted && (!isRenamed || home === undefined)) continue;
      // If it has gone or cannot be seen, a listing will say so.
      const entry: Entry | undefined = await this.#tree.entry(realPath).catch(() => undefined);
      if (isRenamed && (entry?.kind === 'folder' || entry?.kind === 'link' || this.#folders.has(realPath)))
        this.#needsSurvey = true;
      if (!isWanted) continue;
      relist ||= isRenamed || !entry;
      if (entry?.kind === 'file' && this.#fileFilter.takesAge(entry.mtimeMs))
        files.push({ path, size: entry.size, mtimeMs: entry.mtimeMs, inode: entry.inode, mode: entry.mode });
    }
    if (!this.#needsSurvey) return { files, relist };
    this.#needsSurvey = false;
    await this.#survey(signal);
    return { files, relist: true };
  }

  close(): void {
    for (const watcher of this.#watchers.values()) watcher.close();
  }

  /** Each folder is watched before it is read, and the old watches stay until the new ones stand. */
  async #survey(signal: AbortSignal): Promise<void> {
    const earlier = this.#watchers;
    this.#watchers = new Map();
    this.#folders = new Map();
    this.#linkedFiles = new Map();
    try {
      await scan(this.#tree, this.#folder, {
        signal,
        skipsFiles: true,
        onFolder: ({ path, realPath }) => {
          this.#folders.set(realPath, path);
          this.#watch(realPath);
        },
        onLinkedFile: (path, realPath) => {
          this.#linkedFiles.set(realPath, path);
          this.#watch(dirname(realPath));
        },
      });
    } finally {
      for (const watcher of earlier.values()) watcher.close();
    }
  }

  #watch(folder: string): void {
    if (this.#watchers.has(folder)) return;
    try {
      const watcher = watch(fsPath(folder), 'buffer', (type, bytes) => {
        const name = bytes && nameFrom(bytes);
        // A folder that is itself moved or deleted is reported under its own name.
        const isSelf = type === 'rename' && name === basename(folder);
        if (!name || isSelf || this.#touched.size >= MOST_TOUCHED) return this.askForSurvey();
        const path = pathIn(folder, name);
        this.#touched.set(path, type === 'rename' || (this.#touched.get(path) ?? false));
        this.changed.notify();
      });
      this.#watchers.set(
        folder,
        watcher.on('error', () => this.askForSurvey()),
      );
    } catch {
      // The system has a limit on watches, and changes are only hints.
    }
  }
}
