// The little that scanning and reading need of a file system, be it this machine's or one behind SFTP.
import type { Content } from '../fingerprint.ts';
import { codeOf, describeError } from '../../platform/errors.ts';
import type { FileFacts } from './transport.ts';

export interface Entry extends FileFacts {
  readonly name: string;
  readonly kind: 'file' | 'folder' | 'link' | 'other';
}

export interface FailedEntry {
  readonly name: string;
  readonly kind: 'failed';
  readonly error: unknown;
}

export interface OpenFile extends Content {
  readonly facts: FileFacts;
  /** Like `bytesAt`, for the bulk of the file. */
  block(position: number, length: number): Promise<Buffer>;
  close(): void;
}

/** Picks the regular files that are worth a closer look. */
export type Select = <T extends { readonly name: string }>(files: T[]) => T[];

/** An error with a code, such as `ENOENT`, is about one path. Any other means that the whole tree is lost. */
export interface Tree {
  /** How many folders are worth reading at once. */
  readonly width: number;
  /** With every link resolved. */
  realPath(path: string): Promise<string>;
  /** What is at a real path. */
  entry(realPath: string): Promise<Entry>;
  /** What a folder holds, some at a time, with links unresolved. */
  entries(realPath: string, select: Select): AsyncIterable<(Entry | FailedEntry)[]>;
  /** Opens a regular file, and nothing else. */
  open(path: string): Promise<OpenFile>;
}

/** By the type bits of a POSIX mode. */
const KINDS: Record<number, Entry['kind']> = { 0o10: 'file', 0o04: 'folder', 0o12: 'link' };

export const kindOf = (mode: number): Entry['kind'] => KINDS[mode >> 12] ?? 'other';

const REASONS: Record<string, string> = {
  ENOENT: 'it does not exist',
  ENOTDIR: 'it is not a folder',
  EACCES: 'permission is denied',
  ELOOP: 'its links form a loop',
  OUTSIDE: "it is outside the agent's --root folders",
  SECRET: "it is the agent's own token or key",
  IRREGULAR: 'it is not a regular file',
  UNSAFE: 'its name is not a plain path below the folder',
};

export function pathError(code: string, message = REASONS[code]): Error {
  return Object.assign(new Error(message), { code });
}

export function isMissing(error: unknown): boolean {
  return codeOf(error) === 'ENOENT' || codeOf(error) === 'ENOTDIR';
}

/** What is wrong with one path. An error that is not about one path is thrown again. */
export function reasonOf(error: unknown): string {
  const code = codeOf(error);
  if (code === undefined) throw error;
  return REASONS[code] ?? describeError(error);
}
