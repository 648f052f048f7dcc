// What Skidway's messages hold. docs/scaling.md describes it, and a stream keeps it, so it changes only with its version.
import { compress, compressSync, uncompress, uncompressSync } from 'lz4-napi';
import type { Origin } from '../../platform/record.ts';

export const FORMAT_VERSION = '1';

export const HEADERS = {
  /** A message without it is somebody else's: one plain record. */
  format: 'Skidway-Format',
  /** The publisher's name for the attempt that sent it. */
  round: 'Skidway-Round',
  /** The publisher's source positions after it, as JSON. */
  positions: 'Skidway-Positions',
  /** The sequence number of the message before it on its subject, or 0. */
  previous: 'Skidway-Previous',
  /** The sequence number of the message whose bytes go before its own. */
  continues: 'Skidway-Continues',
} as const;

/** One batch. A message holds any number of them, one after another. */
export interface Section {
  readonly origin: Origin;
  readonly arrivalMs: number;
  /** `text` is records that each end in LF. `json` is the JSON layout: one object for each record. */
  readonly form: 'text' | 'json';
  readonly bytes: Buffer;
  /** The length of each record in 32 bits, if a record can hold an LF. */
  readonly lengths?: Buffer | undefined;
  /** A JSON list of each record's time, level, logger, thread and fields, if its source gave any. */
  readonly details?: Buffer | undefined;
  /** The time of each record as a 64-bit float, if every record is a JSON object of its fields. */
  readonly objectTimes?: Buffer | undefined;
  readonly itemField?: string | undefined;
}

const BLOCKS = ['bytes', 'lengths', 'details', 'objectTimes'] as const;
type Label = Omit<Section, (typeof BLOCKS)[number]> & { readonly sizes: readonly number[] };

/** A section as it travels: the length of its label, the label in JSON, and its blocks in LZ4. */
export interface PackedSection {
  readonly label: Label;
  readonly blocks: readonly Buffer[];
}

const NO_BYTES = Buffer.alloc(0);
/** No byte of LZ4 stands for more than this. A block that says so is damaged, and gets no memory. */
const MOST_GROWTH = 255;

/**
 * An ordinary batch takes a few milliseconds, like a write. Only larger ones go to the thread pool, as the library is
 * slow to give back memory from there: a backlog would take a gigabyte.
 */
const MOST_BYTES_IN_PLACE = 8 * 1024 * 1024;

async function compressed(bytes: Buffer | undefined): Promise<Buffer> {
  if (!bytes) return NO_BYTES;
  return bytes.length > MOST_BYTES_IN_PLACE ? compress(bytes) : compressSync(bytes);
}

async function uncompressed(block: Buffer): Promise<Buffer | undefined> {
  if (block.length === 0) return undefined;
  const length = block.readUInt32LE();
  if (length > block.length * MOST_GROWTH) throw new Error('A block gives an impossible size');
  return length > MOST_BYTES_IN_PLACE ? uncompress(block) : uncompressSync(block);
}

/** The pieces share no memory with the section. */
export async function pack(section: Section): Promise<Buffer[]> {
  const { origin, arrivalMs, form, itemField } = section;
  const blocks = await Promise.all(BLOCKS.map((name) => compressed(section[name])));
  const label: Label = { origin, arrivalMs, form, itemField, sizes: blocks.map(({ length }) => length) };
  const head = Buffer.from(`....${JSON.stringify(label)}`);
  head.writeUInt32LE(head.length - 4);
  return [head, ...blocks];
}

export function sectionsIn(data: Buffer): PackedSection[] {
  const sections: PackedSection[] = [];
  let at = 0;
  const take = (length: number): Buffer => {
    if (!Number.isInteger(length) || length < 0 || at + length > data.length)
      throw new Error('It is cut short');
    return data.subarray(at, (at += length));
  };
  while (at < data.length) {
    const label = JSON.parse(take(take(4).readUInt32LE()).toString()) as Label;
    sections.push({ label, blocks: label.sizes.map(take) });
  }
  return sections;
}

export async function unpack({ label, blocks }: PackedSection): Promise<Section> {
  const [bytes = NO_BYTES, lengths, details, objectTimes] = await Promise.all(blocks.map(uncompressed));
  return { ...label, bytes, lengths, details, objectTimes };
}

export function lengthsOf(ends: Uint32Array): Buffer {
  const lengths = Buffer.allocUnsafe(4 * ends.length);
  ends.forEach((end, index) => lengths.writeUInt32LE(end - (ends[index - 1] ?? 0), 4 * index));
  return lengths;
}

export function bytesOfTimes(times: Float64Array): Buffer {
  const bytes = Buffer.allocUnsafe(8 * times.length);
  times.forEach((time, index) => bytes.writeDoubleLE(time, 8 * index));
  return bytes;
}

export function timesOf(bytes: Buffer): Float64Array {
  return new Float64Array(bytes.length / 8).map((_, index) => bytes.readDoubleLE(8 * index));
}

export function endsOf(lengths: Buffer): Uint32Array {
  const ends = new Uint32Array(lengths.length / 4);
  for (let index = 0, end = 0; index < ends.length; index++)
    ends[index] = end += lengths.readUInt32LE(4 * index);
  return ends;
}
