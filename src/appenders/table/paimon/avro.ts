// Avro container files. The library's own are streams, and cannot be joined without decoding every record.
import { randomBytes } from 'node:crypto';
import { promisify } from 'node:util';
import { deflateRaw, inflateRawSync, zstdDecompressSync } from 'node:zlib';
import avro from 'avsc';
import { snappyUncompress } from 'hyparquet';

/** Records that are still encoded. */
export interface Container {
  /** As JSON. */
  readonly schema: string;
  readonly count: number;
  readonly records: Buffer;
}

interface Header {
  readonly magic: Buffer;
  readonly meta: Record<string, Buffer | undefined>;
  readonly sync: Buffer;
}

const MAGIC = Buffer.from('Obj\x01');
const SYNC = { name: 'sync', type: { type: 'fixed', name: 'Sync', size: 16 } } as const;
const HEADER = avro.Type.forSchema({
  type: 'record',
  name: 'Header',
  fields: [
    { name: 'magic', type: { type: 'fixed', name: 'Magic', size: MAGIC.length } },
    { name: 'meta', type: { type: 'map', values: 'bytes' } },
    SYNC,
  ],
});
const BLOCK = avro.Type.forSchema({
  type: 'record',
  name: 'Block',
  fields: [{ name: 'count', type: 'long' }, { name: 'data', type: 'bytes' }, SYNC],
});

function unsnappy(data: Buffer): Uint8Array {
  // It begins with its length, as a varint, and ends with a checksum.
  const lengthBytes = data.subarray(0, data.findIndex((byte) => byte < 0x80) + 1);
  const output = new Uint8Array(lengthBytes.reduceRight((length, byte) => length * 128 + (byte & 0x7f), 0));
  snappyUncompress(data.subarray(0, -4), output);
  return output;
}

const CODECS = new Map<string, (data: Buffer) => Uint8Array>([
  ['null', (data) => data],
  ['deflate', (data) => inflateRawSync(data)],
  ['zstandard', (data) => zstdDecompressSync(data)],
  ['snappy', unsnappy],
]);

const types = new Map<string, avro.Type>();

function typeOf(schema: string): avro.Type {
  if (!types.has(schema)) types.set(schema, avro.Type.forSchema(JSON.parse(schema) as avro.Schema));
  return types.get(schema)!;
}

function decodeAt(type: avro.Type, bytes: Buffer, at: number): { value: unknown; offset: number } {
  return type.decode(bytes, at);
}

function* decodeAll<T>(type: avro.Type, bytes: Buffer, start: number): Generator<T> {
  for (let at = start; at < bytes.length;) {
    const { value, offset } = decodeAt(type, bytes, at);
    if (offset < 0) throw new Error('it is cut short');
    yield value as T;
    at = offset;
  }
}

export function readContainer(bytes: Buffer): Container {
  const { value, offset } = decodeAt(HEADER, bytes, 0);
  const header = value as Header | undefined;
  if (!header?.magic.equals(MAGIC)) throw new Error('it is not an Avro file');
  const codec = header.meta['avro.codec']?.toString() ?? 'null';
  const decompress = CODECS.get(codec);
  if (!decompress) throw new Error(`its compression, ${codec}, is not supported`);
  const blocks = [...decodeAll<{ count: number; data: Buffer }>(BLOCK, bytes, offset)];
  return {
    schema: String(header.meta['avro.schema']),
    count: blocks.reduce((sum, { count }) => sum + count, 0),
    records: Buffer.concat(blocks.map(({ data }) => decompress(data))),
  };
}

export async function containerFile({ schema, count, records }: Container): Promise<Buffer> {
  const sync = randomBytes(16);
  const meta = { 'avro.schema': Buffer.from(schema), 'avro.codec': Buffer.from('deflate') };
  const header = HEADER.toBuffer({ magic: MAGIC, meta, sync });
  if (count === 0) return header;
  return Buffer.concat([header, BLOCK.toBuffer({ count, data: await promisify(deflateRaw)(records), sync })]);
}

export function encodeRecords(schema: string, values: readonly object[]): Container {
  const type = typeOf(schema);
  return {
    schema,
    count: values.length,
    records: Buffer.concat(values.map((value) => type.toBuffer(value))),
  };
}

export function decodeRecords({ schema, records }: Container): unknown[] {
  return [...decodeAll(typeOf(schema), records, 0)];
}
