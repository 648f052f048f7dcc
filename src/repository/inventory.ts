// The record of a repository, which is kept in its task's state folder. The mirror writes it; `sync` sources read it.
import type { Model } from '../storage/journal.ts';
import { upgradeKeys } from '../tailing/stored-keys.ts';
import { familyOf, type Generation } from './generation.ts';

export interface DirectoryRecord {
  readonly key: string;
  readonly node: string;
  /** On the node. */
  readonly path: string;
  /** When it was first listed. */
  readonly beganAt?: number;
  /** A time when it was listed and everything in it was taken on, no long while before the last such. */
  readonly listedAt?: number;
  /** When checksums were last compared. */
  readonly checkedAt?: number;
  /** Families whose names another directory had first. */
  readonly clashes?: readonly string[];
}

export interface Change {
  readonly root?: string;
  readonly directories?: readonly DirectoryRecord[];
  readonly generations?: readonly Generation[];
  readonly forgotten?: readonly string[];
}

export interface Entry extends Change {
  /** Counts changes, so that a follower can tell what it has seen and what it has missed. */
  readonly serial: number;
}

/** Generations by something that several have in common. */
class Groups {
  readonly #keyOf: (generation: Generation) => string | undefined;
  /** Made when first asked for: a run that finds no rotation needs few of them. */
  #groups: Map<string, Map<string, Generation>> | undefined;

  constructor(keyOf: (generation: Generation) => string | undefined) {
    this.#keyOf = keyOf;
  }

  get(key: string, all: ReadonlyMap<string, Generation>): Generation[] {
    if (!this.#groups) {
      this.#groups = new Map();
      for (const generation of all.values()) this.replace(undefined, generation);
    }
    return [...(this.#groups.get(key)?.values() ?? [])];
  }

  replace(old: Generation | undefined, next: Generation | undefined): void {
    const groups = this.#groups;
    if (!groups) return;
    const [from, to] = [old && this.#keyOf(old), next && this.#keyOf(next)];
    if (from !== undefined && from !== to) {
      groups.get(from)!.delete(old!.id);
      if (groups.get(from)!.size === 0) groups.delete(from);
    }
    if (to !== undefined)
      groups.set(to, (groups.get(to) ?? new Map<string, Generation>()).set(next!.id, next!));
  }
}

export class Inventory implements Model<Entry> {
  serial = 0;
  root = '';
  /** The highest `order` there is. */
  lastOrder = 0;
  readonly directories = new Map<string, DirectoryRecord>();
  readonly generations = new Map<string, Generation>();
  readonly #byDirectory = new Groups(({ directory }) => directory);
  readonly #byFamily = new Groups(familyOf);
  readonly #byLog = new Groups(({ log }) => log);
  readonly #byCopy = new Groups(({ stored }) => stored);

  in(directory: string): Generation[] {
    return this.#byDirectory.get(directory, this.generations);
  }

  /** Oldest first. */
  family(key: string): Generation[] {
    return this.#byFamily.get(key, this.generations).sort((a, b) => a.order - b.order);
  }

  /** The files that hold a log's text. They are of one family. */
  holding(log: string): Generation[] {
    return this.#byLog.get(log, this.generations);
  }

  ownerOf(stored: string): Generation | undefined {
    return this.#byCopy.get(stored, this.generations)[0];
  }

  apply({ serial, root, directories = [], generations = [], forgotten = [] }: Entry): void {
    this.serial = serial;
    this.root = root ?? this.root;
    for (const directory of directories) this.directories.set(directory.key, directory);
    for (const id of forgotten) this.#replace(id, undefined);
    for (const generation of generations) this.#replace(generation.id, upgradeKeys(generation));
  }

  snapshot(): Entry[] {
    const { serial, root } = this;
    return [
      {
        serial,
        root,
        directories: [...this.directories.values()],
        generations: [...this.generations.values()],
      },
    ];
  }

  #replace(id: string, next: Generation | undefined): void {
    const old = this.generations.get(id);
    for (const groups of [this.#byDirectory, this.#byFamily, this.#byLog, this.#byCopy])
      groups.replace(old, next);
    if (next) this.generations.set(id, next);
    else this.generations.delete(id);
    this.lastOrder = Math.max(this.lastOrder, next?.order ?? 0);
  }
}

/** The `BroadcastChannel` on which a task posts its entries, in lists, once a power failure cannot take them back. */
export const channelName = (taskStateDir: string): string => `repository:${taskStateDir}`;
