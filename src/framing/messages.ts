import { isUtf8 } from 'node:buffer';
import { ByteSink } from './kernel/byte-sink.ts';
import { endOfWindow, indexLines } from './kernel/index.ts';
import { decodeKeepingBytes, writeKeepingBytes } from './raw-bytes.ts';

/** How a message differs from ASCII. `raw` ones hold bytes that are not UTF-8. */
export type Oddity = 'unicode' | 'raw';

/** The messages of a batch as text. */
export interface Messages {
  readonly texts: readonly string[];
  /** The few that are not ASCII, by index. */
  readonly oddities: ReadonlyMap<number, Oddity>;
}

/** ASCII messages are slices of a latin1 string, which costs far less than decoding. With no `ends`, each is a line. */
export function messagesOf({ bytes, ends }: { bytes: Buffer; ends?: ArrayLike<number> }): Messages {
  const texts: string[] = [];
  const oddities = new Map<number, Oddity>();

  const decode = (start: number, end: number): string => {
    const text = bytes.toString('utf8', start, end);
    const raw = text.includes('\ufffd') && !isUtf8(bytes.subarray(start, end));
    oddities.set(texts.length, raw ? 'raw' : 'unicode');
    return raw ? decodeKeepingBytes(bytes.subarray(start, end)) : text;
  };

  let [start, isAscii] = [0, true];
  for (let from = 0, to = 0; from < bytes.length; from = to) {
    to = endOfWindow(bytes, from);
    const latin1 = bytes.toString('latin1', from, to);
    const signedEnds = indexLines(bytes.subarray(from, to));
    for (let line = 0; line < signedEnds.length; line++) {
      const end = from + Math.abs(signedEnds[line]!);
      isAscii &&= signedEnds[line]! > 0;
      if (ends !== undefined && ends[texts.length] !== end) continue;
      if (!isAscii) texts.push(decode(start, end - 1));
      else if (start < from) texts.push(bytes.toString('latin1', start, end - 1));
      else texts.push(latin1.slice(start - from, end - 1 - from));
      start = end;
      isAscii = true;
    }
  }
  return { texts, oddities };
}

/** The reverse of `messagesOf`. */
export function bytesOfMessages(messages: readonly string[]): { bytes: Buffer; ends: Uint32Array } {
  const sink = new ByteSink(Buffer.alloc(0));
  const ends = Uint32Array.from(messages, (message) => {
    writeKeepingBytes(`${message}\n`, sink);
    return sink.length;
  });
  return { bytes: sink.bytes(), ends };
}
