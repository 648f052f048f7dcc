import { join } from 'node:path';
import { Serial } from '../../platform/async.ts';
import {
  holdingFile,
  makeFolder,
  O_CREAT,
  O_TRUNC,
  O_WRONLY,
  syncPath,
  unlessMissing,
  writeFully,
} from '../../storage/disk.ts';
import type { ComponentContext } from '../../pipeline/component.ts';
import type { FailureKind } from './errors.ts';
import {
  digestOf,
  encodeFailure,
  type FailureFile,
  fileNamed,
  type Folders,
  KINDS,
  listFailures,
  nameFor,
  readFailure,
} from './failure-files.ts';
import { type PendingRecord, unmodified } from './pending-records.ts';
import { supersedes } from './versions.ts';

/** A handler's two folders of failed records. The files are the truth: people may delete them, or move them across. */
export class ErrorFolders {
  readonly counts = { temporary: 0, permanent: 0 };
  readonly paths: Folders;
  readonly #context: ComponentContext;
  readonly #byId = new Map<string, FailureFile>();
  readonly #byItem = new Map<string, Set<FailureFile>>();
  readonly #unsynced = new Set<string>();
  readonly #syncs = new Serial(() => this.#sync());
  /** Numbers that no write under way has in the name of its temporary file. A crash leaves few such files. */
  readonly #spareNumbers: number[] = [];
  #numbers = 0;
  #stamp = 0;

  constructor(paths: Folders, context: ComponentContext) {
    this.paths = paths;
    this.#context = context;
  }

  /** A record in both folders, as a crash can leave it, counts as a temporary failure. */
  scan(): void {
    const files = KINDS.flatMap((kind) => listFailures(this.paths, kind));
    for (const file of this.#byId.values()) this.#forget(file);
    for (const file of files) if (!this.#byId.has(file.idDigest)) this.#note(file);
  }

  /** Oldest first. */
  files(): FailureFile[] {
    return [...this.#byId.values()].sort((a, b) => (a.name < b.name ? -1 : 1));
  }

  fileOf(id: string): FailureFile | undefined {
    return this.#byId.size === 0 ? undefined : this.#byId.get(digestOf(id));
  }

  /** The failures that this record makes obsolete. */
  supersededBy({ id, item, record }: PendingRecord): FailureFile[] {
    if (item === undefined || this.#byItem.size === 0) return [];
    return [...(this.#byItem.get(digestOf(item)) ?? [])].filter((file) => {
      const kept = readFailure(this.paths, file)?.pending.record;
      return !kept || (kept.id !== id && supersedes(record, kept));
    });
  }

  /** The file is whole once it has its name. That name is durable after `sync`. */
  async keep(pending: PendingRecord, kind: FailureKind, reason: string): Promise<string> {
    const { disk, clock } = this.#context;
    const folder = this.paths[kind];
    this.#stamp = Math.max(this.#stamp + 1, Math.floor(clock.now()));
    const before = this.fileOf(pending.id);
    const name = before?.name ?? nameFor(unmodified(pending), this.#stamp);
    const number = this.#spareNumbers.pop() ?? this.#numbers++;
    const temporary = join(folder, `.incoming-${number}`);
    makeFolder(disk, folder, 0o700);
    await holdingFile(disk, disk.open(temporary, O_WRONLY | O_CREAT | O_TRUNC, 0o600), (fd) => {
      writeFully(disk, fd, encodeFailure({ pending, reason, time: new Date(clock.now()).toISOString() }), 0);
      return disk.sync(fd);
    });
    disk.rename(temporary, join(folder, name));
    this.#spareNumbers.push(number);
    this.#unsynced.add(folder);
    if (before && before.kind !== kind) {
      await this.sync();
      this.#unlink(before.kind, name);
    }
    const file = fileNamed(kind, name)!;
    this.#forget(file);
    this.#note(file);
    return join(folder, name);
  }

  remove(file: FailureFile): void {
    for (const kind of KINDS) this.#unlink(kind, file.name);
    this.#forget(file);
  }

  sync(): Promise<void> {
    return this.#syncs.run();
  }

  async #sync(): Promise<void> {
    for (const folder of Object.values(this.paths))
      if (this.#unsynced.delete(folder)) await syncPath(this.#context.disk, folder);
  }

  #unlink(kind: FailureKind, name: string): void {
    unlessMissing(() => {
      this.#context.disk.unlink(join(this.paths[kind], name));
      this.#unsynced.add(this.paths[kind]);
    });
  }

  #note(file: FailureFile): void {
    const { idDigest, itemDigest, kind } = file;
    this.#byId.set(idDigest, file);
    this.counts[kind] += 1;
    if (itemDigest !== digestOf(undefined))
      this.#byItem.set(itemDigest, (this.#byItem.get(itemDigest) ?? new Set<FailureFile>()).add(file));
  }

  #forget({ idDigest, itemDigest }: FailureFile): void {
    const file = this.#byId.get(idDigest);
    if (!file) return;
    this.#byId.delete(idDigest);
    this.counts[file.kind] -= 1;
    const ofItem = this.#byItem.get(itemDigest);
    if (ofItem?.delete(file) && ofItem.size === 0) this.#byItem.delete(itemDigest);
  }
}
