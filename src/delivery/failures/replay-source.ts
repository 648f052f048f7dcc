import { randomUUID } from 'node:crypto';
import { bytesOfMessages } from '../../framing/messages.ts';
import type { Batch, Positions, Range, Records } from '../../pipeline/batch.ts';
import type { ComponentContext } from '../../pipeline/component.ts';
import type { StoredRecord } from '../../pipeline/failures.ts';
import type { Reader, Source } from '../../pipeline/source.ts';
import { type FailureCollection, isFileFull, keyOfId } from './collection.ts';
import { digestOf, type FailureFile, type FailureLine, nameOf, readFailures, readLines } from './files.ts';
import { FailureFolder } from './folder.ts';

/** Set-aside records go through the flow again. Refused ones have passed it already. */
export type ReplayKind = 'set-aside' | 'refused';

export interface ReplayedRecords extends Records {
  /** Present if they must not go through the flow. */
  readonly refused?: readonly StoredRecord[] | undefined;
}

/**
 * Sends failed records again as a source of one lane, so they get the same guarantee as any other record. Each file of
 * its folder is a partition of one batch, and is deleted when the appender has committed it.
 */
export class ReplaySource implements Source {
  readonly folder: FailureFolder;
  readonly #collections: ReadonlyMap<ReplayKind, FailureCollection>;
  readonly #context: ComponentContext;
  #unread: FailureFile[] = [];
  #wake = (): void => {};
  #stampMs = 0;

  constructor(
    path: string,
    collections: ReadonlyMap<ReplayKind, FailureCollection>,
    context: ComponentContext,
  ) {
    this.folder = new FailureFolder(path, context.disk);
    this.#collections = collections;
    this.#context = context;
  }

  /** A crash can leave a record both here and where it came from. */
  async start(): Promise<void> {
    this.folder.scan();
    for (const file of this.folder.files())
      await this.#collections
        .get(kindOf(file))
        ?.remove(readFailures(this.folder.pathOf(file)).map(({ id }) => id));
  }

  /** Queues the records with these ids, or all, and returns how many that is. */
  async enqueue(ids: readonly string[] | undefined): Promise<number> {
    let count = 0;
    for (const [kind, collection] of this.#collections) {
      for (const lines of batchesOf(collection.confirmed, ids)) {
        this.#stampMs = Math.max(this.#stampMs + 1, Math.floor(this.#context.clock.now()));
        const name = nameOf(this.#stampMs, kind, digestOf(randomUUID()), `${lines.length}.jsonl`);
        const file = await this.folder.save(
          name,
          lines.map(({ text }) => text),
        );
        await this.folder.sync();
        await collection.remove(lines.map(({ failure }) => failure!.id));
        if (!this.#unread.includes(file)) this.#unread.push(file);
        count += lines.length;
        this.#wake();
      }
    }
    return count;
  }

  reader(wake: () => void): Reader {
    this.#wake = wake;
    return {
      seek: (positions) => void (this.#unread = this.folder.files().filter(({ key }) => !positions.has(key))),
      read: async () => this.#next(),
      release: (positions) => this.release(positions),
      hasEnded: () => true,
      lag: () => [],
    };
  }

  release(positions: Positions): void {
    for (const key of positions.keys()) if (this.knows(key)) this.folder.remove(this.folder.get(key)!);
  }

  async reread({ partition }: Range): Promise<ReplayedRecords | undefined> {
    const file = this.folder.get(partition);
    return file && this.#recordsOf(file);
  }

  knows(partition: string): boolean {
    return this.folder.get(partition) !== undefined;
  }

  /** A position is forgotten only after its file is deleted, and a power failure must not bring that file back. */
  checkpoint(): Promise<void> {
    return this.folder.sync();
  }

  async catchUp(): Promise<void> {}

  async close(): Promise<void> {}

  #next(): Batch | undefined {
    for (let file; (file = this.#unread.shift()); this.folder.remove(file)) {
      const records = this.#recordsOf(file);
      if (records) return { ...records, partition: file.key, from: 0, to: file.count };
    }
    return undefined;
  }

  #recordsOf(file: FailureFile): ReplayedRecords | undefined {
    const stored = readFailures(this.folder.pathOf(file)).map(({ record }) => record);
    if (stored.length === 0) return undefined;
    const { origin, isObject, itemField, header } = stored[0]!;
    return {
      origin,
      itemField,
      header,
      ...bytesOfMessages(stored.map(({ message = '' }) => message)),
      refused: kindOf(file) === 'refused' ? stored : undefined,
      ...(isObject
        ? { objectTimes: Float64Array.from(stored, ({ timestamp }) => timestamp!) }
        : {
            details: stored.map(({ timestamp, level, logger, thread, fields }) =>
              withoutGaps({ timestamp, level, logger, thread, fields }),
            ),
          }),
    };
  }
}

function kindOf({ name }: FailureFile): ReplayKind {
  return /^\d+-refused-/.test(name) ? 'refused' : 'set-aside';
}

function withoutGaps<T extends object>(members: T): Partial<T> {
  return Object.fromEntries(Object.entries(members).filter(([, value]) => value !== undefined)) as Partial<T>;
}

/** The chosen records, in groups that can each be one batch. The records of one origin keep their order. */
function* batchesOf(folder: FailureFolder, ids: readonly string[] | undefined): Generator<FailureLine[]> {
  const [wanted, keys] = [ids && new Set(ids), ids && new Set(ids.map(keyOfId))];
  const waiting: FailureLine[] = [];
  let length = 0;
  const take = (): Iterable<FailureLine[]> =>
    Map.groupBy(waiting.splice(0), ({ failure }) => {
      const { origin, isObject, itemField, header } = failure!.record;
      return JSON.stringify([origin, isObject, itemField, header]);
    }).values();
  for (const file of folder.files().filter(({ key }) => keys?.has(key) ?? true)) {
    for (const line of readLines(folder.pathOf(file))) {
      if (!line.failure || wanted?.has(line.failure.id) === false) continue;
      waiting.push(line);
      length += line.text.length;
    }
    if (!isFileFull(waiting.length, length)) continue;
    yield* take();
    length = 0;
  }
  yield* take();
}
