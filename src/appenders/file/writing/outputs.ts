import { fstatSync } from 'node:fs';
import { dirname } from 'node:path';
import { inParallel } from '../../../platform/async.ts';
import {
  type Disk,
  isTaken,
  O_APPEND,
  O_WRONLY,
  statOf,
  syncPath,
  writeFully,
} from '../../../storage/disk.ts';
import { OpenFiles } from '../../../storage/open-files.ts';
import type { Ledger, OutputFile, Step } from '../ledger.ts';
import { openOrCreate, type Permissions, restrictedTo } from '../../../storage/permissions.ts';

const MOST_OPEN_FILES = 64;
const SYNCS_AT_ONCE = 4;
/** A write this large is left to another core, while this one readies the next batch. */
const BACKGROUND_BYTES = 1024 * 1024;

/** Where a file is now. The ledger runs ahead of the disk, so a rolled file may not have been renamed yet. */
export function locate({ path, roll }: OutputFile): string {
  return roll && isTaken(roll.stagedPath) ? roll.stagedPath : path;
}

function idFilledBy(step: Step | undefined): number | undefined {
  return step && 'fill' in step ? step.fill : undefined;
}

/** Carries out steps on the output files, and remembers what is not yet synced. */
export class Outputs {
  readonly #disk: Disk;
  readonly #ledger: Ledger;
  readonly #permissions: Permissions;
  readonly #flags: number;
  readonly #open: OpenFiles<OutputFile>;
  readonly #inodes = new WeakMap<OutputFile, number>();
  #unsyncedFiles = new Set<OutputFile>();
  #unsyncedFolders = new Set<string>();

  constructor(disk: Disk, ledger: Ledger, permissions: Permissions, randomAccess: boolean) {
    this.#disk = disk;
    this.#ledger = ledger;
    this.#permissions = permissions;
    this.#flags = randomAccess ? O_WRONLY : O_WRONLY | O_APPEND;
    this.#open = new OpenFiles(disk, MOST_OPEN_FILES);
  }

  /** `fills` has the bytes of each step that is one. Those that follow each other into one file are one write. */
  async perform(steps: readonly Step[], fills: readonly Buffer[]): Promise<void> {
    for (let [at, filled] = [0, 0]; at < steps.length;) {
      const [step, first] = [steps[at]!, at++];
      if (!('fill' in step)) {
        this.arrange(step);
        continue;
      }
      while (idFilledBy(steps[at]) === step.fill) at++;
      const file = this.#ledger.files.get(step.fill)!;
      try {
        await this.#write(file, fills.slice(filled, (filled += at - first)), step.offset);
      } catch (cause) {
        throw new Error(`Cannot write to ${file.path}`, { cause });
      }
      this.#unsyncedFiles.add(file);
    }
  }

  /** Creates or renames a file. Doing it again changes nothing, so recovery uses this too. */
  arrange(step: Exclude<Step, { fill: number }>): void {
    if ('drop' in step) return this.#closeDropped();
    const file = this.#ledger.files.get('open' in step ? step.open.id : step.roll);
    if (!file) return;
    if ('open' in step) this.#descriptor(file);
    else if (!isTaken(step.stagedPath) && isTaken(file.path)) this.#disk.rename(file.path, step.stagedPath);
    this.touch(file);
  }

  /** Has a file and its name synced at the next checkpoint. */
  touch(file: OutputFile): void {
    this.#unsyncedFiles.add(file);
    this.#unsyncedFolders.add(dirname(file.path));
  }

  /** The files that these steps would fill or roll, and that somebody else has moved, replaced, cut or added to. */
  changedAmong(steps: readonly Step[]): OutputFile[] {
    const ids = new Set(steps.map((step) => ('fill' in step ? step.fill : 'roll' in step ? step.roll : 0)));
    return [...ids]
      .flatMap((id) => this.#ledger.files.get(id) ?? [])
      .filter((file) => {
        const stats = statOf(file.path);
        return stats?.size !== file.length || (this.#inodes.get(file) ?? stats.ino) !== stats.ino;
      });
  }

  /** Syncs all that was done before the call. */
  async sync(): Promise<void> {
    const [files, folders] = [this.#unsyncedFiles, this.#unsyncedFolders];
    [this.#unsyncedFiles, this.#unsyncedFolders] = [new Set(), new Set()];
    await inParallel(files, SYNCS_AT_ONCE, async (file) => {
      await (this.#open.has(file) ? this.#open.sync(file) : this.#syncIfThere(locate(file)));
      if (file.roll && !this.#unsyncedFiles.has(file)) this.#open.close(file);
    });
    await inParallel(folders, SYNCS_AT_ONCE, (folder) => this.#syncIfThere(folder));
  }

  close(): void {
    this.#open.closeAll();
  }

  async #write(file: OutputFile, parts: readonly Buffer[], offset: number): Promise<void> {
    const length = parts.reduce((sum, part) => sum + part.length, 0);
    this.#descriptor(file);
    const done =
      length < BACKGROUND_BYTES
        ? 0
        : await this.#open.holding(file, (fd) => this.#disk.writeInBackground(fd, parts, offset));
    if (done === length) return;
    const bytes = parts.length === 1 ? parts[0]! : Buffer.concat(parts);
    writeFully(this.#disk, this.#descriptor(file), bytes.subarray(done), offset + done);
  }

  async #syncIfThere(path: string): Promise<void> {
    if (isTaken(path)) await syncPath(this.#disk, path);
  }

  #closeDropped(): void {
    for (const file of this.#open.keys()) if (!this.#ledger.files.has(file.id)) this.#open.close(file);
  }

  /** A file is no more readable than the one before it, so a `chmod` of the output outlasts a roll. */
  #permissionsOf({ id, route }: OutputFile): Permissions {
    const previous = [...this.#ledger.files.values()].findLast(
      (file) => file.route === route && file.id < id,
    );
    const stats = previous && statOf(locate(previous));
    return stats ? restrictedTo(this.#permissions, stats) : this.#permissions;
  }

  #descriptor(file: OutputFile): number {
    let fd = this.#open.get(file);
    if (fd === undefined) {
      const path = locate(file);
      const permissions = isTaken(path) ? this.#permissions : this.#permissionsOf(file);
      fd = this.#open.add(file, openOrCreate(this.#disk, path, this.#flags, permissions));
      this.#inodes.set(file, fstatSync(fd).ino);
    }
    return fd;
  }
}
