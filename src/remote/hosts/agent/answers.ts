// An agent runs on a host that may have been broken into, so nothing that it says is taken on trust.
import { isBelow } from '../../../tailing/files/paths.ts';
import { MOST_ENTRIES } from '../../../tailing/files/scan.ts';
import type { Checksum, Ending, FileFacts, Listing, Omission } from '../../../tailing/files/transport.ts';
import { type FilesItem, isCount } from './protocol.ts';

const MOST_TEXT_LENGTH = 500;
const MOST_LISTING_LENGTH = 200_000_000;
const WITH_FILE = new Set<unknown>(['read', 'shorter', 'blank', 'different', 'changed']);

export const malformed = (): Error => new Error('its answer is malformed');

/** Safe to put in a message. */
export function textOf(value: unknown): string {
  if (typeof value !== 'string') throw malformed();
  return value.slice(0, MOST_TEXT_LENGTH).replaceAll(/\p{Cc}/gu, ' ');
}

export function listOf(value: unknown): unknown[] {
  if (!Array.isArray(value)) throw malformed();
  return value;
}

export function fieldsOf<T>(value: unknown): Record<keyof T, unknown> {
  if (typeof value !== 'object' || value === null) throw malformed();
  return value as Record<keyof T, unknown>;
}

function factsFrom(size: unknown, mtimeMs: unknown, inode: unknown): FileFacts {
  if (!isCount(size) || !Number.isFinite(mtimeMs) || !Number.isFinite(inode)) throw malformed();
  return { size, mtimeMs: mtimeMs as number, inode: inode as number };
}

export function endingFrom(item: unknown): Ending {
  const { outcome, reason, file } = fieldsOf<{ outcome: 0; reason: 0; file: 0 }>(item);
  if (outcome === 'missing' || outcome === 'unreadable') return { outcome, reason: textOf(reason) };
  if (!WITH_FILE.has(outcome)) throw malformed();
  const { size, mtimeMs, inode } = fieldsOf<FileFacts>(file);
  return { outcome: outcome as 'read', file: factsFrom(size, mtimeMs, inode) };
}

export function checksumFrom(item: unknown): Checksum {
  const ending = endingFrom(item);
  if (ending.outcome !== 'read') return ending;
  const { digest } = fieldsOf<Checksum>(item);
  if (typeof digest !== 'string' || !/^[\da-f]{32,40}$/.test(digest)) throw malformed();
  return { ...ending, digest };
}

export class ListingBuilder {
  readonly listing: Listing = { files: [], unreadable: [], skipped: [] };
  readonly #paths = new Set<string>();
  #count = 0;
  #length = 0;

  get count(): number {
    return this.#count;
  }

  add(item: unknown): this {
    const {
      paths,
      sizes,
      times,
      inodes,
      modes = [],
      unreadable = [],
      skipped = [],
    } = fieldsOf<FilesItem>(item);
    const [sizeOf, timeOf, inodeOf, modeOf] = [listOf(sizes), listOf(times), listOf(inodes), listOf(modes)];
    listOf(paths).forEach((path, at) => {
      const { size, mtimeMs, inode } = factsFrom(sizeOf[at], timeOf[at], inodeOf[at]);
      const mode = modeOf[at];
      if (this.#admits(path))
        this.listing.files.push({ path, size, mtimeMs, inode, mode: isCount(mode) ? mode : undefined });
    });
    this.#addOmissions(unreadable, this.listing.unreadable);
    this.#addOmissions(skipped, this.listing.skipped);
    return this;
  }

  #addOmissions(items: unknown, omissions: Omission[]): void {
    for (const item of listOf(items)) {
      const { path, reason } = fieldsOf<Omission>(item);
      const text = textOf(reason);
      this.#length += text.length;
      if (this.#admits(path)) omissions.push({ path, reason: text });
    }
  }

  #admits(path: unknown): path is string {
    if (typeof path !== 'string') throw malformed();
    this.#length += path.length;
    if (++this.#count > MOST_ENTRIES || this.#length > MOST_LISTING_LENGTH)
      throw new Error('its listing is too long');
    if (isBelow(path)) return this.#paths.size < this.#paths.add(path).size;
    const reason = `the name "${textOf(path)}" is not a plain path below the folder`;
    this.listing.skipped.push({ path: '?', reason });
    return false;
  }
}
