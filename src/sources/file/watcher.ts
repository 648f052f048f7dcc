import { type FSWatcher, statSync, watch } from 'node:fs';
import { dirname, join } from 'node:path';

/** `renamed` is true when a name came or went, and false when a file's bytes changed. */
export type Listener = (path: string, renamed: boolean) => void;

/** One watch per folder. Notifications only hurry the scan, so any that cannot be had are done without. */
export class Watcher {
  readonly #listener: Listener;
  readonly #watches = new Map<string, { watcher: FSWatcher; identity: string }>();
  #wanted = new Set<string>();

  constructor(listener: Listener) {
    this.#listener = listener;
  }

  /** Watches a folder or, until it exists, the nearest one above it. */
  want(folder: string): void {
    if (this.#wanted.has(folder)) return;
    this.#wanted.add(folder);
    try {
      const stats = statSync(folder, { throwIfNoEntry: false });
      if (!stats) return this.want(dirname(folder));
      // A folder that was deleted and made again needs a new watch.
      const identity = `${stats.ino}:${stats.birthtimeMs}`;
      if (this.#watches.get(folder)?.identity === identity || !stats.isDirectory()) return;
      this.#drop(folder);
      const watcher = watch(folder, (type, name) =>
        this.#listener(join(folder, name ?? ''), type === 'rename'),
      );
      this.#watches.set(folder, { watcher: watcher.on('error', () => this.#drop(folder)), identity });
    } catch {
      this.#drop(folder);
    }
  }

  /** Stops watching the folders that were not wanted since the last call. */
  prune(): void {
    for (const folder of this.#watches.keys()) if (!this.#wanted.has(folder)) this.#drop(folder);
    this.#wanted = new Set();
  }

  close(): void {
    for (const folder of this.#watches.keys()) this.#drop(folder);
  }

  #drop(folder: string): void {
    this.#watches.get(folder)?.watcher.close();
    this.#watches.delete(folder);
  }
}
