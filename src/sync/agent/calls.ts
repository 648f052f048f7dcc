// Checks what a hub asks, and answers it.
import { isAbsolute, resolve } from 'node:path';
import type { Fingerprint } from '../../tailing/fingerprint.ts';
import {
  type Call,
  type CallName,
  columnsOf,
  type Greeting,
  isCount,
  type ReadItem,
  type WireRequest,
} from '../../remote/hosts/agent/protocol.ts';
import type { Filter } from '../../tailing/files/filter.ts';
import { type Confinement, LocalTree } from '../../tailing/files/local-tree.ts';
import { watchFolder } from '../../tailing/files/watch.ts';
import { checksumsOf, readFiles } from '../../tailing/files/read.ts';
import { scan } from '../../tailing/files/scan.ts';
import type { Folder, Listing, Piece } from '../../tailing/files/transport.ts';
import { PACKET_BYTES, type Reply } from './reply.ts';

/** Larger blocks are no faster, and every call under way holds one. */
const MOST_BLOCK_BYTES = 128 * 1024;
const FILES_PER_ITEM = 500;

export interface Offer extends Confinement {
  readonly greeting: Greeting;
}

type Check = (value: unknown) => boolean;
const isText: Check = (value) => typeof value === 'string';
const optional =
  (check: Check): Check =>
  (value) =>
    value === undefined || value === null || check(value);
const listOf =
  (check: Check): Check =>
  (value) =>
    Array.isArray(value) && value.every(check);
const oneOf =
  (...choices: unknown[]): Check =>
  (value) =>
    choices.includes(value);
const shaped =
  <T>(checks: Record<keyof T, Check>): Check =>
  (value) =>
    typeof value === 'object' &&
    value !== null &&
    Object.entries<Check>(checks).every(([key, check]) => check(Reflect.get(value, key)));

const patterns = optional(listOf(isText));
const isFilter = shaped<Filter>({
  filesToInclude: patterns,
  filesToExclude: patterns,
  directoriesToInclude: patterns,
  directoriesToExclude: patterns,
  depth: optional(Number.isFinite),
  maxAgeMs: optional(Number.isFinite),
  withRotations: optional(oneOf(true, false)),
  everyName: optional(oneOf(true, false)),
});
const isRequest = shaped<WireRequest>({
  path: isText,
  from: optional(isCount),
  to: optional(isCount),
  proof: optional(shaped<Fingerprint>({ offset: isCount, heads: listOf(isCount), tail: isCount })),
});
const isCall = shaped<Call>({
  compression: oneOf('auto', 'always', 'never'),
  pulseMs: (value) => isCount(value) && value >= 10 && value <= 3_600_000,
  folder: optional(shaped<Folder>({ path: isText, filter: optional(isFilter) })),
  requests: optional(listOf(isRequest)),
  blockBytes: optional(isCount),
  algorithm: optional(oneOf('MD5', 'SHA-1')),
});

export function parseCall(body: string): Call {
  const call: unknown = JSON.parse(body);
  if (!isCall(call)) throw new Error('The call is malformed');
  return call as Call;
}

/** `..` is resolved by the text alone, or a path could probe what exists outside the roots on its way. */
function folderOf({ folder }: Call): Folder {
  if (!folder || !isAbsolute(folder.path)) throw new Error(`"${folder?.path ?? ''}" is not an absolute path`);
  return { path: resolve(folder.path), filter: folder.filter ?? undefined };
}

function piecesFor(offer: Offer, call: Call, signal: AbortSignal): AsyncIterable<Piece> {
  const blockBytes = Math.min(call.blockBytes ?? Infinity, MOST_BLOCK_BYTES);
  let scratch: Buffer | undefined;
  const allocate = (length: number): Buffer =>
    length < PACKET_BYTES
      ? Buffer.allocUnsafe(length)
      : (scratch ??= Buffer.allocUnsafeSlow(blockBytes)).subarray(0, length);
  const requests = (call.requests ?? []).map(({ proof, ...range }) => ({ ...range, fingerprint: proof }));
  return readFiles(new LocalTree(offer, allocate), folderOf(call), requests, {
    blockBytes,
    signal,
  });
}

export const ANSWERS: Record<CallName, (offer: Offer, call: Call, reply: Reply) => Promise<void>> = {
  greet: (offer, _call, reply) => reply.add(offer.greeting),

  async list(offer, call, reply) {
    // It leaves while the scan goes on, so the hub parses meanwhile and the agent never holds all of it.
    async function send({ files, unreadable, skipped }: Listing): Promise<void> {
      while (files.length + unreadable.length + skipped.length > 0) {
        const take = <T>(all: T[]): T[] => all.splice(-FILES_PER_ITEM);
        await reply.add({ ...columnsOf(take(files)), unreadable: take(unreadable), skipped: take(skipped) });
      }
    }
    const options = { signal: reply.signal, onProgress: send };
    await send(await reply.keepingAlive(() => scan(new LocalTree(offer), folderOf(call), options)));
  },

  async read(offer, call, reply) {
    for await (const piece of piecesFor(offer, call, reply.signal)) {
      if (piece.kind === 'bytes') await reply.add(piece.bytes.length satisfies ReadItem, piece.bytes);
      else await reply.add({ ...piece, kind: undefined, index: undefined });
    }
  },

  async checksums(offer, call, reply) {
    async function* pieces(): AsyncGenerator<Piece> {
      for await (const piece of piecesFor(offer, call, reply.signal)) {
        yield piece;
        await reply.progress();
      }
    }
    for await (const checksum of checksumsOf(pieces(), call.requests ?? [], call.algorithm ?? 'MD5'))
      await reply.add(checksum);
  },

  watch: (offer, call, reply) =>
    reply.keepingAlive(async () => {
      for await (const { files, relist } of watchFolder(new LocalTree(offer), folderOf(call), reply.signal)) {
        await reply.add({ ...columnsOf(files), relist });
        await reply.flush();
      }
    }),
};
