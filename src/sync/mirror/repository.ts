import { dirname, join } from 'node:path';
import { BroadcastChannel } from 'node:worker_threads';
import { inParallel, Mutex, Serial } from '../../platform/async.ts';
import { type Disk, isTaken, makeFolder, statOf, syncPath, unlessMissing } from '../../storage/disk.ts';
import { Journal, type StatePlace } from '../../storage/journal.ts';
import { lock, type Unlock } from '../../storage/lock.ts';
import { type Permissions, restrictedTo } from '../../storage/permissions.ts';
import type { Generation } from '../../repository/generation.ts';
import { type Change, channelName, type Entry, Inventory } from '../../repository/inventory.ts';
import type { Run } from '../task.ts';

export const SYNCS_AT_ONCE = 8;

/** Throws if the repository is missing, or looks like a mount point with nothing mounted on it. */
export function confirmPresence(root: string, inventory: Inventory | undefined, task: string): void {
  if (!statOf(root)?.isDirectory())
    throw new Error(`The repository ${root} is not a folder. Create it, or mount it`);
  const missing = new Set<string>();
  for (const { stored, length } of inventory?.generations.values() ?? []) {
    const folder = length > 0 ? stored?.split('/', 1)[0] : undefined;
    if (folder === undefined || missing.has(folder)) continue;
    if (isTaken(join(root, folder))) return;
    missing.add(folder);
  }
  if (missing.size === 0) return;
  throw new Error(
    `The repository ${root} has none of its copies. Mount it; or, if it was emptied on purpose, run "skidway sync force ${task} --all"`,
  );
}

/** A task's folder of copies, and its record of them. A length is recorded only once its bytes are on disk. */
export class Repository {
  readonly root: string;
  readonly disk: Disk;
  readonly permissions: Permissions;
  readonly inventory = new Inventory();
  readonly #task: string;
  readonly #journal: Journal<Entry>;
  readonly #channel: BroadcastChannel;
  readonly #unpublished: Entry[] = [];
  readonly #publishing = new Serial(() => this.#publish());
  readonly #renaming = new Mutex();
  /** The generations that have a `movingTo`. */
  readonly #moving = new Set<string>();

  constructor(root: string, permissions: Permissions, place: StatePlace & { name: string }) {
    this.#task = place.name;
    this.root = root;
    this.disk = place.disk;
    this.permissions = permissions;
    this.#journal = new Journal(place, this.inventory);
    for (const { id, movingTo } of this.inventory.generations.values()) if (movingTo) this.#moving.add(id);
    this.#channel = new BroadcastChannel(channelName(place.stateDir));
    this.#channel.unref();
  }

  /** No more readable than its source. Groups mean nothing across hosts, so only a written `group` stands for the source's. */
  permissionsFor({ mode }: Generation): Permissions {
    if (mode === undefined) return this.permissions;
    const keepsGroup = (mode & 0o004) !== 0 || this.permissions.groupId !== undefined;
    return restrictedTo(this.permissions, { mode: keepsGroup ? mode : mode & 0o700 });
  }

  pathOf(stored: string): string {
    return join(this.root, stored);
  }

  record(change: Change): void {
    if (Object.values(change).every((part: { length: number }) => part.length === 0)) return;
    const entry = { ...change, serial: this.inventory.serial + 1 };
    this.#journal.record(entry);
    this.#unpublished.push(entry);
  }

  /** Changes generations as they are now, which may not be how the caller last saw them. */
  amend(generations: readonly Generation[], changeOf: (each: Generation) => Partial<Generation>): void {
    const current = generations.flatMap(({ id }) => this.inventory.generations.get(id) ?? []);
    this.record({ generations: current.map((each) => ({ ...each, ...changeOf(each) })) });
  }

  /** Makes the record durable, and only then tells the sources that read it. */
  publish(): Promise<void> {
    return this.#publishing.run();
  }

  /** It can be unmounted at any time. Only a person, by forcing, can say that it is meant to be empty. */
  confirm({ force }: Run): void {
    confirmPresence(this.root, force === 'all' ? undefined : this.inventory, this.#task);
  }

  /** Keeps another Skidway, with a state folder of its own, out of a node's folder. */
  lock(home: string): Unlock {
    return lock(
      this.pathOf(`.${encodeURIComponent(home)}.skidway-lock`),
      (holder) => `${this.pathOf(home)} is being written by ${holder}. Give each task a folder of its own`,
    );
  }

  /** Finds out how far the renames got that a crash or a failure interrupted. */
  async recover(): Promise<void> {
    if (this.inventory.root !== this.root) this.record({ root: this.root });
    if (this.#moving.size > 0) await this.#renaming.run(() => this.#noteRenames());
  }

  /** Gives copies new names, all of which are free. One that cannot have its name keeps the old, and is returned. */
  rename(names: ReadonlyMap<Generation, string>): Promise<Map<Generation, unknown>> {
    return this.#renaming.run(async () => {
      const failures = new Map<Generation, unknown>();
      const byId = new Map([...names].map(([{ id }, name]) => [id, name]));
      const [moving, absent] = [[] as Generation[], [] as Generation[]];
      for (const each of names.keys()) (isTaken(this.pathOf(each.stored!)) ? moving : absent).push(each);
      this.amend(absent, ({ id }) => ({ stored: byId.get(id) }));
      if (moving.length === 0) return failures;
      this.amend(moving, ({ id }) => ({ movingTo: byId.get(id) }));
      for (const { id } of moving) this.#moving.add(id);
      await this.publish();
      for (const each of moving) {
        try {
          this.renameFile(each.stored!, names.get(each)!);
        } catch (error) {
          failures.set(each, error);
        }
      }
      await this.#noteRenames();
      return failures;
    });
  }

  renameFile(from: string, to: string): void {
    makeFolder(this.disk, dirname(this.pathOf(to)));
    if (isTaken(this.pathOf(to))) throw new Error(`${this.pathOf(to)} is in the way`);
    this.disk.rename(this.pathOf(from), this.pathOf(to));
  }

  /** Deletes a copy, and the folders that this leaves empty below the top one. */
  remove(stored: string): void {
    unlessMissing(() => this.disk.unlink(this.pathOf(stored)));
    try {
      for (let folder = dirname(stored); folder.includes('/'); folder = dirname(folder))
        this.disk.rmdir(this.pathOf(folder));
    } catch {
      // It holds something.
    }
  }

  syncFoldersOf(names: readonly string[]): Promise<void> {
    const folders = new Set(names.map((name) => dirname(this.pathOf(name))));
    return inParallel([...folders].filter(isTaken), SYNCS_AT_ONCE, (folder) => syncPath(this.disk, folder));
  }

  async close(): Promise<void> {
    try {
      await this.publish();
    } finally {
      this.#journal.close();
      this.#channel.close();
    }
  }

  async #publish(): Promise<void> {
    const count = this.#unpublished.length;
    if (count === 0) return;
    await this.#journal.sync();
    this.#channel.postMessage(this.#unpublished.splice(0, count));
  }

  /** The old names are given to other files only after this, so a name that has gone means a rename that was done. */
  async #noteRenames(): Promise<void> {
    const moving = [...this.#moving].flatMap((id) => this.inventory.generations.get(id) ?? []);
    await this.syncFoldersOf(moving.flatMap(({ stored, movingTo }) => [stored!, movingTo!]));
    this.amend(moving, ({ stored, movingTo }) => ({
      stored: !isTaken(this.pathOf(stored!)) && isTaken(this.pathOf(movingTo!)) ? movingTo : stored,
      movingTo: undefined,
    }));
    this.#moving.clear();
    await this.publish();
  }
}
