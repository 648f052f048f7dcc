import { isAscii, isUtf8 } from 'node:buffer';
import { endOfWindow, indexLines } from '../framing/kernel/index.ts';
import { newEntry, type Entry } from '../layout/entry.ts';
import type { Records } from '../pipeline/batch.ts';
import { decodeKeepingBytes } from './raw-bytes.ts';

/** How a message differs from ASCII. `raw` ones hold bytes that are not UTF-8. */
export type Oddity = 'unicode' | 'raw';

/** The messages of a batch as text. */
export interface Messages {
  readonly texts: readonly string[];
  /** The few that are not ASCII, by index. */
  readonly oddities: ReadonlyMap<number, Oddity>;
}

/** ASCII lines are slices of one latin1 string, which costs far less than decoding. */
export function messagesOf({ bytes, ends }: Records): Messages {
  const texts: string[] = [];
  const oddities = new Map<number, Oddity>();

  const decode = (start: number, end: number): string => {
    const text = bytes.toString('utf8', start, end);
    const raw = text.includes('\ufffd') && !isUtf8(bytes.subarray(start, end));
    oddities.set(texts.length, raw ? 'raw' : 'unicode');
    return raw ? decodeKeepingBytes(bytes.subarray(start, end)) : text;
  };

  if (ends !== undefined) {
    let start = 0;
    for (const end of ends) {
      const ascii = isAscii(bytes.subarray(start, end));
      texts.push(ascii ? bytes.toString('latin1', start, end - 1) : decode(start, end - 1));
      start = end;
    }
    return { texts, oddities };
  }
  for (let from = 0, to = 0; from < bytes.length; from = to) {
    to = endOfWindow(bytes, from);
    const latin1 = bytes.toString('latin1', from, to);
    const signedEnds = indexLines(bytes.subarray(from, to));
    for (let line = 0, start = 0; line < signedEnds.length; line++) {
      const end = signedEnds[line]!;
      texts.push(end > 0 ? latin1.slice(start, end - 1) : decode(from + start, from - end - 1));
      start = Math.abs(end);
    }
  }
  return { texts, oddities };
}

/** A record as its first step sees it. Steps replace nested values and never change them, so those can be shared. */
export function entryAt(
  records: Records,
  index: number,
  message: string,
  arrivalMs: number,
  thread: string,
): Entry {
  const entry = newEntry(message, arrivalMs, thread, records.origin);
  const details = records.details?.[index];
  if (details === undefined) return entry;
  entry.timestamp = details.timestamp ?? arrivalMs;
  entry.level = details.level ?? entry.level;
  entry.logger = details.logger ?? entry.logger;
  entry.thread = details.thread ?? thread;
  Object.assign(entry.fields, details.fields);
  return entry;
}
