import type { Position } from '../../pipeline/batch.ts';
import type { Cursor } from './logstore.ts';

/** An appender's position in a shard. */
export interface Place {
  readonly cursor: Cursor;
  /** Whether nothing more was expected of the shard, so that its going is no loss. */
  readonly isFinal: boolean;
}

export function positionOf({ cursor, isFinal }: Place): Position {
  return `${isFinal ? 'final' : 'at'} ${cursor}`;
}

export function placeOf(position: Position): Place {
  const text = String(position);
  return { cursor: text.slice(text.indexOf(' ') + 1), isFinal: text.startsWith('final ') };
}

/** For estimates only. Cursors happen to be numbers in base64 that count groups, but the service does not promise it. */
export function guessGroupsBetween(from: Cursor, to: Cursor): number {
  const [first, last] = [from, to].map((cursor) => Buffer.from(cursor, 'base64').toString());
  const areNumbers = [first, last].every((digits) => /^\d{1,20}$/.test(digits!));
  return Math.max(areNumbers ? Number(BigInt(last!) - BigInt(first!)) : 1, 1);
}
