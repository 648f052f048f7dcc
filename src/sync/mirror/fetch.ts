// Copies the bytes that generations lack.
import { HEAD_BYTES } from '../../tailing/fingerprint.ts';
import { inParallel } from '../../platform/async.ts';
import { type Generation, isBehind, isRotated } from '../../repository/generation.ts';
import type { Ending, FileFacts, ReadRequest } from '../../tailing/files/transport.ts';
import { type Copy, CopyWriter } from './copy-writer.ts';
import type { Node } from './nodes.ts';
import { isBlank } from './sighting.ts';
import type { Visit } from './visit.ts';

const AUTOMATIC_READERS = 4;
const MOST_FILES_A_REQUEST = 500;
const MOST_HELD_BYTES = 256 * 1024;

export interface Fetched {
  /** Their files are not what they were when they were listed. */
  readonly moved: Generation[];
  /** Their copies are missing, or not what was written. */
  readonly damaged: Generation[];
}

interface Pace {
  readonly readers: number;
  readonly blockBytes: number;
  /** Only the end of a read says which file was opened, so this much of a file is held back for it. */
  readonly heldBytes: number;
  /** What is left of the queue, for bytes that wait for the disk. */
  readonly unsafeBytes: number;
}

function paceOf(node: Node): Pace {
  const { multiReaders, numberOfReaders, maxQueueSize, dataBlocksSize, readDataThroughput = Infinity } = node;
  const blockBytes = Math.ceil(Math.min(dataBlocksSize, maxQueueSize / 2, readDataThroughput / 10));
  const heldBytes = Math.max(Math.min(blockBytes, MOST_HELD_BYTES), HEAD_BYTES);
  const wanted = multiReaders ? (numberOfReaders === -1 ? AUTOMATIC_READERS : numberOfReaders) : 1;
  const readers = Math.max(Math.min(wanted, Math.floor(maxQueueSize / (blockBytes + heldBytes))), 1);
  return { readers, blockBytes, heldBytes, unsafeBytes: maxQueueSize - readers * (blockBytes + heldBytes) };
}

export async function fetchAll(visit: Visit, generations: readonly Generation[]): Promise<Fetched> {
  const { repository, run } = visit.session;
  const current = (list: readonly Generation[]): Generation[] =>
    list.map(({ id }) => repository.inventory.generations.get(id)!);
  const fetcher = new Fetcher(visit);
  if (generations.length === 0) return fetcher;
  run.expect(
    generations.length,
    generations.reduce((sum, { size, length }) => sum + Math.max(size - length, 0), 0),
  );
  try {
    await fetcher.fetch(generations);
    // Once a new file has a fingerprint, the rest of it can be asked for without fear of getting another's.
    await fetcher.fetch(
      current(generations.filter(isBlank)).filter((each) => isBehind(each) && !fetcher.hasGivenUp(each)),
    );
  } finally {
    for (const [index, { stored, length }] of current(generations).entries()) {
      const bytes = length - generations[index]!.length;
      if (bytes > 0) run.did({ kind: 'fetch', path: stored!, bytes });
    }
  }
  return fetcher;
}

function requestOf(generation: Generation, { heldBytes }: Pace): ReadRequest {
  const { path, fingerprint, length } = generation;
  return isBlank(generation) ? { path, to: heldBytes } : { path, fingerprint, from: length };
}

/** With no inode and no fingerprint, only its size and time say that a rotated name has not passed to the next file. */
function isSameFile(generation: Generation, file: FileFacts): boolean {
  if (file.inode !== generation.inode) return false;
  if (!isBlank(generation)) return true;
  const isAsListed = file.size === generation.size && file.mtimeMs === generation.mtimeMs;
  return file.inode === 0 && isRotated(generation) ? isAsListed : file.size >= generation.size;
}

/** Shares files out into requests, so that each reader has about as many bytes. */
function requestsFor(generations: readonly Generation[], { readers, heldBytes }: Pace): Generation[][] {
  const weightOf = (each: Generation): number =>
    Math.min(each.size - each.length, isBlank(each) ? heldBytes : Infinity) + 4096;
  const share = generations.reduce((sum, each) => sum + weightOf(each), 0) / readers;
  const groups: Generation[][] = [];
  let weight = Infinity;
  for (const each of generations.toSorted((a, b) => a.order - b.order)) {
    if (weight + weightOf(each) > share || groups.at(-1)!.length >= MOST_FILES_A_REQUEST) {
      groups.push([]);
      weight = 0;
    }
    groups.at(-1)!.push(each);
    weight += weightOf(each);
  }
  return groups;
}

class Fetcher implements Fetched {
  readonly moved: Generation[] = [];
  readonly damaged: Generation[] = [];
  readonly #visit: Visit;
  readonly #pace: Pace;
  readonly #writer: CopyWriter;
  readonly #givenUp = new Set<string>();

  constructor(visit: Visit) {
    this.#visit = visit;
    this.#pace = paceOf(visit.session.node);
    this.#writer = new CopyWriter(visit, this.#pace.unsafeBytes);
  }

  hasGivenUp({ id, isStuck }: Generation): boolean {
    return this.#givenUp.has(id) || isStuck === true;
  }

  async fetch(generations: readonly Generation[]): Promise<void> {
    try {
      await inParallel(requestsFor(generations, this.#pace), this.#pace.readers, async (group) => {
        for (let rest = group; rest.length > 0;) rest = await this.#read(rest);
      });
    } finally {
      await this.#writer.finish();
    }
  }

  /** It hangs up on a file that cannot be written, and returns those after it. */
  async #read(generations: Generation[]): Promise<Generation[]> {
    const { transport, throttle, signal, count } = this.#visit.session;
    const { blockBytes, heldBytes } = this.#pace;
    const requests = generations.map((each) => requestOf(each, this.#pace));
    let copy: Copy | undefined;
    const held: Buffer[] = [];
    try {
      const pieces = transport.read(this.#visit.folder, requests, { blockBytes, signal, reusesBytes: true });
      for await (const piece of pieces) {
        const generation = generations[piece.index]!;
        let facts: FileFacts | undefined;
        if (piece.kind === 'bytes') {
          const isHeld = piece.position + piece.bytes.length - generation.length <= heldBytes;
          held.push(isHeld ? Buffer.from(piece.bytes) : piece.bytes);
          count(piece.bytes.length);
          await throttle.pay(piece.bytes.length, signal);
          if (isHeld) continue;
        } else facts = await this.#judge(generation, piece);

        if (piece.kind === 'bytes' || facts) {
          copy = await this.#write(generation, copy, held);
          if (!copy) return generations.slice(piece.index + 1);
        }
        held.length = 0;
        if (copy && piece.kind === 'end') {
          this.#writer.end(copy, facts);
          copy = undefined;
        }
        await this.#writer.makeRoom();
      }
      return [];
    } finally {
      if (copy) this.#writer.end(copy);
    }
  }

  /** The file's facts, if what was read is the generation's. */
  async #judge(generation: Generation, ending: Ending): Promise<FileFacts | undefined> {
    if (ending.outcome === 'read' && isSameFile(generation, ending.file)) return ending.file;
    if (ending.outcome === 'unreadable') await this.#fail('read', generation, ending.reason);
    else this.#giveUp(generation, this.moved);
    return undefined;
  }

  async #write(
    generation: Generation,
    open: Copy | undefined,
    blocks: readonly Buffer[],
  ): Promise<Copy | undefined> {
    let copy = open;
    try {
      copy ??= await this.#writer.open(generation);
      if (copy) for (const block of blocks) this.#writer.write(copy, block);
      else this.#giveUp(generation, this.damaged);
      if (!copy?.hasFailed) return copy;
    } catch (error) {
      await this.#fail('write', generation, error);
    }
    if (copy) this.#writer.end(copy);
    return undefined;
  }

  #giveUp(generation: Generation, list: Generation[]): void {
    this.#givenUp.add(generation.id);
    list.push(generation);
  }

  async #fail(side: 'read' | 'write', generation: Generation, error: unknown): Promise<void> {
    this.#givenUp.add(generation.id);
    if (!generation.isStuck) this.#visit.session.repository.amend([generation], () => ({ isStuck: true }));
    await this.#visit.fail(side, generation.path, error);
  }
}
