// A batch of whole records as bytes, for another Skidway. Streams and spools store this, so it changes only with their versions.
import { ByteSink } from '../framing/kernel/byte-sink.ts';
import { writeKeepingBytes } from '../framing/raw-bytes.ts';
import { jsonOf } from '../layout/flow-record.ts';
import type { Delivery } from '../pipeline/appender.ts';
import type { RecordDetails, Records } from '../pipeline/batch.ts';
import type { Encoding } from '../pipeline/rendering.ts';
import { MAX_DEPTH, parseJson } from '../platform/json-value.ts';
import type { Fields, LogRecord, Origin } from '../platform/record.ts';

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
  readonly header?: Records['header'];
}

/** Records on their way into a section. With `form: 'json'`, `bytes` holds the JSON layout in place of the messages. */
export type OutgoingRecords = Records & { readonly arrivalMs: number; readonly form?: Section['form'] };

/** A section as it is stored: the length of its label in 32 bits, the label in JSON, and then its blocks. */
export interface StoredSection {
  readonly label: Omit<Section, (typeof BLOCKS)[number]> & { readonly sizes: readonly number[] };
  readonly blocks: readonly Buffer[];
}

const BLOCKS = ['bytes', 'lengths', 'details', 'objectTimes'] as const;
const NO_BYTES = Buffer.alloc(0);
const LF = 10;

/** How an appender that sends sections has its records rendered. Without a flow it sends the source's own bytes. */
export function sectionEncoding(hasFlow: boolean): Encoding {
  return hasFlow ? { layout: { format: 'json' }, takesMessages: true } : { layout: '%m%n' };
}

export function outgoingRecords(
  { provenance, records, rendered }: Delivery,
  hasFlow: boolean,
): OutgoingRecords {
  const { origin, details, objectTimes, itemField, header } = records;
  const label = { origin, arrivalMs: provenance.arrivalMs, itemField };
  if (hasFlow && !rendered.isMessages) return { ...label, form: 'json', bytes: rendered.bytes };
  const { bytes, ends } = hasFlow ? rendered : records;
  return { ...label, bytes, ends, details, objectTimes, header };
}

export function sectionOf({ ends, details, objectTimes, ...records }: OutgoingRecords): Section {
  const { origin, arrivalMs, itemField, header, form = 'text', bytes } = records;
  return {
    origin,
    arrivalMs,
    itemField,
    header,
    form,
    bytes,
    lengths: ends && lengthsOf(ends),
    details: details && Buffer.from(jsonOf(details as Fields[])),
    objectTimes: objectTimes && bytesOfTimes(objectTimes),
  };
}

/** A section's blocks in their stored order. One that it lacks is empty. */
export function blocksOf(section: Section): Buffer[] {
  return BLOCKS.map((name) => section[name] ?? NO_BYTES);
}

/** The pieces to store, one after another. `blocks` may be compressed forms of the section's own. */
export function encodeSection(section: Section, blocks = blocksOf(section)): Buffer[] {
  const { origin, arrivalMs, form, itemField, header } = section;
  const label = { origin, arrivalMs, form, itemField, header, sizes: blocks.map(({ length }) => length) };
  const head = Buffer.from(`....${JSON.stringify(label)}`);
  head.writeUInt32LE(head.length - 4);
  return [head, ...blocks];
}

export function storedSectionsIn(data: Buffer): StoredSection[] {
  const sections: StoredSection[] = [];
  let at = 0;
  const take = (length: number): Buffer => {
    if (!Number.isInteger(length) || length < 0 || at + length > data.length)
      throw new Error('It is cut short');
    return data.subarray(at, (at += length));
  };
  while (at < data.length) {
    const label = JSON.parse(take(take(4).readUInt32LE()).toString()) as StoredSection['label'];
    sections.push({ label, blocks: label.sizes.map(take) });
  }
  return sections;
}

/** For a section whose blocks are not compressed. */
export function decodeSection({ label, blocks }: StoredSection): Section {
  const [bytes = NO_BYTES, lengths, details, objectTimes] = blocks.map((block) =>
    block.length > 0 ? block : undefined,
  );
  return { ...label, bytes, lengths, details, objectTimes };
}

export function decodeSections(data: Buffer): Section[] {
  return storedSectionsIn(data).map(decodeSection);
}

export function recordsOfSection(section: Section): Records {
  const { origin, bytes, itemField } = section;
  if (![origin.source, origin.host, origin.path, origin.file].every((part) => typeof part === 'string'))
    throw new Error('It has no origin');
  if (section.form === 'json') return fromJsonLines(section);
  const ends = section.lengths && endsOf(section.lengths);
  const details = section.details && (parsed(section.details.toString()) as RecordDetails[]);
  if (bytes.at(-1) !== LF || (ends && ends.at(-1) !== bytes.length))
    throw new Error('Its records do not add up');
  const objectTimes = section.objectTimes && timesOf(section.objectTimes);
  const header = section.header === 'syslog' ? section.header : undefined;
  return { origin, bytes, ends, details, objectTimes, itemField, header };
}

type JsonLine = Omit<LogRecord, 'timestamp'> & { readonly timestamp: string };

function parsed(text: string): unknown {
  // A record's fields lie inside a list and an object of ours.
  const value = parseJson(text, MAX_DEPTH + 3);
  if (value === undefined) throw new Error('It holds JSON that cannot be read');
  return value;
}

function fromJsonLines({ origin, bytes, itemField }: Section): Records {
  const sink = new ByteSink(Buffer.allocUnsafe(bytes.length >> 1));
  const ends: number[] = [];
  const details: RecordDetails[] = [];
  // Every line ends with the origin that the section has already, and most share their time with the one before.
  const originBytes = bytes.length - 1 - bytes.lastIndexOf(',"origin":');
  let time = { text: '', ms: 0 };
  for (let start = 0, end = bytes.indexOf(LF); end >= 0; start = end + 1, end = bytes.indexOf(LF, start)) {
    const line = `${bytes.toString('utf8', start, end - originBytes)}}`;
    const { message, timestamp, level, logger, thread, fields } = parsed(line) as JsonLine;
    if (timestamp !== time.text) time = { text: timestamp, ms: Date.parse(timestamp) };
    if (/\p{Surrogate}/u.test(message)) writeKeepingBytes(`${message}\n`, sink);
    else sink.write(`${message}\n`);
    ends.push(sink.length);
    details.push({ timestamp: time.ms, level, logger, thread, fields });
  }
  return { origin, bytes: sink.bytes(), ends: Uint32Array.from(ends), details, itemField };
}

function lengthsOf(ends: Uint32Array): Buffer {
  const lengths = Buffer.allocUnsafe(4 * ends.length);
  ends.forEach((end, index) => lengths.writeUInt32LE(end - (ends[index - 1] ?? 0), 4 * index));
  return lengths;
}

function bytesOfTimes(times: Float64Array): Buffer {
  const bytes = Buffer.allocUnsafe(8 * times.length);
  times.forEach((time, index) => bytes.writeDoubleLE(time, 8 * index));
  return bytes;
}

function timesOf(bytes: Buffer): Float64Array {
  return new Float64Array(bytes.length / 8).map((_, index) => bytes.readDoubleLE(8 * index));
}

function endsOf(lengths: Buffer): Uint32Array {
  const ends = new Uint32Array(lengths.length / 4);
  for (let index = 0, end = 0; index < ends.length; index++)
    ends[index] = end += lengths.readUInt32LE(4 * index);
  return ends;
}
