// What a collection task needs of a server. Paths start at the collection, which is '', and are not encoded.
import type { Readable } from 'node:stream';

export interface Ownership {
  readonly owner: string;
  readonly group: string;
}

export interface Entry {
  readonly name: string;
  readonly isFolder: boolean;
  /** By the server's clock. */
  readonly modifiedMs?: number | undefined;
  /** Absent where there are no owners, or where the owner must not be changed. */
  readonly ownership?: Ownership | undefined;
  /** Why a request for this name would not reach this entry, if it would not. */
  readonly unreachable?: string | undefined;
}

export interface Content {
  readonly size: number;
  /** Called again for each attempt. */
  readonly open: () => Buffer | Readable;
}

export interface Owners {
  /** Those of the collection and of its parent, where they exist. */
  look(): Promise<{ own: Ownership | undefined; parent: Ownership | undefined }>;
  change(path: string, to: Ownership): Promise<void>;
}

export interface Target {
  /** Checks the address and the login, and says whether the collection is there. */
  exists(): Promise<boolean>;
  /** One level of a folder that exists. */
  list(path: string): Promise<Entry[]>;
  /** The folder may exist already. Its parent must, except that the collection's own parents are made too. */
  makeFolder(path: string): Promise<void>;
  store(path: string, content: Content): Promise<void>;
  /** What is already gone counts as removed. */
  remove(path: string, isFolder: boolean): Promise<void>;
  /** Why the server cannot keep a file or folder under this name, if it cannot. */
  nameProblem?(name: string): string | undefined;
  /** Only where a document comes back as the bytes that were stored. */
  read?(path: string): Promise<Readable>;
  clearCache?(): Promise<void>;
  readonly owners?: Owners;
}

export const parentPath = (path: string): string => path.slice(0, Math.max(path.lastIndexOf('/'), 0));

/** An empty name or a dot would make a server act on the parent, so no request is built from one. */
export function encodePath(path: string, encode: (name: string) => string = encodeURIComponent): string {
  const names = path.split('/').slice(1);
  if (names.some((name) => /^\.{0,2}$/.test(name))) throw new Error(`"${path}" is not a path to ask for`);
  return names.map((name) => `/${encode(name)}`).join('');
}
