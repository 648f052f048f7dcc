// Reads ranges of files, each through one open file, so that a rename cannot mix two logs.
import { compare, TAIL_BYTES } from '../fingerprint.ts';
import { isBelow, pathIn } from './paths.ts';
import type { Algorithm, Checksum, Ending, Folder, Piece, ReadOptions, ReadRequest } from './transport.ts';
import { isMissing, type OpenFile, pathError, reasonOf, type Tree } from './tree.ts';

export const MOST_BLOCK_BYTES = 4 * 1024 ** 2;

export function blockBytesOf({ blockBytes = 1024 ** 2 }: ReadOptions): number {
  return Math.max(1, Math.min(Math.floor(blockBytes), MOST_BLOCK_BYTES));
}

export const startOf = ({ from, fingerprint }: ReadRequest): number => from ?? fingerprint?.offset ?? 0;

export async function* readFiles(
  tree: Tree,
  folder: Folder,
  requests: readonly ReadRequest[],
  options: ReadOptions = {},
): AsyncGenerator<Piece> {
  for (const [index, request] of requests.entries()) yield* readFile(tree, folder, request, index, options);
}

export async function* readFile(
  tree: Tree,
  folder: Folder,
  request: ReadRequest,
  index: number,
  options: ReadOptions,
): AsyncGenerator<Piece> {
  let file: OpenFile | undefined;
  let ending: Ending;
  try {
    options.signal?.throwIfAborted();
    if (!isBelow(request.path)) throw pathError('UNSAFE');
    file = await tree.open(pathIn(folder.path, request.path));
    ending = { outcome: yield* readRange(file, request, index, options), file: file.facts };
  } catch (error) {
    options.signal?.throwIfAborted();
    ending = { outcome: isMissing(error) ? 'missing' : 'unreadable', reason: reasonOf(error) };
  } finally {
    file?.close();
  }
  yield { kind: 'end', index, ...ending };
}

/**
 * An open file can still be truncated and filled again. So a block is given out only if, after it was read, the bytes
 * just before it are still the ones that were given out, or proved, before.
 */
async function* readRange(
  file: OpenFile,
  request: ReadRequest,
  index: number,
  options: ReadOptions,
): AsyncGenerator<Piece, Extract<Ending, { file: unknown }>['outcome']> {
  const end = Math.min(request.to ?? Infinity, file.facts.size);
  let position = startOf(request);
  // Taken before the fingerprint is checked, so that the fingerprint vouches for it.
  const behind = position < end ? Math.min(position, TAIL_BYTES) : 0;
  let before = await file.bytesAt(position - behind, behind);
  const likeness = request.fingerprint ? await compare(request.fingerprint, file) : 'same';
  if (likeness !== 'same') return likeness;

  while (position < end) {
    options.signal?.throwIfAborted();
    const length = Math.min(end - position, blockBytesOf(options));
    const bytes = await file.block(position, length);
    // Nothing lies before the first block, so its own start stands in.
    const witness = position === 0 ? bytes.subarray(0, TAIL_BYTES) : before;
    const now = await file.bytesAt(Math.max(position - witness.length, 0), witness.length);
    if (bytes.length < length || !now.equals(witness)) return 'changed';
    before = Buffer.concat([before, bytes.subarray(-TAIL_BYTES)]).subarray(-TAIL_BYTES);
    yield { kind: 'bytes', index, position, bytes };
    position += length;
  }
  return 'read';
}

export async function* checksumsOf(
  pieces: AsyncIterable<Piece>,
  requests: readonly ReadRequest[],
  algorithm: Algorithm,
): AsyncGenerator<Checksum> {
  const { createHash } = await import('node:crypto');
  let hash = createHash(algorithm);
  for await (const piece of pieces) {
    if (piece.kind === 'bytes') {
      hash.update(piece.bytes);
      continue;
    }
    const { kind: _, index, ...ending } = piece;
    if (ending.outcome !== 'read') yield ending;
    else if (ending.file.size < (requests[index]!.to ?? 0)) yield { ...ending, outcome: 'shorter' };
    else yield { ...ending, digest: hash.digest('hex') };
    hash = createHash(algorithm);
  }
}
