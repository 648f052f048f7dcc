// The hub's side of `skidway agent`.
import type { AccountOf } from '../../accounts/accounts.ts';
import { blockBytesOf, startOf } from '../../../tailing/files/read.ts';
import type {
  Changes,
  Checksum,
  Listing,
  Piece,
  ReadRequest,
  Transport,
} from '../../../tailing/files/transport.ts';
import { checksumFrom, endingFrom, fieldsOf, ListingBuilder, listOf, malformed, textOf } from './answers.ts';
import { Connection } from './connection.ts';
import { Peer, type Proxies } from './dial.ts';
import {
  type FilesItem,
  type Greeting,
  isCount,
  MOST_CALL_BYTES,
  type Packet,
  type WireRequest,
} from './protocol.ts';

type Packets = AsyncIterable<Packet>;

/** The slowest disk that a checksum is waited for. */
const HASHED_BYTES_PER_MS = 1000;

export function agentTransport(
  account: AccountOf<'agent'>,
  baseDir: string,
  host?: string,
  proxies?: Proxies,
): Transport {
  const peer = new Peer(account, baseDir, host);
  const connection = new Connection(peer, proxies);
  const terms = { compression: account.compression, pulseMs: Math.ceil(account.timeout / 4) };
  return {
    address: peer.url,
    get wireBytes() {
      return connection.wireBytes;
    },
    list: (folder, signal) => lastOf(connection.call('list', { ...terms, folder }, { signal }, listingIn)),
    async *read({ path }, all, options = {}) {
      const blockBytes = blockBytesOf(options);
      for (const { requests, first } of batchesOf(all)) {
        const call = { ...terms, folder: { path }, requests: requests.map(toWire), blockBytes };
        yield* connection.call('read', call, options, (packets) =>
          piecesOf(packets, requests, first, blockBytes),
        );
      }
    },
    async *checksums({ path }, all, algorithm, signal) {
      for (const { requests } of batchesOf(all)) {
        const call = { ...terms, folder: { path }, requests: requests.map(toWire), algorithm };
        const mostBytes = Math.max(...requests.map(({ to = Infinity }) => to));
        const graceMs = Math.floor(mostBytes / HASHED_BYTES_PER_MS);
        yield* connection.call('checksums', call, { signal, graceMs }, (packets) =>
          checksumsIn(packets, requests.length),
        );
      }
    },
    async *watch(folder, signal) {
      try {
        yield* connection.call('watch', { ...terms, folder }, { signal, graceMs: Infinity }, changesIn);
      } catch (error) {
        if (!signal.aborted) throw error;
      }
    },
    greet: (signal) => lastOf(connection.call('greet', terms, { signal }, greetingIn)),
    close: () => connection.close(),
  };
}

async function lastOf<T>(answers: AsyncIterable<T>): Promise<T> {
  let last: T | undefined;
  for await (const answer of answers) last = answer;
  return last!;
}

async function* itemsOf(packets: Packets): AsyncGenerator {
  for await (const { items } of packets) yield* items;
}

function toWire({ path, from, to, fingerprint }: ReadRequest): WireRequest {
  return { path, from, to: to === Infinity ? undefined : to, proof: fingerprint };
}

/** As many requests as fit in a call, however their names are escaped. */
function* batchesOf(all: readonly ReadRequest[]): Generator<{ requests: ReadRequest[]; first: number }> {
  for (let first = 0, end = 0; first < all.length; first = end) {
    for (let bytes = 0; end < all.length && bytes < MOST_CALL_BYTES * 0.9; end++)
      bytes += 200 + 6 * all[end]!.path.length;
    yield { requests: all.slice(first, end), first };
  }
}

/** Gives the listing each time that it has grown, which counts as progress, and when it is whole. */
async function* listingIn(packets: Packets): AsyncGenerator<Listing> {
  const builder = new ListingBuilder();
  for await (const item of itemsOf(packets)) {
    const before = builder.count;
    if (builder.add(item).count > before) yield builder.listing;
  }
  yield builder.listing;
}

async function* piecesOf(
  packets: Packets,
  requests: ReadRequest[],
  first: number,
  blockBytes: number,
): AsyncGenerator<Piece> {
  let done = 0;
  let given = 0;
  for await (const { items, bytes } of packets) {
    let at = 0;
    for (const item of items) {
      const request = requests[done];
      if (!request) throw malformed();
      if (!isCount(item)) {
        yield { kind: 'end', index: first + done++, ...endingFrom(item) };
        given = 0;
        continue;
      }
      const position = startOf(request) + given;
      const most = Math.min(blockBytes, bytes.length - at, (request.to ?? Infinity) - position);
      if (item === 0 || item > most) throw malformed();
      yield { kind: 'bytes', index: first + done, position, bytes: bytes.subarray(at, at + item) };
      at += item;
      given += item;
    }
  }
  if (done < requests.length) throw malformed();
}

async function* checksumsIn(packets: Packets, count: number): AsyncGenerator<Checksum> {
  let left = count;
  for await (const item of itemsOf(packets)) {
    if (left-- === 0) throw malformed();
    yield checksumFrom(item);
  }
  if (left > 0) throw malformed();
}

async function* changesIn(packets: Packets): AsyncGenerator<Changes> {
  for await (const { items } of packets) {
    // A file's latest facts are the ones that count, and a builder keeps the first.
    const builder = items.reduceRight<ListingBuilder>((all, item) => all.add(item), new ListingBuilder());
    yield { files: builder.listing.files, relist: items.some((item) => fieldsOf<FilesItem>(item).relist) };
  }
  throw new Error('it stopped watching');
}

async function* greetingIn(packets: Packets): AsyncGenerator<string> {
  let greeting: unknown;
  for await (const item of itemsOf(packets)) greeting = item;
  const { version, roots, relays } = fieldsOf<Greeting>(greeting);
  const phrase = (verb: string, names: unknown): string[] =>
    listOf(names).length > 0 ? [`${verb} ${textOf(listOf(names).map(textOf).join(', '))}`] : [];
  yield `Agent ${textOf(version)} ${[...phrase('serves', roots), ...phrase('relays to', relays)].join(' and ')}.`;
}
