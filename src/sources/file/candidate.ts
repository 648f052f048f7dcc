import { fstatSync, type Stats } from 'node:fs';
import {
  compare,
  firstFingerprint,
  HEAD_BYTES,
  type Likeness,
  type Fingerprint,
  fingerprintAt,
  TAIL_BYTES,
  withoutFinalZeros,
} from '../../tailing/fingerprint.ts';
import { type Disk, holdingFile, readAt, usingFile } from '../../storage/disk.ts';
import type { Log } from './catalog.ts';
import {
  compressionOf,
  type GzipContent,
  plainContent,
  type Readable,
  usingGzip,
} from '../../tailing/content.ts';
import type { Found } from './survey.ts';
import { type LogFiles, Moved } from './log-files.ts';
import { BUSY_MS, FRESH_COPY_MS } from './patience.ts';

/** All of a file's text. */
export interface Extent {
  readonly fingerprint: Fingerprint;
  readonly length: number;
  /** A gzipped file that is unfinished or damaged. */
  readonly isBroken: boolean;
}

/** A file's first and last bytes as they are on disk, and how it was just after they were read. */
interface Ends {
  readonly head: Buffer;
  readonly tail: Buffer;
  readonly stats: Stats;
}

/** A file that is no known log's, for as long as it stays unchanged. What is learnt of it is kept: inflating is dear. */
export class Candidate {
  file: Found;
  /**
   * Why this is no new log. A stranger has no log beside it, and is asked about again in case one appears. A log that
   * goes missing may still claim any of them.
   */
  passedOverAs: 'stranger' | 'copy' | 'unreadable' | undefined;
  readonly #files: LogFiles;
  readonly #disk: Disk;
  #compression: { kind: ReturnType<typeof compressionOf> } | undefined;
  #ends: Ends | undefined;
  #inflated: Extent | undefined;

  constructor(file: Found, files: LogFiles, disk: Disk) {
    this.file = file;
    this.#files = files;
    this.#disk = disk;
  }

  compression(): ReturnType<typeof compressionOf> {
    return (this.#compression ??= { kind: compressionOf(this.#sample().head) }).kind;
  }

  /** Its first bytes as they are on disk. */
  get head(): Buffer {
    return this.#sample().head;
  }

  async extent(): Promise<Extent> {
    if (this.compression() !== 'gzip')
      return { fingerprint: await this.#firstFingerprint(), length: this.file.size, isBroken: false };
    this.#inflated ??= await this.#usingGzip(async (content) => {
      const fingerprint = await content.measure();
      return { fingerprint, length: fingerprint.offset, isBroken: content.isBroken };
    });
    return this.#inflated;
  }

  /** A fingerprint of its head alone, for a gzipped file that is skipped and so not worth inflating. */
  headProof(): Promise<Fingerprint> {
    return this.using(async (content) =>
      fingerprintAt(content, (await content.bytesAt(0, HEAD_BYTES)).length),
    );
  }

  /** Whether it was changing when it was first opened, so that a rotation may have come since. */
  get isBusy(): boolean {
    return Date.now() - this.#sample().stats.ctimeMs < BUSY_MS;
  }

  /** Whether it still has the bytes that it was judged by. */
  async isAsJudged(): Promise<boolean> {
    if (this.compression() === 'gzip') return true;
    const { fingerprint } = await this.extent();
    return (await this.using((content) => compare(fingerprint, content))) === 'same';
  }

  async likenessTo(log: Log): Promise<Likeness> {
    const kind = this.compression();
    return kind === undefined || kind === 'gzip'
      ? this.using((content) => compare(log.fingerprint, content))
      : 'different';
  }

  /** Whether the log's own file starts with all of this one's text. */
  async isCopyOf(log: Log): Promise<boolean> {
    const { fingerprint } = await this.extent();
    return (await this.#files.using(log, (content) => compare(fingerprint, content))) === 'same';
  }

  /** Whether this was just copied from a file that is no known log yet. A renamed generation would be the older file. */
  async isFreshCopyOf(original: Candidate): Promise<boolean> {
    const { birthMs } = this.file;
    if (birthMs <= original.file.birthMs || Date.now() - birthMs > FRESH_COPY_MS) return false;
    const { fingerprint } = await this.extent();
    return (await original.using((content) => compare(fingerprint, content))) === 'same';
  }

  /** Where a log would be if it were in this file. */
  asPlace(): Pick<Log, 'path' | 'inode' | 'birthMs' | 'mtimeMs' | 'size' | 'inflated'> {
    const { path, inode, birthMs, mtimeMs, size } = this.file;
    const inflated = this.compression() === 'gzip' ? (this.#inflated?.length ?? 0) : undefined;
    return { path, inode, birthMs, mtimeMs, size, inflated };
  }

  async using<T>(work: (content: Readable) => Promise<T>): Promise<T> {
    if (this.compression() === 'gzip') return this.#usingGzip(work);
    return holdingFile(this.#disk, this.#files.open(this.file), (fd) =>
      work(plainContent(this.#disk, () => fd)),
    );
  }

  #firstFingerprint(): Fingerprint | Promise<Fingerprint> {
    const { head, tail, stats } = this.#sample();
    const { size } = this.file;
    const fingerprint = firstFingerprint(head, tail, size);
    const textInTail = withoutFinalZeros(tail);
    if (fingerprint.offset > 0) return fingerprint;
    if (textInTail === 0 && stats.size > size) throw new Moved();
    if (textInTail === 0) return fingerprint;
    // A fingerprint of nothing would fit every generation, so one that begins with a hole is known by what follows that.
    return this.using((content) => fingerprintAt(content, size - tail.length + textInTail));
  }

  #usingGzip<T>(work: (content: GzipContent) => Promise<T>): Promise<T> {
    return usingGzip(() => this.#files.open(this.file), work);
  }

  /** This is all that most new files need to be opened for. */
  #sample(): Ends {
    const { size } = this.file;
    this.#ends ??= usingFile(this.#disk, this.#files.open(this.file), (fd) => {
      const readHead = (): Buffer => readAt(this.#disk, fd, 0, Math.min(size, HEAD_BYTES));
      const head = readHead();
      const tail = readAt(this.#disk, fd, Math.max(size - TAIL_BYTES, 0), Math.min(size, TAIL_BYTES));
      // A file that was emptied meanwhile would be known by bytes of two generations, or of none.
      const stats = fstatSync(fd);
      if (stats.size < size || !readHead().equals(head)) throw new Moved();
      return { head, tail, stats };
    });
    return this.#ends;
  }
}
