import { closeSync, fstatSync, statSync } from 'node:fs';
import { TextEncoding } from '../../framing/encoding.ts';
import type { Fingerprint } from '../../tailing/fingerprint.ts';
import type { SourceContext } from '../../pipeline/source.ts';
import { O_NONBLOCK, O_RDONLY, unlessMissing } from '../../storage/disk.ts';
import { Journal } from '../../storage/journal.ts';
import { OpenFiles } from '../../storage/open-files.ts';
import { Catalog, type Entry, type Log } from './catalog.ts';
import { plainContent, type Readable, usingGzip } from '../../tailing/content.ts';
import { type Found, inodeOf } from './survey.ts';
import type { FileSourceOptions } from './options.ts';
import { Writers } from './writers.ts';

/** The path no longer leads to the file that it did. A scan will find where that went. */
export class Moved extends Error {}

/** What this run has learnt of a log. None of it is saved. */
export interface Sighting {
  /**
   * `present`: its file is at its path. `detached`: its file is deleted or out of sight, but we hold it open.
   * `missing`: its bytes are not where they were, and the search is still on.
   */
  whereabouts: 'present' | 'detached' | 'missing';
  /** When its whereabouts or its bytes last changed, by the clock that never jumps. */
  since: number;
  wasFound: boolean;
  wasSeenGrowing?: true;
  /** Its file as the last scan saw it. What readers have seen since does not count: they may not have read it all. */
  scanned?: Found;
  encoding?: TextEncoding;
  /** Zeros before `size` that are still there a while after `since` are real. */
  zeros?: { readonly size: number; readonly since: number };
}

/** Descriptors by log id, from a source that has closed to the one that takes over its state folder. */
const heirlooms = new Map<string, [id: string, fd: number][]>();
const HEIRLOOM_MS = 10_000;

/** A file source's logs, and the way to their bytes. Scans and readers share it. */
export class LogFiles {
  readonly catalog = new Catalog();
  readonly journal: Journal<Entry>;
  readonly handles: OpenFiles<Log>;
  readonly #context: SourceContext;
  readonly #options: FileSourceOptions;
  readonly #sightings = new WeakMap<Log, Sighting>();
  readonly #writers = new Writers();

  constructor(options: FileSourceOptions, context: SourceContext) {
    this.#context = context;
    this.#options = options;
    this.journal = new Journal(context, this.catalog);
    this.handles = new OpenFiles(
      context.disk,
      options.maxOpenFiles,
      (log) => this.sighting(log).whereabouts === 'detached',
    );
    if (context.readOnly) return;
    for (const [id, fd] of heirlooms.get(context.stateDir)?.splice(0) ?? []) {
      const log = this.catalog.logs.get(id);
      if (log && !log.gone) this.handles.add(log, fd);
      else closeSync(fd);
    }
  }

  /** A file that has no path any more can only be reached by its descriptor, so that is kept for after a reload. */
  close(): void {
    const { once, stateDir } = this.#context;
    const pathless = once ? [] : [...this.handles.keys()].filter((log) => !this.#isAtItsPath(log));
    const kept = pathless.map((log): [string, number] => [log.id, this.handles.surrender(log)]);
    heirlooms.set(stateDir, kept);
    setTimeout(() => kept.splice(0).forEach(([, fd]) => closeSync(fd)), HEIRLOOM_MS).unref();
    this.handles.closeAll();
    this.journal.close();
  }

  #isAtItsPath(log: Log): boolean {
    try {
      return inodeOf(statSync(log.path), log.path) === log.inode;
    } catch {
      return false;
    }
  }

  sighting(log: Log): Sighting {
    let sighting = this.#sightings.get(log);
    if (!sighting) {
      sighting = { whereabouts: 'missing', since: this.#context.clock.elapsed(), wasFound: false };
      this.#sightings.set(log, sighting);
    }
    return sighting;
  }

  locate(log: Log, whereabouts: Sighting['whereabouts']): void {
    const sighting = this.sighting(log);
    if (sighting.whereabouts !== whereabouts) sighting.since = this.#context.clock.elapsed();
    sighting.whereabouts = whereabouts;
    sighting.wasFound ||= whereabouts === 'present';
  }

  see(log: Log, { size, mtimeMs }: { size: number; mtimeMs: number }): void {
    const sighting = this.sighting(log);
    if (size !== log.size || mtimeMs !== log.mtimeMs) sighting.since = this.#context.clock.elapsed();
    if (size > log.size && sighting.wasFound) sighting.wasSeenGrowing = true;
    log.size = size;
    log.mtimeMs = mtimeMs;
  }

  prove(log: Log, fingerprint: Fingerprint): void {
    this.journal.record({
      seen: log.id,
      fingerprint,
      size: Math.max(log.size, fingerprint.offset),
      mtimeMs: log.mtimeMs,
    });
  }

  /** How long the log has been unchanged. Its mtime may be by another clock, so it only tells of what we did not see. */
  quietMs(log: Log): number {
    const { clock } = this.#context;
    const { since, wasSeenGrowing } = this.sighting(log);
    return Math.max(wasSeenGrowing ? 0 : clock.now() - log.mtimeMs, clock.elapsed() - since);
  }

  hasWriter(log: Log): boolean {
    return this.#writers.hasWriter(
      this.descriptor(log),
      this.#context.clock.elapsed(),
      this.sighting(log).since,
    );
  }

  /** Opens a file, making sure that it is the one that a scan saw. The caller closes it. */
  open({ path, inode }: { path: string; inode: string }): number {
    const { disk } = this.#context;
    const fd = unlessMissing(() => disk.open(path, O_RDONLY | O_NONBLOCK));
    if (fd !== undefined && inodeOf(fstatSync(fd), fd) === inode) return fd;
    if (fd !== undefined) disk.close(fd);
    throw new Moved(`${path} has moved`);
  }

  descriptor(log: Log): number {
    return this.handles.get(log) ?? this.handles.add(log, this.open(log));
  }

  /** Opens it if it can. Why it cannot is left for the next read to find. */
  canOpen(log: Log): boolean {
    try {
      return this.sighting(log).whereabouts !== 'missing' && this.descriptor(log) >= 0;
    } catch {
      return false;
    }
  }

  plain(log: Log): Readable {
    return plainContent(this.#context.disk, () => this.descriptor(log));
  }

  using<T>(log: Log, work: (content: Readable) => Promise<T>): Promise<T> {
    return log.inflated === undefined ? work(this.plain(log)) : usingGzip(() => this.open(log), work);
  }

  async encodingOf(log: Log, content: Readable): Promise<TextEncoding> {
    const sighting = this.sighting(log);
    if (sighting.encoding) return sighting.encoding;
    const head = await content.bytesAt(0, 3);
    const encoding = new TextEncoding(this.#options.encoding, head, this.#options.recordEnd);
    if (head.length === 3) sighting.encoding = encoding;
    return encoding;
  }
}

/** How many bytes a log has, as last seen. */
export function lengthOf(log: Log): number {
  return log.inflated ?? log.size;
}

export function isRotated(log: Log): boolean {
  return log.path !== log.name;
}
