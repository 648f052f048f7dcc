// Bytes are written as they come, and committed in the background: files are synced, and then their lengths recorded.
import { fstatSync, futimesSync } from 'node:fs';
import { compressionOf } from '../../tailing/content.ts';
import {
  HEAD_BYTES,
  fingerprintFrom,
  TAIL_BYTES,
  withoutFinalZeros,
  ZEROS,
} from '../../tailing/fingerprint.ts';
import { inParallel, Signal } from '../../platform/async.ts';
import { type Disk, O_RDWR, readAt, unlessMissing, writeFully } from '../../storage/disk.ts';
import { openOrCreate } from '../../storage/permissions.ts';
import { openCopy, PLAINLY } from '../../repository/copies.ts';
import { type Generation, hasWholeCopy } from '../../repository/generation.ts';
import type { FileFacts } from '../../tailing/files/transport.ts';
import { SYNCS_AT_ONCE } from './repository.ts';
import { factsOf } from './sighting.ts';
import type { Visit } from './visit.ts';

const MOST_OPEN_COPIES = 128;

interface Extent {
  length: number;
  /** Past the last byte that is not zero. */
  textEnd: number;
}

/** A copy that is open for writing. */
export interface Copy extends Extent {
  readonly generation: Generation;
  readonly fd: number;
  /** Nothing more will be written. With facts, that is all the file had when it was opened. */
  ending?: { readonly facts: FileFacts | undefined };
  /** After a failed sync, nothing that was written can be relied on. */
  hasFailed?: boolean;
}

/** What the record must say of a copy that has reached this extent. */
export function progressOf(
  disk: Disk,
  fd: number,
  before: Generation,
  { length, textEnd }: Extent,
  now: number,
): Partial<Generation> {
  const end = length - textEnd < ZEROS.length ? length : textEnd;
  if (end <= before.fingerprint.offset) return { length, changedAt: now, isStuck: undefined };
  const head = readAt(disk, fd, 0, Math.min(end, HEAD_BYTES));
  const tail = readAt(disk, fd, Math.max(end - TAIL_BYTES, 0), Math.min(end, TAIL_BYTES));
  const isCompressed = compressionOf(head) === 'gzip';
  // A gzipped file that was judged before any of its text had come is judged again.
  const hadText = before.isCompressed && before.inflated?.offset !== 0;
  return {
    length,
    fingerprint: fingerprintFrom(head, tail, end),
    endsMidLine: (!isCompressed && tail.at(-1) !== 10) || undefined,
    changedAt: now,
    isStuck: undefined,
    isFinished: undefined,
    isAnnounced: undefined,
    ...(isCompressed && { isCompressed, inflated: undefined, log: hadText ? before.log : undefined }),
  };
}

export class CopyWriter {
  readonly #visit: Visit;
  readonly #disk: Disk;
  readonly #mostBytes: number;
  readonly #dirty = new Set<Copy>();
  readonly #committed = new Signal();
  #uncommittedBytes = 0;
  #openCopies = 0;
  #isCommitting = false;
  #fault: { readonly error: unknown } | undefined;

  /** Writers wait once `mostBytes` are not yet safe. */
  constructor(visit: Visit, mostBytes: number) {
    this.#visit = visit;
    this.#disk = visit.session.repository.disk;
    this.#mostBytes = mostBytes;
  }

  /** Undefined if the file that is there is not what the record says, and so cannot be added to. */
  async open(generation: Generation): Promise<Copy | undefined> {
    const { length, fingerprint } = generation;
    const fd = await this.#openFile(generation);
    if (fd === undefined) return undefined;
    let isUsable = false;
    try {
      const { size } = fstatSync(fd);
      // What lies beyond was written before a crash, and never committed.
      if (size > length) this.#disk.truncate(fd, length);
      isUsable = size >= length;
    } finally {
      if (!isUsable) this.#disk.close(fd);
    }
    if (!isUsable) return undefined;
    this.#openCopies += 1;
    return { generation, fd, length, textEnd: Math.min(length, fingerprint.offset) };
  }

  write(copy: Copy, bytes: Buffer): void {
    writeFully(this.#disk, copy.fd, bytes, copy.length);
    const text = withoutFinalZeros(bytes);
    if (text > 0) copy.textEnd = copy.length + text;
    copy.length += bytes.length;
    this.#uncommittedBytes += bytes.length;
    this.#touch(copy);
  }

  /** Every copy that was opened must come here. */
  end(copy: Copy, facts?: FileFacts): void {
    copy.ending ??= { facts };
    this.#touch(copy);
  }

  async makeRoom(): Promise<void> {
    const isFull = (): boolean =>
      this.#uncommittedBytes > this.#mostBytes || this.#openCopies >= MOST_OPEN_COPIES;
    await this.#committed.until(() => !this.#isCommitting || !isFull());
    if (this.#fault) throw this.#fault.error;
  }

  async finish(): Promise<void> {
    await this.#committed.until(() => !this.#isCommitting);
    if (this.#fault) throw this.#fault.error;
  }

  async #openFile(generation: Generation): Promise<number | undefined> {
    const { repository } = this.#visit.session;
    const path = repository.pathOf(generation.stored!);
    if (generation.length === 0)
      return openOrCreate(this.#disk, path, O_RDWR | PLAINLY, repository.permissionsFor(generation));
    if (hasWholeCopy(generation)) return openCopy(this.#disk, repository.root, generation, O_RDWR);
    return unlessMissing(() => this.#disk.open(path, O_RDWR | PLAINLY));
  }

  #touch(copy: Copy): void {
    this.#dirty.add(copy);
    if (this.#isCommitting) return;
    this.#isCommitting = true;
    // Whatever else has arrived with it shares its commit.
    setImmediate(() => void this.#keepCommitting());
  }

  async #keepCommitting(): Promise<void> {
    while (this.#dirty.size > 0) {
      const bytes = this.#uncommittedBytes;
      const round = new Map([...this.#dirty].map((copy) => [copy, { ...copy }]));
      this.#dirty.clear();
      await this.#commit(round).catch((error: unknown) => (this.#fault ??= { error }));
      for (const { fd, ending } of round.values()) if (ending) this.#close(fd);
      this.#uncommittedBytes -= bytes;
      this.#committed.notify();
    }
    this.#isCommitting = false;
    this.#committed.notify();
  }

  #close(fd: number): void {
    this.#openCopies -= 1;
    try {
      this.#disk.close(fd);
    } catch (error) {
      this.#fault ??= { error };
    }
  }

  /** Each copy comes with what it was as the round began, since its writer goes on meanwhile. */
  async #commit(round: ReadonlyMap<Copy, Copy>): Promise<void> {
    const { repository, context } = this.#visit.session;
    const changes = new Map<string, Partial<Generation>>();
    const created: string[] = [];
    await inParallel(round, Math.min(round.size, SYNCS_AT_ONCE), async ([copy, state]) => {
      if (copy.hasFailed) return;
      const before = repository.inventory.generations.get(copy.generation.id)!;
      const [facts, now] = [state.ending?.facts, context.clock.now()];
      try {
        const hasNews = state.length > before.length;
        if (hasNews) await this.#disk.sync(copy.fd);
        if (facts) keepTime(copy.fd, facts.mtimeMs);
        changes.set(before.id, {
          ...(hasNews && progressOf(this.#disk, copy.fd, before, state, now)),
          // A transfer that has passed the size last seen, and is still under way, has more to come.
          ...(facts
            ? factsOf(facts, now)
            : { size: state.length > before.size ? state.length + 1 : before.size }),
        });
        if (before.length === 0) created.push(before.stored!);
      } catch (error) {
        copy.hasFailed = true;
        changes.set(before.id, { isStuck: true });
        await this.#visit.fail('write', before.path, error);
      }
    });
    await repository.syncFoldersOf(created);
    const generations = [...round.keys()].map(({ generation }) => generation);
    repository.amend(generations, ({ id }) => changes.get(id) ?? {});
    await repository.publish();
  }
}

function keepTime(fd: number, mtimeMs: number): void {
  try {
    futimesSync(fd, mtimeMs / 1000, mtimeMs / 1000);
  } catch {
    // Some network shares keep their own times. Nothing depends on this one.
  }
}
