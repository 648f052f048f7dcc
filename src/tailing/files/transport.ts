// How files are reached on a host. A call that fails as a whole throws; one file's trouble is part of the answer.
import type { Fingerprint } from '../fingerprint.ts';
import type { Filter } from './filter.ts';

export interface Folder {
  /** Absolute, on the host. */
  readonly path: string;
  readonly filter?: Filter;
}

export interface FileFacts {
  readonly size: number;
  /** Whole milliseconds by the host's clock. SFTP has only whole seconds. */
  readonly mtimeMs: number;
  /** It only nominates, as inodes are used again. 0 over SFTP. */
  readonly inode: number;
  /** Its permission bits, where a listing gives them. */
  readonly mode?: number | undefined;
}

export interface ListedFile extends FileFacts {
  /** Below the folder, with `/` between names, and always `isBelow`. `fsPath` gives its bytes (see names.ts). */
  readonly path: string;
}

export interface Omission {
  readonly path: string;
  readonly reason: string;
  /** Such as `EACCES` or `OUTSIDE`. An agent does not pass it on. */
  readonly code?: string;
}

/** It is no snapshot: a file that is renamed meanwhile can be in it twice, or not at all. */
export interface Listing {
  /** Regular files, in no particular order. */
  readonly files: ListedFile[];
  /** Files and folders that could not be looked at. Nothing at or below them may be taken for deleted. */
  readonly unreadable: Omission[];
  /** Left out on purpose: pipes and devices, broken links, loops, links out of an agent's roots, unsafe names. */
  readonly skipped: Omission[];
}

export interface ReadRequest {
  readonly path: string;
  /** What has been copied already. The file is read only if it agrees, which is checked on the same open file. */
  readonly fingerprint?: Fingerprint;
  /** Default: the fingerprint's offset, or 0. */
  readonly from?: number;
  /** Default, and at most: the file's size when it is opened. With `to: 0` only the fingerprint is checked. */
  readonly to?: number;
}

/**
 * - `read`: the fingerprint held, and the range has been given.
 * - `shorter`, `blank`, `different`: the fingerprint did not hold (see `Likeness`), and nothing was given.
 * - `changed`: the file was truncated or rewritten in mid-read. What was given is from before that.
 */
export type Ending =
  | { readonly outcome: 'read' | 'shorter' | 'blank' | 'different' | 'changed'; readonly file: FileFacts }
  | { readonly outcome: 'missing' | 'unreadable'; readonly reason: string };

/** Each request gives its `bytes` in order and then one `end`, before the next begins. `index` is the request's. */
export type Piece =
  | { readonly kind: 'bytes'; readonly index: number; readonly position: number; readonly bytes: Buffer }
  | ({ readonly kind: 'end'; readonly index: number } & Ending);

export interface ReadOptions {
  /** The most bytes in a piece. Default: 1 MB. More than 4 MB counts as 4 MB. */
  readonly blockBytes?: number;
  /** Saves much garbage: a piece's bytes are then good only until the next piece is asked for. */
  readonly reusesBytes?: boolean;
  readonly signal?: AbortSignal;
}

export type Algorithm = 'MD5' | 'SHA-1';

/** `digest` is lower-case hex. It is there if the outcome is `read`; a file that ends before `to` is `shorter`. */
export type Checksum = Ending & { readonly digest?: string };

/** Hints, which can be lost (a network share gives none), so whoever watches also lists now and then. */
export interface Changes {
  /** Files that pass the filter and have appeared or changed, as they are now. */
  readonly files: ListedFile[];
  /** Names came or went, or more happened than is told here. */
  readonly relist: boolean;
}

/** It connects when first used, and again after a failure. Calls may overlap. A silent host fails the call. */
export interface Transport {
  /** Where it leads, for messages. It holds no secret. */
  readonly address: string;
  /** How much has been received so far, after compression. This machine's own files count nothing. */
  readonly wireBytes: number;
  /** Throws if the folder itself is missing or unreadable, so an empty listing means an empty folder. */
  list(folder: Folder, signal?: AbortSignal): Promise<Listing>;
  /** Any number of requests. It reads ahead of its consumer only a little. */
  read(folder: Folder, requests: readonly ReadRequest[], options?: ReadOptions): AsyncIterable<Piece>;
  /** One answer for each request, of the bytes that `read` would give. An agent computes it on its own host. */
  checksums(
    folder: Folder,
    requests: readonly ReadRequest[],
    algorithm: Algorithm,
    signal?: AbortSignal,
  ): AsyncIterable<Checksum>;
  /**
   * Begins with a `relist` once it is watching. What happens while the consumer is busy is gathered into one item.
   * It ends when the signal aborts, and throws when the host is lost.
   */
  watch(folder: Folder, signal: AbortSignal): AsyncIterable<Changes>;
  /** Logs in, and says in a sentence what it found. */
  greet(signal?: AbortSignal): Promise<string>;
  close(): void;
}
