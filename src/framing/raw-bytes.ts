// Bytes that are not UTF-8 pass through steps as the lone surrogates U+DC80 to U+DCFF, which no valid text decodes to.
import type { ByteSink } from './kernel/byte-sink.ts';

const ESCAPE_BASE = 0xdc00;

/** The length of the valid UTF-8 sequence at `at`, or 0. */
function sequenceLength(bytes: Buffer, at: number): number {
  const lead = bytes[at]!;
  if (lead < 0x80) return 1;
  if (lead < 0xc2 || lead > 0xf4) return 0;
  const length = lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
  for (let next = 1; next < length; next++) if (((bytes[at + next] ?? 0) & 0xc0) !== 0x80) return 0;
  const second = bytes[at + 1]!;
  const overlong = (lead === 0xe0 && second < 0xa0) || (lead === 0xf0 && second < 0x90);
  const outOfRange = (lead === 0xed && second > 0x9f) || (lead === 0xf4 && second > 0x8f);
  return overlong || outOfRange ? 0 : length;
}

export function decodeKeepingBytes(bytes: Buffer): string {
  const units = Buffer.allocUnsafe(bytes.length * 2);
  let end = 0;
  for (let at = 0; at < bytes.length;) {
    const lead = bytes[at]!;
    const length = sequenceLength(bytes, at);
    let point = length === 0 ? ESCAPE_BASE + lead : length === 1 ? lead : lead & (0x7f >> length);
    for (let next = 1; next < length; next++) point = (point << 6) | (bytes[at + next]! & 0x3f);
    if (point > 0xffff) {
      end = units.writeUInt16LE(0xd7c0 + (point >> 10), end);
      point = 0xdc00 + (point & 0x3ff);
    }
    end = units.writeUInt16LE(point, end);
    at += length || 1;
  }
  return units.toString('utf16le', 0, end);
}

export function writeKeepingBytes(text: string, sink: ByteSink): void {
  let from = 0;
  for (let at = 0; at < text.length; at++) {
    const point = text.codePointAt(at)!;
    if (point > 0xffff) at++;
    if (point < ESCAPE_BASE + 0x80 || point > ESCAPE_BASE + 0xff) continue;
    if (at > from) sink.write(text.slice(from, at));
    sink.reserve(1);
    sink.buffer[sink.length++] = point - ESCAPE_BASE;
    from = at + 1;
  }
  sink.write(text.slice(from));
}
