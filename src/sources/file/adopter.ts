import { randomBytes } from 'node:crypto';
import { TextEncoding } from '../../framing/encoding.ts';
import { isBinary } from '../../framing/misreading.ts';
import { BLOCK_BYTES } from '../../pipeline/batch.ts';
import type { SourceContext } from '../../pipeline/source.ts';
import { compare, HEAD_BYTES } from '../../tailing/fingerprint.ts';
import {
  isBeside,
  isRotationOf,
  namesBeforeIndex,
  oldestFirst,
  shapeOf,
  stemsOf,
} from '../../tailing/rotation-names.ts';
import type { Candidate } from './candidate.ts';
import type { Log } from './catalog.ts';
import type { Finder } from './finder.ts';
import { isRotated, type LogFiles, Moved } from './log-files.ts';
import type { FileSourceOptions } from './options.ts';
import { LOOK_SOON_MS } from './patience.ts';
import type { Scan } from './scan.ts';
import type { Found } from './survey.ts';
import type { Audience } from './tracker.ts';

/** Each new log makes us forget one that is gone, beyond this many. A whole disk that goes away costs none. */
const GONE_REMEMBERED = 1000;
/** Past the end of any file. */
const NEVER = Number.MAX_SAFE_INTEGER;

export interface AdopterSetting {
  readonly options: FileSourceOptions;
  readonly context: SourceContext;
  readonly files: LogFiles;
  readonly finder: Finder;
  readonly audience: Audience;
  readonly partialLineWaitMs: number;
}

/** Decides which of the files that no known log claims are new logs. */
export class Adopter {
  readonly #setting: AdopterSetting;
  /** The logs that the present scan has added. */
  readonly #added = new Set<Log>();
  /** No id may ever come round again, even if the state is lost. */
  readonly #idPrefix = randomBytes(6).toString('base64url');
  #count = 0;
  #hasWarnedOfOwnFiles = false;

  constructor(setting: AdopterSetting) {
    this.#setting = setting;
  }

  /** With `skipsAll`, everything is skipped as history. */
  async adopt(scan: Scan, history: History, skipsAll: boolean): Promise<void> {
    this.#added.clear();
    const families = new Map<string, Candidate[]>();
    for (const candidate of scan.candidates()) {
      if (candidate.passedOverAs && candidate.passedOverAs !== 'stranger') continue;
      const name = this.#nameOf(scan, candidate.file);
      candidate.passedOverAs = name === undefined ? 'stranger' : undefined;
      if (name !== undefined) families.set(name, [...(families.get(name) ?? []), candidate]);
    }
    const { catalog } = this.#setting.files;
    for (const [name, files] of families) {
      // Whatever has appeared beside a log that we already follow is news, even if `paths` have changed since.
      const isFollowed = catalog.beginning !== undefined && catalog.hasFamily(name);
      const isSkipped = (file: Found): boolean =>
        skipsAll ||
        (file.via !== 'paths' &&
          file.ctimeMs <= history.endMsOf(name, file) &&
          !(isFollowed && file.via === 'nearness'));
      // The first scan cannot be put off, as it decides what is history.
      if (scan.survey.inFlux.has(name) && !history.isFirstScan) scan.settleIn(LOOK_SOON_MS);
      else if (!scan.held.has(name)) await this.#adoptFamily(scan, name, files, isSkipped);
    }
  }

  async #adoptFamily(
    scan: Scan,
    name: string,
    candidates: Candidate[],
    isSkipped: (file: Found) => boolean,
  ): Promise<void> {
    const { files } = this.#setting;
    const known = files.catalog.family(name);
    const live = candidates.find(({ file }) => file.path === name);
    const anchor = known.slice(-1).find((log) => files.sighting(log).whereabouts === 'present')?.path;
    for (const candidate of oldestFirst(candidates, name, anchor)) {
      const { file } = candidate;
      const verdict = await scan.attempt(file, async () => {
        if (live && !isSkipped(file) && (await candidate.isFreshCopyOf(live))) return 'no';
        const found = await this.#judge(scan, candidate, known, isSkipped(file));
        if (found !== 'new') return found;
        const mayBeOutdated = known.length > 0 || candidate.isBusy;
        if (mayBeOutdated && (scan.survey.hasRotatedSince(name) || !(await candidate.isAsJudged())))
          throw new Moved();
        await this.#add(scan, candidate, name, isSkipped(file));
        return found;
      });
      // A generation that cannot be decided yet must not be overtaken by a later one.
      if (verdict === 'wait' || (verdict === undefined && scan.undecided.includes(file))) return;
    }
  }

  /** `app-2.log.gz` is a generation of `app.log` if an older `app-1.log.gz` has proved to be one. */
  #nameBySibling({ path, via, mtimeMs }: Found): string | undefined {
    if (via !== 'nearness') return undefined;
    const isSibling = (log: Log): boolean => shapeOf(log.path) === shapeOf(path) && log.mtimeMs <= mtimeMs;
    return namesBeforeIndex(path).find((name) => this.#setting.files.catalog.family(name).some(isSibling));
  }

  /** The family that a file would belong to, or undefined if it is none of our business. */
  #nameOf(scan: Scan, file: Found): string | undefined {
    const { path, via, family } = file;
    const { files, finder, context } = this.#setting;
    if (finder.isExcluded(path)) return undefined;
    const isName = (stem: string): boolean => scan.survey.names.has(stem) || files.catalog.hasFamily(stem);
    const name =
      family ??
      stemsOf(path).find((stem) => isRotationOf(path, stem) && isName(stem)) ??
      this.#nameBySibling(file);
    if (name === undefined && via === 'nearness') return undefined;
    if (!context.isOwnFile(scan.survey.realPathOf(path))) return name ?? path;
    if (via === 'paths' && !this.#hasWarnedOfOwnFiles) {
      this.#hasWarnedOfOwnFiles = true;
      context.report(
        'left-out',
        `${path} is written by Skidway itself, so reading it would be a feedback loop. It is left out, with all such files.`,
      );
    }
    return undefined;
  }

  async #judge(
    scan: Scan,
    candidate: Candidate,
    known: readonly Log[],
    isSkipped: boolean,
  ): Promise<'new' | 'no' | 'wait'> {
    const { files, context } = this.#setting;
    const { path } = candidate.file;
    const kind = candidate.compression();
    if (kind !== undefined && kind !== 'gzip' && kind !== 'unsure') {
      if (!isSkipped)
        context.report('left-out', `${path} is compressed with ${kind} and is left out. Only gzip is read.`);
      candidate.passedOverAs = 'unreadable';
      return 'no';
    }
    if (isSkipped) return 'new';
    if (kind === undefined && this.#isBinary(candidate)) {
      context.report('left-out', `${path} is not text in the source's encoding, and is left out.`);
      candidate.passedOverAs = 'unreadable';
      return 'no';
    }
    // The plain file is deleted only when its archive is finished.
    const original = kind === 'gzip' && path.endsWith('.gz') ? path.slice(0, -3) : undefined;
    const isBeingMade =
      original !== undefined &&
      Date.now() - candidate.file.ctimeMs < 1000 &&
      known.some((log) => log.path === original && files.sighting(log).whereabouts === 'present');
    if (isBeingMade || !(await scan.isReady(candidate))) return 'no';

    const relatives = stemsOf(path).flatMap((stem) => files.catalog.family(stem));
    for (const log of new Set([...known, ...relatives])) {
      const isPair = log.path === original || `${path}.gz` === log.path;
      if (!isPair && !(await this.#mayBeCopy(candidate, log))) continue;
      // Until that log is found again, this may be where it went.
      if (files.sighting(log).whereabouts === 'missing') return 'wait';
      if (await candidate.isCopyOf(log)) {
        candidate.passedOverAs = 'copy';
        return 'no';
      }
      // The difference may only mean that the log was emptied a moment ago, with this as its copy.
      if (log.inflated === undefined && (await compare(log.fingerprint, files.plain(log))) !== 'same')
        throw new Moved();
    }
    return 'new';
  }

  #isBinary({ head }: Candidate): boolean {
    const { options } = this.#setting;
    return isBinary(head, new TextEncoding(options.encoding, head, options.recordEnd));
  }

  /** Two generations can have the same few lines, so a small file is a copy only where a rotation would make one. */
  async #mayBeCopy(candidate: Candidate, log: Log): Promise<boolean> {
    const { path, family } = candidate.file;
    const isBesideIt = isBeside(path, log.name) || family === log.name;
    if (path === log.name || !isBesideIt || this.#added.has(log)) return false;
    const likeness = await candidate.likenessTo(log);
    if (likeness === 'different') return false;
    return !isRotated(log) || isBeside(path, log.path) || (await candidate.extent()).length >= HEAD_BYTES;
  }

  async #add(scan: Scan, candidate: Candidate, name: string, isSkipped: boolean): Promise<void> {
    const { files, context, audience } = this.#setting;
    const isCompressed = candidate.compression() === 'gzip';
    const extent = isCompressed && isSkipped ? undefined : await candidate.extent();
    if (extent?.isBroken) {
      context.report(
        'bytes-lost',
        `${candidate.file.path} is damaged or was never finished. Only its first ${extent.length} bytes of text can be read.`,
        0,
      );
    }
    const log: Log = {
      id: this.#idPrefix + (this.#count++).toString(36),
      name,
      ...candidate.asPlace(),
      start: !isSkipped ? 0 : isCompressed ? NEVER : await this.#endOf(candidate),
      fingerprint: extent?.fingerprint ?? (await candidate.headProof()),
    };
    const [oldest] = files.catalog.gone;
    if (oldest && files.catalog.gone.size > GONE_REMEMBERED) files.journal.record({ forget: oldest.id });
    const previous = files.catalog.family(name).at(-1);
    files.journal.record({ log });
    files.locate(log, 'present');
    files.sighting(log).scanned = candidate.file;
    this.#added.add(log);
    scan.claim(candidate.file);
    // Its writer may have finished the older generation after this scan looked at that.
    if (previous) audience.notify(previous);
    audience.notify(log);
  }

  /** Where what exists ends. A line that is still being written is not yet there, and goes out whole. */
  async #endOf(candidate: Candidate): Promise<number> {
    const { options, context, partialLineWaitMs } = this.#setting;
    const { size, mtimeMs, via } = candidate.file;
    if (via !== 'paths' || context.clock.now() - mtimeMs > partialLineWaitMs) return size;
    return candidate.using(async (content) => {
      const encoding = new TextEncoding(options.encoding, await content.bytesAt(0, 3), options.recordEnd);
      const from = Math.max(size - (size % 2) - BLOCK_BYTES, 0);
      const bytes = await content.bytesAt(from, size - from);
      const end = encoding.lineEndBefore(bytes, bytes.length);
      return end > 0 || from === 0 ? from + end : size;
    });
  }
}

/** Which generations that `paths` do not match were there before we began, and so are skipped. */
export interface History {
  /** Of the present `paths`. */
  readonly isFirstScan: boolean;
  /** A file of this log's name that is untouched since then is history. */
  readonly endMsOf: (name: string, file: Found) => number;
}
