import type { Disk } from './disk.ts';

interface Handle {
  readonly fd: number;
  /** One for the cache, and one for each wait on it. The last to let go closes the file. */
  holders: number;
}

/** A budget of open files. Past it, the one used longest ago is closed. */
export class OpenFiles<Key> {
  readonly #disk: Disk;
  readonly #limit: number;
  readonly #isPrecious: (key: Key) => boolean;
  readonly #handles = new Map<Key, Handle>();
  #newest: Key | undefined;

  /** A precious file cannot be opened again, so it is the last to be closed. */
  constructor(disk: Disk, limit: number, isPrecious: (key: Key) => boolean = () => false) {
    this.#disk = disk;
    this.#limit = limit;
    this.#isPrecious = isPrecious;
  }

  /** The descriptor is good until the next `await`, or the next `add`. */
  get(key: Key): number | undefined {
    const handle = this.#handles.get(key);
    if (handle && key !== this.#newest) {
      this.#handles.delete(key);
      this.#handles.set(key, handle);
      this.#newest = key;
    }
    return handle?.fd;
  }

  has(key: Key): boolean {
    return this.#handles.has(key);
  }

  keys(): Iterable<Key> {
    return this.#handles.keys();
  }

  add(key: Key, fd: number): number {
    this.close(key);
    if (this.#handles.size >= this.#limit) this.#evict();
    this.#handles.set(key, { fd, holders: 1 });
    this.#newest = key;
    return fd;
  }

  /** Keeps a file, which must be open, from being closed until `work` is done. */
  async holding<T>(key: Key, work: (fd: number) => Promise<T>): Promise<T> {
    const handle = this.#handles.get(key)!;
    handle.holders += 1;
    try {
      return await work(handle.fd);
    } finally {
      this.#letGo(handle);
    }
  }

  sync(key: Key): Promise<void> {
    return this.holding(key, (fd) => this.#disk.sync(fd));
  }

  /** Hands an open file over to the caller, who must close it. */
  surrender(key: Key): number {
    const { fd } = this.#handles.get(key)!;
    this.#handles.delete(key);
    return fd;
  }

  close(key: Key): void {
    const handle = this.#handles.get(key);
    this.#handles.delete(key);
    if (handle) this.#letGo(handle);
  }

  closeAll(): void {
    for (const key of this.#handles.keys()) this.close(key);
  }

  #evict(): void {
    for (const key of this.#handles.keys()) if (!this.#isPrecious(key)) return this.close(key);
    for (const key of this.#handles.keys()) return this.close(key);
  }

  #letGo(handle: Handle): void {
    handle.holders -= 1;
    if (handle.holders === 0) this.#disk.close(handle.fd);
  }
}
