import type { Position } from '../../pipeline/batch.ts';

/** Past every message up to the sequence number `after`, and past `sections` batches of the very next one. */
export interface StreamOffset {
  readonly after: number;
  readonly sections: number;
}

export function positionAt(after: number, sections = 0): Position {
  return sections === 0 ? after : `${after}+${sections}`;
}

export function offsetOf(position: Position = 0): StreamOffset {
  const [after = 0, sections = 0] = String(position).split('+').map(Number);
  return { after, sections };
}

/** What an appender keeps one position in: a partition of the stream, or a range of one that was adopted out of turn. */
export interface Track {
  readonly name: string;
  readonly filter: string;
  readonly adoption?: string | undefined;
}

/** The epoch counts the streams that were read: one that is made again starts its sequence numbers afresh. */
export function trackOf(epoch: number, filter: string, adoption?: string): Track {
  return { name: [epoch, filter, adoption ?? []].flat().join(' '), filter, adoption };
}

export function parseTrack(name: string): Track & { readonly epoch: number } {
  const [epoch, filter = '', adoption] = name.split(' ');
  return { name, epoch: Number(epoch), filter, adoption };
}
