import { lstatSync, readlinkSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { Catalogue } from '../../../archives/catalogue.ts';
import {
  type Disk,
  isTaken,
  O_RDWR,
  readAt,
  statOf,
  unlessMissing,
  usingFile,
  writeFully,
} from '../../../storage/disk.ts';
import { groupOf, type NamedFile, namesOnDisk } from '../archives/listing.ts';
import type { Ledger, OutputFile } from '../ledger.ts';
import type { FileName } from '../names/file-pattern.ts';
import { type Naming, stagedPathFor } from '../names/naming.ts';
import type { PeriodRule } from './periods.ts';
import type { Opener, Opening } from './write-plan.ts';

const MOST_LINKS = 40;

/** The file that a path leads to, even if it does not exist yet. Rolling that leaves a user's link in place. */
export function followLinks(start: string): string {
  let path = start;
  for (let hops = 0; hops < MOST_LINKS && unlessMissing(() => lstatSync(path))?.isSymbolicLink(); hops++) {
    path = resolve(dirname(path), readlinkSync(path));
  }
  return path;
}

/** Ends an unfinished last line, so that the next record is not joined to it. Returns the file's length. */
export function endLastLine(disk: Disk, fd: number, length: number): number {
  if (length === 0 || readAt(disk, fd, length - 1, 1)[0] === 10) return length;
  writeFully(disk, fd, Buffer.from('\n'), length);
  return length + 1;
}

export interface OpenerSetting {
  readonly disk: Disk;
  readonly naming: Naming;
  readonly ledger: Ledger;
  readonly catalogue: Pick<Catalogue, 'series'>;
  readonly periods: PeriodRule | undefined;
  /** Whether records end in a line break. */
  readonly writesLines: boolean;
}

/** Finds the next file of a slot for one plan, and makes a file that is already there ready to be continued. */
export class DiskOpener implements Opener {
  readonly #setting: OpenerSetting;
  /** For writing straight to the pattern: the highest file of each series, on disk or in this plan. */
  #highest: Map<string, NamedFile> | undefined;
  /** The names taken before the folder was listed. */
  readonly #claimed: FileName[] = [];

  constructor(setting: OpenerSetting) {
    this.#setting = setting;
  }

  next(route: string, slot: string, timeMs: number, previous: OutputFile | undefined): Opening {
    const activePath = this.#setting.naming.activePath(route);
    if (activePath === undefined) return this.#nextDirect(route, slot, timeMs, previous);
    if (slot !== route) return { path: stagedPathFor(activePath), length: 0, lastWriteMs: timeMs };
    if (previous) return { path: previous.path, length: 0, lastWriteMs: timeMs };
    return this.#takeOver(followLinks(activePath), slot, timeMs);
  }

  #nextDirect(route: string, slot: string, timeMs: number, previous: OutputFile | undefined): Opening {
    const { archive } = this.#setting.naming;
    const first = archive.nameAt(timeMs, route);
    // Within a series the last file says which index is next, so a folder of many archives need not be listed.
    const last = previous && this.#setting.naming.directName(previous.path);
    const next =
      last && groupOf(last) === groupOf(first) && !this.#highest
        ? { ...last, index: last.index + 1 }
        : undefined;
    if (next && !isTaken(archive.pathOf(next)) && !isTaken(this.#setting.naming.archivePath(next))) {
      this.#claimed.push(next);
      return { path: archive.pathOf(next), length: 0, lastWriteMs: timeMs };
    }
    const highest = this.#highestFiles().get(groupOf(first));
    if (highest && !previous && this.#canResume(highest, timeMs)) {
      this.#claim(highest.name);
      return this.#takeOver(highest.path, slot, timeMs);
    }
    const path = this.#claim({
      ...first,
      index: Math.max(highest?.name.index ?? 0, this.#highestArchived(first)) + 1,
    });
    return { path, length: 0, lastWriteMs: timeMs };
  }

  #highestArchived(name: FileName): number {
    const { ledger, catalogue } = this.#setting;
    return Math.max(ledger.series.of(groupOf(name)), catalogue.series.of(groupOf(name)));
  }

  #claim(name: FileName): string {
    const path = this.#setting.naming.archive.pathOf(name);
    this.#highestFiles().set(groupOf(name), { path, name, isFile: false });
    return path;
  }

  #highestFiles(): Map<string, NamedFile> {
    if (this.#highest) return this.#highest;
    this.#highest = new Map();
    for (const file of namesOnDisk(this.#setting.naming)) {
      const other = this.#highest.get(groupOf(file.name));
      // A name that exists both plain and compressed is finished.
      if (other?.name.index === file.name.index)
        this.#highest.set(groupOf(file.name), { ...file, isFile: false });
      else if (!other || other.name.index < file.name.index) this.#highest.set(groupOf(file.name), file);
    }
    for (const name of this.#claimed)
      if (name.index > (this.#highest.get(groupOf(name))?.name.index ?? 0)) this.#claim(name);
    return this.#highest;
  }

  /** Only a plain file that we never rolled, and whose period is not over, is continued. */
  #canResume({ path, name, isFile }: NamedFile, timeMs: number): boolean {
    const { naming, ledger, periods } = this.#setting;
    const isArchived = ledger.formatOneArchives.has(path) || name.index <= ledger.series.of(groupOf(name));
    if (!isFile || path !== naming.archive.pathOf(name) || isArchived) return false;
    const stats = statOf(path);
    if (!stats || stats.size === 0) return true;
    if ([...ledger.files.values()].some((file) => file.path === path)) return false;
    return !periods || timeMs < periods.from(Math.floor(stats.mtimeMs)).endMs;
  }

  #takeOver(path: string, slot: string, timeMs: number): Opening {
    const { disk, ledger, writesLines } = this.#setting;
    const stats = statOf(path);
    if (stats && !stats.isFile()) {
      throw new Error(
        `${path} is not a regular file. Choose another name, or use a stdout appender for a pipe`,
      );
    }
    if (!stats || stats.size === 0) return { path, length: 0, lastWriteMs: timeMs };
    return usingFile(disk, disk.open(path, O_RDWR), (fd) => {
      const empties = ledger.emptied !== undefined && !ledger.emptied.has(slot);
      if (empties) disk.truncate(fd, 0);
      const length = empties ? 0 : writesLines ? endLastLine(disk, fd, stats.size) : stats.size;
      // The journal is about to promise this length.
      disk.syncNow(fd);
      return { path, length, lastWriteMs: Math.floor(stats.mtimeMs) };
    });
  }
}
