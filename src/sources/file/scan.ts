import type { SourceContext } from '../../pipeline/source.ts';
import { codeOf } from '../../platform/errors.ts';
import { Candidate } from './candidate.ts';
import type { Found, Survey } from './survey.ts';
import { type LogFiles, Moved } from './log-files.ts';
import { LOOK_SOON_MS, SCAN_INTERVAL_MS, UNFINISHED_GZIP_MS } from './patience.ts';

/** One scan under way: which files are spoken for, and how soon the next scan is needed. */
export class Scan {
  readonly survey: Survey;
  /** When the survey began, by the clock that never jumps. */
  readonly beganAt: number;
  /** Files that nothing can be said of yet, as they are unfinished, or moved or failed while we looked. */
  readonly undecided: Found[] = [];
  /** The names of families that get no new generation this time, as an earlier one is in doubt. */
  readonly held = new Set<string>();
  nextMs = SCAN_INTERVAL_MS;
  /** False if a scan soon is sure to decide something that this one could not. */
  isSettled = true;
  readonly #files: LogFiles;
  readonly #context: SourceContext;
  readonly #claimed = new Set<string>();
  /** By inode. It outlives the scan. */
  readonly #candidates: Map<string, Candidate>;

  constructor(
    survey: Survey,
    beganAt: number,
    files: LogFiles,
    context: SourceContext,
    candidates: Map<string, Candidate>,
  ) {
    this.survey = survey;
    this.beganAt = beganAt;
    this.#files = files;
    this.#context = context;
    this.#candidates = candidates;
  }

  /** Whether it left nothing that time alone could decide. Ask after `tidy`. */
  get isRestful(): boolean {
    const isWaiting = this.nextMs < SCAN_INTERVAL_MS || this.undecided.length > 0;
    return !isWaiting && [...this.#candidates.values()].every(({ passedOverAs }) => passedOverAs);
  }

  claim(file: Found): void {
    this.#claimed.add(file.inode);
  }

  isClaimed(file: Found): boolean {
    return this.#claimed.has(file.inode);
  }

  again(withinMs: number): void {
    this.nextMs = Math.min(this.nextMs, withinMs);
  }

  settleIn(withinMs: number): void {
    this.isSettled = false;
    this.again(withinMs);
  }

  candidateFor(file: Found): Candidate {
    let candidate = this.#candidates.get(file.inode);
    const known = candidate?.file;
    if (
      !candidate ||
      known?.size !== file.size ||
      known.ctimeMs !== file.ctimeMs ||
      known.path !== file.path
    ) {
      candidate = new Candidate(file, this.#files, this.#context.disk);
      this.#candidates.set(file.inode, candidate);
    }
    candidate.file = file;
    return candidate;
  }

  /** The files that are unclaimed and not empty. */
  candidates(): Candidate[] {
    const candidates = [];
    for (const file of this.survey.files.values()) {
      if (file.size > 0 && !this.isClaimed(file)) candidates.push(this.candidateFor(file));
    }
    return candidates;
  }

  /** Keeps only what is known of files that are still there and still unclaimed. */
  tidy(): void {
    for (const inode of this.#candidates.keys()) {
      if (this.#claimed.has(inode) || !this.survey.files.has(inode)) this.#candidates.delete(inode);
    }
  }

  /** False for a compressed file that is still being written. */
  async isReady(candidate: Candidate): Promise<boolean> {
    const kind = candidate.compression();
    const isUnfinished = kind === 'unsure' || (kind === 'gzip' && (await candidate.extent()).isBroken);
    if (!isUnfinished || Date.now() - candidate.file.ctimeMs > UNFINISHED_GZIP_MS) return true;
    this.undecided.push(candidate.file);
    return false;
  }

  /** One file's trouble must not end the scan. Gives undefined if there was any. */
  async attempt<T>(file: Found, work: () => Promise<T>): Promise<T | undefined> {
    try {
      return await work();
    } catch (cause) {
      if (cause instanceof Moved) this.settleIn(LOOK_SOON_MS);
      else this.survey.problems.push(new Error(`Cannot read ${file.path}`, { cause }));
      // A file that we may not read could stay so for ever, and its family cannot wait that long.
      if (codeOf(cause) !== 'EACCES' && codeOf(cause) !== 'EPERM') this.undecided.push(file);
      return undefined;
    }
  }
}
