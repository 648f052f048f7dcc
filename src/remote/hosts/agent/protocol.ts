// What a hub and an agent say to each other. A call is `POST /v1/NAME` with a bearer token and a JSON body, and is
// answered by packets: a header (flags, the JSON's length, the payload's length), then a payload of JSON and raw bytes.
import type {
  Algorithm,
  Ending,
  Folder,
  Listing,
  Omission,
  ReadRequest,
} from '../../../tailing/files/transport.ts';

export const VERSION_PATH = '/v1/';
export const MEDIA_TYPE = 'application/vnd.skidway.packets';
export const HEADER_BYTES = 9;
export const MOST_PACKET_BYTES = 8 * 1024 ** 2;
export const MOST_CALL_BYTES = 1024 ** 2;

export const DEFLATED = 1;
/** The answer is whole. Without it, a cut connection could pass for a short answer. */
export const LAST = 2;
/** The JSON is the message of an error that ends the call. */
export const FAILED = 4;

export type Compression = 'auto' | 'always' | 'never';
export type CallName = 'greet' | 'list' | 'read' | 'checksums' | 'watch';

/** Version 1 of the protocol calls a fingerprint `proof`. */
export type WireRequest = Omit<ReadRequest, 'fingerprint'> & { readonly proof?: ReadRequest['fingerprint'] };

export interface Call {
  readonly compression: Compression;
  /** How often the hub wants a sign of life. */
  readonly pulseMs: number;
  readonly folder?: Folder;
  readonly requests?: readonly WireRequest[];
  readonly blockBytes?: number;
  readonly algorithm?: Algorithm;
}

/** A packet's JSON is a list of items, and an empty list is a sign of life. */
export interface Packet {
  readonly items: unknown[];
  readonly bytes: Buffer;
}

/** A number is how many of the packet's bytes come next in the current file. */
export type ReadItem = number | Ending;

export interface Greeting {
  readonly version: string;
  readonly roots: readonly string[];
  readonly relays: readonly string[];
}

/** Part of a listing, or some changes. Columns parse several times faster than objects. */
export interface FilesItem {
  readonly paths: string[];
  readonly sizes: number[];
  readonly times: number[];
  readonly inodes: number[];
  /** An agent of release 0.1.0 sends none. */
  readonly modes?: (number | undefined)[];
  readonly unreadable?: Omission[];
  readonly skipped?: Omission[];
  readonly relist?: boolean;
}

export function columnsOf(files: Listing['files']): FilesItem {
  return {
    paths: files.map((file) => file.path),
    sizes: files.map((file) => file.size),
    times: files.map((file) => file.mtimeMs),
    inodes: files.map((file) => file.inode),
    modes: files.map((file) => file.mode),
  };
}

export function headerOf(flags: number, jsonLength: number, payloadLength: number): Buffer {
  const header = Buffer.allocUnsafe(HEADER_BYTES);
  header.writeUInt32BE(payloadLength, header.writeUInt32BE(jsonLength, header.writeUInt8(flags)));
  return header;
}

export const isCount = (value: unknown): value is number =>
  Number.isSafeInteger(value) && (value as number) >= 0;
