// The directory that is published: what it holds, and the bytes of its files.
import { createHash } from 'node:crypto';
import { statSync } from 'node:fs';
import { Readable } from 'node:stream';
import { FileFilter, type Filter } from '../../tailing/files/filter.ts';
import { LocalTree, realPathOf } from '../../tailing/files/local-tree.ts';
import { fsPath, pathIn } from '../../tailing/files/paths.ts';
import { scan } from '../../tailing/files/scan.ts';
import type { ListedFile, Omission } from '../../tailing/files/transport.ts';
import { type OpenFile, reasonOf } from '../../tailing/files/tree.ts';
import type { CollectionTaskOptions } from './options.ts';
import type { Content } from './targets/target.ts';

const VERSION_CONTROL = ['glob:.git', 'glob:.hg', 'glob:.svn'];
const BLOCK_BYTES = 1024 ** 2;
/** The coarsest file times, FAT's. A file changed more recently than this could change again under the same stamp. */
const SETTLED_MS = 2000;

/** A fault on our side of the transfer. */
export class Unreadable extends Error {
  override readonly name = 'Unreadable';
}

export interface Survey {
  readonly files: ReadonlyMap<string, ListedFile>;
  /** With the top one, which is ''. */
  readonly folders: ReadonlySet<string>;
  readonly unreadable: readonly Omission[];
  readonly skipped: readonly Omission[];
}

export async function hashOf(blocks: AsyncIterable<Buffer>): Promise<string> {
  const hash = createHash('sha256');
  for await (const block of blocks) hash.update(block);
  return hash.digest('base64url');
}

async function blockOf(file: OpenFile, position: number): Promise<Buffer> {
  const length = Math.min(BLOCK_BYTES, file.facts.size - position);
  const block = await file.block(position, length).catch((cause: unknown) => {
    throw new Unreadable('Cannot read it', { cause });
  });
  if (block.length < length) throw new Unreadable('It became shorter while it was read');
  return block;
}

export class Datadir {
  readonly path: string;
  readonly #tree: LocalTree;
  readonly #filter: Filter;
  readonly #fileFilter: FileFilter;

  /** A link as `datadir` is followed once, so that a run publishes one release even if the link moves on. */
  constructor(path: string, options: CollectionTaskOptions) {
    try {
      this.path = realPathOf(path);
    } catch (error) {
      throw new Unreadable(`Cannot list ${path}: ${reasonOf(error)}`);
    }
    const hidden = options.publishVersionControl ? [] : VERSION_CONTROL;
    this.#tree = new LocalTree(options.followOutsideLinks ? {} : { roots: [this.path] });
    this.#filter = {
      filesToInclude: options.filesToInclude,
      filesToExclude: [...options.filesToExclude, ...hidden],
      directoriesToExclude: [...options.directoriesToExclude, ...hidden],
      everyName: true,
    };
    this.#fileFilter = new FileFilter(this.#filter);
  }

  async survey(signal?: AbortSignal): Promise<Survey> {
    const folders = new Set<string>();
    const { files, unreadable, skipped } = await scan(
      this.#tree,
      { path: this.path, filter: this.#filter },
      { signal, onFolder: ({ path }) => folders.add(path) },
    );
    return {
      files: new Map(files.sort((a, b) => (a.path < b.path ? -1 : 1)).map((file) => [file.path, file])),
      folders,
      unreadable,
      skipped: skipped.map(({ path, reason, code }) => ({
        path,
        reason:
          code === 'OUTSIDE' ? 'it is a link out of datadir (set followOutsideLinks to publish it)' : reason,
      })),
    };
  }

  /** Whether the filters let through something of this name, in a folder that they let through. */
  admits(name: string, path: string, isFolder: boolean): boolean {
    return isFolder ? this.#fileFilter.enters(name, path, 1) : this.#fileFilter.takesName(name, path);
  }

  /**
   * While this stays the same, so do the bytes. It holds the change time, which no restore can set back.
   * Take it before reading, so that an edit in mid-read outdates it.
   */
  stampOf(path: string): string | undefined {
    try {
      const { size, mtimeMs, ctimeMs, ino } = statSync(fsPath(pathIn(this.path, path)));
      return Math.abs(Date.now() - ctimeMs) < SETTLED_MS ? undefined : `${size} ${mtimeMs} ${ctimeMs} ${ino}`;
    } catch (error) {
      throw new Unreadable(`Cannot read it: ${reasonOf(error)}`);
    }
  }

  hash(path: string, signal: AbortSignal): Promise<string> {
    async function* blocksOf(file: OpenFile): AsyncGenerator<Buffer> {
      for (let at = 0; at < file.facts.size; at += BLOCK_BYTES) {
        signal.throwIfAborted();
        yield await blockOf(file, at);
      }
    }
    return this.#using(path, (file) => hashOf(blocksOf(file)));
  }

  /** Lends the file's bytes to `send`, and gives the hash of exactly those that it took. */
  lend(path: string, send: (content: Content) => Promise<void>): Promise<{ hash: string; size: number }> {
    return this.#using(path, async (file) => {
      const { size } = file.facts;
      const whole = size <= BLOCK_BYTES ? await blockOf(file, 0) : undefined;
      let hash = createHash('sha256').update(whole ?? '');
      let fault: unknown;
      async function* blocks(): AsyncGenerator<Buffer> {
        const running = (hash = createHash('sha256'));
        for (let at = 0; at < size; at += BLOCK_BYTES) {
          const block = await blockOf(file, at).catch((error: unknown) => Promise.reject((fault = error)));
          running.update(block);
          yield block;
        }
      }
      await send({ size, open: () => whole ?? Readable.from(blocks(), { objectMode: false }) }).catch(
        (error: unknown) => Promise.reject(fault ?? error),
      );
      return { hash: hash.copy().digest('base64url'), size };
    });
  }

  async #using<T>(path: string, work: (file: OpenFile) => Promise<T>): Promise<T> {
    const file = await this.#tree.open(pathIn(this.path, path)).catch((error: unknown) => {
      throw new Unreadable(`Cannot read it: ${reasonOf(error)}`);
    });
    try {
      return await work(file);
    } finally {
      file.close();
    }
  }
}
