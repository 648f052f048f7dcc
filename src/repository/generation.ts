import type { Fingerprint } from '../tailing/fingerprint.ts';

/** One file of a node, from its first byte to its last, whatever names rotation gives it on the way. */
export interface Generation {
  readonly id: string;
  /** The key of its directory. A damaged copy that was set aside has none: `''`. */
  readonly directory: string;
  /** Its path below the directory before any rotation. Generations with one name are a family. */
  readonly name: string;
  /** Counts up from a family's oldest. */
  readonly order: number;
  /** Rotated files up to this time were there before the family's first generation, and were left out. */
  readonly sinceMs?: number;

  /** Where and how it was last seen at the source. */
  readonly path: string;
  readonly size: number;
  readonly mtimeMs: number;
  readonly inode: number;
  readonly mode?: number | undefined;
  /** What was seen is too coarse or too old to show that it is unchanged. */
  readonly isUnsure?: boolean;
  /** When it was first missed at the source. */
  readonly goneAt?: number;
  /** The latest time, by the node's clock, of the strange files that were there as it went. One may hold its text. */
  readonly strangersMs?: number;
  /** An older generation may have escaped the listing that found it, so it is not forwarded before the next. */
  readonly heldAt?: number;

  /** The path of its copy below the repository. There is none before it is placed, or after it has expired. */
  readonly stored?: string;
  /** A rename that may or may not have happened. */
  readonly movingTo?: string;
  readonly isExpired?: boolean;
  /** How many bytes of the copy are safe on disk. */
  readonly length: number;
  /**
   * What it is known by. It ends before `length` if the file ends in zeros, which may yet fill in; and after it while
   * the copy is being fetched again.
   */
  readonly fingerprint: Fingerprint;
  readonly endsMidLine?: boolean;
  /** When it last grew or was first rotated, by the hub's clock. */
  readonly changedAt: number;
  /** It cannot be fetched or opened just now, so later generations do not wait for it. */
  readonly isStuck?: boolean;
  /** The source has been seen to end here for long enough: a last line needs no end, and a file that is gone is gone. */
  readonly isFinished?: boolean;
  /** `FILE_COMPLETED` has been sent for it as it is. */
  readonly isAnnounced?: boolean;

  /**
   * The text that it holds, or part of: its own id, or that of the generation that it was copied or compressed from.
   * Forwarders keep their positions by this. Until it is known, nothing of the file is forwarded.
   */
  readonly log?: string;
  /** The bytes before this were forwarded as part of another log. */
  readonly start?: number;
  readonly isCompressed?: boolean;
  /** Of a gzipped file's text, once it is whole. */
  readonly inflated?: Fingerprint;
}

export const EMPTY_FINGERPRINT: Fingerprint = { offset: 0, heads: [0], tail: 0 };

/** A node that stops answering does not keep its last lines from being forwarded for longer than this. */
const LONGEST_HOLD_MS = 30_000;

/** How much longer it is held back, at most. */
export function holdLeftMs({ heldAt = Infinity }: Generation, now: number): number {
  return now < heldAt ? 0 : Math.max(heldAt + LONGEST_HOLD_MS - now, 0);
}

export const familyOf = ({ directory, name }: Pick<Generation, 'directory' | 'name'>): string =>
  `${directory}\0${name}`;

export const isGone = ({ goneAt }: Generation): boolean => goneAt !== undefined;

export const isHeld = ({ heldAt }: Generation): boolean => heldAt !== undefined;

export const isRotated = ({ path, name }: Generation): boolean => path !== name;

/** Whether the source has bytes that the copy is due to get. */
export const isBehind = (generation: Generation): boolean =>
  generation.length < generation.size && !isGone(generation) && !generation.isExpired;

export const hasWholeCopy = ({ stored, length, fingerprint }: Generation): boolean =>
  stored !== undefined && length >= fingerprint.offset;

export const textOf = ({ isCompressed, inflated, fingerprint }: Generation): Fingerprint =>
  isCompressed ? (inflated ?? EMPTY_FINGERPRINT) : fingerprint;

/** The one with the most text. Of equals, a plain file is the cheaper to read. */
export function longestOf(generations: readonly Generation[]): Generation | undefined {
  const weight = (each: Generation): number => textOf(each).offset + (each.isCompressed ? 0 : 0.5);
  return generations.toSorted((a, b) => weight(b) - weight(a))[0];
}

/** Whether it is yet to be known what text it holds. */
export const isUndecided = ({ log, isCompressed, inflated }: Generation): boolean =>
  log === undefined || (isCompressed === true && inflated === undefined);
