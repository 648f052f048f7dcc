import { posix } from 'node:path';

export interface Listed {
  readonly name: string;
  readonly isFolder: boolean;
}

/**
 * Files below one folder. Paths are relative to it, with `/` between their parts, and are taken literally: `%2F` is
 * three characters. What a call has written is durable once it resolves. Calls may overlap.
 */
export interface Storage {
  /** The folder, as a path or address for messages. It holds no secret. */
  readonly location: string;
  /** Gives nothing if there is no such file. */
  read(path: string): Promise<Buffer | undefined>;
  /** Replaces any file of that name. Readers see all of the old bytes or all of the new. */
  write(path: string, bytes: Uint8Array): Promise<void>;
  /** Writes only if there is no such file, and says whether it did. Of writers that race, one wins. */
  create(path: string, bytes: Uint8Array): Promise<boolean>;
  /** All that lies directly in a folder, in any order. The top one is ''. One that does not exist is empty. */
  list(folder: string): Promise<Listed[]>;
  /** A file that does not exist is no error. */
  delete(path: string): Promise<void>;
}

export function storageBelow(storage: Storage, folder: string): Storage {
  const full = (path: string): string => (path === '' ? folder : `${folder}/${path}`);
  return {
    location: `${storage.location}/${folder}`,
    read: (path) => storage.read(full(path)),
    write: (path, bytes) => storage.write(full(path), bytes),
    create: (path, bytes) => storage.create(full(path), bytes),
    list: (path) => storage.list(full(path)),
    delete: (path) => storage.delete(full(path)),
  };
}

/** All that is in the folders of these paths. */
export async function filesBeside(storage: Storage, paths: readonly string[]): Promise<string[]> {
  const folders = [...new Set(paths.map((path) => posix.dirname(path)))];
  const found: string[] = [];
  for (const folder of folders)
    for (const { name } of await storage.list(folder)) found.push(`${folder}/${name}`);
  return found;
}
