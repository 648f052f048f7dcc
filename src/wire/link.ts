// The `skidway` format: whole records over HTTP, from one Skidway to another, exactly once.
//
// A sender numbers its records, in rising order with gaps. The receiver keeps each sender's highest number in the same
// write as the records. It stores a request only if all of it lies above that number, and otherwise answers 409. Both
// answers give the highest number, so the sender knows what is left to send. A request with no body only asks for it.
import type { IncomingHttpHeaders } from 'node:http';
import { countLines } from '../framing/kernel/index.ts';
import type { RecordDetails, Records } from '../pipeline/batch.ts';
import { withinRange } from '../platform/instant.ts';
import { decodeSections, recordsOfSection, type Section } from './sections.ts';

export const LINK_CONTENT_TYPE = 'application/vnd.skidway.records';
const LINK_VERSION = '1';

export const LINK_HEADERS = {
  version: 'skidway-format',
  /** Lasts as long as the appender's state. */
  sender: 'skidway-sender',
  /** The number of the request's first record. The others follow it without gaps. */
  first: 'skidway-first',
  /** In an answer: the sender's highest number that is safely stored, or 0. */
  highest: 'skidway-highest',
} as const;

export type ArrivedRecords = Records & { readonly arrivalMs: number };

export interface LinkRequest {
  readonly sender: string;
  readonly first: number;
  readonly last: number;
  readonly batches: readonly ArrivedRecords[];
}

export function linkHeaders(sender: string, first: number): Record<string, string> {
  return {
    'content-type': LINK_CONTENT_TYPE,
    [LINK_HEADERS.version]: LINK_VERSION,
    [LINK_HEADERS.sender]: sender,
    [LINK_HEADERS.first]: String(first),
  };
}

/** Throws for a request that is not well formed. The message is fit for an answer, and quotes none of the request. */
export function readLinkRequest(headers: IncomingHttpHeaders, body: Buffer): LinkRequest {
  if (headers[LINK_HEADERS.version] !== LINK_VERSION)
    throw new Error(`This Skidway reads only Skidway-Format ${LINK_VERSION}: upgrade it before its senders`);
  const [sender, first] = [headers[LINK_HEADERS.sender], Number(headers[LINK_HEADERS.first])];
  if (typeof sender !== 'string' || !/^[\w-]{1,64}$/.test(sender))
    throw new Error('Skidway-Sender must be 1 to 64 letters, digits or dashes');
  let batches: ArrivedRecords[];
  try {
    batches = decodeSections(body).map(checkedRecordsOf);
  } catch {
    throw new Error('The body does not hold whole Skidway records');
  }
  const last = batches.reduce((number, records) => number + countOf(records), first - 1);
  if (first < 1 || !Number.isSafeInteger(first) || !Number.isSafeInteger(last))
    throw new Error('Skidway-First must be a whole number from 1');
  return { sender, first, last, batches };
}

function countOf({ bytes, ends }: Records): number {
  return ends?.length ?? countLines(bytes);
}

/** Flows and layouts trust a batch, so one that came from the network is checked before it is stored. */
function checkedRecordsOf(section: Section): ArrivedRecords {
  const records = recordsOfSection(section);
  const { bytes, ends, details, objectTimes, itemField } = records;
  const count = countOf(records);
  const isSound =
    count > 0 &&
    isTime(section.arrivalMs) &&
    isTextOrAbsent(itemField) &&
    (!ends || ends.every((end, index) => end > (ends[index - 1] ?? 0) && bytes[end - 1] === 10)) &&
    (details === undefined || (details.length === count && details.every(areSoundDetails))) &&
    (!objectTimes || (objectTimes.length === count && objectTimes.every(isTime)));
  if (!isSound) throw new Error('Its records do not add up');
  const { source, host, path, file } = records.origin;
  return { ...records, origin: { source, host, path, file }, arrivalMs: section.arrivalMs };
}

function areSoundDetails({ timestamp, level, logger, thread, fields }: RecordDetails): boolean {
  return (
    isTime(timestamp ?? 0) &&
    [level, logger, thread].every(isTextOrAbsent) &&
    (fields === undefined || (typeof fields === 'object' && !Array.isArray(fields)))
  );
}

function isTime(value: unknown): boolean {
  return typeof value === 'number' && withinRange(value) !== undefined;
}

function isTextOrAbsent(value: unknown): boolean {
  return value === undefined || typeof value === 'string';
}
